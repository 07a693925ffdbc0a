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

struct Finding {
  const Rule* rule = nullptr;
  Severity severity = Severity::Warning;
  Location location;
  std::string message;
  std::vector<Note> related{};
  std::string help{};  // what the fix does, or what to do without one
  std::shared_ptr<Fix> fix{};
};

}  // namespace castlint
