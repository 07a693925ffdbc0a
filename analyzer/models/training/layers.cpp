// The layers of `torch.nn` that are rows of the op table.
#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {

void build_layer(Interpreter& ev, const Call& call, ValueRef module, std::string_view path) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const std::string_view name = last_component(path);
  if (find_op(path) == nullptr) return;
  for (size_t i = 0; i < std::min<size_t>(arguments.positional(), 2); ++i) {
    if (one_of(name, {"Linear", "Embedding", "Conv1d", "Conv2d", "Conv3d"}))
      values.note(arguments[i].value, Use::AsInt);
  }
  for (const Argument& given : arguments) {
    if (one_of(given.keyword, {"reduction", "reduce"})) ev.set_attribute(module, "reduction", given.value);
  }
  // A layer may be built without the weights that its class usually has.
  const auto switched_off = [&](std::string_view keyword) {
    return arguments.named(keyword) != nullptr && ev.truth(arguments.value(keyword)) != true;
  };
  const bool unclear = arguments.spread() || switched_off("affine") || switched_off("elementwise_affine") ||
                       arguments.named("_weight") != nullptr;
  const Origin* here = values.origin(call.site(), &call.event);
  Placement made = unclear ? Placement() : default_dtype(ev, here);
  const bool has_weights =
      std::ranges::any_of(find_op(path)->parameters, [](const OpParameter& one) { return one.name == "weights"; });
  if (!unclear && has_weights) place_on_default_device(ev, made.facts, here);
  if (switched_off("affine") || switched_off("elementwise_affine")) ev.set_attribute(module, "weight", values.none());
  with_placement(ev, arguments.value("dtype"), arguments.value("device"), made, here, [&](const Placement& placement) {
    set_weights(ev, module, placement);
    if (name.starts_with("BatchNorm") && arguments.named("track_running_stats") == nullptr) {
      Facts counter{.dtype = Dtype::Int64, .rank = Rank::of(0), .role = Role::Buffer};
      copy_device(counter, placement.facts);
      ev.set_attribute(module, "num_batches_tracked", values.tensor(counter, here));
    }
    return module;
  });
}

ValueRef run_layer(Interpreter& ev, const Call& call, ValueRef module, std::string_view path) {
  const OpInfo* op = find_op(path);
  if (op == nullptr) return nullptr;
  std::vector<Argument> arguments(call.arguments.begin(), call.arguments.end());
  // A weight that was assigned, as tied weights are, stands in for the layer's own.
  ValueRef assigned = ev.store().read(module->id, "weight");
  arguments.push_back({assigned != nullptr ? assigned : weights_of(ev, module), nullptr, "weights"});
  if (ValueRef reduction = ev.store().read(module->id, "reduction"))
    arguments.push_back({reduction, nullptr, "reduction"});
  return apply_op(ev, *op, Arguments(ev.values().arena().copy(arguments)), call.site(), &call.event);
}

}  // namespace castlint::models
