// Half precision that no cast in the code shows: the `assume-half` setting, and `from_pretrained(torch_dtype=...)`.
#include "analyzer/infer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

void cast_weights(Evaluator& ev, ValueRef module, Dtype dtype, const Origin* origin) {
  change_weights(ev, module, [&](Value& weight) {
    // A buffer whose dtype was never known may hold integers.
    const bool floating = is_float(weight.facts.dtype) ||
                          (weight.facts.dtype == Dtype::Unknown &&
                           (weight.facts.role == Role::Parameter || weight.facts.source != DtypeSource::Unknown));
    if (!floating) return;
    weight.facts.dtype = dtype;
    weight.facts.source = DtypeSource::Explicit;
    weight.origin = origin;
  });
}

}  // namespace

std::string_view half_entry_points(const Value& object) {
  const std::string name = lowercase(object.cls->name());
  if (name.ends_with("scheduler")) return "step";  // a diffusion scheduler is handed the model's output
  // Losses, matchers and metrics are computed in float32 on purpose.
  const bool exact =
      contains(name, "loss") || contains(name, "criterion") || contains(name, "matcher") || contains(name, "metric");
  return is_module(object) && !exact ? "forward encode decode" : "";
}

ValueRef assumed_activation(Evaluator& ev, Site parameter, ValueRef declared, Dtype half) {
  const std::string_view name = parameter.node->text();
  const bool activation = name.ends_with("hidden_states") || name.ends_with("_embeds") ||
                          one_of(name, {"x",
                                        "h",
                                        "q",
                                        "k",
                                        "v",
                                        "query",
                                        "key",
                                        "value",
                                        "hidden",
                                        "hidden_state",
                                        "features",
                                        "feats",
                                        "residual",
                                        "temb",
                                        "sample",
                                        "model_output",
                                        "latents",
                                        "pixel_values",
                                        "input_features",
                                        "input_tensor"});
  const bool integer = contains(parameter.text(), "LongTensor") || contains(parameter.text(), "IntTensor");
  const bool fits =
      declared->all([](const Value& option) { return one_of(option.kind, {Kind::Unknown, Kind::Tensor, Kind::None}); });
  if (!activation || integer || !fits || parameter.node->op > Op::KeywordOnly || (*parameter.node)[2]) return nullptr;
  return ev.values().tensor({.dtype = half, .source = DtypeSource::Explicit, .rank = Rank::at_least(2)},
                            ev.values().origin(parameter));
}

void assume_weights(Evaluator& ev, ValueRef module, Dtype half, Site cause) {
  cast_weights(ev, module, half, ev.values().origin(cause));
}

ValueRef from_pretrained(Evaluator& ev, const Call& call, ValueRef owner) {
  Values& values = ev.values();
  ValueRef dtype =
      call.arguments.named("dtype") != nullptr ? call.arguments.value("dtype") : call.arguments.value("torch_dtype");
  if (dtype == nullptr || dtype->find(Kind::Dtype) == nullptr) return nullptr;
  const Origin* here = values.origin(call.site(), &call.event);
  return ev.each(dtype, [&](ValueRef option) {
    if (!option->is(Kind::Dtype)) return values.unknown();
    ValueRef model =
        values.make({.kind = Kind::Instance, .known = true, .text = "torch.nn.pretrained", .origin = here});
    if (owner->is(Kind::Class)) {
      // The model is built while its dtype is the default one, so plain attributes have it too.
      const Cell cell = ev.store().field(ev.process(), "dtype");
      ValueRef usual = ev.store().raw(cell);
      ev.store().write(cell, option);
      model = ev.construct_blindly(*owner->cls);
      ev.store().write(cell, usual);
    }
    cast_weights(ev, model, option->facts.dtype, here);
    change_weights(ev, model, [](Value& weight) { weight.facts.device = DeviceKind::Unknown; });
    return model;
  });
}

ValueRef call_pretrained(Evaluator& ev, ValueRef model) {
  ValueRef output = ev.values().unknown();
  // Logits are left out: many models widen them.
  for (const std::string_view name : {"last_hidden_state", "pooler_output", "text_embeds", "image_embeds"}) {
    ev.store().field(output->id, name, ev.values().edit(weights_of(ev, model), [](Value& tensor) {
      tensor = {.kind = Kind::Tensor, .facts = tensor.facts, .origin = tensor.origin};
      tensor.facts.role = Role::Plain;
      tensor.facts.rank = Rank::at_least(2);
    }));
  }
  return output;
}

}  // namespace castlint::models
