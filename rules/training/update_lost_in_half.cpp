#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/promotion/history.h"
#include "rules/training/optimizer_facts.h"
#include "rules/training/training_fixes.h"

namespace castlint::rules::update_lost_in_half {
namespace {

void check_epsilon(const AdaptiveOptimizer& optimizer, Context& context) {
  const double eps = optimizer.setting(3, "eps", 1e-8).value_or(1);
  // The fused kernel divides in float32.
  if (eps >= kSmallestFloat16 || optimizer.making.arguments.named("fused") != nullptr) return;
  Report& report = context.report(
      optimizer.making.site,
      fmt::format("an `eps` of {:g} is zero in float16, so a small gradient divides by zero and the weights become NaN",
                  eps));
  note_dtype(report, optimizer.weight);
  report.note(optimizer.step.call->site, "it steps here")
      .help("keep the weights in float32 and use autocast, or raise `eps` to 1e-4 or more");
}

void check_share(Site site, const Value& average, double share, Context& context) {
  const Dtype dtype = average.facts.dtype;
  if (!average.is(Kind::Tensor) || !is_half(dtype) || average.facts.guessed()) return;
  const double resolution = 1 / info(dtype).exact_integers;
  if (share <= 0 || share >= resolution) return;
  Report& report = context.report(
      site, fmt::format("a step of {:.3g} is below {}'s resolution of {:.1g}, so this average stops moving", share,
                        name_of(dtype), resolution));
  note_dtype(report, average);
  report.help("keep the average in float32");
}

void check_average(const Event& op, Context& context) {
  const std::string_view name = op.op->base_name;
  if (name == "lerp" && op.operands.size() == 3)
    return check_share(op.site, *op.operands[0].value, op.operands[2].value->number().value_or(0), context);
  if (name != "mul" || op.operands.size() != 2) return;
  const Node& outer = *op.node().parent();
  if (op.op->returns != Returns::Self && !(outer.is(NodeKind::Binary) && outer.op == Op::Add)) return;
  // A weighted sum that goes to an unknown caller need not be kept.
  if (op.stack == nullptr && outer.is(NodeKind::Binary) && outer.parent()->is(NodeKind::Return)) return;
  const size_t factor = op.operands[0].value->is_number() ? 0 : 1;
  check_share(op.site, *op.operands[1 - factor].value, 1 - op.operands[factor].value->number().value_or(1), context);
}

void check_averages(const Event& call, Context& context) {
  const bool lerps = call.calls("torch._foreach_lerp_");
  ValueRef kept = lerps || call.calls("torch._foreach_mul_") ? call.arguments.value(0) : nullptr;
  ValueRef factor = call.arguments.value(lerps ? 2 : 1, lerps ? "weight" : "scalar");
  if (kept == nullptr || factor == nullptr || !factor->number() || kept->is(Kind::Union)) return;
  if (ValueRef any = kept->items.empty() ? kept->inner : kept->items[0])
    check_share(call.site, *any, lerps ? *factor->number() : 1 - *factor->number(), context);
}

// How often the `for` loop around `statement` adds to `total`: infinite over a DataLoader, and 0 when it is not known.
double count_terms(Site statement, std::string_view total, const Context& context) {
  const Node* loop = statement.node;
  while (loop != nullptr && !one_of(loop->kind, {NodeKind::For, NodeKind::Function})) loop = loop->parent();
  if (loop == nullptr || !loop->is(NodeKind::For)) return 0;
  bool restarts = false;
  walk(*loop, [&](const Node& node) {
    const bool binds = node.is(NodeKind::Assign) ||
                       (node.is(NodeKind::Name) && node.op == Op::Store && !node.parent()->is(NodeKind::Augmented));
    const Node& target = node.is(NodeKind::Assign) ? node[0] : node;
    restarts = restarts || (binds && !statement.node->span.contains(node.span) && statement.at(target).text() == total);
  });
  for (const Event* event : restarts ? std::span<const Event* const>() : context.events()) {
    if (event->site.node == &(*loop)[1] && event->calls("builtins.range") && event->arguments.size() == 1)
      return event->arguments[0].value->number().value_or(0);
    if (event->kind == EventKind::Store && event->site.module == statement.module &&
        (*loop)[0].span.contains(event->node().span) &&
        event->result->find([](const Value& item) { return item.loaded; }) != nullptr)
      return INFINITY;
  }
  return 0;
}

std::shared_ptr<Fix> widen_term(const Event& op) {
  // Only a sum that starts as a Python number takes its dtype from the terms.
  const Node* term = op.operands[1].node;
  const Node& total = *op.operands[0].node;
  const auto is_start_or_sum = [&](const Node* binding) {
    const Node& statement = *binding->parent();
    return statement.span.contains(op.node().span) ||
           (statement.is(NodeKind::Assign) && one_of(statement.back().kind, {NodeKind::Integer, NodeKind::Float}));
  };
  if (term == nullptr || !total.is(NodeKind::Name) || op.operands[1].value->is_number() ||
      !std::ranges::all_of(bindings_visible_at(*op.site.module, total, total.text()), is_start_or_sum))
    return nullptr;
  std::vector<Edit> edits{{{term->outer.end, term->outer.end}, is_primary(*term) ? ".float()" : ").float()"}};
  if (!is_primary(*term)) edits.insert(edits.begin(), {{term->outer.begin, term->outer.begin}, "("});
  const auto sum = [&](std::string_view cast) {
    return fmt::format("result = 0\nfor term in torch.rand(10000, device=device).to({}):\n    result += term{}\n",
                       dtype_source(op.computed), cast);
  };
  return training_fix(op.site, std::move(edits), {sum(""), sum(".float()"), sum(".double()")});
}

void check_sum(const Event& op, Context& context) {
  if (op.op->base_name != "add" || op.operands.size() != 2 || op.operands[0].node == nullptr ||
      op.result->facts.guessed())
    return;
  const Site statement = op.site.at(statement_of(op.node()));
  const std::string_view total = op.site.at(*op.operands[0].node).text();
  const bool assigns = statement.node->is(NodeKind::Assign) && op.node().parent() == statement.node &&
                       op.site.at((*statement.node)[0]).text() == total;
  if (op.op->returns != Returns::Self && statement.node != op.site.node && !assigns) return;
  const Value& kept = *op.operands[0].value;
  const Value& term = *op.operands[1].value;
  const double limit = info(op.computed).exact_integers;
  const bool counts = term.number() == 1.0;
  if (!counts && !(term.is(Kind::Tensor) && (term.facts.rank.scalar() || kept.is_number()))) return;
  if (!(counts && kept.facts.role == Role::Buffer) && count_terms(statement, total, context) <= limit) return;
  Report& report = context.report(
      op.site,
      counts ? fmt::format("this counter stops at {} in {}", limit, name_of(op.computed))
             : fmt::format("this sum stops growing in {} once it is {} times a term", name_of(op.computed), limit));
  note_dtype(report, kept.is(Kind::Tensor) ? kept : term);
  report.help(counts ? "count in an integer dtype" : "keep the sum in float32").fix(widen_term(op));
}

void check(const Event& event, Context& context) {
  if (event.kind == EventKind::Call) return check_averages(event, context);
  if (event.kind == EventKind::Training)
    return for_each_adaptive(context, Dtype::Float16,
                             [&](const AdaptiveOptimizer& one) { check_epsilon(one, context); });
  if (is_half(event.computed)) check_average(event, context), check_sum(event, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL417",
    .name = "update-lost-in-half",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op, EventKind::Call, EventKind::Training}),
    .calls = Calls::OfLibraries,
    .stand_ins = StandIns::Also,
    .check = check,
    .summary =
        "An average, a sum or a counter in a dtype too coarse for its step, or an optimizer's `eps` that is zero in "
        "float16.",
    .explanation =
        R"(A change of less than 1/256 of a bfloat16 value, or 1/2048 of a float16 one, is rounded away. An average with a decay of 0.999
then stops moving, and a sum stops growing. A sum is reported in a loop over a DataLoader, or over a range that is known
to be long enough. Adam's default `eps` of 1e-8 is zero beside float16 weights.)",
    .bad = R"(import torch


def follow(average, weight):
    return torch.lerp(average.bfloat16(), weight.bfloat16(), 0.001)
)",
    .good = R"(import torch


def follow(average, weight):
    return torch.lerp(average.float(), weight.float(), 0.001)
)",
};

}  // namespace castlint::rules::update_lost_in_half
