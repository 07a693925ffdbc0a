#include "base/text.h"
#include "rules/report.h"

namespace castlint::rules::fractional_quotient {
namespace {

// Before it, `/` kept integer tensors whole, and in 1.6 it raised.
constexpr Version kTrueDivisionSince{1, 7};

bool has_same_operands(const Event& a, const Event& b) {
  const auto same = [&](const Argument& one, const Argument& other) {
    return one.node != nullptr && other.node != nullptr && a.site.at(*one.node).text() == b.site.at(*other.node).text();
  };
  return a.site.unit() == b.site.unit() && a.condition == b.condition && a.operands.size() == 2 &&
         b.operands.size() == 2 && same(a.operands[0], b.operands[0]) && same(a.operands[1], b.operands[1]) &&
         a.operands[0].value->id == b.operands[0].value->id;
}

// Whether a cast, a rounding or code that is not followed may take the fraction away, or it is an angle. An op that
// refuses it is an error.
bool is_settled(const Event& division, const Context& context) {
  const Node& store = *division.node().parent();
  std::vector<uint32_t> fractions;  // the quotient, and what is made from it
  const auto holds_fraction = [&](const Argument& given) {
    const auto is_it = [&](ValueRef whole) {
      return whole->find([&](const Value& one) { return std::ranges::count(fractions, one.id) > 0; }) != nullptr;
    };
    return given.value != nullptr && (is_it(given.value) || std::ranges::any_of(given.value->items, is_it));
  };
  const auto rounds = [](std::string_view name) {
    return one_of(name,
                  {"floor", "floor_", "trunc",   "trunc_", "ceil",  "round",  "int",         "long",  "short", "byte",
                   "to",    "type",   "type_as", "item",   "numpy", "tolist", "__setitem__", "copy_", "sin",   "cos"});
  };
  for (const Event* event : context.events()) {
    // Indexing makes no event.
    const Node* whole = event->receiver.node;
    while (whole != nullptr && whole->is(NodeKind::Subscript)) whole = &(*whole)[0];
    const bool indexed = whole != nullptr && store.is(NodeKind::Assign) && event->site.unit() == division.site.unit() &&
                         event->site.at(*whole).text() == division.site.at(store[0]).text();
    const bool given =
        indexed || holds_fraction(event->receiver) || std::ranges::any_of(event->arguments, holds_fraction);
    if (given && event->refusal != Refusal::None) return true;
    if (given && event->kind == EventKind::Op && rounds(last_component(event->op->name))) return true;
    if (given && event->kind == EventKind::Call &&
        (rounds(event->name) || !one_of(event->callee->kind, {Kind::External, Kind::Method}) ||
         rounds(last_component(event->callee->text))))
      return true;
    if ((!given && event->site.node != division.site.node) || event->result == nullptr) continue;
    for (ValueRef made : event->result->options()) {
      if (made->is(Kind::Tensor)) fractions.push_back(made->id);
    }
  }
  return false;
}

void check(const Event& division, Context& context) {
  if (division.stack != nullptr || !one_of(division.op->base_name, {"div", "true_divide"}) ||
      division.arguments.size() != 2 || division.operands.size() != 2 ||
      !division.operands[0].value->is(Kind::Tensor) ||
      category(division.operands[0].value->facts.dtype) != Category::Integer ||
      context.versions().torch.all_before(kTrueDivisionSince))
    return;
  const auto remainder = std::ranges::find_if(context.events(), [&](const Event* other) {
    return other->kind == EventKind::Op && one_of(other->op->base_name, {"remainder", "fmod"}) &&
           has_same_operands(division, *other);
  });
  if (remainder == context.events().end() || is_settled(division, context)) return;
  context.report(division.site, "this quotient keeps its fraction, though the remainder is taken beside it")
      .note((*remainder)->site, "the remainder is taken here")
      .help("divide with `//`");
}

}  // namespace

extern const Rule kRule{
    .code = "CL421",
    .name = "fractional-quotient",
    .severity = Severity::Warning,
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "A flat index is split with `/` and `%`, so the quotient is a float with a fraction.",
    .explanation =
        R"(`/` kept integer tensors whole until PyTorch 1.6. Code that splits a flat index into a row and a column, or a beam and a word,
now gets a float, which is no index. A quotient that is cast or rounded afterwards is not reported.)",
    .bad = R"(import torch


def best_cell(scores: torch.Tensor, width):
    flat = scores.flatten(1).argmax(1)
    return flat / width, flat % width
)",
    .good = R"(import torch


def best_cell(scores: torch.Tensor, width):
    flat = scores.flatten(1).argmax(1)
    return flat // width, flat % width
)",
};

}  // namespace castlint::rules::fractional_quotient
