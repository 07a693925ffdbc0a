// The `fp16` and `bf16` flags of settings objects, whether or not their class can be seen.
#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

bool names_settings(std::string_view name) {
  const std::string lower = lowercase(name);
  for (const std::string_view word : {"config", "cfg", "arg", "setting", "opt", "namespace", "param"}) {
    if (contains(lower, word)) return true;
  }
  return false;
}

}  // namespace

void report_flags(Interpreter& ev, const Argument& owner, Site site) {
  ValueRef object = owner.value;
  const bool settings =
      row_of(*object).behaviour == Behaviour::Record ||
      (object->is(Kind::Instance) && object->cls != nullptr &&
       (object->cls->dataclass || names_settings(object->cls->name()))) ||
      (object->is(Kind::Unknown) && (names_settings(object->text) || names_settings(owner.node->text())));
  if (!settings) return;
  Event& event = ev.make_event(EventKind::Flags, site);
  event.receiver = owner;
  std::vector<Argument> flags;
  for (const std::string_view name : {"fp16", "bf16"}) {
    ValueRef held = ev.store().read(object->id, name);
    // A default counts only for an object that was seen being made.
    if (held == nullptr && object->is_constant(Kind::Instance)) held = ev.attribute(object, name, site);
    if (held == nullptr) return;
    flags.push_back({held, nullptr, name});
  }
  event.operands = Arguments(ev.values().arena().copy(flags));
  ev.emit(event);
}

void construct_with_flags(Interpreter& ev, const Event& call) {
  if (call.arguments.named("fp16") == nullptr && call.arguments.named("bf16") == nullptr) return;
  const Node& callee = call.node()[0];
  const bool is_class = !callee.text().empty() && callee.text()[0] >= 'A' && callee.text()[0] <= 'Z';
  if (!is_class || !names_settings(callee.text())) return;
  if (!call.result->is(Kind::Unknown) && !call.result->is(Kind::Instance)) return;
  for (const std::string_view name : {"fp16", "bf16"}) {
    if (ValueRef given = call.arguments.value(name)) ev.store().field(call.result->id, name, given);
  }
  report_flags(ev, {call.result, &callee}, call.site);
}

}  // namespace castlint::models
