// Which refusals rest on a combination of operands that the program may never bring about.

#include "analyzer/models/tensors/promotion.h"
#include "base/text.h"

namespace castlint::models {
namespace {

// A table of names offers float8 for storing weights, and nothing is computed in it.
bool is_only_stored(const Event& refused) {
  return std::ranges::any_of(std::array{refused.culprit.value, refused.partner.value},
                             [](ValueRef one) { return one != nullptr && is_float8(one->facts.dtype); });
}

bool stands_under_own_test(const Event& op) {
  // The call of a function that is being summarised has no event.
  const Event* call = op.stack != nullptr ? op.stack->event : nullptr;
  if (op.site.node == nullptr || op.site.unit()->kind != UnitKind::Function ||
      op.condition == (call != nullptr ? call->condition : 0))
    return false;
  const Node* outer = op.node().parent();
  while (outer != nullptr && !outer->is(NodeKind::If)) outer = outer->parent();
  return outer != nullptr;
}

}  // namespace

bool is_doubtful(Interpreter& ev, const Event& refused, const Guard& guard) {
  const Origin* cause = cause_of(refused.refusal, *refused.culprit.value);
  const Literal own = condition_of(cause);
  const Literal other =
      refused.partner.value != nullptr ? condition_of(cause_of(refused.refusal, *refused.partner.value)) : 0;
  // Containers and calls forget guards, but a fact still holds only under the condition that it was made under.
  const auto ruled_out = [&](Literal one) { return one != 0 && (guard.has(-one) || ev.store().supposed(one) < 0); };
  if (ruled_out(own) || ruled_out(other) || (refused.by_choice && is_only_stored(refused))) return true;
  if (!refused.by_choice || ev.scenario().stand_ins || own == other) return false;

  // Two conditions may be one choice, made twice: a flag and its copy in another object.
  const auto open = [&](Literal one) { return one != 0 && ev.store().supposed(one) == 0; };
  if (open(own) && open(other) && guard.has(own) != guard.has(other)) return true;
  if (!stands_under_own_test(refused)) return false;
  const bool cast_for_it = own != 0 && own == refused.condition && is_cast(cause->event->name);
  return (open(own) && cause->site.unit() != refused.site.unit()) || (open(other) && cast_for_it);
}

}  // namespace castlint::models
