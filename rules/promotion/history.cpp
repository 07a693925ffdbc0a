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

bool is_placeholder(const Origin& creation) {
  const Event* maker = creation.event;
  const auto is_zero = [](const Argument& given) { return given.positional() && given.value->number() == 0.0; };
  if (maker != nullptr && maker->kind == EventKind::Call && creation.site.node->parent()->is(NodeKind::Parameter) &&
      std::ranges::any_of(maker->arguments, is_zero))
    return true;
  if (maker != nullptr && maker->kind == EventKind::Call && maker->callee->is(Kind::LegacyType) &&
      maker->arguments.empty() && creation.site.node->parent()->is(NodeKind::Return))
    return true;
  ValueRef size = maker != nullptr && maker->calls("torch.empty") ? maker->arguments.value(0) : nullptr;
  return size != nullptr && (size->number() == 0.0 || (size->number() == 1.0 && maker->arguments.positional() == 1));
}

bool is_assumed_half(const Value& tensor) {
  const Origin* first = creation_of(tensor);
  return first != nullptr && first->event == nullptr &&
         (first->site.node->is(NodeKind::Parameter) || first->site.node->is(NodeKind::Name));
}

void note_way(Report& report, const Value& tensor) {
  constexpr size_t kLongest = 8;
  std::vector<const Origin*> way;
  for (const Origin* step = tensor.origin; step != nullptr; step = step->previous) {
    // One note for each line.
    const auto row = [](const Origin* one) {
      return one->site.module->source().position(one->site.node->span.begin).row;
    };
    if (!way.empty() && way[0]->site.module == step->site.module && row(way[0]) == row(step)) continue;
    way.insert(way.begin(), step);
  }
  const std::string_view dtype = name_of(tensor.facts.dtype);
  for (const Origin* step : std::span(way).first(std::min(way.size(), kLongest))) {
    const bool widens = step != way[0] && step->event != nullptr && step->event->kind == EventKind::Op;
    report.note(step, step->site.node->is(NodeKind::Return) ? fmt::format("it is returned as {} here", dtype)
                      : step->event == nullptr && step->site.node->is(NodeKind::Call) && step->previous != nullptr &&
                              step->previous->event != nullptr
                          ? "it is passed on here"
                      : widens ? "it widens the result here"
                               : fmt::format("{} comes from here", dtype));
  }
}

void note_dtype(Report& report, const Value& tensor) {
  const Origin* origin = tensor.origin;
  if (is_assumed_half(tensor) && is_half(tensor.facts.dtype) && creation_of(tensor)->site.node->is(NodeKind::Parameter))
    report.assumed_half.push_back(creation_of(tensor)->id);
  const bool assumed = is_assumed_half(tensor) && origin->previous == nullptr;
  report.note(origin, fmt::format(fmt::runtime(assumed ? "{} here, by `assume-half`" : "{} comes from here"),
                                  name_of(tensor.facts.dtype)));
}

}  // namespace castlint
