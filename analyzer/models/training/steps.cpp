// Which calls are steps of training. Scalers and optimizers mostly arrive as parameters, so a method's name counts too.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

// The one option that stands for all that `value` may be: an object of this behaviour, or else something unknown.
ValueRef as_object(Interpreter& ev, ValueRef value, Behaviour behaviour) {
  if (value == nullptr) return nullptr;
  value = ev.store().possible(value);
  if (ValueRef known = value->find([&](const Value& option) { return row_of(option).behaviour == behaviour; }))
    return known;
  return value->find([](const Value& option) {
    return option.is(Kind::Unknown) ||
           (option.is(Kind::Instance) && option.cls != nullptr && !option.cls->library_base.starts_with("torch.nn."));
  });
}

Step with_optimizer(Interpreter& ev, Step step, ValueRef given) {
  step.subject = as_object(ev, given, Behaviour::Optimizer);
  ValueRef module = step.subject != nullptr ? kept(ev, step.subject, kTrained) : nullptr;
  if (module != nullptr && module->is(Kind::Instance)) step.weights = any_parameter(ev, module);
  return step;
}

// Makes it a step of `scaler`, one of the options of `whole`. False when that scaler is disabled.
bool bind_scaler(Interpreter& ev, Step& step, ValueRef scaler, ValueRef whole) {
  ValueRef enabled = kept(ev, scaler, kEnabled);
  ValueRef answer = enabled != nullptr ? ev.decided(enabled) : ev.decided(ev.flag(scaler->id, kEnabled));
  if (ev.truth(answer) == false) return false;
  Guard guard = answer->guard(0);
  // Where a stand-in of the project's may take its place.
  for (size_t index = 0; index < whole->items.size(); ++index) {
    if (whole->items[index]->id == scaler->id && whole->find([](const Value& one) { return one.cls != nullptr; }))
      guard.add(whole->guards[index]);
  }
  step.scaler = scaler;
  step.enabled = ev.values().arena().map(guard.literals(), std::identity());
  return true;
}

// The same for the scaler that a framework keeps in `owner`.
bool bind_framework(Interpreter& ev, Step& step, ValueRef owner) {
  ValueRef scaler = owner != nullptr ? kept(ev, owner, kScaler) : nullptr;
  if (scaler != nullptr) scaler = scaler->find(Kind::Instance);
  return step.framework = scaler != nullptr && bind_scaler(ev, step, scaler, scaler);
}

bool record_framework(Interpreter& ev, const Event& call, ValueRef owner) {
  const bool backward = one_of(call.name, {"backward", "manual_backward"});
  const bool unscales =
      one_of(call.name, {"clip_grad_norm_", "clip_grad_value_", "unscale_gradients", "clip_gradients"});
  Step step{.kind = backward ? StepKind::Backward : StepKind::Unscale, .call = &call};
  if ((backward || unscales) && bind_framework(ev, step, owner)) ev.record(step);
  return backward || unscales;
}

bool record_scaler(Interpreter& ev, const Event& call) {
  const std::string_view name = call.name;
  const bool takes_optimizer = name == "unscale_" || (name == "step" && !call.arguments.empty());
  ValueRef scaler = as_object(ev, call.receiver.value, Behaviour::Scaler);
  if (scaler == nullptr) return false;
  const bool known = row_of(*scaler).behaviour == Behaviour::Scaler;
  Step step{.call = &call};
  if (takes_optimizer) {
    step.kind = name == "step" ? StepKind::ScalerStep : StepKind::Unscale;
    step = with_optimizer(ev, step, call.arguments.value(0, "optimizer"));
    if (step.subject == nullptr && !known) return false;
  } else if (name == "scale" && call.arguments.size() == 1) {
    step.kind = StepKind::Scale;
  } else if (name == "update" && (call.arguments.empty() || known)) {
    step.kind = StepKind::Update;
  } else if (one_of(name, {"get_scale", "_get_scale_async"}) || (known && name == "load_state_dict")) {
    step.kind = StepKind::ReadScale;
  } else {
    return false;
  }
  if (bind_scaler(ev, step, scaler, call.receiver.value)) return ev.record(step), true;
  if (step.kind == StepKind::ScalerStep) step.kind = StepKind::OptimizerStep, ev.record(step);
  return true;
}

void record_reachable(Interpreter& ev, ValueRef value, int depth) {
  for (ValueRef option : value != nullptr && depth < 3 ? value->options() : std::span<const ValueRef>()) {
    if (one_of(option->kind, {Kind::Tuple, Kind::List, Kind::Dict, Kind::Entries})) {
      for (ValueRef item : option->items) record_reachable(ev, item, depth + 1);
      record_reachable(ev, option->inner, depth + 1);
    } else if (option->is(Kind::Method) || (option->is(Kind::Unknown) && one_of(option->text, {"step", "update"}))) {
      record_reachable(ev, option->inner, depth + 1);
    } else if (option->is(Kind::Function) && option->closure->site.unit()->mentions.has("scale")) {
      ev.record({.kind = StepKind::Escape});
    } else if (option->is(Kind::Unknown) || (option->is(Kind::Instance) && !is_module(*option))) {
      ev.record({.kind = StepKind::Escape, .subject = option->cls != nullptr ? nullptr : option});
    }
  }
}

}  // namespace

bool record_training(Interpreter& ev, const Event& call) {
  if (call.callee->is(Kind::External)) {
    const LibraryRow row = library_row(call.callee->text);
    if (row.behaviour == Behaviour::Scaler)
      return ev.record({.kind = StepKind::MakeScaler, .call = &call, .scaler = call.result}), true;
    if (call.calls("torch.clear_autocast_cache")) return ev.record({.kind = StepKind::ClearCache, .call = &call}), true;
    if (call.calls("torch.autograd.backward") && !call.arguments.empty())
      return ev.record({.kind = StepKind::Backward, .call = &call, .subject = call.arguments[0].value}), true;
    if (row.detail != "clips") return false;
    // Without a limit it only measures.
    ValueRef limit = call.arguments.value(1, "max_norm");
    if (limit == nullptr || limit->number().value_or(0) < 1e30) ev.record({.kind = StepKind::Clip, .call = &call});
    return true;
  }
  ValueRef receiver = call.receiver.value;
  if (receiver == nullptr || call.callee->all(Kind::Function)) return false;
  const auto owns_scaler = [](const Value& option) {
    return option.is(Kind::Instance) &&
           one_of(row_of(option).behaviour, {Behaviour::Accelerator, Behaviour::Fabric, Behaviour::LightningModule});
  };
  if (ValueRef owner = receiver->find(owns_scaler)) return record_framework(ev, call, owner);
  if (call.name == "backward") {
    // An engine's method takes the loss.
    if (call.arguments.positional() > 0 || call.arguments.named("gradient") != nullptr)
      return ev.record({.kind = StepKind::Escape}), true;
    return ev.record({.kind = StepKind::Backward, .call = &call, .subject = receiver}), true;
  }
  if (call.name == "zero_grad" || (call.name == "step" && call.arguments.empty())) {
    Step step = with_optimizer(
        ev, {.kind = call.name == "step" ? StepKind::OptimizerStep : StepKind::ZeroGrad, .call = &call}, receiver);
    if (step.subject == nullptr && step.kind == StepKind::OptimizerStep) return false;
    if (step.kind == StepKind::OptimizerStep && bind_framework(ev, step, step.subject))
      step.kind = StepKind::ScalerStep;
    return ev.record(step), true;
  }
  return one_of(call.name,
                {"scale", "unscale_", "step", "update", "get_scale", "_get_scale_async", "load_state_dict"}) &&
         record_scaler(ev, call);
}

void record_escapes(Interpreter& ev, const Event& call) {
  const auto unseen = [](const Value& callee) {
    if (!callee.is(Kind::External))
      return one_of(callee.kind, {Kind::Unknown, Kind::Class}) ||
             (callee.is(Kind::Method) && callee.inner->cls != nullptr);
    return callee.text.starts_with("torch.")
               ? callee.text.starts_with("torch.distributed.") && contains(callee.text, "optim")
               : !callee.text.starts_with("builtins.") && library_row(callee.text).behaviour == Behaviour::Plain;
  };
  if (call.callee->find(unseen) == nullptr) return;
  for (const Argument& given : call.arguments) record_reachable(ev, given.value, 0);
  ValueRef owner = call.receiver.value;
  if (owner == nullptr || one_of(call.name, {"state_dict", "is_enabled"})) return;
  // A method of a base class that is not seen may use every attribute.
  const auto is_unseen_heir = [](const Value& option) { return option.cls != nullptr && option.cls->has_unknown_base; };
  const bool inherited =
      call.callee->is(Kind::Method) || (call.callee->inner != nullptr && call.callee->inner->id == owner->id);
  if (inherited && (owner->find(is_unseen_heir) != nullptr || owner->is(Kind::Super)))
    return ev.record({.kind = StepKind::Escape});
  if (ValueRef object = as_object(ev, owner, Behaviour::Scaler); object != nullptr && object->cls == nullptr)
    ev.record({.kind = StepKind::Escape, .subject = object});
}

void trace_autocast(Interpreter& ev, const Event& call, bool inside) {
  Values& values = ev.values();
  const auto traced = [&](const Argument& given) {
    return given.value != nullptr && values.used(given.value->id, Use::Cast);
  };
  if (ev.ambient().grad == false || one_of(call.name, {"detach", "item", "scale"})) return;
  const auto is_pytorch = [](const Value& callee) {
    return callee.cls == nullptr && (callee.text.starts_with("torch.") || callee.text == "builtins.sum") &&
           (callee.is(Kind::External) || callee.text.ends_with("Loss"));
  };
  if (inside || traced(call.receiver) || (call.callee->all(is_pytorch) && std::ranges::any_of(call.arguments, traced)))
    values.note(call.result, Use::Cast);
}

}  // namespace castlint::models
