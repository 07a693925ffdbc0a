// Python's built-in functions, and the few modules of its standard library that matter.
#include <cmath>
#include <cstdlib>
#include <string>

#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

ValueRef convert_number(Interpreter& ev, ValueRef value, Kind kind) {
  Values& values = ev.values();
  return ev.each(value, [&](ValueRef option) {
    std::optional<double> number = option->number();
    if (option->is_constant(Kind::Str)) {
      const std::string text(option->text);
      char* end = nullptr;
      if (const double parsed = std::strtod(text.c_str(), &end); !text.empty() && *end == '\0') number = parsed;
    }
    if (option->is(Kind::Tensor)) apply_op(ev, *find_method("item"), prepend(ev, {option}, {}), {}, nullptr);
    const bool fits = number && (kind == Kind::Float ? !std::isnan(*number) : std::abs(*number) < 0x1p53);
    if (!fits) return values.make(kind);
    ValueRef result = kind == Kind::Float ? values.real(*number) : values.integer(static_cast<int64_t>(*number));
    return option->assumed() ? values.assume(result) : result;
  });
}

ValueRef check_instance(Interpreter& ev, ValueRef subject, ValueRef type) {
  uint64_t key = type->is(Kind::Tuple) ? 0 : type->id;
  for (ValueRef member : type->items) key = key * 1000003 + member->id;
  return ev.each(subject, [&](ValueRef option) {
    const std::optional<bool> answer = ev.is_instance(option, type);
    if (!answer || option->facts.maybe_module) return ev.flag(option->id, "isinstance", key);
    return option->assumed() ? ev.values().assume(ev.values().boolean(*answer)) : ev.values().boolean(*answer);
  });
}

// `min`, `max`, `sum` and `abs`.
ValueRef fold_numbers(Interpreter& ev, const Call& call, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  if (arguments.size() != arguments.positional()) return nullptr;
  if (arguments.size() == 2 && name != "sum" && arguments[0].value->number() && arguments[1].value->number()) {
    return arguments[(arguments[0].value->number() < arguments[1].value->number()) == (name == "min") ? 0 : 1].value;
  }
  ValueRef any = nullptr;
  for (const Argument& given : arguments) {
    const bool iterated = name == "sum" ? &given == &arguments[0] : name != "abs" && arguments.size() == 1;
    any = values.join(any, iterated ? ev.element(given.value) : given.value);
  }
  if (any == nullptr) return values.unknown();
  if (any->is(Kind::Tensor) && name == "abs") return tensor_method(ev, {call.event, call.callee, {}}, any, name);
  if (!any->all([](const Value& option) { return option.is_number(); })) return nullptr;
  const bool whole = any->all([](const Value& option) { return option.kind <= Kind::Int; });
  return ev.computed_from(
      values.make({.kind = whole ? Kind::Int : Kind::Number, .certainty = evidence_if(!any->proved())}), {any});
}

// A module that sets a variable as it is imported has chosen for its user.
ValueRef variable_of_environment(Interpreter& ev, const Module& module, std::string_view name) {
  for (const Unit* unit : module.body().units()) {
    if (unit->kind != UnitKind::Statement || !module.read(*unit).mentions.has("environ")) continue;
    for (const Node& code : module.tree(*unit).root().children()) {
      const bool sets = code.is(NodeKind::Assign) && code[0].is(NodeKind::Subscript) &&
                        code[0][0].text() == "environ" && code[0][1].text() == name;
      if (sets && code.back().is(NodeKind::String))
        return ev.values().assume(ev.values().string(code.back().text(), ev.values().origin({&module, &code.back()})));
    }
  }
  return ev.values().unknown();
}

ValueRef reflect(Interpreter& ev, const Call& call, std::string_view name) {
  const Arguments& arguments = call.arguments;
  if (arguments.positional() < 2) return nullptr;
  ValueRef owner = arguments[0].value;
  if (!arguments[1].value->all([](const Value& option) { return option.is_constant(Kind::Str); })) {
    // Any attribute may be the one that is set.
    for (const Store::Field& field :
         name == "setattr" && !is_module(*owner) ? ev.store().fields(owner->id) : std::vector<Store::Field>())
      ev.store().write(field.cell, ev.values().open(ev.store().raw(field.cell)));
    if (name == "setattr" && is_module(*owner) && arguments.positional() == 3) {
      forget_weights(ev, owner, Forget::All);
      forget_weights(ev, arguments[2].value, Forget::All);
    }
    return name == "setattr" ? nullptr : ev.values().unknown();
  }
  return ev.each(arguments[1].value, [&](ValueRef key) {
    if (name == "hasattr") {
      // A model that has been cast has been built, though perhaps not every instance got this tensor.
      ValueRef held = ev.assumes_half() && owner->is(Kind::Instance) ? ev.store().read(owner->id, key->text) : nullptr;
      if (held != nullptr && held->find(Kind::Tensor) != nullptr) return ev.values().assume(ev.values().boolean(true));
      return ev.flag(owner->id, key->text, 3);
    }
    if (name == "setattr") {
      if (arguments.positional() == 3) ev.set_attribute(owner, key->text, arguments[2].value);
      return ev.values().none();
    }
    ValueRef found = ev.attribute(owner, key->text, call.site());
    if (arguments.positional() == 2) return found;
    // With a default, the attribute may well be missing.
    return owner->is(Kind::External) || found->is(Kind::Unknown) ? found : ev.values().open(found);
  });
}

}  // namespace

ValueRef builtin(Interpreter& ev, std::string_view name, Site site) {
  const bool modelled = one_of(
      name, {"len",   "range",     "int",        "float",      "bool",         "str",         "list",     "tuple",
             "set",   "dict",      "isinstance", "issubclass", "type",         "super",       "print",    "map",
             "zip",   "enumerate", "sorted",     "reversed",   "min",          "max",         "sum",      "abs",
             "round", "ord",       "any",        "all",        "getattr",      "setattr",     "hasattr",  "iter",
             "next",  "filter",    "object",     "property",   "staticmethod", "classmethod", "callable", "repr",
             "id",    "bytearray", "frozenset",  "open",       "exec",         "vars",        "slice"});
  return modelled ? ev.external("builtins." + std::string(name), site) : nullptr;
}

ValueRef call_builtin(Interpreter& ev, const Call& call, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef first = arguments.value(0);
  if (name == "print") return values.none();
  if (name == "exec") return ev.override_globals(), values.none();
  if (name == "super") return ev.super_object(call.arguments);
  if (one_of(name, {"getattr", "setattr", "hasattr"})) return reflect(ev, call, name);
  if (one_of(name, {"ord", "id"})) return values.make(Kind::Int);
  if (one_of(name, {"any", "all", "issubclass", "callable"})) return values.make(Kind::Bool);
  if (name == "slice") return values.make(Kind::Slice);
  if (name == "repr") return values.make(Kind::Str);
  if (ValueRef collection = call_collection_builtin(ev, call, name)) return collection;
  if (first == nullptr) return nullptr;
  if (name == "vars") return ev.attribute(first, "__dict__", call.site()), nullptr;
  if (name == "isinstance")
    return arguments.positional() == 2 ? check_instance(ev, first, arguments[1].value) : nullptr;
  if (name == "type") return arguments.size() == 1 ? values.make({.kind = Kind::TypeOf, .inner = first}) : nullptr;
  if (name == "int" && arguments.size() > 1) return values.make(Kind::Int);
  if (name == "int" || name == "float")
    return ev.computed_from(convert_number(ev, first, name == "int" ? Kind::Int : Kind::Float), {first});
  if (name == "bool") return ev.negate(ev.negate(first));
  if (name == "str") return concatenate(ev, {first}, call.site());
  if (name == "round") {
    const bool number = first->all([](const Value& option) { return option.is_number(); });
    return arguments.size() == 1 ? values.make({.kind = Kind::Int, .certainty = evidence_if(!number)})
                                 : values.unknown();
  }
  return one_of(name, {"min", "max", "sum", "abs"}) ? fold_numbers(ev, call, name) : nullptr;
}

ValueRef call_standard_library(Interpreter& ev, const Call& call, std::string_view path) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef first = arguments.value(0);
  if (path == "functools.partial" && first != nullptr && call.event.arguments.positional() > 0) {
    return values.make({.kind = Kind::Partial, .inner = first, .origin = values.origin(call.site(), &call.event)});
  }
  if (path == "typing.cast") return arguments.value(1, "val");
  if (path == "collections.OrderedDict") return call_collection_builtin(ev, call, "dict");
  if (one_of(path, {"math.ceil", "math.floor", "math.trunc", "random.randint", "random.randrange"}))
    return values.make(Kind::Int);
  if (path == "random.random") return values.make(Kind::Float);
  // These compute with their arguments, so NumPy's floats give one of those.
  if (one_of(path, {"random.uniform", "random.gauss"})) {
    const auto plain = [](const Argument& given) { return given.value->proved() && given.value->is_number(); };
    return values.make({.kind = Kind::Float, .certainty = evidence_if(!std::ranges::all_of(arguments, plain))});
  }
  if (path == "random.sample") return ev.container(Kind::List, values.sequence(Kind::Tuple, values.unknown()));
  if (one_of(path, {"math.sqrt", "math.log", "math.log2", "math.log10", "math.exp", "math.pow", "math.sin", "math.cos",
                    "math.tanh"})) {
    return values.make(Kind::Float);
  }
  if (one_of(path, {"os.getenv", "os.environ.get"}) && first != nullptr && first->is_constant(Kind::Str)) {
    return ev.derived(0, first->text, 4, [&] { return variable_of_environment(ev, *call.site().module, first->text); });
  }
  return nullptr;
}

}  // namespace castlint::models
