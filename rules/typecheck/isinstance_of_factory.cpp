#include <fmt/core.h>

#include <utility>

#include "analyzer/infer/frame.h"
#include "analyzer/torch/factories.h"
#include "base/text.h"
#include "rules/typecheck/dtype_test.h"

namespace castlint::rules::isinstance_of_factory {
namespace {

// What a member is, when that is surely no type. Helpers that take a type or a function are left alone unless the
// thing is PyTorch's.
std::string non_type(const Value& member, bool sure) {
  if (member.is(Kind::Dtype)) return "a dtype";
  if (member.is(Kind::External) && torch_factory(member.text) != nullptr)
    return fmt::format("the function `{}`", member.text);
  if (member.is(Kind::Partial) && member.inner->is(Kind::External) && member.inner->text.starts_with("torch."))
    return fmt::format("a partial of `{}`", member.inner->text);
  if (member.is(Kind::List) && !member.items.empty() && member.items[0]->is(Kind::LegacyType)) return "a list";
  if (!sure) return {};
  if (member.is(Kind::Partial)) return "a partial";
  const bool plain = member.is(Kind::Function) && member.closure->site.node->decorators().empty();
  return !plain ? "" : member.closure->site.node->is(NodeKind::Lambda) ? "a lambda" : "a function";
}

void check(const Event& call, Context& context) {
  if ((!call.calls("builtins.isinstance") && !call.calls("builtins.issubclass")) || call.indirect ||
      call.arguments.positional() != 2)
    return;
  // Of a table that holds classes too, the entry that is taken may be one of those.
  const bool may_be_class = call.arguments[1].value->find([](const Value& option) {
    return one_of(option.kind, {Kind::LegacyType, Kind::Class});
  }) != nullptr;
  bool reported = false;
  for_each_member(*call.arguments[1].value, [&](const Value& member, const Value* holder, bool doubtful) {
    const std::string what = non_type(member, call.general && !doubtful);
    if (what.empty() || (doubtful && may_be_class) || std::exchange(reported, true)) return;
    const bool direct = &member == call.arguments[1].value;
    context
        .report(call.site, fmt::format("`{}` raises TypeError: {} {} {}, which is not a type",
                                       call.callee->text.substr(9), quoted(call.site.at(*call.arguments[1].node)),
                                       direct              ? "is"
                                       : holder != nullptr ? "may hold"
                                                           : "may be",
                                       what))
        .note(member.origin, member.text.starts_with("deepspeed") ? "DeepSpeed returns a partial here on CUDA"
                                                                  : fmt::format("this is {}", what))
        .note(holder != nullptr ? holder->origin : nullptr, "it is put in a tuple here")
        .help("test the tensor's `dtype`")
        .propose(rewrite_isinstance(call, context));
  });
}

}  // namespace

extern const Rule kRule{
    .code = "CL201",
    .name = "isinstance-of-factory",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL202",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`isinstance` or `issubclass` against something that is, or may be, no type.",
    .explanation =
        R"(A partial, a function or a dtype in the second argument raises TypeError. Inside a tuple it raises only
when no earlier member matched, so the test can pass on the CPU and fail on a GPU. DeepSpeed's
`get_accelerator().FloatTensor` and its kin have been partials on CUDA since 0.13.3.

The fix tests the dtype, behind `torch.is_tensor` so that other values still give False.)",
    .bad = R"(import torch
from deepspeed.accelerator import get_accelerator

HALF_TYPES = (torch.HalfTensor, get_accelerator().HalfTensor)


def is_half(value):
    return isinstance(value, HALF_TYPES)
)",
    .good = R"(import torch

HALF_TYPES = (torch.float16,)


def is_half(value):
    return torch.is_tensor(value) and value.dtype in HALF_TYPES
)",
};

}  // namespace castlint::rules::isinstance_of_factory
