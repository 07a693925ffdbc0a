#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/templates.h"

namespace castlint::rules::legacy_variable {
namespace {

// Made on the spot by PyTorch, so that nothing else can see it and no graph holds it.
bool is_fresh(const Argument& tensor) {
  const Event* maker = tensor.producer;
  if (maker == nullptr || !tensor.value->all([](const Value& option) { return option.facts.fresh; })) return false;
  if (maker->callee->all(Kind::Method)) return maker->name.starts_with("new") || is_fresh(maker->receiver);
  return maker->callee->all(Kind::LegacyType) || maker->callee->is(Kind::External);
}

std::optional<Proposal> rewrite_variable(const Event& call) {
  const Argument* data = call.arguments.find(0, "data");
  const Argument* grad = call.arguments.find(1, "requires_grad");
  const Argument* unused = call.arguments.named("volatile");
  const size_t understood = 1 + (grad != nullptr ? 1 : 0) + (unused != nullptr ? 1 : 0);
  if (call.indirect || data == nullptr || data != &call.arguments[0] || call.arguments.size() != understood)
    return std::nullopt;
  const auto may_be_tensor = [](const Value& option) { return option.opaque() || option.is(Kind::Tensor); };
  if (!data->value->all(may_be_tensor) || (unused != nullptr && !is_pure(*unused->node) && !is_literal(*unused->node)))
    return std::nullopt;

  // `volatile` has no effect but a warning; whoever wrote it wanted `torch.no_grad()`.
  Proposal proposal{{&call.node()}, unused == nullptr};
  Rewrite& rewrite = proposal.rewrite;
  const bool fresh = is_fresh(*data);
  const std::string tensor = hole(rewrite, call.site, *data->node, fresh ? "fresh" : "tensor");
  std::vector<std::string> before{tensor, unused != nullptr ? "volatile=True" : ""};
  rewrite.after = as_receiver(tensor, call.site, *data->node) + (fresh ? "" : ".detach()");
  if (grad != nullptr && one_of(grad->node->kind, {NodeKind::True, NodeKind::False})) {
    before[1] = "requires_grad=" + std::string(grad->node->text());
    if (grad->node->is(NodeKind::True)) rewrite.after += ".requires_grad_()";
  } else if (grad != nullptr) {
    // `Variable` takes an int for a flag, and `requires_grad_` does not.
    const bool boolean = grad->value->all(Kind::Bool) && grad->value->proved();
    const std::string flag = hole(rewrite, call.site, *grad->node, boolean ? "bool" : "bool bit");
    before[1] = "requires_grad=" + flag;
    rewrite.after += ".requires_grad_(" + (boolean ? flag : "bool(" + flag + ")") + ")";
  }
  rewrite.before = call_source("torch.autograd.Variable", before);
  return proposal;
}

void check(const Event& call, Context& context) {
  if (!call.calls("torch.autograd.Variable")) return;
  Report& report = context.report(call.site, "`Variable` is deprecated, and cuts its argument from the graph");
  report.help("use the tensor itself, or `.detach()` to keep the cut").propose(rewrite_variable(call));
  report.veto = call.arguments.value(0, "data") != nullptr &&
                call.arguments.value(0, "data")->find(Kind::None) != nullptr;  // it gives an empty tensor
}

}  // namespace

extern const Rule kRule{
    .code = "CL105",
    .name = "legacy-variable",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .reads_dead_code = true,
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "A call of `torch.autograd.Variable`.",
    .explanation =
        R"(Tensors have carried their own gradients since PyTorch 0.4. `Variable(x)` is not `x`, though: it is a new
leaf on the same memory, so no gradient flows through it. The fix writes `x.detach()`, and drops the wrapper only around
a tensor that was made on the spot.)",
    .bad = R"(from torch.autograd import Variable


def step(model, images):
    return model(Variable(images))
)",
    .good = R"(def step(model, images):
    return model(images.detach())
)",
};

}  // namespace castlint::rules::legacy_variable
