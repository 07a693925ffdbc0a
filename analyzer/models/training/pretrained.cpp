// Models whose layers castlint does not see: torchvision's, timm's, Transformers', and the metrics of torchmetrics.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

bool gives(const Call& call, std::initializer_list<std::string_view> keywords) {
  return call.arguments.spread() ||
         std::ranges::any_of(keywords, [&](std::string_view name) { return call.arguments.named(name) != nullptr; });
}

ValueRef output_like(Interpreter& ev, ValueRef weights) {
  const bool autocast = ev.ambient().autocast.on != false;
  return ev.values().edit(weights, [&](Value& tensor) {
    tensor = {.kind = Kind::Tensor, .facts = tensor.facts, .origin = tensor.origin};
    tensor.facts.role = Role::Plain;
    tensor.facts.rank = Rank::at_least(2);
    tensor.facts.requires_grad = false;
    if (autocast) tensor.facts.dtype = Dtype::Unknown;
  });
}

// Once the ids of an encoding have been moved by themselves, only its mask is sure to be left.
ValueRef part_to_check(Interpreter& ev, ValueRef input) {
  ValueRef ids = input->is(Kind::Unknown) ? ev.store().read(input->id, "input_ids") : nullptr;
  return ids != nullptr && ids->facts.device != input->facts.device ? ev.store().read(input->id, "attention_mask")
                                                                    : input;
}

bool refuses_inputs(Interpreter& ev, const Call& call, ValueRef model) {
  ValueRef weights = weights_of(ev, model);
  const bool is_metric = row_of(*model).behaviour == Behaviour::Metric;
  // Counts have no dimensions, so a metric on a GPU can add those that it has made on the CPU.
  const bool only_counts =
      is_metric && row_of(*model).detail == "counts" && std::ranges::none_of(call.arguments, [](const Argument& given) {
        return given.value->find([](const Value& one) { return one.facts.device == DeviceKind::Cuda; });
      });
  bool refused = false;
  for (const Argument& given : call.arguments) {
    if (given.keyword == "labels") continue;  // many models move them
    ev.each(weights, [&](ValueRef weight) {
      for_each_tensor(ev, part_to_check(ev, given.value), [&](ValueRef tensor, Certainty certainty) {
        if (!tensor->facts.rank.dimensioned() || !are_apart(tensor->facts, weight->facts)) return;
        const bool on_host = tensor->facts.device == DeviceKind::Cpu;
        if (on_host && only_counts) return;
        // A flag that leaves the model behind only shows that the flag is needed.
        if (!on_host && !weights->all([&](const Value& one) { return are_apart(tensor->facts, one.facts); })) return;
        refuse(ev, call.site(), is_metric ? "the metric" : "the model", Refusal::Devices, on_host ? tensor : weight,
               on_host ? weight : tensor, certainty);
        refused = true;
      });
      return weight;
    });
  }
  return refused;
}

}  // namespace

ValueRef make_opaque_model(Interpreter& ev, const Call& call) {
  ValueRef model = library_object(ev, call);
  Placement made = default_dtype(ev, model->origin);
  place_on_default_device(ev, made.facts, model->origin);
  if (row_of(*model).behaviour == Behaviour::Metric) made.facts.dtype = Dtype::Unknown;
  set_weights(ev, model, gives(call, {"device", "dtype"}) ? Placement() : made);
  return model;
}

ValueRef from_pretrained(Interpreter& ev, const Call& call, ValueRef owner) {
  Values& values = ev.values();
  ValueRef dtype = call.arguments.value(call.arguments.named("dtype") != nullptr ? "dtype" : "torch_dtype");
  const bool listed = owner->is(Kind::External) && library_row(owner->text).behaviour == Behaviour::Pretrained;
  if (!listed && (dtype == nullptr || dtype->find(Kind::Dtype) == nullptr)) return nullptr;
  const Origin* here = values.origin(call.site(), &call.event);
  // With these, the model places its own weights and inputs.
  const bool placed =
      !listed || gives(call, {"device_map", "quantization_config", "load_in_8bit", "load_in_4bit", "tp_plan"});
  return ev.each(ev.or_unknown(dtype), [&](ValueRef option) {
    if (!option->is(Kind::Dtype) && !listed) return values.unknown();
    ValueRef model = values.make(
        {.kind = Kind::Instance, .known = true, .text = placed ? kPlacedModel : owner->text, .origin = here});
    if (owner->is(Kind::Class)) {
      // The model is built while its dtype is the default one, so plain attributes have it too.
      const Ambient outer = ev.ambient();
      ev.ambient().dtype = option->facts.dtype;
      ev.ambient().dtype_origin = here;
      ev.ambient().device = DeviceKind::Unknown;  // Transformers 5 builds it on `meta`
      model = ev.construct_blindly(*owner->cls);
      ev.ambient() = outer;
    } else {
      Placement made;
      place_on_default_device(ev, made.facts, here);
      set_weights(ev, model, made);
      keep(ev, model, "<attention>", call.arguments.value("attn_implementation"));
    }
    if (option->is(Kind::Dtype)) cast_weights(ev, model, option->facts.dtype, here, true);
    if (placed) change_weights(ev, model, [](Value& weight) { weight.facts.device = DeviceKind::Unknown; });
    if (gives(call, {"quantization_config", "load_in_8bit", "load_in_4bit"}))
      forget_weights(ev, model, Forget::Defaults);
    return model;
  });
}

bool is_part_of_image_model(const Value& module) {
  return module.is(Kind::Instance) && module.inner != nullptr && row_of(*module.inner).detail == "images";
}

// A part without weights would take any input, but it stands before one that has them.
ValueRef call_part_of_model(Interpreter& ev, const Call& call, ValueRef model) {
  ValueRef input = call.arguments.value(0);
  if (input == nullptr || refuses_inputs(ev, call, model)) return ev.values().unknown();
  return ev.each(input, [&](ValueRef option) {
    Facts facts{.rank = Rank::at_least(2)};
    copy_device(facts, option->facts);
    return ev.values().make({.certainty = option->certainty, .facts = facts});
  });
}

ValueRef call_opaque_model(Interpreter& ev, const Call& call, ValueRef model) {
  Values& values = ev.values();
  const LibraryRow row = row_of(*model);
  ValueRef weights = weights_of(ev, model);
  ValueRef input = call.arguments.value(0, "x");
  // An image model starts with a convolution, unless the program has replaced a part.
  if (row.detail == "images" && input != nullptr && ev.store().find(model->id, "conv1") == kNoCell) {
    const std::vector<Argument> operands{call.arguments[0], {weights, nullptr, "weights"}};
    ValueRef first =
        apply_op(ev, *find_op("torch.nn.Conv2d"), Arguments(values.arena().copy(operands)), call.site(), &call.event);
    // Some of these models give several outputs, so this is not known to be a tensor.
    return values.edit(first, [](Value& output) {
      output = {.certainty = output.certainty,
                .facts = {.device = output.facts.device,
                          .gpu = output.facts.gpu,
                          .rank = Rank::at_least(2),
                          .device_origin = output.facts.device_origin}};
    });
  }
  const bool refused = model->text != kPlacedModel && row.detail != "images" && refuses_inputs(ev, call, model);
  ValueRef output = values.unknown();
  if (refused || row.behaviour == Behaviour::Metric) return output;
  for (const std::string_view name : {"last_hidden_state", "pooler_output", "text_embeds", "image_embeds"})
    ev.store().field(output->id, name, output_like(ev, weights));
  // Many models widen their logits.
  ev.store().field(output->id, "logits",
                   values.edit(output_like(ev, weights), [](Value& logits) { logits.facts.dtype = Dtype::Unknown; }));
  return output;
}

}  // namespace castlint::models
