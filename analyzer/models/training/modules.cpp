// `torch.nn.Module`: the containers, and what every module inherits.
#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

std::string_view library_class(const Value& module) {
  return module.cls != nullptr ? module.cls->library_base : module.text;
}

bool is_wrapper(std::string_view path) {
  return one_of(path, {"torch.nn.DataParallel", "torch.nn.parallel.DataParallel",
                       "torch.nn.parallel.DistributedDataParallel", kEngine});
}

bool is_opaque_model(const Value& module) {
  return one_of(row_of(module).behaviour, {Behaviour::Model, Behaviour::Pretrained, Behaviour::Metric});
}

void fill_container(Interpreter& ev, const Call& call, ValueRef module, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef first = arguments.value(0);
  if (name == "Sequential" && first != nullptr && first->is(Kind::Dict) && ev.content(first)->known) {
    std::vector<ValueRef> layers;
    const std::span<const ValueRef> entries = ev.content(first)->items;
    for (size_t index = 1; index < entries.size(); index += 2) layers.push_back(entries[index]);
    return ev.set_content(module, values.tuple(layers));
  }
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
    members.push_back(ordered_dict ? ev.subscript(given.value, values.unknown(), call.site())
                      : many       ? ev.element(given.value)
                                   : given.value);
    known = known && !many && !ordered_dict;
  }
  std::erase(members, nullptr);
  ValueRef held = values.tuple(members);
  ev.set_content(module, known ? held : values.sequence(Kind::Tuple, values.any_item(*held)));
}

void wrap_in_parameters(Interpreter& ev, ValueRef container) {
  const auto wrapped = [&](ValueRef item) { return as_parameter(ev, item); };
  ev.set_content(container, ev.values().edit(ev.content(container), [&](Value& held) {
    held.items = ev.values().arena().map(held.items, wrapped);
    if (held.inner != nullptr) held.inner = wrapped(held.inner);
  }));
}

void initialise(Interpreter& ev, const Call& call, ValueRef module, std::string_view path) {
  const Arguments& arguments = call.arguments;
  const std::string_view name = last_component(path);
  if (one_of(name, {"Sequential", "ModuleList", "ModuleDict"})) return fill_container(ev, call, module, name);
  if (one_of(name, {"ParameterList", "ParameterDict"}))
    return fill_container(ev, call, module, name), wrap_in_parameters(ev, module);
  if (is_wrapper(path) && arguments.value(0, "module") != nullptr) return wrap_for_parallel(ev, call, module, name);
  build_layer(ev, call, module, path);
}

ValueRef run_sequence(Interpreter& ev, const Call& call, ValueRef module) {
  ValueRef value = call.arguments.value(0, "input");
  if (value == nullptr) return nullptr;
  if (const auto layers = ev.items(module)) {
    for (ValueRef layer : *layers) value = ev.call(call.event, layer, std::vector{value});
    return value;
  }
  // The order is not known, so only what every layer gives is.
  ValueRef any = ev.element(module);
  if (any == nullptr) return value;
  // Only one of them is the first, and only that is given ids.
  if (any->is(Kind::Union) &&
      value->find([](const Value& one) { return category(one.facts.dtype) == Category::Integer; }))
    value = ev.values().edit(value, [](Value& one) { one.facts.dtype = Dtype::Unknown; });
  ValueRef result = ev.call(call.event, any, std::vector{value});
  return result->is(Kind::Union) ? ev.values().open(result) : result;
}

ValueRef run_library_layer(Interpreter& ev, const Call& call, ValueRef module) {
  const std::string_view path = library_class(*module);
  if (path == "torch.nn.Sequential") return run_sequence(ev, call, module);
  if (path == kPlacedModel || is_opaque_model(*module)) return call_opaque_model(ev, call, module);
  if (is_part_of_image_model(*module)) return call_part_of_model(ev, call, module->inner);
  if (path == "torch.nn.Identity") return call.arguments.value(0, "input");
  if (is_wrapper(path)) {
    ValueRef wrapped = ev.attribute(module, "module", call.site());
    if (ValueRef first = kept(ev, module, kFirstGpu); first != nullptr && is_module(*wrapped)) {
      ev.each(any_parameter(ev, wrapped), [&](ValueRef weight) {
        if (weight->facts.device == DeviceKind::Cuda && are_apart(weight->facts, first->facts))
          refuse(ev, call.site(), "DataParallel", Refusal::Devices, weight, first);
        return weight;
      });
    }
    return ev.call(call.event, wrapped, call.arguments);
  }
  return run_layer(ev, call, module, path);
}

ValueRef run_layer_or_give_up(Interpreter& ev, const Call& call, ValueRef module) {
  ValueRef result = run_library_layer(ev, call, module);
  for (const Argument& given : result == nullptr ? call.arguments : Arguments()) ev.escape(given.value);
  return result;
}

ValueRef cast_module(Interpreter& ev, const Call& call, ValueRef module, std::string_view name) {
  if (module->inner != nullptr) return forget_weights(ev, module, Forget::All), module;
  // This is `super().to(...)` in an override, whose loop or helper may take the plain tensors of any part along.
  const auto may_move_more = [](const Node& node) {
    const auto is_self = [](const Node& one) { return one.is(NodeKind::Name) && one.text() == "self"; };
    if (!node.is(NodeKind::Call) || node[0].text() == "super")
      return one_of(node.kind, {NodeKind::For, NodeKind::ForClause});
    return std::ranges::any_of(node.children(), is_self) || (node[0].is(NodeKind::Attribute) && is_self(node[0][0]));
  };
  if (module->cls != nullptr && one_of(name, {"to", "cuda"}) && call.site().unit()->name == name &&
      std::ranges::any_of(call.site().module->tree(*call.site().unit()).nodes, may_move_more))
    forget_attributes(ev, module, "");
  return with_cast(ev, call, name, {}, [&](const Placement& to) {
    return place_weights(ev, module, to, std::nullopt, name == "type"), module;
  });
}

// A hook replaces a module's input or output with what it returns.
bool may_replace_values(ValueRef hook) {
  if (hook == nullptr || !hook->is(Kind::Function) || !hook->closure->site.node->is(NodeKind::Function)) return true;
  bool returns = false;
  walk(*hook->closure->site.node,
       [&](const Node& node) { returns = returns || (node.is(NodeKind::Return) && node.size > 0 && node[0]); });
  return returns;
}

ValueRef register_member(Interpreter& ev, const Call& call, ValueRef module, std::string_view name) {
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

ValueRef as_parameter(Interpreter& ev, ValueRef item) {
  return item->find(Kind::Tensor) == nullptr
             ? item
             : ev.values().edit(item, [](Value& one) { one.facts.role = Role::Parameter; });
}

bool is_module(const Value& value) {
  if (!value.is(Kind::Instance)) return false;
  // A class with a base that cannot be seen is taken for a module when it is used as one.
  const std::string_view base = library_class(value);
  if (base.starts_with("torch.nn.") || (value.cls != nullptr && value.cls->has_unknown_base)) return true;
  return !base.empty() && (is_opaque_model(value) || row_of(value).behaviour == Behaviour::LightningModule);
}

ValueRef construct_module(Interpreter& ev, const Call& call, std::string_view path) {
  ValueRef module = ev.values().make(
      {.kind = Kind::Instance, .known = true, .text = path, .origin = ev.values().origin(call.site(), &call.event)});
  initialise(ev, call, module, path);
  return module;
}

void construct_base(Interpreter& ev, const Call& call, ValueRef instance) {
  if (instance->cls != nullptr && !instance->cls->has_unknown_base)
    return initialise(ev, call, instance, instance->cls->library_base);
  for (const Argument& given : call.arguments) ev.escape(given.value);
}

ValueRef like_container(Interpreter& ev, ValueRef original, ValueRef content) {
  ValueRef part = ev.values().make({.kind = Kind::Instance, .known = true, .text = library_class(*original)});
  ev.set_content(part, content);
  return part;
}

ValueRef call_module(Interpreter& ev, const Call& call, ValueRef module) {
  // Hooks replace `forward` on the instance, to move or cast around it.
  if (!is_module(*module) || ev.store().read(module->id, "forward") != nullptr) return nullptr;
  if (module->certainty == Certainty::Lost) return nullptr;
  ValueRef forward = ev.method(module, "forward");
  const bool outer = std::exchange(ev.ambient().host_model, ev.ambient().host_model || stays_on_host(ev, module));
  ValueRef result = call_wrapped(ev, call, wrapping_of(ev, module), [&](Arguments arguments) {
    return ev.or_unknown(forward != nullptr ? ev.call(call.event, forward, arguments)
                                            : run_layer_or_give_up(ev, {call.event, call.callee, arguments}, module));
  });
  ev.ambient().host_model = outer;
  return result;
}

ValueRef module_attribute(Interpreter& ev, ValueRef module, std::string_view name) {
  if (one_of(name, {"weight", "bias"}) && find_op(library_class(*module)) != nullptr) {
    return name == "weight" ? weights_of(ev, module)
                            : ev.values().assume(ev.values().join(weights_of(ev, module), ev.values().none()));
  }
  if (module->inner != nullptr && one_of(name, {"weight", "bias"}))
    return ev.values().make({.kind = Kind::Tensor,
                             .certainty = Certainty::Evidence,
                             .facts = {.role = Role::Parameter},
                             .inner = module->inner});
  if (row_of(*module).detail == "images" && one_of(name, {"features", "layer1", "layer2", "layer3", "layer4"}))
    return any_part(ev, module);
  // With a base that is not seen, it may also be a class of settings.
  const auto describes_itself = [&] {
    return module->cls == nullptr || row_of(*module).behaviour == Behaviour::LightningModule ||
           (module->cls->has_unknown_base &&
            (ev.method(module, "forward") != nullptr || has_chosen_weights(ev, module) || ev.scenario().stand_ins));
  };
  if ((name == "dtype" || name == "device") && describes_itself()) {
    ValueRef weights = module->known ? any_parameter(ev, module) : weights_of(ev, module);
    return ev.each(weights, [&](ValueRef one) { return name == "dtype" ? dtype_of(ev, *one) : device_of(ev, *one); });
  }
  if (ValueRef held = ev.content(module); held->is(Kind::Entries)) {
    for (size_t index = 0; index < held->items.size(); index += 2) {
      if (held->items[index]->text == name) return held->items[index + 1];
    }
  }
  const bool inherited = is_cast(name) || one_of(name, {"forward",
                                                        "eval",
                                                        "train",
                                                        "requires_grad_",
                                                        "parameters",
                                                        "named_parameters",
                                                        "register_buffer",
                                                        "register_parameter",
                                                        "add_module",
                                                        "apply",
                                                        "modules",
                                                        "named_modules",
                                                        "children",
                                                        "named_children",
                                                        "buffers",
                                                        "named_buffers",
                                                        "load_state_dict",
                                                        "state_dict",
                                                        "zero_grad",
                                                        "register_forward_hook",
                                                        "register_forward_pre_hook"});
  return inherited || ev.content(module) != module ? bound_method(ev, module, name) : nullptr;
}

ValueRef module_method(Interpreter& ev, const Call& call, ValueRef module, std::string_view name) {
  Values& values = ev.values();
  if (name == "__init__") return construct_base(ev, call, module), values.none();
  if (!is_module(*module)) return nullptr;
  if (name == "__call__") return call_module(ev, call, module);
  if (name == "forward") return run_library_layer(ev, call, module);
  if (is_cast(name)) return cast_module(ev, call, module, name);
  if (name == "requires_grad_") freeze(ev, module);
  if (name == "eval" || name == "train")
    set_training(ev, module, name == "eval" ? values.boolean(false) : values.unknown());
  if (one_of(name, {"eval", "train", "requires_grad_"})) return module;
  if (name == "zero_grad") return values.none();
  if (name.starts_with("register_forward")) {
    if (may_replace_values(call.arguments.value(0, "hook"))) ev.set_attribute(module, "forward", values.unknown());
    return values.unknown();
  }
  if (one_of(name, {"register_buffer", "register_parameter", "add_module"}))
    return register_member(ev, call, module, name);
  if (name == "load_state_dict") {
    if (call.arguments.named("assign") != nullptr) forget_weights(ev, module, Forget::All);
    return values.unknown();
  }
  if (ValueRef walked = walking_method(ev, call, module, name)) return walked;
  return ev.content(module) != module ? collection_method(ev, call, module, name) : nullptr;
}

}  // namespace castlint::models
