// Lightning's `Trainer` and Fabric.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

struct Precision {
  std::string_view names;
  Dtype dtype;
  bool mixed;  // autocast, with the weights as they were
};
constexpr Precision kPrecisions[] = {
    {"32 32-true", Dtype::Unknown, false},      {"16 16-mixed", Dtype::Float16, true},
    {"bf16 bf16-mixed", Dtype::BFloat16, true}, {"16-true", Dtype::Float16, false},
    {"bf16-true", Dtype::BFloat16, false},      {"64 64-true", Dtype::Float64, false},
};

// Null when it is not known.
const Precision* find_precision(const Value& given) {
  if (given.is(Kind::None)) return &kPrecisions[0];
  const std::string name =
      given.is_constant(Kind::Int) ? std::to_string(given.integer) : std::string(given.known ? given.text : "");
  for (const Precision& precision : kPrecisions) {
    if (std::ranges::count(words(precision.names), name) > 0) return &precision;
  }
  return nullptr;
}

// What a precision does to the weights, to float inputs, and around `forward`. None stands for nothing.
struct Effects {
  ValueRef weights;
  ValueRef inputs;
  ValueRef context;
  bool scales = false;
};

ValueRef each_precision(Interpreter& ev, ValueRef owner, FunctionRef<ValueRef(const Effects&)> action) {
  Values& values = ev.values();
  return ev.each(ev.store().read(owner->id, "<precision>"), [&](ValueRef given) {
    const Precision* precision = find_precision(*given);
    if (precision == nullptr) return action({values.unknown(), values.unknown(), values.unknown()});
    if (precision->dtype == Dtype::Unknown) return action({values.none(), values.none(), values.none()});
    ValueRef dtype = dtype_value(ev, precision->dtype, owner->origin);
    if (!precision->mixed)
      return action({dtype, dtype, setting_context(ev, {.dtype = precision->dtype, .dtype_origin = owner->origin})});
    return action(
        {values.none(), dtype, gpu_autocast(ev, precision->dtype, owner->origin), precision->dtype == Dtype::Float16});
  });
}

ValueRef set_up(Interpreter& ev, const Call& call, ValueRef fabric, ValueRef given) {
  ValueRef device =
      call.arguments.named("move_to_device") != nullptr ? ev.values().unknown() : kept(ev, fabric, "device");
  const Origin* here = ev.values().origin(call.site(), &call.event, fabric->origin);
  return ev.each(given, [&](ValueRef option) {
    const Behaviour behaviour = row_of(*option).behaviour;
    if (behaviour == Behaviour::Loader) return moving_loader(ev, option, device);
    if (behaviour == Behaviour::Optimizer) return share_scaler(ev, fabric, option), option;
    if (!is_module(*option)) return ev.values().unknown();
    return each_precision(ev, fabric, [&](const Effects& effects) {
      convert_module(ev, option, device, effects.weights, here);
      ValueRef outputs = effects.inputs->is(Kind::Dtype) ? dtype_value(ev, Dtype::Float32, here) : effects.inputs;
      wrap_forward(ev, option, {nullptr, effects.inputs, effects.context, outputs});
      return option;
    });
  });
}

struct Stage {
  std::string_view method;
  std::string_view loader;
  std::string_view step;
  std::string_view hooks;  // without arguments, after the step
  bool grad;
};
constexpr Stage kStages[] = {
    {"fit", "train_dataloader", "training_step", "on_train_epoch_end", true},
    {"fit", "val_dataloader", "validation_step", "on_validation_epoch_end", false},
    {"validate", "val_dataloader", "validation_step", "on_validation_epoch_end", false},
    {"test", "test_dataloader", "test_step", "on_test_epoch_end", false},
    {"predict", "predict_dataloader", "predict_step", "", false},
};

// Gives a hook as many of these arguments as it takes.
ValueRef call_hook(Interpreter& ev, Site site, ValueRef owner, std::string_view name,
                   const std::vector<ValueRef>& arguments = {}) {
  ValueRef hook = owner != nullptr && owner->is(Kind::Instance) ? ev.method(owner, name) : nullptr;
  return hook != nullptr ? ev.call_indirectly(site, hook, arguments) : nullptr;
}

void run_stage(Interpreter& ev, const Call& call, const Stage& stage, ValueRef model, ValueRef device,
               const Effects& effects) {
  Values& values = ev.values();
  const Site site = call.site();
  const Origin* here = values.origin(site, &call.event);
  ValueRef data =
      call.arguments.named("datamodule") != nullptr ? call.arguments.value("datamodule") : call.arguments.value(1);
  const bool second = stage.method == "fit" && !stage.grad;
  ValueRef loader = second ? call.arguments.value(2, "val_dataloaders")
                           : call.arguments.value(1, stage.grad ? "train_dataloaders" : "dataloaders");
  if (loader == nullptr || row_of(*loader).behaviour != Behaviour::Loader)
    loader = call_hook(ev, site, data, stage.loader);
  if (loader == nullptr) loader = call_hook(ev, site, model, stage.loader);
  const bool seen = loader != nullptr && row_of(*loader).behaviour == Behaviour::Loader;
  ValueRef batch = seen ? ev.or_unknown(ev.element(iterated(ev, loader, site))) : unseen_batch(ev, here);
  const auto reshapes = [&](std::string_view name) {
    return ev.method(model, name) != nullptr ||
           (data != nullptr && data->is(Kind::Instance) && ev.method(data, name) != nullptr);
  };
  if (std::ranges::any_of(words("transfer_batch_to_device on_before_batch_transfer on_after_batch_transfer"), reshapes))
    batch = values.unknown();
  // Unlike Fabric, it leaves the inputs of mixed precision as they are.
  batch = convert(ev, batch, device, effects.weights, here);
  const Ambient outer = ev.ambient();
  ev.ambient().grad = stage.grad ? outer.grad : false;
  const Ambient staged = ev.ambient();
  if (!effects.context->is(Kind::None)) enter_context(ev, {effects.context}, site);
  call_hook(ev, site, model, stage.step, {batch, values.make(Kind::Int)});
  ev.ambient() = staged;
  for (const std::string_view name : words(stage.hooks)) call_hook(ev, site, model, name);
  ev.ambient() = outer;
}

}  // namespace

ValueRef make_lightning(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef owner = library_object(ev, call);
  ValueRef wanted = arguments.value("accelerator");
  // Releases before 2.0 take `gpus`, and use the CPU without it.
  const bool unseen = arguments.spread() || arguments.positional() > 0;
  const bool old = arguments.named("gpus") != nullptr;
  ValueRef device = ev.each(
      wanted != nullptr ? wanted
      : unseen || old   ? values.unknown()
                        : values.string("auto"),
      [&](ValueRef option) {
        if (!option->is_constant(Kind::Str)) return values.make(Kind::Device);
        if (option->text == "auto") return best_device(ev, owner->origin);
        return device_value(ev, option->text == "gpu" ? DeviceKind::Cuda : device_kind(option->text), owner->origin);
      });
  ValueRef precision = arguments.value("precision");
  const bool replaced = arguments.named("plugins") != nullptr || (unseen && precision == nullptr);
  ValueRef strategy = arguments.value("strategy");
  const bool shards =
      strategy != nullptr && !(strategy->known && (strategy->text.starts_with("ddp") || strategy->text == "auto"));
  ev.store().field(owner->id, "device", device);
  ev.store().field(owner->id, "<precision>",
                   replaced || (shards && precision != nullptr) ? values.unknown()
                   : precision != nullptr                       ? precision
                                                                : values.none());
  add_scaler(ev, owner,
             each_precision(ev, owner, [&](const Effects& effects) { return values.boolean(effects.scales); }),
             owner->origin);
  return owner;
}

ValueRef fabric_method(Interpreter& ev, const Call& call, ValueRef fabric, std::string_view name) {
  Values& values = ev.values();
  ValueRef device = kept(ev, fabric, "device");
  if (device == nullptr) return nullptr;
  if (one_of(name, {"no_backward_sync", "rank_zero_first"})) return setting_context(ev, {});
  if (one_of(name, {"autocast", "init_module", "init_tensor"})) {
    return each_precision(ev, fabric, [&](const Effects& effects) {
      if (name == "autocast") return effects.context->is(Kind::None) ? setting_context(ev, {}) : effects.context;
      return ev.each(device, [&](ValueRef place) {
        if (effects.weights->is(Kind::Unknown)) return values.unknown();
        return setting_context(
            ev, {.device = place->facts.device, .dtype = effects.weights->facts.dtype, .dtype_origin = fabric->origin});
      });
    });
  }
  if (one_of(name, {"backward", "print", "log", "log_dict", "clip_gradients", "save"})) return values.unknown();
  if (call.arguments.positional() == 0 || call.arguments.spread()) return nullptr;
  ValueRef first = call.arguments[0].value;
  const Origin* here = values.origin(call.site(), &call.event);
  if (name == "to_device")
    return is_module(*first) ? (convert_module(ev, first, device, nullptr, here), first)
                             : convert(ev, first, device, nullptr, here);
  if (!name.starts_with("setup")) return nullptr;
  std::vector<ValueRef> ready;
  for (size_t index = 0; index < call.arguments.positional(); ++index)
    ready.push_back(set_up(ev, call, fabric, call.arguments[index].value));
  return call.arguments.named("scheduler") != nullptr ? values.unknown()
         : ready.size() == 1                          ? ready[0]
                                                      : values.tuple(ready);
}

ValueRef lightning_trainer_method(Interpreter& ev, const Call& call, ValueRef trainer, std::string_view name) {
  ValueRef model = call.arguments.value(0, "model");
  const auto is_asked = [&](const Stage& stage) { return stage.method == name; };
  if (model == nullptr || !is_module(*model) || kept(ev, trainer, "device") == nullptr ||
      std::ranges::none_of(kStages, is_asked))
    return nullptr;
  const Site site = call.site();
  const Origin* here = ev.values().origin(site, &call.event, trainer->origin);
  for (ValueRef owner : {call.arguments.value(1, "datamodule"), model})
    call_hook(ev, site, owner, "setup", {ev.values().string(name)});
  call_hook(ev, site, model, "configure_model");
  share_scaler(ev, trainer, model);
  ev.each(kept(ev, trainer, "device"), [&](ValueRef device) {
    return each_precision(ev, trainer, [&](const Effects& effects) {
      convert_module(ev, model, device, effects.weights, here);
      for (const std::string_view hook :
           words("configure_optimizers on_fit_start on_train_start on_train_epoch_start on_validation_start "
                 "on_validation_epoch_start on_test_start on_test_epoch_start on_predict_start"))
        call_hook(ev, site, model, hook);
      if (effects.scales && name == "fit") unscale(ev, model, site, trainer->origin);
      for (const Stage& stage : kStages) {
        if (is_asked(stage) && ev.method(model, stage.step) != nullptr)
          run_stage(ev, call, stage, model, device, effects);
      }
      return model;
    });
  });
  // Whether it leaves the model on its device depends on the release.
  forget_weights(ev, model, Forget::All);
  return ev.values().unknown();
}

}  // namespace castlint::models
