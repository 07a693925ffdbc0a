#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fixers/fix.h"
#include "rules/rule.h"

namespace castlint {

// One step of a derivation.
struct Note {
  Location location;
  std::string message;
};

// A machine that a finding arises only on. An application may be meant for none such.
enum class OnlyOn : uint8_t { Any, NoGpu, OtherAccelerator };

struct Finding {
  const Rule* rule = nullptr;
  Severity severity = Severity::Warning;
  Location location;
  std::string message;
  std::vector<Note> related{};
  std::string help{};  // what the fix does, or what to do without one
  std::shared_ptr<Fix> fix{};
  OnlyOn only_on = OnlyOn::Any;
};

}  // namespace castlint
