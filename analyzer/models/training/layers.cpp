// The layers of `torch.nn` that are rows of the op table.
#include <string>

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kLossBuffers[] = {"weight", "pos_weight"};

// A stack of transformer layers acts as one of them does.
const OpInfo* row_of_layer(std::string_view path) {
  const bool stack = one_of(path, {"torch.nn.TransformerEncoder", "torch.nn.TransformerDecoder"});
  return stack ? find_op(std::string(path) + "Layer") : find_op(path);
}

void copy_first_layer(Interpreter& ev, const Call& call, ValueRef stack) {
  ValueRef layer = call.arguments.empty() ? nullptr : call.arguments[0].value;
  if (layer == nullptr || !is_module(*layer) || layer->cls != nullptr) return;
  ValueRef weights = weights_of(ev, layer);
  if (weights->is(Kind::Tensor)) set_weights(ev, stack, {weights->facts, weights->origin});
}

void keep_loss_buffers(Interpreter& ev, const Call& call, ValueRef module, const OpInfo& op) {
  for (const std::string_view name : kLossBuffers) {
    ValueRef given = name == "weight" ? call.arguments.value(0, name) : call.arguments.value(name);
    if (given == nullptr || std::ranges::find(op.parameters, name, &OpParameter::name) == op.parameters.end()) continue;
    ev.set_attribute(module, name, ev.values().edit(given, [](Value& option) {
      option.facts.role = Role::Buffer;
      option.facts.fresh = false;
    }));
  }
}

// All that is known of a layer without a row is that it does not move what it is given.
ValueRef keep_device(Interpreter& ev, const Call& call, std::string_view path) {
  ValueRef input = call.arguments.value(0);
  if (input == nullptr || path == "torch.nn.Module" || !path.starts_with("torch.nn.") || contains(path.substr(9), "."))
    return nullptr;
  for (const Argument& given : call.arguments) ev.escape(given.value);
  return ev.each(input, [&](ValueRef option) {
    Value result{.certainty = lost_if(option->certainty == Certainty::Lost)};
    if (option->is(Kind::Tensor)) copy_device(result.facts, option->facts);
    return ev.values().make(result);
  });
}

}  // namespace

void build_layer(Interpreter& ev, const Call& call, ValueRef module, std::string_view path) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const std::string_view name = last_component(path);
  const OpInfo* op = row_of_layer(path);
  if (op == nullptr) return;
  if (op->name != path) return copy_first_layer(ev, call, module);
  if (op->shaping == Shaping::Loss) keep_loss_buffers(ev, call, module, *op);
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
  const auto is_flag = [](const Argument& given) { return given.positional() && given.value->is(Kind::Bool); };
  const bool unclear = arguments.spread() || (contains(name, "Norm") && std::ranges::any_of(arguments, is_flag)) ||
                       switched_off("affine") || switched_off("elementwise_affine") ||
                       arguments.named("_weight") != nullptr;
  const Origin* here = values.origin(call.site(), &call.event);
  Placement made = unclear ? Placement() : default_dtype(ev, here);
  const bool has_weights =
      std::ranges::any_of(op->parameters, [](const OpParameter& one) { return one.name == "weights"; });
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
  const OpInfo* op = row_of_layer(path);
  if (op == nullptr) return keep_device(ev, call, path);
  if (module->cls != nullptr && ev.method(module, "_conv_forward") != nullptr) return nullptr;
  std::vector<Argument> arguments(call.arguments.begin(), call.arguments.end());
  // A weight that was assigned, as tied weights are, stands in for the layer's own.
  ValueRef assigned = ev.store().read(module->id, "weight");
  arguments.push_back({assigned != nullptr ? assigned : weights_of(ev, module), nullptr, "weights"});
  for (const std::string_view name : kLossBuffers) {
    ValueRef buffer = op->shaping == Shaping::Loss ? ev.store().read(module->id, name) : nullptr;
    if (buffer != nullptr) arguments.push_back({buffer, nullptr, name});
  }
  if (ValueRef reduction = ev.store().read(module->id, "reduction"))
    arguments.push_back({reduction, nullptr, "reduction"});
  return apply_op(ev, *op, Arguments(ev.values().arena().copy(arguments)), call.site(), &call.event);
}

}  // namespace castlint::models
