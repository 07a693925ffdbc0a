#pragma once

#include <map>
#include <optional>

#include "analyzer/project/programs.h"

namespace castlint {

// The parameters to which an application's programs only ever give one constant. Parameters of one name count as one,
// since an option is mostly handed down under its name.
class Switches {
 public:
  explicit Switches(const Programs& programs) : programs_(programs) {}

  // Whether such a parameter, or the attribute that keeps it, rules out the branch around `place`.
  bool rule_out(const Module& module, Span place);

 private:
  // The kind of the literal: True, False or None.
  std::optional<NodeKind> constant_of(const Node& expression);
  std::optional<NodeKind> search(std::string_view name, bool attribute) const;
  std::optional<bool> truth_of(const Node& test);

  const Programs& programs_;
  std::map<std::pair<std::string_view, bool>, std::optional<NodeKind>> constants_;
};

}  // namespace castlint
