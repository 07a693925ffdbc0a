// Types as Python code names them: in annotations and in `isinstance`.
#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "analyzer/torch/factories.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

constexpr std::pair<std::string_view, Kind> kTypes[] = {
    {"builtins.bool", Kind::Bool},   {"builtins.int", Kind::Int},          {"builtins.float", Kind::Float},
    {"builtins.str", Kind::Str},     {"builtins.list", Kind::List},        {"typing.List", Kind::List},
    {"builtins.tuple", Kind::Tuple}, {"typing.Tuple", Kind::Tuple},        {"builtins.dict", Kind::Dict},
    {"typing.Dict", Kind::Dict},     {"builtins.set", Kind::Set},          {"builtins.range", Kind::Range},
    {"torch.Size", Kind::Size},      {"torch.dtype", Kind::Dtype},         {"torch.device", Kind::Device},
    {"numpy.ndarray", Kind::Array},  {"torch.nn.Parameter", Kind::Tensor}, {"torch.autograd.Variable", Kind::Tensor},
};

Kind kind_of(const Value& type) {
  if (type.is(Kind::LegacyType)) return Kind::Tensor;
  for (const auto& [path, kind] : kTypes) {
    if (type.is_external(path)) return kind;
  }
  return Kind::Unknown;
}

}  // namespace

std::optional<bool> Evaluator::is_instance(ValueRef value, ValueRef type) {
  if (type->is_constant(Kind::Tuple)) {
    std::optional<bool> answer = false;
    for (ValueRef member : type->items) {
      const std::optional<bool> part = is_instance(value, member);
      if (part == true) return true;
      if (!part) answer = std::nullopt;
    }
    return answer;
  }
  if (value->is(Kind::External) && torch_factory(value->text) != nullptr && type->is_external("builtins.type"))
    return false;
  if (value->opaque() || value->is(Kind::Union)) return std::nullopt;
  if (value->is(Kind::Instance)) {
    if (value->cls != nullptr && type->is(Kind::Class) && value->cls->derives_from(type->cls)) return true;
    const std::string_view base = value->cls != nullptr ? value->cls->library_base : value->text;
    if (value->inner != nullptr && !type->is_external("torch.nn.Module") && kind_of(*type) == Kind::Unknown)
      return std::nullopt;  // any part of a module
    if (base == "typing.NamedTuple" && kind_of(*type) == Kind::Tuple) return true;
    if (type->is_external(base) || (type->is_external("torch.nn.Module") && base.starts_with("torch.nn."))) return true;
    const bool all_seen = value->cls != nullptr ? !value->cls->has_unknown_base : base.starts_with("torch.nn.");
    // What derives straight from `Module` is none of PyTorch's layers.
    const bool own_layer = value->cls != nullptr && value->known && base == "torch.nn.Module" &&
                           type->is(Kind::External) && type->text.starts_with("torch.nn.") &&
                           !type->text.ends_with(".Module");
    const bool unrelated = kind_of(*type) != Kind::Unknown || own_layer ||
                           (type->is(Kind::Class) && value->known && (!value->assumed() || value->cls == nullptr));
    return all_seen && unrelated ? std::optional(false) : std::nullopt;
  }
  if (type->is_external("builtins.type"))
    return one_of(value->kind, {Kind::Class, Kind::LegacyType, Kind::TypeOf, Kind::NumpyDtype});
  const Kind wanted = kind_of(*type);
  if (wanted == Kind::Unknown) {
    const bool plain = value->kind <= Kind::Str || value->is(Kind::Tensor);
    const bool named = type->is(Kind::Class)
                           ? !type->cls->has_unknown_base
                           : type->is_external("torch.nn.Module") || type->is_external("PIL.Image.Image");
    return plain && named ? std::optional(false) : std::nullopt;
  }
  if (value->is(Kind::Tensor) && wanted == Kind::Tensor) {
    if (type->is_external("torch.nn.Parameter")) return std::nullopt;
    if (type->facts.dtype == Dtype::Unknown) return true;
    const Dtype dtype = value->facts.guessed() ? Dtype::Unknown : value->facts.dtype;
    return dtype != Dtype::Unknown && dtype != type->facts.dtype ? std::optional(false) : std::nullopt;
  }
  if (value->is(Kind::Number) && one_of(wanted, {Kind::Int, Kind::Float})) return std::nullopt;
  if (value->is(Kind::Shape) && wanted == Kind::Size) return std::nullopt;
  if (value->is(Kind::Array) && !value->facts.rank.dimensioned() && one_of(wanted, {Kind::Array, Kind::Float}))
    return std::nullopt;
  if (value->is(Kind::Tuple) && !value->known && one_of(wanted, {Kind::Size, Kind::List})) return std::nullopt;
  return value->kind == wanted || (value->is(Kind::Bool) && wanted == Kind::Int) ||
         (wanted == Kind::Tuple && one_of(value->kind, {Kind::Size, Kind::Shape})) ||
         (value->is(Kind::TypeName) && wanted == Kind::Str);
}

// Something that is an instance of `type`, with the given identity; null when the type says nothing of use.
ValueRef Evaluator::example_of(ValueRef type, uint32_t id) {
  if (type->is_constant(Kind::Tuple)) {
    std::vector<Option> options;
    for (ValueRef member : type->items) options.push_back({example_of(member, id)});
    const auto missing = [](const Option& option) { return option.value == nullptr; };
    return std::any_of(options.begin(), options.end(), missing) ? nullptr : values_.unite(options);
  }
  if (type->is(Kind::Class))
    return values_.make({.kind = Kind::Instance, .certainty = Certainty::Evidence, .id = id, .cls = type->cls});
  if (type->is_external("torch.nn.Module")) return values_.make({.kind = Kind::Instance, .id = id, .text = type->text});
  const Kind kind = kind_of(*type);
  if (kind == Kind::Unknown) return nullptr;
  // A tuple may be a torch.Size and a float may be NumPy's, which constructors read differently.
  return values_.make({.kind = kind,
                       .certainty = evidence_if(one_of(kind, {Kind::Tuple, Kind::Float})),
                       .id = id,
                       .inner = kind == Kind::Tuple ? values_.unknown() : nullptr});
}

ValueRef Evaluator::annotated(const Node& annotation, int depth) {
  if (depth > 4) return nullptr;
  const auto any_of = [&](std::span<const Node> members, bool optional) -> ValueRef {
    std::vector<Option> options;
    for (const Node& member : members) options.push_back({or_unknown(annotated(member, depth + 1))});
    if (optional) options.push_back({values_.assume(values_.none())});
    // Which member a caller passes is tied to conditions that cannot be seen.
    for (Option& option : options) {
      if (members.size() > 1) option.guard.drop();
    }
    return values_.unite(options);
  };
  if (annotation.is(K::None)) return depth > 0 ? values_.assume(values_.none()) : nullptr;
  if (annotation.is(K::Binary) && annotation.op == Op::BitOr) {
    return annotation[1].is(K::None) ? any_of(annotation.children().first(1), true)
                                     : any_of(annotation.children(), false);
  }
  const bool generic = annotation.is(K::Subscript);
  const Node& head = generic ? annotation[0] : annotation;
  const Node* first = &head;
  while (first->is(K::Attribute)) first = &(*first)[0];
  if (!first->is(K::Name)) return nullptr;
  ValueRef type = evaluate(head);
  const std::span<const Node> arguments = !generic                     ? std::span<const Node>()
                                          : annotation[1].is(K::Tuple) ? annotation[1].children()
                                                                       : std::span(&annotation[1], 1);
  if (type->is_external("typing.Optional") || type->is_external("typing.Union")) {
    return generic ? any_of(arguments, type->text.ends_with("Optional")) : nullptr;
  }
  ValueRef value = type->is(Kind::Tuple) ? nullptr : example_of(type);
  if (value == nullptr) return nullptr;
  if (value->is(Kind::Float)) value = values_.make(Kind::Number);  // an int is accepted for a float
  if (value->is(Kind::List) && arguments.size() == 1) {
    value = container(Kind::List, values_.sequence(Kind::Tuple, or_unknown(annotated(arguments[0], depth + 1))));
  }
  if (type->is(Kind::Class)) {
    // An abstract base stands for its subclasses.
    std::vector<Option> options{{value}};
    const std::span<const UnitRef> candidates = project_.classes_mentioning(type->cls->name());
    for (const UnitRef& candidate : candidates.first(
             candidates.size() <= limits::kSubclasses && calls_.stack == nullptr ? candidates.size() : 0)) {
      const Module& module = *project_.modules()[candidate.module];
      const Unit& unit = module.units()[candidate.header->unit];
      ValueRef subclass = unit.parent < 0 ? bound_by(module, unit, unit.name) : nullptr;
      if (subclass != nullptr && subclass->is(Kind::Class) && subclass->cls->derives_from(type->cls)) {
        options.push_back({unknown_instance(*subclass->cls)});
      }
    }
    if (options.size() > 1) options[0].guard.drop();
    value = values_.unite(options);
  }
  return values_.edit(value, [&](Value& option) {
    option.certainty = Certainty::Evidence;
    option.origin = values_.origin(here(annotation));
  });
}

// The default of `device: torch.device = "cuda"` shows that the annotation is not kept to.
ValueRef Evaluator::annotated_parameter(const Node& parameter) {
  ValueRef stated = annotated(parameter[1]);
  return stated != nullptr && parameter[2].is(NodeKind::String) && stated->find(Kind::Str) == nullptr ? nullptr
                                                                                                      : stated;
}

ValueRef Evaluator::stated_as(ValueRef unknown, ValueRef stated) {
  // A flag or a name stays tied to every other test of it.
  if (stated->all([](const Value& option) { return option.kind <= Kind::Str; })) {
    return stated->is(Kind::Union) ? unknown : values_.edit(stated, [&](Value& same) {
      same.id = unknown->id;
      if (same.is(Kind::Bool)) same.integer = unknown->integer;
    });
  }
  // So do the entries of settings, which are often annotated as a dict and read as attributes.
  if (stated->find(Kind::Dict) != nullptr) return unknown;
  // That a device or a dtype may be left out does not show that this one is.
  const bool places = stated->find(Kind::Device) != nullptr || stated->find(Kind::Dtype) != nullptr;
  if (places && stated->find(Kind::None) != nullptr) return unknown;
  if (unknown->facts.device == DeviceKind::Unknown) return stated;
  return stated->is(Kind::Tensor) ? models::placed_tensor(*this, unknown) : unknown;
}

}  // namespace castlint
