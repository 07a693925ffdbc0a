#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/training/training_fixes.h"

namespace castlint::rules::context_not_entered {
namespace {

// `set_grad_enabled` is missing, since it acts as soon as it is called.
bool acts_when_entered(const Event& call) {
  return call.callee->all([](const Value& callee) {
    return callee.is(Kind::External) && callee.text.starts_with("torch.") &&
           one_of(last_component(callee.text), {"autocast", "no_grad", "enable_grad", "inference_mode"});
  });
}

// A `partial` of autocast, or a function that makes one only to return it.
bool hands_on_autocast(const Event& call) {
  return witness(call.result, [&](const Value& made) {
           if (made.ambient == nullptr || made.ambient->autocast.origin == nullptr ||
               made.origin != made.ambient->autocast.origin)
             return false;
           const Node& node = *made.origin->site.node;
           return &node == call.site.node ? call.callee->find(Kind::Partial) != nullptr
                                          : one_of(node.parent()->kind, {NodeKind::Return, NodeKind::Lambda}) &&
                                                made.origin->event->stack != nullptr &&
                                                made.origin->event->stack->call.node == call.site.node;
         }) != nullptr;
}

std::shared_ptr<Fix> enter_all(Site whole) {
  // The block may have come to rely on the gradients that it was never meant to have.
  if (contains(whole.at(statement_of(*whole.node).back()).text(), "backward") ||
      contains(whole.at(statement_of(*whole.node).back()).text(), "grad("))
    return nullptr;
  std::vector<Edit> edits;
  for (const Node* node = whole.node; node->is(NodeKind::Logical); node = &(*node)[0]) {
    const Span between{(*node)[0].outer.end, (*node)[1].outer.begin};
    if (node->parenthesised() || node->op != Op::And || trim(whole.module->source().text(between)) != "and" ||
        !(*node)[1].is(NodeKind::Call))
      return nullptr;
    edits.insert(edits.begin(), {between, ", "});
  }
  constexpr std::string_view kLook =
      "out = model(x)\n{0}result = torch.tensor([out.requires_grad, out.dtype == torch.float16])\n";
  const auto program = [&](std::string_view head, std::string_view indent) {
    return fmt::format("{}:\n{}", head, indent) + fmt::format(fmt::runtime(kLook), indent);
  };
  return training_fix(
      whole, std::move(edits),
      {program("with torch.no_grad() and autocast()", "    "), program("with torch.no_grad(), autocast()", "    "),
       program("with torch.no_grad():\n    with autocast()", "        ")});
}

void check(const Event& call, Context& context) {
  const Node* parent = call.node().parent();
  if (call.indirect || !one_of(parent->kind, {NodeKind::Expression, NodeKind::Logical}) ||
      (!acts_when_entered(call) && !hands_on_autocast(call)))
    return;
  if (parent->is(NodeKind::Expression)) {
    // A test may make one to see whether that warns or raises.
    if (call.site.unit()->name.starts_with("test") && &parent->parent()->back() == parent) return;
    context.report(call.site, fmt::format("{} is made and dropped, so it changes nothing", quoted(call.site)))
        .help("put the code that it is meant for in a `with` block, or use it as a decorator");
    return;
  }
  if (!parent->is(NodeKind::Logical)) return;
  const Node* whole = parent;
  while (whole->parent()->is(NodeKind::Logical) && whole->parent()->op == parent->op) whole = whole->parent();
  // A context is true, so `and` drops it, and `or` drops what follows it.
  const bool last = whole->span.end <= call.node().outer.end;
  if (!whole->parent()->is(NodeKind::WithItem) || last) return;
  const Site site = call.site.at(*whole);
  context
      .report(site, parent->op == Op::And
                        ? "`and` gives only its last operand, so the contexts before that are not entered"
                        : "`or` stops at the first context, so those after it are not entered")
      .help("separate the contexts with commas")
      .fix(enter_all(site));
}

}  // namespace

extern const Rule kRule{
    .code = "CL418",
    .name = "context-not-entered",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Call}),
    .check = check,
    .summary =
        "`autocast`, `no_grad` or `inference_mode` as a bare statement, or joined to another context with `and` or "
        "`or`.",
    .explanation =
        R"(These act only inside a `with` block or as a decorator. Otherwise the code runs in float32, or keeps its graph and the memory
for it, and nothing says so. `torch.set_grad_enabled` does act when it is called.)",
    .bad = R"(import torch


def predict(model, x):
    with torch.no_grad() and torch.autocast("cuda"):
        return model(x)
)",
    .good = R"(import torch


def predict(model, x):
    with torch.no_grad(), torch.autocast("cuda"):
        return model(x)
)",
};

}  // namespace castlint::rules::context_not_entered
