#include "rules/open_choices.h"

#include "analyzer/python/branches.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {

bool is_for_other_callers(const Event& op, const Origin* cause) {
  if (op.stack == nullptr || op.condition == op.stack->event->condition ||
      (cause != nullptr && cause->site.unit() == op.site.unit() &&
       enclosing_definition(*cause->site.node) == enclosing_definition(op.node())))
    return false;
  for (const Node* inner = &op.node(); inner->parent() != nullptr; inner = inner->parent()) {
    const Node& outer = *inner->parent();
    if (!inner->is(NodeKind::Block) || !outer.is(NodeKind::If)) continue;
    // Whether it was given at all, or whether the model trains, says nothing of its kind.
    const std::string_view test = op.site.at(outer[0]).text();
    const bool given =
        op.culprit.node != nullptr && test.ends_with("None") && test.starts_with(op.culprit.node->text());
    if (!given && !test.ends_with("training")) return true;
  }
  return false;
}

bool needs_two_choices(const Event& op) {
  const Origin* cause = cause_of(op.refusal, *op.culprit.value);
  if (!op.by_choice || op.condition == 0 || condition_of(cause) == 0 || condition_of(cause) == op.condition ||
      cause->site.unit() != op.site.unit())
    return false;
  for (const Node* outer = op.node().parent(); outer != nullptr; outer = outer->parent()) {
    if (outer->is(NodeKind::If)) return !outer->span.contains(cause->site.node->span);
  }
  return false;
}

const Event* chosen_elsewhere(const Event& op) {
  if (one_of(op.refusal, {Refusal::None, Refusal::Devices, Refusal::NotOnHost, Refusal::NeedsDetach})) return nullptr;
  const auto is_choice = [&](const Event& made) {
    if (made.site.unit() == op.site.unit()) return false;
    const auto is_open_dtype = [](const Argument& given) {
      return given.value->is(Kind::Union) && given.value->all(Kind::Dtype);
    };
    if (std::ranges::any_of(made.arguments, is_open_dtype)) return true;
    // A function that is still running has led to the op by that very branch.
    for (const CallStack* caller = op.stack; caller != nullptr; caller = caller->outer) {
      if (caller == made.stack) return false;
    }
    return made.stack != nullptr && made.stack->event != nullptr && made.condition != made.stack->event->condition;
  };
  for (ValueRef operand : {op.culprit.value, op.partner.value}) {
    for (const Origin* step = operand != nullptr ? operand->origin : nullptr; step != nullptr; step = step->previous) {
      if (step->event != nullptr && is_choice(*step->event)) return step->event;
    }
  }
  return nullptr;
}

bool is_for_other_models(const Event& op) {
  for (const CallStack* caller = op.stack; caller != nullptr; caller = caller->outer) {
    const Event* call = caller->event;
    const Event* outer = caller->outer != nullptr ? caller->outer->event : nullptr;
    if (call == nullptr || call->callee == nullptr || call->condition == (outer != nullptr ? outer->condition : 0))
      continue;
    ValueRef first = call->callee->find(Kind::Instance);
    const auto is_another = [&](const Value& one) { return one.is(Kind::Instance) && one.cls != first->cls; };
    if (first != nullptr && call->callee->find(is_another) != nullptr &&
        any_deciding_test(*call->site.node,
                          [](const Node& test, bool /*outcome*/) { return !test.parent()->is(NodeKind::Assert); }))
      return true;
  }
  return false;
}

}  // namespace castlint
