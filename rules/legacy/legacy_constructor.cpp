#include <fmt/core.h>

#include "rules/legacy/constructor_rewrite.h"

namespace castlint::rules::legacy_constructor {
namespace {

void check(const Event& call, Context& context) {
  ValueRef legacy = legacy_option(call.callee);
  // A factory that is a class only on some hardware is out of the caller's hands.
  if (legacy == nullptr || call.callee->find(Kind::Partial) != nullptr) return;
  const Site callee = call.indirect ? call.site : call.site.at(call.node()[0]);
  Report& report =
      context.report(call.site, fmt::format("{} is a legacy tensor constructor", class_description(callee, *legacy)));
  report.note(legacy->origin, "the class is chosen here");
  if (legacy->facts.sparse) {
    report.help("use `torch.sparse_coo_tensor`, which takes its dtype from the values as this call does");
    return;
  }
  const Reading reading = call.indirect ? Reading() : read_arguments(call, context);
  report.veto = reading.contradictory || reading.form == Form::Invalid;
  if (reading.form == Form::Unknown || reading.form == Form::Invalid) {
    report.help(
        "use `torch.empty` if the argument is a size and `torch.as_tensor` if it is data, with `dtype=` and `device=`");
    return;
  }
  if (reading.proved || !call.general) report.reads_size = is_size(reading.form);
  report.note(reading.origin, fmt::format("this makes the argument {}", form_description(reading.form)));
  report.help(reading.form == Form::Tensor
                  ? "use the tensor itself, or a view of it"
                  : fmt::format("use `torch.{}` with `dtype=` and `device=`", factory_for(reading.form)));
  report.propose(rewrite_constructor(call, reading, context));
}

}  // namespace

extern const Rule kRule{
    .code = "CL101",
    .name = "legacy-constructor",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .reads_dead_code = true,
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary =
        "A call of `torch.FloatTensor`, `torch.cuda.LongTensor`, `torch.Tensor` or their kin, however it is reached.",
    .explanation =
        R"(These classes read an int or a `torch.Size` as a size and a list or tuple as data, share memory with some
arrays, and tie the dtype to a device. `torch.tensor`, which PyTorch's warning suggests, reads all of them as data and
always copies.

The fix depends on what the argument is: `torch.empty` for sizes, `torch.tensor` for sequences, `torch.as_tensor` for
arrays. It says `device="cpu"` because the legacy classes ignore `torch.set_default_device`. An argument that could be
either gets no fix. A variable that chooses between classes becomes one that chooses the device or the dtype, with all of
its uses or not at all.)",
    .bad = R"(import torch

labels = torch.LongTensor([1, 2, 3])
ones = torch.FloatTensor(len(labels), 1).fill_(1.0)
)",
    .good = R"(import torch

labels = torch.tensor([1, 2, 3], dtype=torch.long, device="cpu")
ones = torch.ones(len(labels), 1, dtype=torch.float32, device="cpu")
)",
};

}  // namespace castlint::rules::legacy_constructor
