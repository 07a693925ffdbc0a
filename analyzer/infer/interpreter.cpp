#include "analyzer/infer/interpreter.h"

namespace castlint {

ValueRef Interpreter::setting(ValueRef usual, std::span<const ValueRef> choices) {
  machine_.has_settings = true;
  if (scenario_.defaults) return values_.assume(usual);
  const auto offer = [&](ValueRef condition) {
    values_.note(condition, Use::Offered);
    return static_cast<Literal>(condition->id);
  };
  const Literal defaults = offer(flag(0, "defaults"));
  std::vector<Option> options{{usual}};
  options[0].guard.add(defaults);
  const ValueRef anything = values_.unknown();
  for (ValueRef choice : choices.empty() ? std::span(&anything, 1) : choices) {
    if (equal_constants(*choice, *usual) == true) continue;
    // A GPU that the user asks for is there.
    const bool absent = machine_.gpus == 0 && device_kind(choice->text) == DeviceKind::Cuda;
    Option& option = options.emplace_back(Option{absent ? anything : choice});
    option.guard.add(-defaults);
    option.guard.add(offer(values_.unknown()));
  }
  return values_.assume(values_.unite(options));
}

}  // namespace castlint
