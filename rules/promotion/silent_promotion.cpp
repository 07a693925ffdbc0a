#include <fmt/core.h>

#include "analyzer/cpp/facts.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"
#include "rules/promotion/dtype_fixes.h"

namespace castlint::rules::silent_promotion {
namespace {

bool computes_a_loss(const Event& op) {
  const Node* function = enclosing_definition(op.node());
  return function != nullptr && contains(lowercase(function->text()), "loss");
}

void check_tensor(const Event& event, const Value& tensor, Context& context) {
  for (size_t i = 0; tensor.is(Kind::Union) && i < tensor.items.size(); ++i) {
    if (!tensor.guards[i].dropped()) check_tensor(event, *tensor.items[i], context);
  }
  const Facts& facts = tensor.facts;
  const bool unchosen = facts.source == DtypeSource::Default || facts.source == DtypeSource::Numpy;
  if (!tensor.is(Kind::Tensor) || !unchosen || !is_float(facts.dtype) || !facts.rank.dimensioned()) return;
  const std::optional<Widening> widening = widening_of(tensor);
  if (!widening || context.used(widening->step->id, Use::Settled)) return;
  // Under autocast, float32 between the matrix products is the design.
  const Event& op = *widening->step->event;
  if (!op.certain() || op.ambient.autocast.on != false || computes_a_loss(op)) return;
  const Origin& creation = *creation_of(tensor);
  const Value& half = *widening->half->value;
  Report& report = context.report(
      creation.site,
      fmt::format("{} is {} {}, and silently widens a {} tensor", quoted(creation.site), name_of(facts.dtype),
                  facts.source == DtypeSource::Numpy ? "from NumPy" : "by default", name_of(half.facts.dtype)));
  report.note(op.site, "it is widened here").note(event.site, "and is not cast back");
  note_dtype(report, half);
  report.help("give it the dtype of the tensor that it meets").propose(follow_half(creation, op, *widening->half));
}

void check(const Event& event, Context& context) {
  // The value has to leave the root: by its return, or as a variable of a script.
  const bool leaves =
      event.kind == EventKind::Return || (event.node().is(NodeKind::Name) && event.node().index == Node::kNotLocal);
  if (!leaves || event.stack != nullptr) return;
  for (size_t i = 0; i < event.result->options().size(); ++i) {
    const Value& option = *event.result->options()[i];
    if (event.result->guard(i).dropped()) continue;
    check_tensor(event, option, context);
    for (ValueRef item : option.items) check_tensor(event, *item, context);
    // An output record holds what it was built from.
    const Event* built = option.is(Kind::Instance) && option.origin != nullptr ? option.origin->event : nullptr;
    for (const Argument& field : built != nullptr ? built->arguments : Arguments())
      check_tensor(event, *field.value, context);
  }
}

void check_cpp(const CppFact& fact, Reporter& reporter) {
  if (fact.kind != CppFact::Kind::Widening) return;
  reporter
      .report(fact.place,
              fmt::format("this tensor is float32 by default, and silently widens a {} result", name_of(fact.element)))
      .note(fact.other, "the two meet here")
      .note(fact.tensor.typed, fmt::format("the other is {} here", name_of(fact.element)))
      .help("make it with the `options()` of the tensor that it meets");
}

}  // namespace

extern const Rule kRule{
    .code = "CL402",
    .name = "silent-promotion",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL413",
    .events = on({EventKind::Return, EventKind::Store}),
    .check = check,
    .check_cpp = check_cpp,
    .summary = "A half-precision tensor is widened by a default-dtype or NumPy value, and is not cast back.",
    .explanation =
        R"(Arithmetic, `cat` and `where` promote without a word, so the result takes twice the memory and fails in whatever layer
comes next. An explicit upcast, a scalar or 0-dim operand, and a value that is reduced to a scalar are not reported.)",
    .bad = R"(import torch


def pad(frames):
    frames = frames.view(-1, 8).bfloat16()
    return torch.cat([frames, torch.zeros(2, 8, device=frames.device)])
)",
    .good = R"(import torch


def pad(frames):
    frames = frames.view(-1, 8).bfloat16()
    return torch.cat([frames, torch.zeros(2, 8, device=frames.device, dtype=frames.dtype)])
)",
};

}  // namespace castlint::rules::silent_promotion
