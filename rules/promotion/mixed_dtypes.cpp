#include <fmt/core.h>

#include "rules/promotion/dtype_fixes.h"

namespace castlint::rules::mixed_dtypes {
namespace {

std::optional<Proposal> narrow_from_numpy(const Origin& creation) {
  if (creation.event == nullptr || creation.event->kind != EventKind::Call || creation.event->arguments.size() != 1)
    return std::nullopt;
  Proposal proposal{{creation.site.node}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.before = rewrite.hole(*creation.site.node, {.kinds = {"single", "double"}});
  rewrite.after = rewrite.before + ".float()";
  rewrite.reference = rewrite.before + ".to(torch.float32)";
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

// `timesteps.float()` is no upcast of an activation: what is made from it is float32 in any model.
bool embeds_counts(const Origin& cast) {
  const Node* receiver =
      cast.event != nullptr && cast.event->kind == EventKind::Call ? cast.event->receiver.node : nullptr;
  while (receiver != nullptr && receiver->is(NodeKind::Subscript)) receiver = &(*receiver)[0];
  return receiver != nullptr && (receiver->text().starts_with("timestep") || receiver->text().starts_with("position"));
}

// Whether the root's own code carries the value from one of its calls to another, so that no callee could have cast it.
bool passes_through_root(const Event& from, const Event& to) { return outermost(from.stack) != outermost(to.stack); }

void check(const Event& op, Context& context) {
  if (!op.conflict) return;
  const Argument* wide = nullptr;
  const Argument* narrow = nullptr;
  for (const Argument& operand : op.operands) {
    const Dtype dtype = operand.value->facts.dtype;
    if (!is_float(dtype) || operand.value->facts.rank.scalar()) continue;
    if (wide == nullptr || dtype > wide->value->facts.dtype) wide = &operand;
    if (narrow == nullptr || dtype < narrow->value->facts.dtype) narrow = &operand;
  }
  if (wide == narrow) return;
  const Facts& facts = wide->value->facts;
  const Dtype other = narrow->value->facts.dtype;
  const bool unchosen = facts.source == DtypeSource::Default || facts.source == DtypeSource::Numpy;
  // The narrow side may have been widened by something unknown, which an author who upcasts has allowed for.
  const bool assumed = is_assumed_half(*narrow->value);
  if (narrow->value->facts.guessed() && ((!unchosen && !assumed) || facts.role == Role::Parameter)) return;
  const Origin* creation = unchosen && facts.role != Role::Parameter ? creation_of(*wide->value) : nullptr;
  // When the author casts it on some path, a guess is too weak to say that this is another one.
  if (creation != nullptr &&
      (is_placeholder(*creation) || (context.used(creation->id, Use::Narrowed) && narrow->value->facts.guessed())))
    return;
  const std::string_view name = op.op->base_name;
  if (creation == nullptr) {
    // A library that upcasts in one place and uses the result in another has usually arranged for that, in ways
    // that assuming half for every layer does not honour.
    const Origin* upcast = creation_of(*wide->value);
    const bool direct = upcast != nullptr && (upcast->site.unit() == op.site.unit() ||
                                              (embeds_counts(*upcast) && !context.used(upcast->id, Use::Narrowed) &&
                                               passes_through_root(*upcast->event, op)));
    if (assumed && !direct) return;
    Report& report = context.report(
        op.site, fmt::format("`{}` raises: it is given {} and {}", name, name_of(facts.dtype), name_of(other)));
    note_dtype(report, *wide->value);
    note_dtype(report, *narrow->value);
    const bool written = op.op->returns == Returns::Self && wide == &op.operands[0];
    report.help("cast one operand to the dtype of the other")
        .propose(written ? cast_to_partner(op, *narrow, *wide) : cast_to_partner(op, *wide, *narrow));
    return;
  }
  const bool numpy = facts.source == DtypeSource::Numpy;
  const std::optional<Widening> widening = widening_of(*wide->value);
  if (widening && !widening->step->event->certain()) return;
  Report& report = context.report(
      creation->site, fmt::format("{} is {} {}, and reaches `{}` with {}, which raises", quoted(creation->site),
                                  name_of(facts.dtype), numpy ? "from NumPy" : "by default", name, name_of(other)));
  if (numpy) report.note(creation->previous, "NumPy makes float64 here");
  if (widening)
    report.note(widening->step, fmt::format("it widens a {} tensor here", name_of(widening->half->value->facts.dtype)));
  report.note(op.site, "the two dtypes meet here");
  note_dtype(report, *narrow->value);
  report.help("give it the dtype of the tensor that it meets; a module's constant belongs in `register_buffer`");
  if (numpy && other == Dtype::Float32) {
    report.propose(narrow_from_numpy(*creation));
  } else {
    report.propose(widening ? follow_half(*creation, *widening->step->event, *widening->half)
                            : follow_half(*creation, op, *narrow));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL401",
    .name = "mixed-dtypes",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL402 CL311",
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "Two float dtypes reach an op that refuses the mix.",
    .explanation =
        R"(Matrix products, convolutions, attention and assignment through an index tensor raise for mixed dtypes. The usual cause
is far from the op: a factory without `dtype=`, `torch.where` of two scalars, a plain tensor attribute that `Module.half()`
skips, NumPy's float64, or an upcast that is never undone. The finding stands where the value is made, or for an upcast at
the op.

Half precision must be in evidence: a cast, `torch_dtype=`, autocast, or the `assume-half` setting.)",
    .bad = R"(import torch


def attend(q, k, v):
    mask = torch.full((8, 8), float("-inf"), device=q.device).triu(1)
    return (q @ k.mT + mask).softmax(-1) @ v


x = torch.randn(8, 4).half()
attend(x, x, x)
)",
    .good = R"(import torch


def attend(q, k, v):
    mask = torch.full((8, 8), float("-inf"), device=q.device, dtype=q.dtype).triu(1)
    return (q @ k.mT + mask).softmax(-1) @ v


x = torch.randn(8, 4).half()
attend(x, x, x)
)",
};

}  // namespace castlint::rules::mixed_dtypes
