#include <fmt/core.h>

#include "base/text.h"
#include "rules/device/device_fixes.h"
#include "rules/open_choices.h"
#include "rules/surroundings.h"

namespace castlint::rules::host_only_call {
namespace {

// NumPy's functions take lists and numbers too, so a helper may send only those their way. Likewise for
// a branch that gives back an array where it was given one.
bool is_only_for_numbers(const Event& event) {
  return (event.name.starts_with("numpy.") || is_under_test_of(event.site, "numpy ndarray pandas")) &&
         is_for_other_callers(event, event.culprit.value->facts.device_origin);
}

// The other operand is an array only if a test went one way, and may be a number.
bool may_meet_number(const Event& op) {
  return op.kind == EventKind::Op && std::ranges::any_of(op.arguments, [](const Argument& given) {
           return given.value->find(Kind::Array) != nullptr && !given.value->all(Kind::Array);
         });
}

void check(const Event& event, Context& context) {
  const bool away = event.refusal == Refusal::NotOnHost;
  if ((!away && event.refusal != Refusal::NeedsDetach) || (away && context.machine().gpus == 0)) return;
  const Value& tensor = *event.culprit.value;
  if (context.used(tensor.id, Use::Replaced) || (away && is_only_for_numbers(event)) || may_meet_number(event)) return;
  // A setting that says where the program runs is kept in step with the one that placed the tensor.
  if (away && event.condition != 0 && is_under_test_of(event.site, "cpu")) return;
  const std::string_view name = event.op != nullptr ? event.op->base_name : event.name;
  const bool loader = one_of(name, {"pinning", "a forked worker"});
  const std::string subject = loader ? std::string(name) : fmt::format("`{}`", name);
  Report& report = context.report(
      event.site, away ? fmt::format("{}, {} raises: it is given a CUDA tensor, and takes only one on the CPU",
                                     machine_text(context), subject)
                       : fmt::format("{} raises: it is given a tensor that requires grad", subject));
  if (away) note_device(report, tensor);
  if (!away) report.note(tensor.origin, "it comes from here");
  report.help(loader ? "keep the dataset and its collation on the CPU, and move each batch in the loop"
              : away ? "call `.cpu()` first"
                     : "call `.detach()` first");
  if (!loader) report.propose(bring_to_host(event));
}

}  // namespace

extern const Rule kRule{
    .code = "CL312",
    .name = "host-only-call",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL311",
    .events = on({EventKind::Op, EventKind::Library}),
    .per_machine = true,
    .check = check,
    .summary = "A GPU tensor, or one that requires grad, where only plain memory on the CPU will do.",
    .explanation =
        R"(NumPy, and with it scikit-learn, SciPy, matplotlib and pandas, cannot read a GPU's memory or a tensor in the autograd
graph. The lengths of a packed sequence and the state of a generator must be on the CPU too, and so must the batches of a
loader that pins them or forks its workers.)",
    .bad = R"(import torch

scores = torch.ones(4, device="cuda").numpy()
)",
    .good = R"(import torch

scores = torch.ones(4, device="cuda").cpu().numpy()
)",
};

}  // namespace castlint::rules::host_only_call
