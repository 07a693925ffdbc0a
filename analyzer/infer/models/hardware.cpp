// Questions about the machine, and the marks that keep a test off it.
#include "analyzer/infer/models/models.h"
#include "base/text.h"

namespace castlint::models {

ValueRef call_cuda(Evaluator& ev, const Call& call, std::string_view path) {
  Machine& machine = ev.machine();
  Values& values = ev.values();
  if (path == "torch.cuda.current_device")
    return values.make({.kind = Kind::Int, .origin = values.origin(call.site(), &call.event)});
  const bool count = path == "torch.cuda.device_count";
  if (!count && path != "torch.cuda.is_available") return nullptr;
  // Whether one GPU differs from many shows where the count is tested.
  machine.consulted |= count && machine.concrete() ? kGpuCount : kAvailability;
  if (!machine.concrete()) {
    return ev.derived(call.callee->id, "()", 0, [&] {
      return count ? values.make({.kind = Kind::Int, .hardware = kGpuCount})
                   : values.make({.kind = Kind::Bool, .hardware = kAvailability, .has_gpu = true});
    });
  }
  return values.make({.kind = count ? Kind::Int : Kind::Bool,
                      .known = true,
                      .hardware = count ? kGpuCount : kAvailability,
                      .integer = count ? machine.gpus : std::min(machine.gpus, 1)});
}

ValueRef call_mark(Evaluator& ev, const Call& call, std::string_view path) {
  const bool mark =
      path.starts_with("pytest.mark.") || path.starts_with("unittest.skip") || path == "unittest.expectedFailure";
  if (!mark) return nullptr;
  // Given a function, a mark applies itself.
  ValueRef first = call.arguments.value(0);
  const bool conditional = one_of(last_component(path), {"skipif", "skipIf", "skipUnless"});
  const bool may_be_test = first != nullptr && (one_of(first->kind, {Kind::Function, Kind::Class}) ||
                                                (first->opaque() && !conditional && path != "unittest.skip"));
  if (call.callee->origin != nullptr || (call.arguments.size() == 1 && may_be_test)) return ev.values().unknown();
  return ev.values().make({.kind = Kind::External,
                           .text = path,
                           .inner = conditional ? call.arguments.value(0, "condition") : nullptr,
                           .origin = ev.values().origin(call.site(), &call.event)});
}

std::optional<bool> mark_skips(Evaluator& ev, const Value& mark) {
  if (!mark.is(Kind::External)) return std::nullopt;
  if (one_of(mark.text, {"pytest.mark.skip", "unittest.skip"})) return true;
  if (mark.inner == nullptr || mark.inner->is(Kind::Str)) return std::nullopt;
  const std::optional<bool> condition = ev.truth(mark.inner);
  return condition ? std::optional(*condition != (mark.text == "unittest.skipUnless")) : std::nullopt;
}

}  // namespace castlint::models
