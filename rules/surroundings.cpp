#include "rules/surroundings.h"

#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/function_ref.h"
#include "base/text.h"

namespace castlint {
namespace {

bool is_under(Site site, FunctionRef<bool(const Node&)> asks) {
  // An assertion, or a branch that leaves, guards what follows it.
  const auto guards_the_rest = [&](const Node& earlier) {
    const bool leaves = earlier.is(NodeKind::If) && earlier[1].size > 0 &&
                        one_of(earlier[1].back().kind, {NodeKind::Return, NodeKind::Raise, NodeKind::Continue});
    return (leaves || earlier.is(NodeKind::Assert)) && asks(earlier[0]);
  };
  for (const Node* node = site.node; node->parent() != nullptr; node = node->parent()) {
    const Node& outer = *node->parent();
    const std::span<const Node> before(outer.children().data(), node);
    if (outer.is(NodeKind::Conditional) && node != &outer[1] && asks(outer[1])) return true;
    if (outer.is(NodeKind::If) &&
        std::ranges::any_of(before, [&](const Node& test) { return !test.is(NodeKind::Block) && asks(test); }))
      return true;
    if (outer.is(NodeKind::Block) && outer.parent() != nullptr &&
        std::ranges::any_of(before.last(std::min<size_t>(before.size(), 64)), guards_the_rest))
      return true;
  }
  return false;
}

}  // namespace

bool is_under_test_of(Site site, std::string_view subjects) {
  return is_under(site, [&](const Node& test) {
    const std::string text = lowercase(site.at(test).text());
    return std::ranges::any_of(words(subjects), [&](std::string_view word) { return contains(text, word); });
  });
}

bool is_under_test_of_name(Site site, std::string_view name) {
  return is_under(site, [&](const Node& test) {
    return !test.parent()->is(NodeKind::Assert) && name != "self" &&
           std::ranges::count(names_of(site.at(test).text()), name) > 0;
  });
}

bool is_in_try(Site site) {
  for (const Node* node = site.node; node->parent() != nullptr; node = node->parent()) {
    const Node& outer = *node->parent();
    if (outer.is(NodeKind::Handler) || (outer.is(NodeKind::Try) && node == &outer[0] && outer[1].is(NodeKind::Handler)))
      return true;
  }
  return false;
}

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
        is_under(call->site, [](const Node& test) { return !test.parent()->is(NodeKind::Assert); }))
      return true;
  }
  return false;
}

const Node* unread_parameter(Site site, std::string_view name) {
  const Node* function = enclosing_definition(*site.node);
  if (function == nullptr || !function->is(NodeKind::Function) || site.unit()->mentions.has("locals")) return nullptr;
  const auto found = std::ranges::find(function->parameters(), name, &Node::text);
  const std::optional<References> references =
      found != function->parameters().end() ? find_references(*site.module, (*found)[0]) : std::nullopt;
  return references && references->uses.empty() ? &*found : nullptr;
}

}  // namespace castlint
