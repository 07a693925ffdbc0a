#include "rules/device/placement.h"

#include <fmt/core.h>

#include "analyzer/torch/backends.h"

namespace castlint {

bool is_provided_for(const Context& context) {
  return context.machine().gpus != 0 || (!context.machine().needs_cuda && !context.scenario().unmeant);
}

std::string machine_text(const Context& context) {
  const Machine& machine = context.machine();
  if (context.scenario().defaults) return "with a GPU and the default settings";
  if (!machine.concrete()) return "on any machine";
  if (machine.gpus == 0) return "with no GPU";
  if (machine.gpus == 1) return (machine.consulted & kGpuCount) != 0 ? "with 1 GPU" : "with a GPU";
  return fmt::format("with {} GPUs", machine.gpus);
}

Meeting meeting_of(const Event& collective, const Context& context) {
  const Value& payload = *collective.operands[0].value;
  const Value& backend = *collective.receiver.value;
  if (!is_provided_for(context) || context.used(payload.id, Use::Replaced)) return {};
  Meeting meeting{payload.is_constant(Kind::Str) ? device_kind(payload.text)
                  : payload.is(Kind::Tensor)     ? payload.facts.device
                                                 : DeviceKind::Unknown};
  if (meeting.device == DeviceKind::Cuda && context.machine().gpus == 0) return {};
  if (backend.is_constant(Kind::Str)) meeting.backend = serving_backend(backend.text, meeting.device);
  return meeting;
}

void note_device(Report& report, const Value& value) {
  const bool named = value.is(Kind::Str);
  const Origin* last = named ? value.origin : value.facts.device_origin;
  const std::string_view device = device_name(named ? device_kind(value.text) : value.facts.device);
  if (!named) report.note(last, fmt::format("it is placed on {} here", device));
  report.note(first_step(last), fmt::format("the device type is {} here", device));
}

void note_meeting(Report& report, const Event& collective) {
  const Value& backend = *collective.receiver.value;
  if (backend.is_constant(Kind::Str)) {
    report.note(backend.origin, fmt::format("the group is started with {} here", backend.text));
    const Origin* chosen = first_step(backend.origin);
    const bool apart = chosen != nullptr && (chosen->site.module != backend.origin->site.module ||
                                             !backend.origin->site.node->span.contains(chosen->site.node->span));
    if (apart) report.note(chosen, fmt::format("the backend is {} here", backend.text));
  }
  note_device(report, *collective.operands[0].value);
}

}  // namespace castlint
