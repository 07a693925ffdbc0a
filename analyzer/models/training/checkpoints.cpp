// State dicts, from a load to a save.
#include <set>

#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kAdditions = "added to a checkpoint";

void list_leaves(Interpreter& ev, ValueRef value, std::vector<Argument>& leaves, int depth, bool many = false) {
  if (value == nullptr || depth > 4) return;
  // What is made where nothing could be loaded is saved in its place, not beside it.
  const auto is_loaded = [](const Value& one) { return one.facts.source == DtypeSource::Checkpoint; };
  const bool resumes = !many && value->find(is_loaded) != nullptr;
  for (ValueRef option : value->options()) {
    if (resumes && option->facts.source == DtypeSource::Default) continue;
    ValueRef held = ev.content(option);
    if (!held->is(Kind::Entries) && !held->is(Kind::Tuple)) leaves.push_back({option});
    for (ValueRef item : held->items) list_leaves(ev, item, leaves, depth + 1);
    if (held->is(Kind::Entries) || held->is(Kind::Tuple)) list_leaves(ev, held->inner, leaves, depth + 1, true);
  }
}

}  // namespace

// Whatever is taken out of a loaded checkpoint, or reshaped, keeps the checkpoint's dtype.
ValueRef checkpoint_method(Interpreter& ev, const Call& call, ValueRef owner, std::string_view name) {
  Values& values = ev.values();
  const auto part = [&] {
    return values.make({.facts = {.source = DtypeSource::Checkpoint}, .origin = owner->origin});
  };
  if (one_of(name, {"get", "pop", "copy", "get_tensor", "state_dict"})) return part();
  if (name == "values") return values.sequence(Kind::Iterator, part());
  if (name == "items") return values.sequence(Kind::Iterator, values.tuple({values.make(Kind::Str), part()}));
  if (find_method(name) != nullptr) values.note(owner, Use::AsTensor);
  return find_method(name) != nullptr ? tensor_method(ev, call, as_tensor(ev, *owner, false), name) : nullptr;
}

ValueRef load(Interpreter& ev, const Call& call) {
  const Origin* here = ev.values().origin(call.site(), &call.event);
  ValueRef target = call.callee->text == "torch.load" ? call.arguments.value(1, "map_location") : nullptr;
  const auto make = [&](const Placement& placement) {
    return ev.values().make({.facts = placement.facts, .origin = here});
  };
  if (target == nullptr) ev.machine().exposed = true;
  const Placement saved{{.source = DtypeSource::Checkpoint}};
  // A checkpoint may hold modules, which are moved in place. So only a GPU is kept: code seldom moves back from it.
  return with_placement(ev, nullptr, target, saved, here, [&](const Placement& placement) {
    return make(placement.facts.device == DeviceKind::Cuda ? placement : saved);
  });
}

void add_to_checkpoint(Interpreter& ev, const Value& checkpoint, ValueRef value) {
  if (checkpoint.origin == nullptr) return;
  const Cell cell = ev.store().field(checkpoint.origin->id, kAdditions);
  Values& values = ev.values();
  ValueRef before = ev.store().raw(cell);
  ev.store().write(cell,
                   values.sequence(Kind::Entries, values.gather(before != nullptr ? before->inner : nullptr, value)));
}

ValueRef save(Interpreter& ev, const Call& call) {
  std::vector<Argument> leaves;
  list_leaves(ev, call.arguments.value(0, call.callee->text == "torch.save" ? "obj" : "tensors"), leaves, 0);
  std::set<uint32_t> loads;
  for (const Argument& leaf : leaves) {
    if (leaf.value->is(Kind::Unknown) && leaf.value->facts.source == DtypeSource::Checkpoint &&
        leaf.value->origin != nullptr)
      loads.insert(leaf.value->origin->id);
  }
  for (const uint32_t loaded : loads) list_leaves(ev, ev.store().read(loaded, kAdditions), leaves, 0);
  call.event.operands = Arguments(ev.values().arena().copy(leaves));
  return ev.values().none();
}

}  // namespace castlint::models
