// Questions about the machine, and the marks that keep a test off it.
#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {

namespace {

ValueRef ask_machine(Interpreter& ev, bool count) {
  Machine& machine = ev.machine();
  Values& values = ev.values();
  // Whether one GPU differs from many shows where the count is tested.
  machine.consulted |= count && machine.concrete() ? kGpuCount : kAvailability;
  if (!machine.concrete()) {
    return ev.derived(0, "GPUs", count ? 1 : 0, [&] {
      return count ? values.make({.kind = Kind::Int, .hardware = kGpuCount})
                   : values.make({.kind = Kind::Bool, .hardware = kAvailability, .has_gpu = true});
    });
  }
  return values.make({.kind = count ? Kind::Int : Kind::Bool,
                      .known = true,
                      .hardware = count ? kGpuCount : kAvailability,
                      .integer = count ? machine.gpus : std::min(machine.gpus, 1)});
}

}  // namespace

ValueRef call_cuda(Interpreter& ev, const Call& call, std::string_view path) {
  Machine& machine = ev.machine();
  Values& values = ev.values();
  if (path == "torch.cuda.current_device")
    return values.make({.kind = Kind::Int, .origin = values.origin(call.site(), &call.event)});
  if (path == "torch.accelerator.current_accelerator")
    return device_value(ev, machine.gpus == 0 ? DeviceKind::Unknown : DeviceKind::Cuda,
                        values.origin(call.site(), &call.event));
  if (one_of(path, {"torch.backends.mps.is_available", "torch.mps.is_available", "torch.xpu.is_available"}))
    return machine.gpus > 0 ? values.boolean(false) : ev.flag(0, path);
  const bool count = one_of(path, {"torch.cuda.device_count", "torch.accelerator.device_count"});
  if (!count && !one_of(path, {"torch.cuda.is_available", "torch.accelerator.is_available"})) return nullptr;
  return ask_machine(ev, count);
}

ValueRef best_device(Interpreter& ev, const Origin* here) {
  return ev.each(ev.decided(ask_machine(ev, false)), [&](ValueRef available) {
    return device_value(ev, available->integer != 0 ? DeviceKind::Cuda : DeviceKind::Cpu, here);
  });
}

ValueRef gpu_autocast(Interpreter& ev, Dtype dtype, const Origin* cause) {
  return ev.each(best_device(ev, cause), [&](ValueRef device) {
    return device->facts.device == DeviceKind::Cuda
               ? setting_context(ev, {.autocast = {true, DeviceKind::Cuda, dtype, cause}})
               : ev.values().unknown();
  });
}

ValueRef call_mark(Interpreter& ev, const Call& call, std::string_view path) {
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

std::optional<bool> mark_skips(Interpreter& ev, const Value& mark) {
  if (!mark.is(Kind::External)) return std::nullopt;
  if (one_of(mark.text, {"pytest.mark.skip", "unittest.skip"})) return true;
  if (mark.inner == nullptr || mark.inner->is(Kind::Str)) return std::nullopt;
  const std::optional<bool> condition = ev.truth(mark.inner);
  return condition ? std::optional(*condition != (mark.text == "unittest.skipUnless")) : std::nullopt;
}

}  // namespace castlint::models
