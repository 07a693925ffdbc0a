// The dtype and device of a module's parameters and buffers.

#include "analyzer/models/models.h"
#include "analyzer/torch/libraries.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr int kMostSettled = 200;  // a class may hold instances of itself

class Walk {
 public:
  Walk(Interpreter& ev, FunctionRef<void(Value&)> change) : ev_(ev), change_(change) {}

  void on_each_weight(FunctionRef<void(ValueRef)> action) { visit_.emplace(action); }
  void collect_attributes(std::vector<Cell>& cells) { passed_over_ = &cells; }
  void settle_parts() { settles_ = true; }
  void on_each_part(FunctionRef<void(ValueRef)> action) { on_part_.emplace(action); }
  bool has_seen(ValueRef value) const { return seen_.find(value->id) != nullptr; }

  void module(ValueRef value) {
    if (!is_module(*value) || !seen_.try_emplace(value->id).second) return;
    Store& store = ev_.store();
    if (value->inner != nullptr) return module(value->inner);
    if (settles_ && seen_count_++ < kMostSettled && value->cls != nullptr) ev_.settle(value, value->cls->site);
    if (on_part_) (*on_part_)(value);
    ev_.spend(1);
    if (store.find(value->id, kWeights) == kNoCell)
      store.field(value->id, kWeights, ev_.values().tensor({.rank = Rank::at_least(1), .role = Role::Parameter}));
    for (const Store::Field& field : store.fields(value->id)) {
      ValueRef held = store.raw(field.cell);
      if (held == nullptr || field.name == kFirstGpu) continue;
      if (ValueRef changed = member(held, field.name == "[]"); changed != held) store.write(field.cell, changed);
      if (passed_over_ != nullptr && field.name != "[]") passed_over_->push_back(field.cell);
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
    // A container's items do not carry its guards.
    if (visit_ && content && value->is(Kind::Union) && value->guards[0].dropped()) return value;
    if (visit_) (*visit_)(ev_.store().possible(value));
    // Most walks change nothing, and must then leave nothing in the arena.
    std::vector<std::pair<ValueRef, Value>> changes;
    for (ValueRef option : value->options()) {
      if (option->is(Kind::Instance)) module(option);
      if (option->is(Kind::Instance) || !matters(*option)) continue;
      Value after = *option;
      option->is(Kind::Tensor) ? change_(after) : change_content(after);
      if (after.facts != option->facts || after.origin != option->origin || after.inner != option->inner ||
          after.items.data() != option->items.data())
        changes.emplace_back(option, after);
    }
    return changes.empty() ? value : ev_.values().edit(value, [&](Value& option) {
      const auto found = std::ranges::find(changes, option.self, &std::pair<ValueRef, Value>::first);
      if (found != changes.end()) option = found->second;
    });
  }

  void change_content(Value& content) {
    std::vector<ValueRef> items;
    for (ValueRef item : content.items) items.push_back(member(item, false));
    if (!std::ranges::equal(items, content.items)) content.items = ev_.values().arena().copy(items);
    content.inner = member(content.inner, false);
  }

  Interpreter& ev_;
  FunctionRef<void(Value&)> change_;
  std::optional<FunctionRef<void(ValueRef)>> visit_;
  std::optional<FunctionRef<void(ValueRef)>> on_part_;
  FlatMap<uint32_t, bool> seen_;
  std::vector<Cell>* passed_over_ = nullptr;
  bool settles_ = false;
  int seen_count_ = 0;
};

void visit_parts(Interpreter& ev, ValueRef module, FunctionRef<void(ValueRef)> visit) {
  const auto keep = [](Value&) {};
  Walk walk(ev, keep);
  walk.on_each_part(visit);
  walk.module(module);
}

void convert(Interpreter& ev, Walk& walk, ValueRef module, bool by_users = false) {
  // A class that overrides `_apply` converts its other tensors itself.
  std::vector<ValueRef> converting;
  const auto note = [&](ValueRef part) {
    if (by_users && part->origin != nullptr) ev.values().note(part->origin->id, Use::PartOfLibrary);
    if (part->cls != nullptr && ev.method(part, "_apply") != nullptr) converting.push_back(part);
  };
  walk.on_each_part(note);
  walk.module(module);
  for (ValueRef part : converting) forget_attributes(ev, part, "");
}

}  // namespace

ValueRef weights_of(Interpreter& ev, ValueRef module) {
  ValueRef weights = ev.store().read(module->id, kWeights);
  if (weights == nullptr) weights = ev.values().tensor({.rank = Rank::at_least(1), .role = Role::Parameter});
  const bool of_users = ev.scenario().stand_ins && !module->known && module->cls != nullptr;
  return ev.values().edit(weights, [&](Value& option) {
    option.inner = module;
    if (of_users && option.facts.device_origin == nullptr) {
      const Site header = module->cls->site.at((*module->cls->site.node)[0]);
      copy_device(option.facts, {.device_certainty = Certainty::StandIn, .device_origin = ev.values().origin(header)});
    }
  });
}

bool has_chosen_weights(Interpreter& ev, ValueRef module) {
  ValueRef weights = ev.store().read(module->id, kWeights);
  return weights != nullptr && weights->find([](const Value& option) {
    return option.facts.device == DeviceKind::Cuda ||
           (option.facts.source == DtypeSource::Explicit && option.facts.dtype != Dtype::Unknown);
  }) != nullptr;
}

bool stays_on_host(Interpreter& ev, ValueRef module) {
  ValueRef weights = ev.store().read(module->id, kWeights);
  const bool built = module->known && module->origin != nullptr &&
                     !ev.values().used(module->origin->id, Use::PartOfLibrary) &&
                     (module->cls != nullptr || ev.content(module) != module);
  return built && (weights == nullptr || weights->all([](const Value& option) {
           return option.facts.device == DeviceKind::Cpu || option.facts.device_origin == nullptr;
         }));
}

void set_weights(Interpreter& ev, ValueRef module, const Placement& placement) {
  Facts facts = placement.facts;
  facts.rank = Rank::at_least(1);
  facts.role = Role::Parameter;
  facts.requires_grad = true;
  ev.store().write(ev.store().field(module->id, kWeights), ev.values().tensor(facts, placement.origin));
}

void change_weights(Interpreter& ev, ValueRef module, FunctionRef<void(Value&)> change) {
  Walk(ev, change).module(module);
}

void visit_weights(Interpreter& ev, ValueRef module, FunctionRef<void(ValueRef)> visit) {
  const auto keep = [](Value&) {};
  Walk walk(ev, keep);
  walk.on_each_weight(visit);
  walk.module(module);
}

void freeze(Interpreter& ev, ValueRef module) {
  change_weights(ev, module, [](Value& weight) { weight.facts.requires_grad = false; });
}

void set_training(Interpreter& ev, ValueRef module, ValueRef training) {
  const auto set = [&](ValueRef part) {
    // Where no one has asked or evaluated, the mode is still open.
    if (training->known || ev.store().find(part->id, "training") != kNoCell)
      ev.store().write(ev.store().field(part->id, "training", ev.values().unknown()), training);
  };
  visit_parts(ev, module, set);
}

void forget_attributes(Interpreter& ev, ValueRef module, std::string_view name) {
  const auto forget = [&](ValueRef part) {
    for (const Store::Field& field : ev.store().fields(part->id)) {
      ValueRef held = ev.store().raw(field.cell);
      if (held == nullptr || (!name.empty() && field.name != name) || !is_name_char(field.name[0])) continue;
      const auto plain = [](const Value& one) { return one.is(Kind::Tensor) && one.facts.role == Role::Plain; };
      const bool holds = held->find(plain) != nullptr || (held->is(Kind::List) && ev.element(held) != nullptr &&
                                                          ev.element(held)->find(plain) != nullptr);
      if (holds) ev.store().write(field.cell, ev.values().unknown());
    }
  };
  visit_parts(ev, module, forget);
}

ValueRef any_parameter(Interpreter& ev, ValueRef module) {
  Values& values = ev.values();
  if (module->inner != nullptr) module = module->inner;
  ValueRef first = nullptr;
  bool alike = true;

  visit_weights(ev, module, [&](ValueRef weight) {
    // What stands for the weights of a module as a whole says nothing until the module is cast or moved.
    if (!weight->all([](const Value& option) {
          return option.facts.role == Role::Parameter && option.facts.source != DtypeSource::Unknown;
        }))
      return;
    const auto trained = [](ValueRef one) { return one->options()[0]->facts.requires_grad; };
    const auto agree = [&](ValueRef a, ValueRef b) {
      return a->facts.dtype == b->facts.dtype && a->facts.device == b->facts.device;
    };
    alike = alike && (first == nullptr || std::ranges::equal(first->options(), weight->options(), agree));
    if (first == nullptr || (trained(weight) && !trained(first))) first = weight;
  });

  ValueRef parameter = values.edit(first != nullptr ? first : weights_of(ev, module), [&](Value& option) {
    option.id = 0;
    option.inner = module;
    option.facts.rank = Rank::at_least(1);
    // FSDP casts them only for `forward`.
    const Event* cast = option.origin != nullptr ? option.origin->event : nullptr;
    if (cast != nullptr && cast->kind == EventKind::Call &&
        library_row(cast->callee->text).behaviour == Behaviour::Sharded)
      option.facts.dtype = Dtype::Unknown;
  });
  return alike ? parameter : values.edit(parameter, [](Value& option) {
    option.facts = {.rank = option.facts.rank, .role = Role::Parameter};
  });
}

void place_weights(Interpreter& ev, ValueRef module, const Placement& to, std::optional<Role> role, bool integers_too) {
  std::vector<uint32_t> moved;
  const auto place = [&](Value& weight) {
    Facts& facts = weight.facts;
    if (facts.role == Role::Parameter) moved.push_back(weight.id);
    if (role && facts.role != role) return;
    const Category kind = category(facts.dtype);
    const bool floating = kind == Category::Float || (kind == Category::Unknown && facts.role == Role::Parameter);
    if (to.origin != nullptr && (floating || integers_too)) {
      std::tie(facts.dtype, facts.source, facts.dtype_certainty) =
          std::tie(to.facts.dtype, to.facts.source, to.facts.dtype_certainty);
      weight.origin = to.origin;
    }
    if (to.origin != nullptr && kind == Category::Complex && !integers_too) facts.dtype = Dtype::Unknown;
    if (to.facts.device_origin != nullptr) copy_device(facts, to.facts), facts.left_behind = false;
  };
  Walk walk(ev, place);
  walk.settle_parts();
  std::vector<Cell> attributes;
  if (to.facts.device == DeviceKind::Cuda) walk.collect_attributes(attributes);
  convert(ev, walk, module);
  // What the move passes over remembers that, for the advice.
  const auto mark = [](Value& tensor) {
    tensor.facts.left_behind = tensor.is(Kind::Tensor) && tensor.facts.device == DeviceKind::Cpu;
  };
  for (const Cell cell : attributes) {
    ValueRef held = ev.store().raw(cell);
    if (held->is(Kind::Tensor) && held->facts.device == DeviceKind::Cpu)
      ev.store().write(cell, ev.values().edit(held, mark));
    if (!one_of(held->kind, {Kind::List, Kind::Dict, Kind::Tuple})) continue;
    ValueRef content = ev.content(held);
    std::vector<ValueRef> members(content->items.begin(), content->items.end());
    if (content->inner != nullptr)
      members.insert(members.end(), content->inner->options().begin(), content->inner->options().end());
    for (ValueRef member : members) {
      // A parameter is moved in place, so it has also moved under its other names.
      if (std::ranges::count(moved, member->id) > 0) ev.store().write(cell, ev.values().unknown());
      if (is_module(*member) && !walk.has_seen(member)) change_weights(ev, member, mark);
    }
  }
}

void cast_weights(Interpreter& ev, ValueRef module, Dtype dtype, const Origin* origin, bool by_default) {
  change_weights(ev, module, [&](Value& weight) {
    // A buffer whose dtype was never known may hold integers.
    const bool floating = is_float(weight.facts.dtype) ||
                          (weight.facts.dtype == Dtype::Unknown &&
                           (weight.facts.role == Role::Parameter || weight.facts.source != DtypeSource::Unknown));
    const bool chosen = weight.facts.role == Role::Buffer && weight.facts.source == DtypeSource::Explicit;
    if (floating && by_default && chosen && weight.facts.dtype == Dtype::Unknown)
      weight.facts.dtype = Dtype::Float32, weight.facts.dtype_certainty = Certainty::Evidence;
    if (!floating || (by_default && chosen)) return;
    weight.facts.dtype = dtype;
    weight.facts.source = DtypeSource::Explicit;
    weight.origin = origin;
  });
}

void forget_weights(Interpreter& ev, ValueRef module, Forget what) {
  for (ValueRef option : module->options()) {
    if (!is_module(*option)) continue;
    change_weights(ev, option, [what](Value& weight) {
      Facts& facts = weight.facts;
      // An explicit float32 is as easily cast away as a default one.
      if ((what == Forget::All || !is_half(facts.dtype)) && category(facts.dtype) >= Category::Float)
        facts.dtype = Dtype::Unknown;
      if (what == Forget::All || facts.device != DeviceKind::Cuda) facts.device = DeviceKind::Unknown;
      facts.requires_grad = false;
    });
  }
}

void forget_dtypes(Interpreter& ev, ValueRef module, std::string_view name) {
  const auto open = [](Value& weight) { weight.facts.dtype = Dtype::Unknown; };
  const auto forget = [&](ValueRef part) {
    for (const Store::Field& field : ev.store().fields(part->id)) {
      ValueRef held = ev.store().raw(field.cell);
      if (held == nullptr || !contains(field.name, name)) continue;
      for (ValueRef option : held->options()) change_weights(ev, option, open);
      ev.store().write(field.cell, ev.values().edit(held, open));
    }
  };
  visit_parts(ev, module, forget);
}

void assume_device(Interpreter& ev, ValueRef module, Site cause) {
  if (!is_module(*module)) return;
  const Origin* origin = ev.values().origin(cause);
  const auto place = [&](Value& weight) {
    if (weight.facts.device == DeviceKind::Unknown)
      copy_device(weight.facts, {.device_certainty = Certainty::StandIn, .device_origin = origin});
  };
  Walk walk(ev, place);
  convert(ev, walk, module, true);
  for (const Store::Field& field : ev.store().fields(module->id)) {
    ValueRef held = ev.store().raw(field.cell);
    if (held != nullptr && held->is(Kind::Tensor) && held->facts.role == Role::Plain &&
        held->facts.device == DeviceKind::Cpu)
      ev.store().write(field.cell, ev.values().edit(held, [](Value& tensor) { tensor.facts.left_behind = true; }));
  }
}

void forget_devices(Interpreter& ev, ValueRef module, std::string_view method) {
  if (!is_module(*module) || one_of(method, {"zero_grad", "state_dict", "load_state_dict", "forward"})) return;
  change_weights(ev, module, [](Value& weight) {
    if (weight.facts.device == DeviceKind::Cpu) weight.facts.device = DeviceKind::Unknown;
  });
}

ValueRef keep_role(Interpreter& ev, ValueRef previous, ValueRef value) {
  const bool buffer = previous != nullptr &&
                      previous->find([](const Value& option) { return option.facts.role == Role::Buffer; }) != nullptr;
  if (!buffer) return value;
  return ev.values().edit(value, [](Value& option) {
    if (option.facts.role == Role::Plain) option.facts.role = Role::Buffer;
  });
}

}  // namespace castlint::models
