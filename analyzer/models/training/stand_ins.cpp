// What stands in for the tensors that a library's users give it: they lie on a device that is not the CPU, and where
// half precision is assumed, the floats among them have it.
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

// Whether the function takes something from its parameter that a number lacks, and an array too if there may be one.
bool is_used_as_tensor(Site parameter) {
  const bool has_arrays = parameter.module->mentions("numpy");
  bool found = false;
  walk(parameter.node->parent()->parent()->body(), [&](const Node& node) {
    if (!one_of(node.kind, {NodeKind::Attribute, NodeKind::Subscript}) || !node[0].is(NodeKind::Name) ||
        node[0].text() != parameter.node->text())
      return;
    if (node.is(NodeKind::Subscript))
      return void(found = found || (!has_arrays && node[1].is(NodeKind::Tuple) && node[1].size > 0 &&
                                    node[1][0].is(NodeKind::Slice)));
    const std::string_view name = node.text();
    found = found || only_tensors_have(name) || one_of(name, {"device", "is_cuda"}) ||
            (node.parent()->is(NodeKind::Call) && name == "size" && node.parent()->size > 1) ||
            (!has_arrays && one_of(name, {"shape", "ndim", "dtype", "view", "reshape", "transpose", "sum", "mean"}));
  });
  return found;
}

bool is_wide(const Value& one) {
  return one.is(Kind::Tensor) && one.facts.dtype >= Dtype::Float32 && one.facts.role == Role::Plain &&
         one.origin != nullptr;
}

void put_on_stand_in(Value& value, const Origin* origin) {
  copy_device(value.facts, {.device_certainty = Certainty::StandIn, .device_origin = origin});
  value.facts.maybe_module = value.is(Kind::Unknown);
}

}  // namespace

bool is_on_stand_in(const Value& value) { return value.facts.device_certainty == Certainty::StandIn; }

ValueRef stand_in(Interpreter& ev, Site parameter, ValueRef declared, bool is_input) {
  Values& values = ev.values();
  const Origin* origin = values.origin(parameter);
  const std::string_view annotation = parameter.at((*parameter.node)[1]).text();
  const bool counts = std::ranges::any_of(words("LongTensor IntTensor BoolTensor ByteTensor"),
                                          [&](std::string_view type) { return contains(annotation, type); });
  const bool unannotated = !(*parameter.node)[1];
  const bool tensor = (is_input && unannotated && ev.assumes_half()) || (unannotated && is_used_as_tensor(parameter));
  if (is_input || contains(annotation, "FloatTensor")) values.note(origin->id, Use::AsActivation);
  return values.edit(declared, [&](Value& option) {
    if (option.is(Kind::List) && ev.element(option.self) != nullptr)
      ev.set_content(option.self,
                     values.sequence(Kind::Tuple, stand_in(ev, parameter, ev.element(option.self), false)));
    if (option.is(Kind::Tuple) && option.inner != nullptr) option.inner = stand_in(ev, parameter, option.inner, false);
    if (option.is(Kind::Unknown) && tensor) option.kind = Kind::Tensor, option.certainty = Certainty::Evidence;
    if (!one_of(option.kind, {Kind::Unknown, Kind::Tensor}) || option.facts.device != DeviceKind::Unknown) return;
    put_on_stand_in(option, origin);
    if (option.is(Kind::Tensor) && !option.facts.rank.dimensioned())
      option.facts.rank = Rank::at_least(1), option.facts.rank_certainty = Certainty::Evidence;
    if (!option.is(Kind::Tensor) || !ev.assumes_half() || counts) return;
    option.facts.dtype = ev.scenario().half;
    option.facts.rank_certainty = Certainty::Proved;
    option.origin = origin;
  });
}

ValueRef made_from(Interpreter& ev, ValueRef result, std::span<const ValueRef> sources) {
  ValueRef placed = nullptr;
  for (ValueRef source : ev.scenario().stand_ins && result->is(Kind::Unknown) ? sources : std::span<const ValueRef>()) {
    if (source->find([](const Value& option) {
          return option.facts.device == DeviceKind::Cpu || option.is(Kind::Array);
        }) != nullptr)
      return result;
    if (source->is(Kind::Iterator) && source->inner != nullptr) source = source->inner;
    if (placed == nullptr) placed = source->find(is_on_stand_in);
  }
  return placed == nullptr
             ? result
             : ev.values().edit(result, [&](Value& made) { put_on_stand_in(made, placed->facts.device_origin); });
}

ValueRef tensors_from(Interpreter& ev, ValueRef source) {
  ValueRef made = made_from(ev, ev.values().unknown(), std::span(&source, 1));
  if (is_on_stand_in(*made)) ev.values().note(made, Use::AsTensor);
  return made;
}

const Origin* assumed_parameter(const Value& tensor) {
  const Origin* first = is_half(tensor.facts.dtype) ? first_step(tensor.origin) : nullptr;
  return first != nullptr && first->event == nullptr && first->site.node->is(NodeKind::Parameter) ? first : nullptr;
}

// An activation keeps the dtype, and a layer with weights would raise for it.
ValueRef kept_wide(Interpreter& ev, const Call& call) {
  ValueRef input = ev.assumes_half() && call.arguments.size() == 1 ? call.arguments.value(0) : nullptr;
  if (input == nullptr || !is_wide(*input) || !is_on_stand_in(*input) || ev.ambient().autocast.on != false)
    return nullptr;
  // Only as a gate: an embedder, or a function of the caller's, may well cast its result back.
  const Node& user = *call.event.node().parent();
  if (!user.is(NodeKind::Binary) || user.op != Op::Multiply) return nullptr;
  Facts facts{.dtype = input->facts.dtype,
              .source = input->facts.source,
              .dtype_certainty = Certainty::StandIn,
              .rank = Rank::at_least(std::min<size_t>(input->facts.rank.least, 1))};
  copy_device(facts, input->facts);
  return ev.values().assume(ev.values().tensor(facts, input->origin));
}

ValueRef passed_through(Interpreter& ev, ValueRef value, Site site) {
  if (value->is_constant(Kind::Tuple)) {
    return ev.values().edit(value, [&](Value& tuple) {
      tuple.items = ev.values().arena().map(tuple.items, [&](ValueRef item) { return passed_through(ev, item, site); });
    });
  }
  return value->find(is_wide) == nullptr ? value : ev.values().edit(value, [&](Value& option) {
    if (is_wide(option)) option.origin = ev.values().origin(site, nullptr, option.origin);
  });
}

bool has_weights(Interpreter& ev, ValueRef module) {
  const auto is_weight = [](const Value& option) {
    return is_module(option) || (option.is(Kind::Tensor) && option.facts.role != Role::Plain);
  };
  return module->cls->has_unknown_base || module->cls->library_base != "torch.nn.Module" ||
         ev.store().any_field(module->id, [&](const Store::Field& field) {
           ValueRef held = ev.store().raw(field.cell);
           return field.name != kWeights && held != nullptr && held->find(is_weight) != nullptr;
         });
}

void assume_half(Interpreter& ev, ValueRef module, Site cause) {
  const Dtype half = ev.scenario().half;
  // Hugging Face models get their precision from `from_pretrained`, and name the layers that stay float32.
  const Module& file = ev.world().module;
  cast_weights(ev, module, half, ev.values().origin(cause), file.mentions("PreTrainedModel"));
  for (const Unit& unit : file.mentions("_keep_in_fp32_modules") || file.mentions("_keep_in_fp32_modules_strict")
                              ? std::span(file.units())
                              : std::span<const Unit>()) {
    if (!unit.binds.has("_keep_in_fp32_modules_strict") &&
        (half != Dtype::Float16 || !unit.binds.has("_keep_in_fp32_modules")))
      continue;
    for (const Node& name : file.tree(unit).nodes) {
      if (name.is(NodeKind::String)) forget_dtypes(ev, module, last_component(name.text()));
    }
  }
}

}  // namespace castlint::models
