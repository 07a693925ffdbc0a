#include <fmt/core.h>

#include "analyzer/torch/factories.h"
#include "base/text.h"
#include "rules/templates.h"

namespace castlint::rules::integer_requires_grad {
namespace {

bool holds_integers(const Value& tensor) {
  return tensor.is(Kind::Tensor) && !tensor.facts.guessed() &&
         one_of(category(tensor.facts.dtype), {Category::Bool, Category::Integer});
}

std::optional<Proposal> repair(const Event& call) {
  const Argument* device = call.arguments.named("device");
  if (!call.calls("torch.tensor") || call.arguments.positional() != 1 ||
      call.arguments.size() != (device != nullptr ? 3 : 2))
    return std::nullopt;
  Proposal proposal{{&call.node()}};
  Rewrite& rewrite = proposal.rewrite;
  const std::string data = hole(rewrite, call.site, *call.arguments[0].node, "ints", true);
  const std::string place = device != nullptr ? hole(rewrite, call.site, *device->node, "device") : "None";
  std::vector<std::string> keywords{data};
  for (const Argument& given : call.arguments.after(1))
    keywords.push_back(&given == device ? "device=" + place : "requires_grad=True");
  rewrite.before = call_source("torch.tensor", keywords);
  keywords.insert(keywords.begin() + 1, "dtype=torch.float32");
  rewrite.after = call_source("torch.tensor", keywords);
  rewrite.reference = fmt::format("exactly({}).to(device={}, dtype=torch.float32).requires_grad_()", data, place);
  rewrite.assumes = {"device"};
  return proposal;
}

void check(const Event& call, Context& context) {
  const bool parameter = call.calls("torch.nn.Parameter");
  const bool method = call.name == "requires_grad_" && call.callee->is(Kind::Method);
  const bool factory = call.callee->is(Kind::External) && torch_factory(call.callee->text) != nullptr;
  if (call.indirect || call.arguments.spread() || !(parameter || method || factory)) return;
  ValueRef flag = call.arguments.value(parameter ? 1 : method ? 0 : call.arguments.size(), "requires_grad");
  const bool wanted = flag != nullptr ? flag->is_constant(Kind::Bool) && flag->integer != 0 : !factory;
  if (!wanted || !call.result->all(holds_integers)) return;
  const Value& tensor = *call.result->options()[0];
  context
      .report(call.site,
              fmt::format("this call raises: a tensor of {} cannot require gradients", info(tensor.facts.dtype).name))
      .note(tensor.origin, "its dtype is decided here")
      .help("write the values as floats, or pass a float `dtype=`")
      .propose(factory ? repair(call) : std::nullopt);
}

}  // namespace

extern const Rule kRule{
    .code = "CL109",
    .name = "integer-requires-grad",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Call}),
    .check = check,
    .summary = "A tensor of integers that is asked to require gradients.",
    .explanation =
        R"(`torch.Tensor([2])` is a float tensor, but `torch.tensor([2])` takes int64 from its data, and only float
and complex tensors can require gradients. The same goes for `requires_grad_()` and `nn.Parameter`.)",
    .bad = R"(import torch

slope = torch.tensor([2], requires_grad=True)
)",
    .good = R"(import torch

slope = torch.tensor([2], dtype=torch.float32, requires_grad=True)
)",
};

}  // namespace castlint::rules::integer_requires_grad
