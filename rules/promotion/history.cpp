#include "rules/promotion/history.h"

#include <fmt/core.h>

namespace castlint {

const Origin* creation_of(const Value& tensor) {
  const Origin* found = tensor.origin;
  for (const Origin* step = found; step != nullptr; step = step->previous) {
    const Event* event = step->event;
    const bool of_numpy = event == nullptr || (event->result != nullptr && event->result->is(Kind::Array));
    if (!of_numpy || tensor.facts.source != DtypeSource::Numpy) found = step;
  }
  return found;
}

std::optional<Widening> widening_of(const Value& tensor) {
  std::optional<Widening> earliest;
  for (const Origin* step = tensor.origin; step != nullptr; step = step->previous) {
    if (step->event == nullptr || step->event->kind != EventKind::Op) continue;
    for (const Argument& operand : step->event->operands) {
      if (operand.value->is(Kind::Tensor) && is_half(operand.value->facts.dtype) && !operand.value->facts.rank.scalar())
        earliest = {step, &operand};
    }
  }
  return earliest;
}

bool is_empty(const Event* maker) {
  if (maker == nullptr || maker->arguments.empty()) return maker != nullptr;
  const Argument& first = maker->arguments[0];
  const auto is_zero = [](ValueRef size) { return size->number() == 0.0; };
  const bool has_shape = (maker->calls("torch.zeros") || maker->calls("torch.empty")) && !first.value->is(Kind::Union);
  return is_zero(first.value) || (has_shape && std::ranges::any_of(first.value->items, is_zero)) ||
         (first.node != nullptr && first.node->is(NodeKind::List) && first.node->size == 0);
}

bool is_made_empty(const Origin& creation) {
  const Event* maker = creation.event;
  return maker != nullptr && maker->kind == EventKind::Call && maker->callee->is(Kind::LegacyType) &&
         maker->arguments.empty();
}

bool is_placeholder(const Origin& creation) {
  const Event* maker = creation.event;
  // TorchScript code has a tensor as a default where other code has None, and tests its size.
  const Node* outer = creation.site.node->parent();
  if (maker != nullptr && maker->kind == EventKind::Call &&
      (outer->is(NodeKind::Tuple) ? outer->parent() : outer)->is(NodeKind::Parameter))
    return true;
  if (is_made_empty(creation) && outer->is(NodeKind::Return)) return true;
  ValueRef size = maker != nullptr && maker->calls("torch.empty") ? maker->arguments.value(0) : nullptr;
  return size != nullptr && (size->number() == 0.0 || (size->number() == 1.0 && maker->arguments.positional() == 1));
}

bool is_assumed_half(const Value& tensor) {
  const Origin* first = creation_of(tensor);
  return first != nullptr && first->event == nullptr &&
         (first->site.node->is(NodeKind::Parameter) || first->site.node->is(NodeKind::Name));
}

Site last_assignment(const Event& op, Site made, const Context& context) {
  Site last;
  for (const Event* store : context.events()) {
    if (store == &op) break;
    const auto is_culprit = [&](const Value& one) { return one.id == op.culprit.value->id; };
    if (store->kind == EventKind::Store && store->result->find(is_culprit) != nullptr) last = store->site;
  }
  const bool makes_it = last.module == made.module && last.node->parent()->span.contains(made.node->span);
  return makes_it ? Site() : last;
}

void note_way(Report& report, const Value& tensor) {
  constexpr size_t kLongest = 8;
  constexpr size_t kVariables = 4;
  std::vector<const Origin*> way;
  for (const Origin* step = tensor.origin; step != nullptr; step = step->previous) {
    // One note for each line.
    const auto row = [](const Origin* one) {
      return one->site.module->source().position(one->site.node->span.begin).row;
    };
    if (!way.empty() && way[0]->site.module == step->site.module && row(way[0]) == row(step)) way.erase(way.begin());
    way.insert(way.begin(), step);
  }
  const std::string_view dtype = name_of(tensor.facts.dtype);
  const auto is_variable = [&](const Origin* step) {
    return step != way[0] && step->event == nullptr && step->site.node->is(NodeKind::Name);
  };
  const auto count = static_cast<size_t>(std::ranges::count_if(way, is_variable));
  size_t variables = 0;
  size_t others = 0;
  for (size_t index = 0; index < way.size(); ++index) {
    const Origin* step = way[index];
    const bool passes = step != way[0] && step->event == nullptr;
    // A cast belongs where the way starts, or where a function is done with it.
    const Origin* next = index + 1 < way.size() ? way[index + 1] : nullptr;
    const bool is_result =
        next != nullptr && next->site.node->is(NodeKind::Return) && next->site.unit() == step->site.unit();
    if (is_variable(step)) {
      if (++variables <= kVariables || variables == count || is_result)
        report.note(step, fmt::format("`{}` is still {} here", step->site.text(), dtype));
      continue;
    }
    if (++others > kLongest) break;
    const bool widens = step != way[0] && !passes && step->event->kind == EventKind::Op;
    report.note(step, step->site.node->is(NodeKind::Return) ? fmt::format("it is returned as {} here", dtype)
                      : passes                              ? "it is passed on here"
                      : widens                              ? "it widens the result here"
                                                            : fmt::format("{} comes from here", dtype));
  }
}

void note_dtype(Report& report, const Value& tensor) {
  const Origin* origin = tensor.origin;
  if (is_assumed_half(tensor) && is_half(tensor.facts.dtype) && creation_of(tensor)->site.node->is(NodeKind::Parameter))
    report.assumed_half.push_back(creation_of(tensor)->id);
  const bool assumed = is_assumed_half(tensor) && is_half(tensor.facts.dtype) && origin->previous == nullptr;
  report.note(origin, fmt::format(fmt::runtime(assumed ? "{} here, by `assume-half`" : "{} comes from here"),
                                  name_of(tensor.facts.dtype)));
}

}  // namespace castlint
