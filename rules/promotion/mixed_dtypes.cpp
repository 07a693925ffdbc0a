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

// A cast that only a test for float8 leads to shows what the code allows for, not what it is given.
bool is_cast_from_float8(const Value& tensor, const Event& op, const Context& context) {
  const Event* cast = tensor.origin != nullptr ? tensor.origin->event : nullptr;
  if (cast == nullptr || cast->condition == 0 || cast->condition == op.condition) return false;
  const int64_t literal = std::abs(cast->condition);
  return std::ranges::any_of(context.events(), [&](const Event* test) {
    return test->kind == EventKind::Comparison && test->result != nullptr &&
           (test->result->id == literal || std::abs(test->result->integer) == literal) &&
           std::ranges::any_of(test->arguments,
                               [](const Argument& side) { return is_float8(side.value->facts.dtype); });
  });
}

// An input that is float16 or bfloat16 by choice, for a model that is always one, only shows which choice is needed.
bool is_either_half(const Event& op) {
  const auto either = [](const Argument& given) {
    const auto may_be = [&](Dtype dtype) {
      return given.value->find([&](const Value& option) { return option.facts.dtype == dtype; }) != nullptr;
    };
    return may_be(Dtype::Float16) && may_be(Dtype::BFloat16);
  };
  bool found = std::ranges::any_of(op.arguments, either);
  for (const CallStack* caller = op.stack; caller != nullptr && !found; caller = caller->outer)
    found = caller->event != nullptr && std::ranges::any_of(caller->event->arguments, either);
  return found;
}

// A module that casts its input to a dtype of its own choice has a way to cast its weights to match.
bool follows_own_dtype(const Value& tensor) {
  for (const Origin* step = tensor.origin; step != nullptr; step = step->previous) {
    const Event* cast =
        step->event != nullptr && step->event->kind == EventKind::Op ? step->event->consumer : step->event;
    if (cast != nullptr && !cast->arguments.empty() && cast->arguments[0].value->is(Kind::Union) &&
        cast->arguments[0].node != nullptr && cast->site.at(*cast->arguments[0].node).text() == "self.dtype")
      return true;
  }
  return false;
}

// The cast or factory that gave a tensor its dtype, and not the place where that dtype is named.
const Origin* first_call_in(const Value& tensor) {
  const Origin* found = creation_of(tensor);
  for (const Origin* step = tensor.origin; step != nullptr; step = step->previous) {
    if (step->event != nullptr) found = step;
  }
  return found;
}

void report_unit(const Event& unit, Context& context) {
  const Value& wide = *unit.culprit.value;
  const Value& narrow = *unit.partner.value;
  Report& report =
      context.report(unit.site, fmt::format("{} raises: one unit holds both {} and {} parameters", unit.name,
                                            name_of(wide.facts.dtype), name_of(narrow.facts.dtype)));
  note_dtype(report, wide);
  note_dtype(report, narrow);
  report.help("cast the whole model to one dtype before it is wrapped, or wrap the parts as units of their own");
}

// A loss that computes with two dtypes, and cannot be differentiated with them.
void check_backward(const Event& loss, Context& context) {
  if (loss.operands.size() != 2 || loss.ambient.autocast.on != false || loss.refusal != Refusal::None) return;
  const Value& input = *loss.operands[0].value;
  const Value& target = *loss.operands[1].value;
  const auto held = [](const Value& tensor) {
    return tensor.is(Kind::Tensor) && !tensor.facts.guessed() ? Held{info(tensor.facts.dtype).letter, true} : Held();
  };
  if (!input.facts.requires_grad || target.facts.dtype == Dtype::Unknown ||
      !loss.op->backward_refuses.breach({held(input), held(target)}))
    return;
  const auto backward = std::ranges::find_if(context.events(), [&](const Event* call) {
    return call->kind == EventKind::Call && call->name == "backward" && call->receiver.value != nullptr &&
           call->receiver.value->find([&](const Value& option) { return option.id == loss.result->id; }) != nullptr;
  });
  if (backward == context.events().end()) return;
  Report& report = context.report(
      loss.site, fmt::format("`{}` is given {} and a {} target, and its `backward` raises", loss.op->base_name,
                             name_of(input.facts.dtype), name_of(target.facts.dtype)));
  note_dtype(report, target);
  report.note((*backward)->site, "`backward` raises here")
      .help("cast the target to the dtype of the input")
      .propose(input.facts.dtype == Dtype::Float32 ? cast_operand(loss, loss.operands[1], Dtype::Float32)
                                                   : cast_to_partner(loss, loss.operands[1], loss.operands[0]));
}

void check(const Event& op, Context& context) {
  if (op.op != nullptr && op.op->shaping == Shaping::Loss) check_backward(op, context);
  if (op.refusal != Refusal::MixedDtypes) return;
  if (op.kind == EventKind::Library) return report_unit(op, context);
  const Argument* wide = &op.culprit;
  const Argument* narrow = &op.partner;
  const Facts& facts = wide->value->facts;
  const Dtype other = narrow->value->facts.dtype;
  if (is_half(facts.dtype) && is_half(other) && is_either_half(op)) return;
  const bool unchosen = facts.source == DtypeSource::Default || facts.source == DtypeSource::Numpy;
  if (facts.role == Role::Parameter && unchosen && follows_own_dtype(*narrow->value)) return;
  // The narrow side may have been widened by something unknown, which an author who upcasts has allowed for.
  const bool assumed = is_assumed_half(*narrow->value);
  if (narrow->value->facts.guessed() && ((!unchosen && !assumed) || facts.role == Role::Parameter)) return;
  // An operand that is cast in the op itself was matched to the other by an author who knew it.
  const bool cast_here = !unchosen && wide->value->origin != nullptr &&
                         wide->value->origin->site.module == op.site.module &&
                         op.node().span.contains(wide->value->origin->site.node->span);
  if ((narrow->value->facts.guessed() && cast_here) || is_cast_from_float8(*narrow->value, op, context) ||
      is_cast_from_float8(*wide->value, op, context))
    return;
  const Origin* creation = unchosen && facts.role != Role::Parameter ? creation_of(*wide->value) : nullptr;
  // When the author casts it on some path, a guess is too weak to say that this is another one.
  if (creation != nullptr &&
      (is_placeholder(*creation) || (context.used(creation->id, Use::Narrowed) && narrow->value->facts.guessed())))
    return;
  const std::string_view name = op.op->base_name;
  if (creation == nullptr) {
    // One upcast in a library reaches many layers, and is reported once.
    const Origin* upcast = context.scenario().stand_ins ? first_call_in(*wide->value) : nullptr;
    Report& report = upcast != nullptr
                         ? context.report(upcast->site,
                                          fmt::format("{} is {}, and reaches `{}` with {}, which raises",
                                                      quoted(upcast->site), name_of(facts.dtype), name, name_of(other)))
                         : context.report(op.site, fmt::format("`{}` raises: it is given {} and {}", name,
                                                               name_of(facts.dtype), name_of(other)));
    report.rests_on(narrow->value->facts.dtype_certainty);
    if (upcast == nullptr) note_dtype(report, *wide->value);
    if (const std::optional<Widening> widening = upcast != nullptr ? widening_of(*wide->value) : std::nullopt)
      report.note(widening->step,
                  fmt::format("it widens a {} tensor here", name_of(widening->half->value->facts.dtype)));
    if (upcast != nullptr) note_way(report, *wide->value), report.note(op.site, "the two dtypes meet here");
    note_dtype(report, *narrow->value);
    const bool written = op.op->returns == Returns::Self && op.slot == 0;
    report.help("cast one operand to the dtype of the other");
    if (report.module == op.site.module)
      report.propose(written ? cast_to_partner(op, *narrow, *wide) : cast_to_partner(op, *wide, *narrow));
    return;
  }
  const bool numpy = facts.source == DtypeSource::Numpy;
  const std::optional<Widening> widening = widening_of(*wide->value);
  if (widening && !widening->step->event->certain()) return;
  Report& report = context.report(
      creation->site, fmt::format("{} is {} {}, and reaches `{}` with {}, which raises", quoted(creation->site),
                                  name_of(facts.dtype), numpy ? "from NumPy" : "by default", name, name_of(other)));
  report.rests_on(narrow->value->facts.dtype_certainty);
  if (numpy) report.note(creation->previous, "NumPy makes float64 here");
  if (widening)
    report.note(widening->step, fmt::format("it widens a {} tensor here", name_of(widening->half->value->facts.dtype)));
  if (context.scenario().stand_ins) note_way(report, *wide->value);
  report.note(op.site, "the two dtypes meet here");
  note_dtype(report, *narrow->value);
  // No factory made it, but arithmetic on integers.
  if (const Event* made = creation->event;
      context.scenario().stand_ins && made != nullptr && made->op != nullptr && made->op->combine == Combine::Promote) {
    for (const Argument& operand : made->operands) {
      if (operand.value->is(Kind::Tensor)) report.note(operand.value->origin, "the integers come from here");
    }
    return void(report.help("a fraction of integers or booleans is float32, so cast them first"));
  }
  report.help(creation->site.unit()->name == "__init__"
                  ? "keep it with `register_buffer`, so that it is cast with the module"
                  : "give it the dtype of the tensor that it meets");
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
    .supersedes = "CL402 CL311 CL413",
    .events = on({EventKind::Op, EventKind::Library}),
    .check = check,
    .summary = "Two float dtypes reach an op that refuses the mix.",
    .explanation =
        R"(Matrix products, convolutions, attention, class weights and assignment through an index tensor raise for mixed dtypes.
So do one unit of FSDP, and the `backward` of a loss such as `huber_loss`. The usual cause
is far from the op: a factory without `dtype=`, `torch.where` of two scalars, a plain tensor attribute that `Module.half()`
skips, NumPy's float64, or an upcast that is never undone. The finding stands where the value is made, or for an upcast at
the op.

Half precision must be in evidence: a cast, `torch_dtype=` or autocast. Where it is only assumed, see CL413.)",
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
