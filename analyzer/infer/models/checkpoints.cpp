// State dicts, from a load to a save.
#include "analyzer/infer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kAdditions = "added to a checkpoint";

void list_leaves(Evaluator& ev, ValueRef value, std::vector<Argument>& leaves, int depth) {
  if (value == nullptr || depth > 4) return;
  for (ValueRef option : value->options()) {
    ValueRef held = ev.content(option);
    if (!held->is(Kind::Entries) && !held->is(Kind::Tuple)) leaves.push_back({option});
    for (ValueRef item : held->items) list_leaves(ev, item, leaves, depth + 1);
    if (held->is(Kind::Entries) || held->is(Kind::Tuple)) list_leaves(ev, held->inner, leaves, depth + 1);
  }
}

}  // namespace

// Whatever is taken out of a loaded checkpoint, or reshaped, keeps the checkpoint's dtype.
ValueRef checkpoint_method(Evaluator& ev, const Call& call, ValueRef owner, std::string_view name) {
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

void add_to_checkpoint(Evaluator& ev, ValueRef value) {
  const Cell cell = ev.store().field(ev.process(), kAdditions);
  Values& values = ev.values();
  ValueRef before = ev.store().raw(cell);
  ev.store().write(cell,
                   values.sequence(Kind::Entries, values.gather(before != nullptr ? before->inner : nullptr, value)));
}

ValueRef save(Evaluator& ev, const Call& call) {
  std::vector<Argument> leaves;
  list_leaves(ev, call.arguments.value(0, call.callee->text == "torch.save" ? "obj" : "tensors"), leaves, 0);
  const auto whole_checkpoint = [](const Argument& leaf) {
    return leaf.value->is(Kind::Unknown) && leaf.value->facts.source == DtypeSource::Checkpoint;
  };
  if (std::any_of(leaves.begin(), leaves.end(), whole_checkpoint))
    list_leaves(ev, ev.store().read(ev.process(), kAdditions), leaves, 0);
  call.event.operands = Arguments(ev.values().arena().copy(leaves));
  return ev.values().none();
}

}  // namespace castlint::models
