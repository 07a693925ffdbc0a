// Half precision that no cast in the code shows: the `assume-half` setting.
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
std::string_view half_entry_points(const Value& object) {
  const std::string_view name = object.cls->name();
  if (name.ends_with("Scheduler")) return "step";  // a diffusion scheduler is handed the model's output
  // Losses, matchers and metrics are computed in float32 on purpose.
  const bool exact = std::ranges::any_of(words("Loss Criterion Matcher Metric"),
                                         [&](std::string_view word) { return contains(name, word); });
  return is_module(object) && !exact ? "forward encode decode" : "";
}

bool keeps_layers_in_float32(const Module& module) {
  const auto is_layer = [&](const Node& name) {
    return name.is(NodeKind::String) && std::ranges::any_of(module.units(), [&](const Unit& unit) {
             return unit.stores.has(last_component(name.text()));
           });
  };
  return std::ranges::any_of(module.units(), [&](const Unit& unit) {
    const bool lists = unit.binds.has("_keep_in_fp32_modules") || unit.binds.has("_keep_in_fp32_modules_strict");
    return lists && std::ranges::any_of(module.tree(unit).nodes, is_layer);
  });
}

ValueRef assumed_activation(Interpreter& ev, Site parameter, ValueRef declared, Dtype half) {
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

void assume_weights(Interpreter& ev, ValueRef module, Dtype half, Site cause) {
  cast_weights(ev, module, half, ev.values().origin(cause));
}

}  // namespace castlint::models
