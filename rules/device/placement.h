#pragma once

#include "rules/report.h"

// What the rules about devices ask of an event, and how they name the machine.
namespace castlint {

// False where the machine has no GPU and the code plainly requires one.
bool is_provided_for(const Context& context);
// "with 1 GPU", "on any machine".
std::string machine_text(const Context& context);

// Of a Collective event: the device of its payload, and the backend that serves that device.
struct Meeting {
  DeviceKind device = DeviceKind::Unknown;
  std::optional<std::string> backend{};  // empty when there is none; nothing when it is not known
};
Meeting meeting_of(const Event& collective, const Context& context);
// Notes where the backend was chosen and started, and where the payload got its device.
void note_meeting(Report& report, const Event& collective);
void note_device(Report& report, const Value& value);

}  // namespace castlint
