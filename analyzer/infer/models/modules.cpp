// `torch.nn.Module`: the layers of the op table, the containers, and what every module inherits.
#include "analyzer/infer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

std::string_view library_class(const Value& module) {
  return module.cls != nullptr ? module.cls->library_base : module.text;
}

bool is_wrapper(std::string_view path) {
  return one_of(path, {"torch.nn.DataParallel", "torch.nn.parallel.DistributedDataParallel"});
}

void fill_container(Evaluator& ev, const Call& call, ValueRef module, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef first = arguments.value(0);
  if (name.ends_with("Dict")) {
    ValueRef held = first != nullptr ? ev.content(first) : values.make({.kind = Kind::Entries, .known = true});
    return ev.set_content(module, held->is(Kind::Entries) ? held : values.sequence(Kind::Entries, values.unknown()));
  }
  std::vector<ValueRef> members;
  bool known = true;
  for (const Argument& given : arguments) {
    const bool many = given.stars > 0 || name != "Sequential";
    const auto listed = many ? ev.items(given.value) : std::nullopt;
    if (listed) members.insert(members.end(), listed->begin(), listed->end());
    if (listed) continue;
    const bool ordered_dict = given.value->is(Kind::Dict);
    members.push_back(ordered_dict ? values.unknown() : many ? ev.element(given.value) : given.value);
    known = known && !many && !ordered_dict;
  }
  std::erase(members, nullptr);
  ValueRef held = values.tuple(members);
  ev.set_content(module, known ? held : values.sequence(Kind::Tuple, values.any_item(*held)));
}

void initialise(Evaluator& ev, const Call& call, ValueRef module, std::string_view path) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const std::string_view name = last_component(path);
  if (one_of(name, {"Sequential", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict"}))
    return fill_container(ev, call, module, name);
  if (name == "DistributedDataParallel" && arguments.value(0, "module") != nullptr)
    wrap_for_ddp(ev, call, arguments.value(0, "module"));
  if (is_wrapper(path) && arguments.value(0, "module") != nullptr)
    return ev.set_attribute(module, "module", arguments.value(0, "module"));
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
    return module;
  });
}

ValueRef run_sequence(Evaluator& ev, const Call& call, ValueRef module) {
  ValueRef value = call.arguments.value(0, "input");
  if (value == nullptr) return nullptr;
  if (const auto layers = ev.items(module)) {
    for (ValueRef layer : *layers) value = ev.call(call.event, layer, std::vector{value});
    return value;
  }
  // The order is not known, so only what every layer gives is.
  ValueRef any = ev.element(module);
  if (any == nullptr) return value;
  ValueRef result = ev.call(call.event, any, std::vector{value});
  return result->is(Kind::Union) ? ev.values().open(result) : result;
}

ValueRef run_library_layer(Evaluator& ev, const Call& call, ValueRef module) {
  const std::string_view path = library_class(*module);
  if (path == "torch.nn.Sequential") return run_sequence(ev, call, module);
  if (path == "torch.nn.pretrained") return call_pretrained(ev, module);
  if (path == "torch.nn.Identity") return call.arguments.value(0, "input");
  if (is_wrapper(path)) {
    // The wrappers move their inputs to the module's device.
    std::vector<Argument> moved(call.arguments.begin(), call.arguments.end());
    for (Argument& given : moved)
      given.value = ev.values().edit(given.value, [](Value& option) { option.facts.device = DeviceKind::Unknown; });
    return ev.call(call.event, ev.attribute(module, "module", call.site()), Arguments(ev.values().arena().copy(moved)));
  }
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

ValueRef cast_module(Evaluator& ev, const Call& call, ValueRef module, std::string_view name) {
  ev.settle(module, call.site());
  return with_cast(ev, call, name, {}, [&](const Placement& to) {
    change_weights(ev, module, [&](Value& weight) {
      // Integer buffers keep their dtype, except under `type`.
      const Category kind = category(weight.facts.dtype);
      const bool floating =
          kind == Category::Float || (kind == Category::Unknown && weight.facts.role == Role::Parameter);
      if (to.origin != nullptr && (floating || name == "type")) {
        weight.facts.dtype = to.facts.dtype;
        weight.facts.source = to.facts.source;
        weight.facts.guessed = to.facts.guessed;
        weight.origin = to.origin;
      }
      if (to.origin != nullptr && kind == Category::Complex && name == "to") weight.facts.dtype = Dtype::Unknown;
      if (to.facts.device_origin != nullptr) {
        weight.facts.device = to.facts.device;
        weight.facts.device_origin = to.facts.device_origin;
      }
    });
    return module;
  });
}

ValueRef register_member(Evaluator& ev, const Call& call, ValueRef module, std::string_view name) {
  ValueRef key = call.arguments.value(0, "name");
  ValueRef value = call.arguments.value(1, name == "register_buffer" ? "tensor"
                                           : name == "add_module"    ? "module"
                                                                     : "param");
  if (key == nullptr || value == nullptr) return nullptr;
  if (name == "register_buffer") {
    value = ev.each(value, [&](ValueRef option) {
      Facts facts = option->is(Kind::Tensor) ? option->facts : Facts();
      facts.role = Role::Buffer;
      facts.fresh = false;
      return option->is(Kind::None) ? ev.values().make({.kind = Kind::None, .known = true, .facts = facts})
                                    : ev.values().tensor(facts, option->origin);
    });
  }
  mark_written(ev, value);
  if (name == "add_module" && ev.content(module)->is(Kind::Tuple)) ev.append(module, value);
  // Under a name that is not known it cannot be looked up, but a cast of the module still reaches it.
  constexpr std::string_view kUnnamed = "<registered>";
  const bool named = key->is_constant(Kind::Str);
  ev.set_attribute(module, named ? key->text : kUnnamed,
                   named ? value : ev.values().join(ev.store().read(module->id, kUnnamed), value));
  return ev.values().none();
}

}  // namespace

bool is_module(const Value& value) {
  // A class with a base that cannot be seen is taken for a module when it is used as one.
  return value.is(Kind::Instance) &&
         (library_class(value).starts_with("torch.nn.") || (value.cls != nullptr && value.cls->has_unknown_base));
}

ValueRef construct_module(Evaluator& ev, const Call& call, std::string_view path) {
  ValueRef module = ev.values().make(
      {.kind = Kind::Instance, .known = true, .text = path, .origin = ev.values().origin(call.site(), &call.event)});
  initialise(ev, call, module, path);
  return module;
}

void construct_base(Evaluator& ev, const Call& call, ValueRef instance) {
  if (instance->cls != nullptr && !instance->cls->has_unknown_base)
    return initialise(ev, call, instance, instance->cls->library_base);
  for (const Argument& given : call.arguments) ev.escape(given.value);
}

ValueRef like_container(Evaluator& ev, ValueRef original, ValueRef content) {
  ValueRef part = ev.values().make({.kind = Kind::Instance, .known = true, .text = library_class(*original)});
  ev.set_content(part, content);
  return part;
}

ValueRef call_module(Evaluator& ev, const Call& call, ValueRef module) {
  // Hooks replace `forward` on the instance, to move or cast around it.
  if (!is_module(*module) || ev.store().read(module->id, "forward") != nullptr) return nullptr;
  if (ValueRef forward = ev.method(module, "forward")) return ev.call(call.event, forward, call.arguments);
  return run_library_layer(ev, call, module);
}

ValueRef module_attribute(Evaluator& ev, ValueRef module, std::string_view name) {
  if (one_of(name, {"weight", "bias"}) && find_op(library_class(*module)) != nullptr) {
    return name == "weight" ? weights_of(ev, module)
                            : ev.values().assume(ev.values().join(weights_of(ev, module), ev.values().none()));
  }
  if (name == "dtype" && (module->cls == nullptr || module->cls->has_unknown_base)) {
    return ev.each(weights_of(ev, module), [&](ValueRef weights) { return dtype_of(ev, *weights); });
  }
  const bool inherited =
      is_cast(name) ||
      one_of(name, {"forward", "eval", "train", "requires_grad_", "parameters", "named_parameters", "register_buffer",
                    "register_parameter", "add_module", "apply", "modules", "named_modules", "children",
                    "named_children", "buffers", "named_buffers", "load_state_dict"});
  return inherited || ev.content(module) != module ? bound_method(ev, module, name) : nullptr;
}

ValueRef module_method(Evaluator& ev, const Call& call, ValueRef module, std::string_view name) {
  Values& values = ev.values();
  if (name == "__init__") return construct_base(ev, call, module), values.none();
  if (!is_module(*module)) return nullptr;
  if (name == "forward") return run_library_layer(ev, call, module);
  if (is_cast(name)) return cast_module(ev, call, module, name);
  if (one_of(name, {"eval", "train", "requires_grad_"})) return module;
  if (one_of(name, {"register_buffer", "register_parameter", "add_module"}))
    return register_member(ev, call, module, name);
  if (name == "parameters") return values.sequence(Kind::Iterator, weights_of(ev, module));
  if (name == "named_parameters")
    return values.sequence(Kind::Iterator, values.tuple({values.make(Kind::Str), weights_of(ev, module)}));
  if (name == "load_state_dict" && call.arguments.named("assign") == nullptr) return values.unknown();
  if (one_of(name, {"apply", "modules", "named_modules", "children", "named_children", "buffers", "named_buffers",
                    "load_state_dict"})) {
    // Code that walks a module may cast any part of it.
    forget_weights(ev, module, true);
    return name == "apply" ? module : values.unknown();
  }
  return ev.content(module) != module ? collection_method(ev, call, module, name) : nullptr;
}

}  // namespace castlint::models
