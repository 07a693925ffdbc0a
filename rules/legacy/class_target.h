#pragma once

#include <optional>
#include <string>

#include "rules/templates.h"

namespace castlint {

// What an expression that names a legacy class turns into: a dtype and a device, as templates.
struct ClassTarget {
  std::string before;
  std::string dtype;   // empty for the default dtype
  std::string device;  // empty where the default tensor type decides
  bool cuda = false;   // it may be a CUDA class
  Dtype known = Dtype::Unknown;
};

// For a class that is written out, imported, named in a string, or held by a variable that can be rewritten with all
// of its uses. Adds to `proposal` what the variable needs, and makes it unsafe where the result is not exact.
std::optional<ClassTarget> class_target(Site expression, ValueRef value, const Context& context, Proposal& proposal);

// The first legacy class that a value may be.
ValueRef legacy_option(ValueRef value);
// "`torch.FloatTensor`", or "`Tensor` (`torch.cuda.FloatTensor`)" when it is reached under another name.
std::string class_description(Site expression, const Value& legacy);

}  // namespace castlint
