// Walks over a module: `modules`, `apply`, `parameters` and `state_dict`.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

ValueRef state_dict(Interpreter& ev, const Call& call, ValueRef module) {
  Values& values = ev.values();
  const auto saved = [&](ValueRef weight) {
    return values.edit(weight, [](Value& tensor) {
      tensor.id = 0;
      tensor.facts = {.dtype = tensor.facts.dtype,
                      .device = tensor.facts.device,
                      .gpu = tensor.facts.gpu,
                      .rank = tensor.facts.rank,
                      .device_origin = tensor.facts.device_origin};
    });
  };
  std::vector<ValueRef> entries;
  visit_weights(ev, module, [&](ValueRef weight) {
    const auto counts = [](const Value& option) {
      return option.facts.dtype == Dtype::Int64 && option.facts.rank.scalar();
    };
    if (entries.empty() && weight->all(counts)) entries = {values.string("norm.num_batches_tracked"), saved(weight)};
  });
  return ev.container(
      Kind::Dict,
      values.make(
          {.kind = Kind::Entries, .items = values.arena().copy(entries), .inner = saved(any_parameter(ev, module))}),
      values.origin(call.site(), &call.event));
}

}  // namespace

ValueRef any_part(Interpreter& ev, ValueRef whole) {
  return ev.values().make(
      {.kind = Kind::Instance, .text = "torch.nn.Module", .inner = whole->inner != nullptr ? whole->inner : whole});
}

void note_part(Interpreter& ev, ValueRef whole, Site part) {
  const Node* node = part.node;
  if (whole->cls != nullptr || node == nullptr) return;
  // The move of a tensor gives a copy.
  while (!one_of(node->text(), {"weight", "bias", "running_mean", "running_var"}) && node->parent() != nullptr &&
         one_of(node->parent()->kind, {NodeKind::Attribute, NodeKind::Subscript}) && node == &(*node->parent())[0])
    node = node->parent();
  if (node == part.node || !node->is(NodeKind::Attribute) || !one_of(node->text(), {"to", "cuda"})) return;
  const Node& call = *node->parent();
  const bool casts = call.is(NodeKind::Call) && call.size == 2 &&
                     (call[1].text().ends_with("dtype") || torch_dtype(call[1].text()) != Dtype::Unknown);
  if (!casts) forget_devices(ev, whole, "");
}

void note_store(Interpreter& ev, ValueRef owner, std::string_view name, ValueRef value) {
  if (owner->is(Kind::Tensor) && name == "data") {
    mark_written(ev, owner);
    ev.values().note(owner, Use::Replaced);
  }
  // The weight of a library's layer that has no row of its own is not known to be a tensor.
  if (one_of(owner->kind, {Kind::Tensor, Kind::Unknown}) && name == "data" && owner->inner != nullptr)
    forget_weights(ev, owner->inner, Forget::All);
  if (owner->is(Kind::Tensor) && name == "requires_grad" && owner->inner != nullptr) freeze(ev, owner->inner);
  // What is not known may be a module, which takes its new part along when it is moved or cast.
  if (owner->is(Kind::Unknown)) forget_weights(ev, value, Forget::Defaults);
  if (!owner->is(Kind::Instance)) return;
  if (const Cell samples = name == "tensors" ? ev.store().find(owner->id, kSource) : kNoCell)
    ev.store().write(samples, value);
  // A part of a module that is not known may be given another layer or weight.
  if (owner->inner != nullptr &&
      value->find([](const Value& one) { return one.kind > Kind::Str || one.is(Kind::Unknown); }) != nullptr) {
    forget_weights(ev, owner, Forget::All);
    forget_attributes(ev, owner, name);
  }
}

ValueRef walking_method(Interpreter& ev, const Call& call, ValueRef module, std::string_view name) {
  Values& values = ev.values();
  if (name == "state_dict") return state_dict(ev, call, module);
  if (name == "apply" && call.arguments.size() == 1) {
    ev.call_indirectly(call.site(), call.arguments[0].value, {any_part(ev, module)});
    return module;
  }
  const bool named = name.starts_with("named_");
  const std::string_view what = name.substr(named ? 6 : 0);
  ValueRef one = what == "parameters" ? any_parameter(ev, module)
                 : what == "buffers"
                     ? values.make({.kind = Kind::Tensor, .facts = {.role = Role::Buffer}, .inner = module})
                 : one_of(what, {"modules", "children"}) ? any_part(ev, module)
                                                         : nullptr;
  return one == nullptr ? nullptr
                        : values.sequence(Kind::Iterator, named ? values.tuple({values.make(Kind::Str), one}) : one);
}

}  // namespace castlint::models
