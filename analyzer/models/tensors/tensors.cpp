// The attributes and methods of a tensor that are not rows of the op table.
#include <string>

#include "analyzer/models/models.h"
#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

ValueRef view_of(Interpreter& ev, const Value& tensor, Facts facts) {
  facts.role = Role::Plain;
  facts.fresh = false;
  return ev.values().make({.kind = Kind::Tensor,
                           .certainty = tensor.certainty,
                           .loaded = tensor.loaded,
                           .facts = facts,
                           .origin = tensor.origin});
}

ValueRef size_of(Interpreter& ev, const Value& tensor, const Origin* origin) {
  return ev.values().make(
      {.kind = Kind::Size, .certainty = tensor.certainty, .facts = {.rank = tensor.facts.rank}, .origin = origin});
}

ValueRef answer(Interpreter& ev, const Value& tensor, std::string_view question, bool known, bool yes) {
  if (!known) return ev.flag(tensor.id, question);
  return tensor.assumed() || tensor.facts.guessed() ? ev.values().assume(ev.values().boolean(yes))
                                                    : ev.values().boolean(yes);
}

bool depends_on(Site cast, std::string_view subject) {
  for (const Node* node = cast.node; node->parent() != nullptr; node = node->parent()) {
    const Node& outer = *node->parent();
    if (one_of(outer.kind, {NodeKind::If, NodeKind::Conditional}) &&
        contains(cast.at(outer[outer.is(NodeKind::If) ? 0 : 1]).text(), subject))
      return true;
  }
  return false;
}

ValueRef cast(Interpreter& ev, const Call& call, ValueRef tensor, std::string_view name) {
  return with_cast(ev, call, name, {tensor->facts, tensor->origin}, [&](Placement placement) {
    const bool unchanged = placement.facts.dtype == tensor->facts.dtype && placement.facts.dtype != Dtype::Unknown;
    // Casting to the dtype of another default-dtype tensor chooses nothing.
    if (unchanged && placement.facts.source != DtypeSource::Explicit && !is_half(placement.facts.dtype)) {
      ValueRef model = call.arguments.value(0);
      placement.origin =
          model != nullptr && model->is(Kind::Tensor) && model->origin != nullptr ? model->origin : tensor->origin;
    }
    if (!unchanged) placement.facts.epsilon = nullptr;
    placement.facts.requires_grad =
        placement.facts.requires_grad && records_grad(ev) && is_float(placement.facts.dtype);
    // A move keeps a parameter one only where nothing has to be done.
    if (tensor->facts.role == Role::Parameter && tensor->origin != nullptr &&
        placement.facts.device != tensor->facts.device)
      placement.facts.left_behind = true;
    const bool untouched =
        placement.origin == tensor->origin && placement.facts.device_origin == tensor->facts.device_origin;
    if (!untouched && (!unchanged || placement.facts.device != tensor->facts.device))
      placement.facts.role = Role::Plain;
    ValueRef result =
        ev.values().make({.kind = Kind::Tensor,
                          .certainty = tensor->certainty,
                          .loaded = tensor->loaded && placement.facts.device_origin == tensor->facts.device_origin,
                          .facts = placement.facts,
                          .origin = placement.origin});
    if (placement.origin != tensor->origin || placement.facts.dtype == Dtype::Unknown)
      ev.values().settle_history(*tensor);
    for (const Origin* step = is_half(placement.facts.dtype) && !unchanged ? tensor->origin : nullptr; step != nullptr;
         step = step->event == nullptr ? step->previous : nullptr)
      ev.values().note(step->id, Use::Narrowed);
    if (!unchanged && tensor->origin != nullptr && depends_on(call.site(), "dtype"))
      ev.values().note(tensor->origin->id, Use::CastIfNeeded);
    if (tensor->facts.device == DeviceKind::Cpu && tensor->facts.device_origin != nullptr &&
        (depends_on(call.site(), ".device") || depends_on(call.site(), ".is_cuda")))
      ev.values().note(tensor->facts.device_origin->id, Use::MovedIfNeeded);
    Event& event = ev.make_event(EventKind::Op, call.site());
    event.op = find_method("to");
    event.name = name;
    event.operands = prepend(ev, {tensor, call.event.receiver.node}, {});
    event.arguments = prepend(ev, event.operands[0], call.arguments);
    event.result = result;
    event.consumer = &call.event;
    ev.emit(event);
    return result;
  });
}

ValueRef python_number(Interpreter& ev, const Facts& facts) {
  const Category kind = facts.guessed() ? Category::Unknown : category(facts.dtype);
  return ev.values().make(kind == Category::Bool      ? Kind::Bool
                          : kind == Category::Integer ? Kind::Int
                          : kind == Category::Float   ? Kind::Float
                          : kind == Category::Complex ? Kind::Unknown
                                                      : Kind::Number);
}

// `item`, `tolist` and `numpy`, which read the elements and leave PyTorch.
ValueRef export_values(Interpreter& ev, const Call& call, ValueRef tensor, std::string_view name) {
  Values& values = ev.values();
  const Facts& facts = tensor->facts;
  const Origin* here = values.origin(call.site(), &call.event);
  if (name == "numpy") mark_written(ev, tensor);
  if (name == "numpy" && facts.device == DeviceKind::Unknown) ev.machine().mixes_unknown = true;
  const bool away = facts.device == DeviceKind::Cuda || (ev.scenario().stand_ins && is_on_stand_in(*tensor));
  // Where only some paths leave it in the graph, a shape or a setting that is not known decides which is taken.
  ValueRef all = call.event.receiver.value != nullptr ? call.event.receiver.value : tensor;
  const auto is_detached = [](const Value& one) { return one.is(Kind::Tensor) && !one.facts.requires_grad; };
  const bool in_graph = facts.requires_grad && records_grad(ev) && all->find(is_detached) == nullptr;
  if (name == "numpy" && call.arguments.empty() && (away || in_graph)) {
    refuse(ev, call.site(), "numpy", away ? Refusal::NotOnHost : Refusal::NeedsDetach, tensor, nullptr,
           lost_if(tensor->certainty == Certainty::Lost))
        .culprit.node = call.event.receiver.node;
  }
  apply_op(ev, *find_method(name), prepend(ev, {tensor, call.event.receiver.node}, {}), call.site(), &call.event);
  if (name == "numpy") {
    const Facts kept{.dtype = facts.guessed() ? Dtype::Unknown : facts.dtype,
                     .source = facts.source,
                     .rank = facts.rank.scalar() ? Rank() : facts.rank};
    return values.make({.kind = Kind::Array, .facts = kept, .origin = tensor->origin});
  }
  if (name == "item" || facts.rank.scalar()) return python_number(ev, facts);
  ValueRef list = ev.container(
      Kind::List, values.sequence(Kind::Tuple, facts.rank == Rank::of(1) ? python_number(ev, facts) : values.unknown()),
      here);
  return facts.rank.dimensioned() && !facts.rank_guessed() ? list : values.assume(list);
}

}  // namespace

void mark_written(Interpreter& ev, ValueRef value) {
  for (ValueRef option : value != nullptr ? value->options() : std::span<const ValueRef>()) {
    if (option->facts.storage != 0) ev.values().note(option->facts.storage, Use::Written);
  }
}

bool is_cast(std::string_view method) {
  return one_of(method, {"to", "type", "type_as", "cuda", "cpu", "half", "float", "double", "bfloat16"});
}

ValueRef with_cast(Interpreter& ev, const Call& call, std::string_view method, const Placement& base,
                   FunctionRef<ValueRef(const Placement&)> apply) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const Origin* here = values.origin(call.site(), &call.event);
  if (const Dtype named = find_dtype(&DtypeInfo::method, method); named != Dtype::Unknown) {
    return with_placement(
        ev, values.make({.kind = Kind::Dtype, .facts = {.dtype = named, .source = DtypeSource::Explicit}}), nullptr,
        base, here, apply);
  }
  if (method == "cpu") return with_placement(ev, nullptr, values.string("cpu"), base, here, apply);
  if (method == "cuda") {
    ValueRef given = arguments.value(0, "device");
    const bool indexed = given != nullptr && given->is_constant(Kind::Int);
    ValueRef gpu = given == nullptr ? values.string("cuda")
                   : indexed        ? given
                                    : values.make({.kind = Kind::Str, .text = "cuda:"});
    return with_placement(ev, nullptr, gpu, base, here, apply);
  }
  if (arguments.spread()) return with_placement(ev, values.unknown(), values.unknown(), base, here, apply);
  ValueRef dtype = arguments.value(method == "to" ? 1 : arguments.size(), "dtype");
  if (dtype != nullptr && dtype->is(Kind::Bool)) dtype = nullptr;  // `non_blocking`
  // A helper that finds a dtype may give None on a path that is never taken; that is no sign of a missing cast.
  const auto none_is_unknown = [&](ValueRef given) {
    return given == nullptr || !given->is(Kind::Union) ? given : values.edit(given, [](Value& option) {
      if (option.is(Kind::None)) option = {.kind = Kind::Dtype};
    });
  };
  dtype = none_is_unknown(dtype);
  ValueRef first = method == "type" ? arguments.value(0, "dtype") : arguments.value(0, method == "to" ? "" : "other");
  if (first == nullptr) return with_placement(ev, dtype, arguments.value("device"), base, here, apply);
  const std::string_view written = arguments[0].node != nullptr ? arguments[0].node->text() : "";
  return ev.each(
      first->find(Kind::Dtype) != nullptr ? none_is_unknown(first) : first, [&](ValueRef target) -> ValueRef {
        // Where the other tensor may be left out, it is taken to be there.
        if (target->is(Kind::None) && (method == "type_as" || first->find(Kind::Tensor) != nullptr)) return nullptr;
        if (target->is(Kind::TypeName)) target = target->inner->is(Kind::Tensor) ? target->inner : values.tensor();
        if (method == "type" && target->is_constant(Kind::Str) && legacy_class(target->text))
          target = ev.external(target->text, call.site());
        if (target->is(Kind::LegacyType) && target->legacy().is_base()) target = values.tensor();
        // Something unknown is read by its name, when that leaves no doubt.
        const bool vague = target->opaque() || target->is(Kind::Instance);
        const std::string name =
            vague ? lowercase(target->text.empty() || target->text == "[]" ? written : target->text) : "";
        const bool is_device = one_of(target->kind, {Kind::Device, Kind::Str, Kind::Int, Kind::None}) ||
                               name.ends_with("device") || name.ends_with("rank");
        // A variable that `type` is given often holds a legacy class, whatever it is called.
        const bool is_dtype =
            target->is(Kind::Dtype) || (name.ends_with("dtype") && (method != "type" || !target->text.empty()));
        if (method == "to" && (is_device || dtype != nullptr))
          return with_placement(ev, dtype, target, base, here, apply);
        return with_placement(ev, target, is_dtype ? arguments.value("device") : target, base, here, apply);
      });
}

ValueRef tensor_attribute(Interpreter& ev, ValueRef tensor, std::string_view name) {
  Facts facts = tensor->facts;
  if (name == "shape") return size_of(ev, *tensor, nullptr);
  if (name == "dtype") return dtype_of(ev, *tensor);
  if (name == "device") return device_of(ev, *tensor);
  if (name == "ndim") return facts.rank.exact ? ev.values().integer(facts.rank.least) : ev.values().make(Kind::Int);
  if (name == "is_cuda")
    return answer(ev, *tensor, name, facts.device != DeviceKind::Unknown, facts.device == DeviceKind::Cuda);
  if (name == "requires_grad" && facts.requires_grad) return ev.values().assume(ev.values().boolean(true));
  if (name == "data") facts.requires_grad = false;
  if (one_of(name, {"data", "T", "mT", "H", "mH"})) return view_of(ev, *tensor, facts);
  if (name == "real" || name == "imag") {
    // Whatever was assumed of it, it is complex, and casting a model to half precision leaves such tensors alone.
    if (ev.assumes_half() && is_half(facts.dtype)) facts.dtype = Dtype::Unknown;
    if (category(facts.dtype) == Category::Complex)
      facts.dtype = facts.dtype == Dtype::Complex64 ? Dtype::Float32 : Dtype::Float64;
    return view_of(ev, *tensor, facts);
  }
  if (name == "grad") {
    ValueRef grad = ev.derived(tensor->id, name, 0, [&] { return ev.values().tensor({.rank = facts.rank}); });
    return ev.values().assume(grad);
  }
  if (name == "__setitem__") return bound_method(ev, tensor, name);
  if (one_of(name, {"requires_grad", "is_sparse", "is_leaf", "layout", "grad_fn", "is_meta"}) || name.starts_with('_'))
    return nullptr;
  const bool known =
      is_cast(name) || name.starts_with("new") || find_method(name) != nullptr ||
      find_dtype(&DtypeInfo::method, name) != Dtype::Unknown ||
      one_of(name, {"size", "dim", "ndimension", "numel", "nelement", "element_size", "is_floating_point", "is_complex",
                    "stride", "is_contiguous", "pin_memory", "backward"});
  // What a module might have is not taken for a tensor's method; and an unknown method may write.
  if (!known) ev.escape(tensor);
  return known ? bound_method(ev, tensor, name) : nullptr;
}

ValueRef tensor_method(Interpreter& ev, const Call& call, ValueRef tensor, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const Facts& facts = tensor->facts;
  if (name == "type" && arguments.empty()) return values.make({.kind = Kind::TypeName, .inner = tensor});
  if (is_cast(name) || find_dtype(&DtypeInfo::method, name) != Dtype::Unknown) return cast(ev, call, tensor, name);
  if (name == "size") {
    const Origin* here = values.origin(call.site(), &call.event);
    return arguments.empty()
               ? values.edit(size_of(ev, *tensor, here), [](Value& size) { size.certainty = Certainty::Proved; })
               : values.make({.kind = Kind::Int, .origin = here});
  }
  if (name == "contiguous" && facts.role == Role::Parameter && arguments.empty()) return tensor;
  if (name == "pin_memory") return view_of(ev, *tensor, facts);
  if (name == "__setitem__" && arguments.positional() == 2)
    return assign_index(ev, tensor, arguments[0], arguments[1], call.site()), values.none();
  if (name == "backward") return values.none();
  if (one_of(name, {"requires_grad_", "detach_"}) && tensor->inner != nullptr) freeze(ev, tensor->inner);
  if (name == "dim" || name == "ndimension") return tensor_attribute(ev, tensor, "ndim");
  if (one_of(name, {"numel", "nelement", "element_size"})) return values.make(Kind::Int);
  if (one_of(name, {"stride", "is_contiguous"})) return values.unknown();
  if (name == "is_floating_point")
    return answer(ev, *tensor, name, facts.dtype != Dtype::Unknown, is_float(facts.dtype));
  if (name == "is_complex")
    return answer(ev, *tensor, name, facts.dtype != Dtype::Unknown, category(facts.dtype) == Category::Complex);
  if (one_of(name, {"item", "tolist", "numpy"})) return export_values(ev, call, tensor, name);
  if (name == "new") return call_legacy_constructor(ev, call, *tensor);
  if (name.starts_with("new_")) {
    const Factory* factory = torch_factory("torch." + std::string(name.substr(4)));
    return factory != nullptr ? call_factory(ev, call, *factory, tensor) : nullptr;
  }
  const OpInfo* op = find_method(name);
  if (op == nullptr) return nullptr;
  const Node* written = call.event.name == name ? call.event.receiver.node : nullptr;
  ValueRef result = apply_op(ev, *op, prepend(ev, {tensor, written}, arguments), call.site(), &call.event);
  return tensor->assumed() ? values.assume(result) : result;
}

}  // namespace castlint::models
