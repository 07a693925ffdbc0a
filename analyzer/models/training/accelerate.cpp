// Accelerate, and the `Trainer` of Transformers, which is built on it.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

// None where a mode turns no autocast on.
ValueRef autocast_of(Interpreter& ev, ValueRef mode, const Origin* here) {
  return ev.each(mode, [&](ValueRef option) {
    if (!option->is_constant(Kind::Str)) return ev.values().unknown();
    if (option->text == "no") return ev.values().none();
    const Dtype dtype = option->text == "fp16"   ? Dtype::Float16
                        : option->text == "bf16" ? Dtype::BFloat16
                                                 : Dtype::Unknown;
    return dtype == Dtype::Unknown ? ev.values().unknown() : gpu_autocast(ev, dtype, here);
  });
}

void prepare_model(Interpreter& ev, ValueRef module, ValueRef device, ValueRef mode, const Origin* here) {
  ValueRef context = autocast_of(ev, mode, here);
  // Where the mode is not known, a launcher may also have chosen DeepSpeed or FSDP, which cast the weights.
  ValueRef widened = ev.each(context, [&](ValueRef option) {
    return option->is(Kind::Instance) ? dtype_value(ev, Dtype::Float32, here) : option;
  });
  convert_module(
      ev, module, device,
      ev.each(mode, [&](ValueRef option) { return option->known ? ev.values().none() : ev.values().unknown(); }), here);
  wrap_forward(ev, module, {.context = context, .output_dtype = widened});
}

ValueRef prepare(Interpreter& ev, const Call& call, ValueRef accelerator, ValueRef given) {
  ValueRef device = kept(ev, accelerator, "<placement>");
  ValueRef mode = kept(ev, accelerator, "mixed_precision");
  if (call.arguments.named("device_placement") != nullptr) device = ev.values().unknown();
  return ev.each(given, [&](ValueRef option) {
    const Behaviour behaviour = row_of(*option).behaviour;
    if (behaviour == Behaviour::Loader) return moving_loader(ev, option, device);
    if (!is_module(*option)) {
      ValueRef prepared = behaviour == Behaviour::Optimizer ? option : ev.values().unknown();
      return share_scaler(ev, accelerator, prepared), prepared;
    }
    prepare_model(ev, option, device, mode, ev.values().origin(call.site(), &call.event, accelerator->origin));
    return option;
  });
}

// The mode that the script's launcher sets, and `otherwise` where it has none.
ValueRef launched_mode(Interpreter& ev, ValueRef otherwise) {
  if (ev.world().configs.launches().empty()) return otherwise;
  ev.machine().has_settings = true;
  if (!ev.scenario().defaults) return ev.values().unknown();
  const Launch* launch = own_launch(ev);
  if (launch == nullptr) return otherwise;
  return launch->mode.empty() ? ev.values().unknown() : ev.setting(ev.values().string(launch->mode));
}

// The mode that `TrainingArguments` ask for.
ValueRef mode_of(Interpreter& ev, ValueRef options) {
  Values& values = ev.values();
  if (options == nullptr) return launched_mode(ev, values.string("no"));
  if (row_of(*options).behaviour != Behaviour::Record || !options->known || kept(ev, options, "deepspeed") != nullptr ||
      kept(ev, options, "fsdp") != nullptr)
    return values.unknown();
  for (const std::string_view name : {"fp16", "bf16"}) {
    ValueRef flag = kept(ev, options, name);
    const std::optional<bool> on = flag != nullptr ? ev.truth(flag) : false;
    if (on != false) return on ? values.string(name) : values.unknown();
  }
  return launched_mode(ev, values.string("no"));
}

}  // namespace

ValueRef make_accelerator(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef accelerator = library_object(ev, call);
  const auto absent = [&](std::string_view name) {
    return arguments.named(name) == nullptr && !arguments.spread() && arguments.positional() == 0;
  };
  ValueRef device = absent("cpu") ? best_device(ev, accelerator->origin) : values.make(Kind::Device);
  ValueRef asked = arguments.value("mixed_precision");
  if (asked == nullptr) asked = absent("mixed_precision") ? values.none() : values.unknown();
  ValueRef mode = ev.each(
      asked, [&](ValueRef option) { return option->is(Kind::None) ? launched_mode(ev, values.unknown()) : option; });
  ev.store().field(accelerator->id, "device", device);
  ev.store().field(accelerator->id, "<placement>", absent("device_placement") ? device : values.unknown());
  ev.store().field(accelerator->id, "mixed_precision",
                   absent("deepspeed_plugin") && absent("fsdp_plugin") ? mode : values.unknown());
  // A mode that the program does not name may be anything, but that is no sign of float16.
  if (absent("deepspeed_plugin") && absent("fsdp_plugin") && (!absent("mixed_precision") || mode->known))
    add_scaler(ev, accelerator, ev.compare(Op::Equal, {mode}, {values.string("fp16")}, call.site()),
               accelerator->origin);
  return accelerator;
}

ValueRef accelerator_method(Interpreter& ev, const Call& call, ValueRef accelerator, std::string_view name) {
  Values& values = ev.values();
  ValueRef first = call.arguments.value(0);
  ValueRef mode = kept(ev, accelerator, "mixed_precision");
  if (mode == nullptr || kept(ev, accelerator, "<placement>") == nullptr) return nullptr;
  if (one_of(name, {"accumulate", "no_sync", "main_process_first", "local_main_process_first", "profile",
                    "join_uneven_inputs"}))
    return setting_context(ev, {});
  if (name == "autocast" && call.arguments.empty())
    return ev.each(autocast_of(ev, mode, accelerator->origin),
                   [&](ValueRef option) { return option->is(Kind::None) ? setting_context(ev, {}) : option; });
  if (one_of(name, {"backward", "print", "log", "clip_grad_norm_", "clip_grad_value_", "save", "save_model"}))
    return values.unknown();
  if (first == nullptr || call.arguments.spread()) return nullptr;
  if (one_of(name, {"gather", "gather_for_metrics", "pad_across_processes"})) return first;
  if (!name.starts_with("prepare")) return nullptr;
  std::vector<ValueRef> prepared;
  for (size_t index = 0; index < (name == "prepare" ? call.arguments.positional() : 1); ++index)
    prepared.push_back(prepare(ev, call, accelerator, call.arguments[index].value));
  return prepared.size() == 1 ? prepared[0] : values.tuple(prepared);
}

ValueRef transformers_trainer_method(Interpreter& ev, const Call& call, ValueRef trainer, std::string_view name) {
  Values& values = ev.values();
  ValueRef model = kept(ev, trainer, "model");
  if (name != "train" || model == nullptr || !is_module(*model) || trainer->cls != nullptr) return nullptr;
  ValueRef options = kept(ev, trainer, "args");
  ValueRef mode = trainer->known ? mode_of(ev, options) : values.unknown();
  const Origin* cause = options != nullptr && options->origin != nullptr ? options->origin : trainer->origin;
  ValueRef device = best_device(ev, trainer->origin);
  prepare_model(ev, model, device, mode, cause);
  if (mode->text == "fp16") unscale(ev, model, call.site(), cause);
  ValueRef attention = kept(ev, model, "<attention>");
  ev.each(weights_of(ev, model), [&](ValueRef weights) {
    if (attention != nullptr && attention->text.starts_with("flash_attention") && mode->text == "no" &&
        weights->facts.dtype == Dtype::Float32)
      refuse(ev, model->origin->site, "flash attention", Refusal::Dtype, weights);
    return weights;
  });
  if (model->cls != nullptr) {
    ValueRef batch = convert(ev, unseen_batch(ev, trainer->origin), device, nullptr, trainer->origin);
    const Argument inputs{.value = batch, .stars = 2};
    ev.call(call.event, model, prepend(ev, inputs, {}));
  }
  return values.unknown();
}

}  // namespace castlint::models
