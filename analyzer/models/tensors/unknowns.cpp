// Methods of objects that are not known. A name that only tensors, arrays or modules have says what comes back.
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {

bool only_tensors_have(std::string_view name) {
  return one_of(name, {"new_zeros",
                       "new_ones",
                       "new_full",
                       "new_empty",
                       "new_tensor",
                       "unsqueeze",
                       "permute",
                       "contiguous",
                       "masked_fill",
                       "masked_fill_",
                       "expand_as",
                       "view_as",
                       "type_as",
                       "long",
                       "byte",
                       "index_select",
                       "clamp",
                       "fill_",
                       "zero_",
                       "uniform_",
                       "normal_",
                       "scatter_",
                       "unbind",
                       "chunk",
                       "bmm",
                       "mm",
                       "numel",
                       "nelement",
                       "dim",
                       "data_ptr",
                       "is_floating_point",
                       "narrow"});
}

namespace {

bool is_surely_tensor(const Values& values, const Value& value) {
  return value.loaded || value.text == "operator" || values.used(value.id, Use::AsTensor);
}

}  // namespace

ValueRef as_tensor(Interpreter& ev, const Value& unknown, bool maybe_module) {
  Facts facts = unknown.facts;
  facts.maybe_module = maybe_module;
  if (ev.store().find(unknown.id, kChanged) != kNoCell) copy_device(facts, {});
  return ev.values().make({.kind = Kind::Tensor,
                           .certainty = weakest(unknown.certainty, Certainty::Evidence),
                           .loaded = unknown.loaded,
                           .id = unknown.id,
                           .facts = facts,
                           .origin = unknown.origin});
}

ValueRef unknown_method(Interpreter& ev, const Call& call, ValueRef owner, std::string_view name) {
  Values& values = ev.values();
  if (name == "__enter__") return enter_context(ev, {owner}, call.site());
  if (name == "from_pretrained") return from_pretrained(ev, call, owner);
  if (owner->is(Kind::Instance)) return library_method(ev, call, owner, name);
  if (!owner->is(Kind::Unknown)) return nullptr;
  if (one_of(name, {"add_argument", "set_defaults", "parse_args", "parse_known_args"}))
    return parser_method(ev, call, name);
  const Arguments& arguments = call.arguments;
  ValueRef first = arguments.value(0);
  const bool counts = first != nullptr && first->all(Kind::Int);
  const Origin* here = values.origin(call.site(), &call.event);
  if (name == "size" && (arguments.empty() || (arguments.size() == 1 && counts && first->known))) {
    if (!arguments.empty()) values.note(owner, Use::AsTensor);
    return values.make({.kind = arguments.empty() ? Kind::Size : Kind::Int, .origin = here});
  }
  if (only_tensors_have(name) || (one_of(name, {"view", "expand"}) && counts)) {
    values.note(owner, Use::AsTensor);
    return tensor_method(ev, call, as_tensor(ev, *owner, false), name);
  }
  const bool sure = is_surely_tensor(values, *owner);
  if (is_cast(name) && (name != "type" || !arguments.empty())) {
    ValueRef result = tensor_method(ev, call, as_tensor(ev, *owner, !sure), name);
    if (result == nullptr) return nullptr;
    // Many kinds of batch move themselves.
    if (owner->facts.device != DeviceKind::Unknown && call.event.node().parent()->is(NodeKind::Expression))
      ev.escape(owner);
    // A mere move says little: batches and tokenizer outputs have `to` as well.
    const bool named = name == "type" ? first != nullptr && first->opaque() : one_of(name, {"to", "cuda", "cpu"});
    return values.edit(result, [&](Value& option) {
      if (named && option.facts.dtype == Dtype::Unknown && !values.used(owner->id, Use::AsTensor))
        option.kind = Kind::Unknown;
    });
  }
  if (name == "type") return values.make({.kind = Kind::TypeName, .certainty = Certainty::Evidence, .inner = owner});
  if (one_of(name, {"detach", "int", "bool", "softmax", "sigmoid", "relu"}) &&
      (sure || arguments.empty() || name == "softmax")) {
    return tensor_method(ev, call, as_tensor(ev, *owner, false), name);
  }
  if (owner->facts.source == DtypeSource::Checkpoint) return checkpoint_method(ev, call, owner, name);
  const bool placed =
      owner->facts.device != DeviceKind::Unknown || (is_on_stand_in(*owner) && is_placed_tensor(ev, *owner));
  if (placed && !one_of(name, {"values", "split"}) && find_method(name) != nullptr)
    return tensor_method(ev, call, as_tensor(ev, *owner, false), name);
  if (name == "numpy") return values.make({.kind = Kind::Array, .origin = here});
  if (name == "astype")
    return array_method(ev, call, values.make({.kind = Kind::Array, .certainty = Certainty::Evidence}), name);
  if (name == "tolist")
    return values.assume(ev.container(Kind::List, values.sequence(Kind::Tuple, values.unknown()), here));
  if (name == "item" && arguments.empty()) return values.make({.kind = Kind::Number, .certainty = Certainty::Evidence});
  if (one_of(name, {"append", "extend"})) values.note(owner, Use::AsSequence);
  if (one_of(name, {"parameters", "named_parameters"})) {
    ValueRef weight =
        values.make({.kind = Kind::Tensor, .certainty = Certainty::Evidence, .facts = {.role = Role::Parameter}});
    return values.sequence(Kind::Iterator,
                           name == "parameters" ? weight : values.tuple({values.make(Kind::Str), weight}));
  }
  if (one_of(name, {"lower", "upper"}) && arguments.empty())
    return ev.derived(owner->id, name, 0, [&] { return values.unknown(); });
  return nullptr;
}

}  // namespace castlint::models
