// The dtype and device of a module's parameters and buffers.

#include "analyzer/infer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kWeights = "<weights>";

class Walk {
 public:
  Walk(Evaluator& ev, FunctionRef<void(Value&)> change, FunctionRef<void(ValueRef)> visit)
      : ev_(ev), change_(change), visit_(visit) {}

  void module(ValueRef value) {
    if (!is_module(*value) || !seen_.try_emplace(value->id).second) return;
    Store& store = ev_.store();
    if (store.find(value->id, kWeights) == kNoCell)
      store.field(value->id, kWeights, ev_.values().tensor({.rank = Rank::at_least(1), .role = Role::Parameter}));
    for (const Store::Field& field : store.fields(value->id)) {
      if (ValueRef held = store.raw(field.cell)) store.write(field.cell, member(held, field.name == "[]"));
    }
  }

 private:
  // A plain list or tensor attribute is passed over, as PyTorch passes over it; a module container's content is not.
  ValueRef member(ValueRef value, bool content) {
    const auto matters = [content](const Value& option) {
      return option.is(Kind::Instance) || (option.is(Kind::Tensor) && option.facts.role != Role::Plain) ||
             (content && (option.is(Kind::Tuple) || option.is(Kind::Entries)));
    };
    if (value == nullptr || value->find(matters) == nullptr) return value;
    if (value->is(Kind::Instance)) return module(value), value;
    visit_(ev_.store().possible(value));
    bool changed = false;
    ValueRef edited = ev_.values().edit(value, [&](Value& option) {
      if (!matters(option)) return;
      if (option.is(Kind::Instance)) return module(option.self);
      const Value& before = *option.self;
      if (option.is(Kind::Tensor)) {
        change_(option);
      } else {
        option.items = ev_.values().arena().map(option.items, [&](ValueRef item) { return member(item, false); });
        option.inner = member(option.inner, false);
      }
      changed = changed || option.facts != before.facts || option.origin != before.origin ||
                option.assumed != before.assumed || option.inner != before.inner ||
                !std::ranges::equal(option.items, before.items);
    });
    return changed ? edited : value;
  }

  Evaluator& ev_;
  FunctionRef<void(Value&)> change_;
  FunctionRef<void(ValueRef)> visit_;
  FlatMap<uint32_t, bool> seen_;
};

}  // namespace

ValueRef weights_of(Evaluator& ev, ValueRef module) {
  ValueRef weights = ev.store().read(module->id, kWeights);
  if (weights == nullptr) weights = ev.values().tensor({.rank = Rank::at_least(1), .role = Role::Parameter});
  return ev.values().edit(weights, [&](Value& option) { option.inner = module; });
}

void set_weights(Evaluator& ev, ValueRef module, const Placement& placement) {
  Facts facts = placement.facts;
  facts.rank = Rank::at_least(1);
  facts.role = Role::Parameter;
  ev.store().write(ev.store().field(module->id, kWeights), ev.values().tensor(facts, placement.origin));
}

void change_weights(Evaluator& ev, ValueRef module, FunctionRef<void(Value&)> change) {
  Walk(ev, change, [](ValueRef) {}).module(module);
}

void visit_weights(Evaluator& ev, ValueRef module, FunctionRef<void(ValueRef)> visit) {
  Walk(ev, [](Value&) {}, visit).module(module);
}

void forget_weights(Evaluator& ev, ValueRef module, bool casts_too) {
  change_weights(ev, module, [casts_too](Value& weight) {
    Facts& facts = weight.facts;
    // An explicit float32 is as easily cast away as a default one.
    const bool kept = !casts_too && is_half(facts.dtype);
    if (!kept && category(facts.dtype) >= Category::Float) facts.dtype = Dtype::Unknown;
    if (facts.device != DeviceKind::Cuda) facts.device = DeviceKind::Unknown;
  });
}

void forget_devices(Evaluator& ev, ValueRef module, std::string_view method) {
  if (!is_module(*module) || one_of(method, {"zero_grad", "state_dict", "load_state_dict", "forward"})) return;
  change_weights(ev, module, [](Value& weight) {
    if (weight.facts.device == DeviceKind::Cpu) weight.facts.device = DeviceKind::Unknown;
  });
}

ValueRef keep_role(Evaluator& ev, ValueRef previous, ValueRef value) {
  const bool buffer = previous != nullptr &&
                      previous->find([](const Value& option) { return option.facts.role == Role::Buffer; }) != nullptr;
  if (!buffer) return value;
  return ev.values().edit(value, [](Value& option) {
    if (option.facts.role == Role::Plain) option.facts.role = Role::Buffer;
  });
}

}  // namespace castlint::models
