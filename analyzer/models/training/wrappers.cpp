// What wraps a module's `forward`: DataParallel, DDP, FSDP and DeepSpeed, and the part that all frameworks share.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::pair<std::string_view, ValueRef Wrapping::*> kWrappingParts[] = {
    {"<input device>", &Wrapping::input_device},
    {"<input dtype>", &Wrapping::input_dtype},
    {"<context>", &Wrapping::context},
    {"<output dtype>", &Wrapping::output_dtype},
};

// What a policy says under `name`. Null when there is no policy or it says nothing, and unknown when it is not seen.
ValueRef policy_part(Interpreter& ev, ValueRef policy, std::string_view name) {
  if (policy == nullptr) return nullptr;
  return ev.each(policy, [&](ValueRef option) {
    if (option->is(Kind::None)) return option;
    if (row_of(*option).behaviour != Behaviour::Record) return ev.values().unknown();
    ValueRef part = kept(ev, option, name);
    return part != nullptr ? part : ev.values().none();
  });
}

// FSDP flattens the parameters of a unit into one tensor.
void check_one_dtype(Interpreter& ev, const Call& call, ValueRef module) {
  ValueRef first = nullptr;
  visit_weights(ev, module, [&](ValueRef weight) {
    if (!weight->is(Kind::Tensor) || weight->facts.role != Role::Parameter || !is_float(weight->facts.dtype)) return;
    if (first == nullptr) first = weight;
    if (first->facts.dtype == weight->facts.dtype) return;
    const bool wider = weight->facts.dtype > first->facts.dtype;
    refuse(ev, call.site(), "FSDP", Refusal::MixedDtypes, wider ? weight : first, wider ? first : weight);
  });
}

// The dtype that a DeepSpeed config gives the weights: None for none, and unknown when the config is not seen whole.
ValueRef engine_dtype(Interpreter& ev, ValueRef config, Site site) {
  Values& values = ev.values();
  if (ValueRef loaded = settings_file(ev, config, values.origin(site))) config = loaded;
  if (config == nullptr || !config->is(Kind::Dict) || !ev.content(config)->known) return values.unknown();
  for (const std::string_view section : {"amp", "torch_autocast"}) {
    if (ev.truth(ev.compare(Op::In, {values.string(section)}, {config}, site)) != false) return values.unknown();
  }
  for (const auto& [section, dtype] :
       {std::pair("fp16", Dtype::Float16), {"bf16", Dtype::BFloat16}, {"bfloat16", Dtype::BFloat16}}) {
    ValueRef key = values.string(section);
    if (ev.truth(ev.compare(Op::In, {key}, {config}, site)) == false) continue;
    ValueRef options = ev.subscript(config, key, site);
    ValueRef flag = ev.subscript(options, values.string("enabled"), site);
    // "auto" is for a trainer to fill in.
    const std::optional<bool> enabled = flag->find(Kind::Str) != nullptr ? std::nullopt : ev.truth(flag);
    if (enabled == false) continue;
    const bool plain =
        enabled == true && ev.truth(ev.compare(Op::In, {values.string("auto_cast")}, {options}, site)) == false;
    return plain ? dtype_value(ev, dtype, config->origin) : values.unknown();
  }
  return values.none();
}

}  // namespace

void wrap_forward(Interpreter& ev, ValueRef module, const Wrapping& wrapping) {
  for (const auto& [name, part] : kWrappingParts) keep(ev, module, name, wrapping.*part);
}

Wrapping wrapping_of(Interpreter& ev, ValueRef module) {
  Wrapping wrapping;
  for (const auto& [name, part] : kWrappingParts) wrapping.*part = kept(ev, module, name);
  return wrapping;
}

ValueRef convert(Interpreter& ev, ValueRef value, ValueRef device, ValueRef dtype, const Origin* here) {
  if (device == nullptr && dtype == nullptr) return value;
  return map_tensors(ev, value, [&](ValueRef tensor) {
    const bool floating = is_float(tensor->facts.dtype);
    return with_placement(
        ev, floating ? dtype : nullptr, device, {tensor->facts, tensor->origin}, here, [&](const Placement& to) {
          return ev.values().make(
              {.kind = tensor->kind, .certainty = tensor->certainty, .facts = to.facts, .origin = to.origin});
        });
  });
}

void convert_module(Interpreter& ev, ValueRef module, ValueRef device, ValueRef dtype, const Origin* here) {
  with_placement(ev, dtype, device, {}, here,
                 [&](const Placement& to) { return place_weights(ev, module, to), module; });
}

ValueRef call_wrapped(Interpreter& ev, const Call& call, const Wrapping& wrapping,
                      FunctionRef<ValueRef(Arguments)> forward) {
  if (wrapping.input_device == nullptr && wrapping.input_dtype == nullptr && wrapping.context == nullptr &&
      wrapping.output_dtype == nullptr)
    return forward(call.arguments);
  const Origin* here = ev.values().origin(call.site(), &call.event);
  return ev.each(wrapping.context != nullptr ? wrapping.context : ev.values().none(), [&](ValueRef context) {
    const Arguments arguments(ev.values().arena().map(call.arguments, [&](Argument given) {
      given.value = convert(ev, given.value, wrapping.input_device, wrapping.input_dtype, here);
      return given;
    }));
    const Ambient outer = ev.ambient();
    if (!context->is(Kind::None)) enter_context(ev, {context}, call.site());
    ValueRef result = forward(arguments);
    ev.ambient() = outer;
    return convert(ev, result, nullptr, wrapping.output_dtype, here);
  });
}

void wrap_for_parallel(Interpreter& ev, const Call& call, ValueRef wrapper, std::string_view name) {
  Values& values = ev.values();
  ValueRef module = call.arguments.value(0, "module");
  ValueRef ids = call.arguments.spread() ? values.unknown() : call.arguments.value(1, "device_ids");
  const Origin* here = values.origin(call.site(), &call.event);
  ValueRef gpu = device_value(ev, DeviceKind::Cuda, here);
  ev.set_attribute(wrapper, "module", module);
  if (name == "DataParallel") {
    // With one GPU it moves the module there, and with none it does nothing.
    ev.each(module, [&](ValueRef option) { return forget_devices(ev, option, ""), option; });
    if (ids == nullptr)
      keep(ev, wrapper, kFirstGpu, values.tensor({.device = DeviceKind::Cuda, .gpu = 0, .device_origin = here}));
    return wrap_forward(ev, wrapper, {.input_device = values.unknown()});
  }
  wrap_for_ddp(ev, call, module);
  if (ids == nullptr) return;
  ValueRef device = ev.each(ids, [&](ValueRef option) {
    if (option->is(Kind::None)) return option;
    // It has refused a module that is on the CPU.
    ev.each(module, [&](ValueRef one) { return forget_devices(ev, one, ""), one; });
    return ev.truth(option) == true && ev.machine().gpus != 0 ? gpu : values.unknown();
  });
  wrap_forward(ev, wrapper, {.input_device = device});
}

ValueRef shard(Interpreter& ev, const Call& call, bool in_place) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef module = arguments.value(0, "module");
  if (module == nullptr || !is_module(*module)) return nullptr;
  if (arguments.spread() || module->inner != nullptr || arguments.positional() > 1)
    return forget_weights(ev, module, Forget::All), values.unknown();
  const Origin* here = values.origin(call.site(), &call.event);
  const Cell earlier = ev.store().field(ev.process(), "<sharded>");
  const auto absent = [&](std::string_view name) { return arguments.named(name) == nullptr; };
  if (!in_place && ev.store().raw(earlier) == nullptr && absent("auto_wrap_policy") && absent("ignored_modules") &&
      absent("ignored_states"))
    check_one_dtype(ev, call, module);
  ev.store().write(earlier, values.none());
  ValueRef policy = arguments.value(in_place ? "mp_policy" : "mixed_precision");
  ValueRef dtype = policy_part(ev, policy, "param_dtype");
  ValueRef gpu = device_value(ev, DeviceKind::Cuda, here);
  // The optimizer keeps the parameters as they were; `forward` sees them cast.
  with_placement(ev, dtype, gpu, {}, here,
                 [&](Placement to) { return place_weights(ev, module, to, Role::Parameter), module; });
  with_placement(ev, policy_part(ev, policy, "buffer_dtype"), gpu, {}, here,
                 [&](Placement to) { return place_weights(ev, module, to, Role::Buffer), module; });
  freeze(ev, module);
  ValueRef casts = policy_part(ev, policy, in_place ? "cast_forward_inputs" : "cast_root_forward_inputs");
  const std::optional<bool> cast = casts == nullptr || casts->is(Kind::None) ? true : ev.truth(casts);
  wrap_forward(ev, module,
               {gpu,
                cast == true ? dtype
                : cast       ? nullptr
                             : values.unknown(),
                nullptr, policy_part(ev, policy, "output_dtype")});
  return module;
}

ValueRef start_engine(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  ValueRef module = call.arguments.value(1, "model");
  if (module == nullptr || !is_module(*module)) return nullptr;
  const Origin* here = values.origin(call.site(), &call.event);
  ValueRef dtype = engine_dtype(
      ev, call.arguments.value(call.arguments.named("config") != nullptr ? "config" : "config_params"), call.site());
  convert_module(ev, module, best_device(ev, here), dtype, here);
  freeze(ev, module);
  ValueRef engine = values.make({.kind = Kind::Instance, .known = true, .text = kEngine, .origin = here});
  ev.set_attribute(engine, "module", module);
  if (dtype->is(Kind::Unknown)) wrap_forward(ev, engine, {.input_dtype = dtype, .context = dtype});
  return values.tuple({engine, values.unknown(), values.unknown(), values.unknown()});
}

}  // namespace castlint::models
