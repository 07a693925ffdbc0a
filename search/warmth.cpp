#include "search/warmth.h"

#include "analyzer/infer/special.h"
#include "analyzer/python/scopes.h"
#include "analyzer/torch/factories.h"
#include "base/text.h"

namespace castlint {
namespace {

bool any(Arguments arguments, bool (*test)(const Value&)) {
  return std::ranges::any_of(arguments, [&](const Argument& given) { return given.value->find(test) != nullptr; });
}

bool special(const Value& value) { return is_special(value); }
bool unknown(const Value& value) { return value.is(Kind::Unknown); }
bool unproved(const Value& value) { return value.is(Kind::Unknown) || value.assumed; }
bool vague_tensor(const Value& value) {
  return unknown(value) || (value.is(Kind::Tensor) && (value.facts.dtype == Dtype::Unknown || value.facts.guessed ||
                                                       value.facts.device == DeviceKind::Unknown));
}

// It is a parameter, or an item of one, of which nothing is known.
bool is_open(const Argument* given) {
  const Node* name = given != nullptr && given->value->find(unknown) != nullptr ? given->node : nullptr;
  while (name != nullptr && name->is(NodeKind::Subscript)) name = &(*name)[0];
  const Node* function = name != nullptr && name->is(NodeKind::Name) ? enclosing_definition(*name) : nullptr;
  return function != nullptr && !function->is(NodeKind::Class) &&
         std::ranges::count(function->parameters(), name->text(), &Node::text) > 0;
}

bool is_warm_call(const Event& call) {
  const Value& callee = *call.callee;
  if (callee.find(Kind::LegacyType) != nullptr) return any(call.arguments, unproved);
  if (call.name == "new")
    return is_open(&call.receiver) || (!unknown(*call.receiver.value) && any(call.arguments, unproved));
  if (call.name == "type") return any(call.arguments, special) || call.result->is(Kind::TypeName);
  const bool of_tensor = callee.is(Kind::Method) && callee.inner->is(Kind::Tensor);
  if (one_of(call.name, {"half", "bfloat16", "double", "cuda"})) return !of_tensor || vague_tensor(*callee.inner);
  if (!callee.is(Kind::External)) {
    // A module that is cast, or something that a caller may know and that is handed a special tensor.
    const auto tensor = [](const Value& value) { return value.is(Kind::Tensor) && is_special(value); };
    return (call.name == "to" && !of_tensor && any(call.arguments, special)) ||
           (callee.is(Kind::Unknown) && any(call.arguments, tensor));
  }
  const std::string_view name = last_component(callee.text);
  if (one_of(name, {"isinstance", "issubclass"})) return is_open(call.arguments.find(1));
  if (one_of(name, {"autocast", "GradScaler", "DeviceMesh", "init_device_mesh", "Parameter", "Variable", "from_numpy"}))
    return is_open(call.arguments.find(0, "device_type"));
  if (name == "tensor")
    return call.arguments.positional() > 1 ||
           (call.arguments.named("requires_grad") != nullptr && is_open(call.arguments.find(0)));
  return name.starts_with("set_default_");
}

bool is_warm_comparison(const Event& event) {
  const auto device = [](const Value& value) {
    const auto named = [](ValueRef one) { return one->is(Kind::Str) && device_kind(one->text) != DeviceKind::Unknown; };
    return named(&value) || std::ranges::any_of(value.items, named);
  };
  const auto legacy = [](const Value& value) { return value.is(Kind::LegacyType) && !value.legacy().is_base(); };
  return (any(event.arguments, device) && (is_open(&event.arguments[0]) || is_open(&event.arguments[1]))) ||
         any(event.arguments, legacy);
}

// Something special meets something that is not known.
bool is_lead(const Event& event, const AnalysisSettings& settings) {
  if (event.ambient.autocast.origin != nullptr && event.ambient.autocast.on != false) return true;
  switch (event.kind) {
    case EventKind::Call: return is_warm_call(event);
    case EventKind::Comparison: return is_warm_comparison(event);
    case EventKind::Op:
      if (event.op->name == "torch.where" && settings.versions.torch.all_before(kWherePromotesSince) &&
          any(event.operands, unknown))
        return true;
      return (any(event.operands, special) || is_special(*event.result)) && any(event.operands, vague_tensor);
    case EventKind::Collective: return !unknown(*event.receiver.value) || is_special(*event.operands[0].value);
    case EventKind::Flags: return any(event.operands, unknown);
    default: return false;
  }
}

// Whether a call hands on a parameter of the function that it stands in.
bool passes_parameter(const Site& call) {
  const Node* function = enclosing_definition(*call.node);
  bool found = false;
  const auto look = [&](const Node& node) {
    if (!node.is(NodeKind::Name) || node.text() == "self" ||
        (node.parent()->is(NodeKind::Attribute) && node.parent()->parent() != call.node))
      return;
    found = found || std::ranges::count(function->parameters(), node.text(), &Node::text) > 0;
  };
  if (function != nullptr && !function->is(NodeKind::Class)) walk(*call.node, look);
  return found;
}

bool leaves(const Event& event) {
  if (event.stack != nullptr || event.result == nullptr) return false;
  const Node& node = event.node();
  const bool kept = event.kind == EventKind::Store && node.is(NodeKind::Name) && node.index == Node::kNotLocal;
  return (kept || event.kind == EventKind::Return || node.parent()->is(NodeKind::Yield)) && is_special(*event.result);
}

}  // namespace

void Warmth::add(const Trace& trace, const AnalysisSettings& settings) {
  const CallStack* judged = nullptr;
  bool open = false;
  for (const Event* event : trace.events) {
    if (!event->reachable) continue;
    if (event->calls("torch.distributed.init_process_group") || event->calls("deepspeed.init_distributed"))
      warm = starts_group = true;
    const Node& node = event->node();
    if (event->kind == EventKind::Store && node.is(NodeKind::Attribute) && node[0].text() == "self" &&
        event->stack == nullptr && is_special(*event->result) &&
        std::ranges::count(stores, NameSet::hash(node.text())) == 0)
      stores.push_back(NameSet::hash(node.text()));
    if (warm) continue;
    if (const CallStack* call = outermost(event->stack); call != nullptr && std::exchange(judged, call) != call)
      open = passes_parameter(call->call);
    warm = leaves(*event) || ((event->stack == nullptr || open) && is_lead(*event, settings));
  }
}

}  // namespace castlint
