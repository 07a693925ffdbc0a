#include "rules/promotion/dtype_fixes.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

std::string named_activation(Rewrite& rewrite, std::string_view text) {
  rewrite.holes.push_back({"x", {.kinds = {"activation"}, .pure = true}, nullptr, std::string(text)});
  return "$x";
}

// `$a.to($x.dtype)`, which keeps the values and the random stream of the float32 case.
Proposal cast_expression(Site site, Proposal proposal, std::string kinds) {
  Rewrite& rewrite = proposal.rewrite;
  rewrite.node = site.node;
  rewrite.before = rewrite.hole(*site.node, {.kinds = {std::move(kinds)}});
  rewrite.after = as_receiver(rewrite.before, site, *site.node) + ".to($x.dtype)";
  rewrite.reference = rewrite.before + ".double().to($x.dtype)";
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

}  // namespace

std::string neighbour_hole(Rewrite& rewrite, const Event& event, FunctionRef<bool(const Value&)> wanted) {
  const Argument* chosen = nullptr;
  for (const Argument& neighbour : event.neighbours) {
    if (!wanted(*neighbour.value)) continue;
    bool mentioned = false;
    walk(event.node(), [&](const Node& node) {
      mentioned = mentioned || (node.is(NodeKind::Name) && node.text() == neighbour.keyword);
    });
    if (mentioned) return named_activation(rewrite, neighbour.keyword);
    // A parameter is set on every path.
    const std::vector<const Node*> bindings = bindings_visible_at(*event.site.module, event.node(), neighbour.keyword);
    const auto dominates = [&](const Node* binding) {
      const Node& statement = statement_of(*binding);
      const Node& scope =
          binding->parent()->is(NodeKind::Parameter) || statement.is(NodeKind::For) ? statement : *statement.parent();
      return binding->span.end <= event.node().span.begin && scope.span.contains(event.node().span);
    };
    if (chosen == nullptr && std::any_of(bindings.begin(), bindings.end(), dominates)) chosen = &neighbour;
  }
  return chosen == nullptr ? "" : named_activation(rewrite, chosen->keyword);
}

std::optional<Proposal> make_like_neighbour(const Event& maker, FunctionRef<bool(const Value&)> wanted) {
  Proposal proposal;
  if (maker.indirect || !maker.node().is(NodeKind::Call) || maker.arguments.named("dtype") != nullptr ||
      maker.arguments.named("requires_grad") != nullptr || neighbour_hole(proposal.rewrite, maker, wanted).empty()) {
    return std::nullopt;
  }
  if (Proposal added = proposal; !maker.calls("torch.arange") && add_keyword(added.rewrite, maker, "dtype=$x.dtype")) {
    added.rewrite.reference = added.rewrite.before + ".double().to($x.dtype)";
    return added;
  }
  return cast_expression(maker.site, std::move(proposal), "single");
}

std::optional<Proposal> cast_to_partner(const Event& op, const Argument& wide, const Argument& partner) {
  if (wide.node == nullptr || partner.node == nullptr || !is_pure(*partner.node) ||
      !op.node().span.contains(wide.node->span) || !op.node().span.contains(partner.node->span) ||
      wide.node->op == Op::Store || !wide.value->is(Kind::Tensor)) {
    return std::nullopt;
  }
  Proposal proposal;
  named_activation(proposal.rewrite, op.site.at(*partner.node).text());
  return cast_expression(op.site.at(*wide.node), std::move(proposal),
                         wide.value->facts.dtype == Dtype::Float64 ? "double" : "single");
}

std::optional<Proposal> cast_operand(const Event& op, const Argument& operand, Dtype wanted) {
  const Node* node = operand.node;
  if (node == nullptr || node->op == Op::Store || !op.node().span.contains(node->span)) return std::nullopt;
  const Dtype given = operand.value->facts.dtype;
  // A cast that is written there is changed, not followed by another.
  const Event* cast = operand.producer;
  const bool recast = cast != nullptr && cast->name == info(given).method && cast->arguments.empty() &&
                      cast->receiver.node != nullptr && !is_float(wanted);
  const Node& kept = recast ? *cast->receiver.node : *node;
  Proposal proposal{{node}};
  Rewrite& rewrite = proposal.rewrite;
  const std::string hole = rewrite.hole(kept, {.kinds = {"tensor"}, .dtype = std::string(name_of(given))});
  const std::string receiver = as_receiver(hole, op.site, kept);
  rewrite.before = recast ? fmt::format("{}.{}()", receiver, info(given).method) : hole;
  rewrite.after = fmt::format("{}.{}()", receiver, info(wanted).method);
  // The validator uses it in an op that takes only what is wanted.
  rewrite.context = wanted == Dtype::Bool    ? "torch.ones(()).masked_fill($it, 0)"
                    : wanted == Dtype::Int64 ? "torch.nn.functional.one_hot($it.clamp(0, 3))"
                    : wanted == Dtype::Int32 ? "$it.argmax()"
                                             : "torch.lerp(torch.ones(()), $it, 0.5)";
  rewrite.reference =
      replace_all(rewrite.context, "$it", fmt::format("({}).to(torch.{})", rewrite.before, name_of(wanted)));
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

std::optional<Proposal> follow_half(const Origin& creation, const Event& op, const Argument& half) {
  // What is made in float32 and then computed with is better narrowed late, where it meets the half tensor.
  const Event* maker = creation.event;
  const std::string_view factory =
      maker != nullptr && maker->kind == EventKind::Call ? last_component(maker->callee->text) : "";
  const bool constant = one_of(factory, {"zeros", "ones", "full", "eye"});
  const auto same_dtype = [&](const Value& tensor) { return tensor.facts.dtype == half.value->facts.dtype; };
  std::optional<Proposal> proposal = constant ? make_like_neighbour(*maker, same_dtype) : std::nullopt;
  for (const Argument& operand : op.operands) {
    const bool wide = operand.value->facts.dtype > half.value->facts.dtype && is_float(operand.value->facts.dtype);
    const bool written = op.op->returns == Returns::Self && &operand == &op.operands[0];
    if (!proposal && wide && !written && op.site.module == creation.site.module)
      proposal = cast_to_partner(op, operand, half);
  }
  return proposal || maker == nullptr || factory == "arange" ? proposal : make_like_neighbour(*maker, same_dtype);
}

std::optional<Proposal> bound_constant(const Event& op, const Argument& constant, std::string_view bound,
                                       std::string_view limit) {
  if (constant.node == nullptr || !op.node().span.contains(constant.node->span)) return std::nullopt;
  Proposal proposal{{constant.node}};
  Rewrite& rewrite = proposal.rewrite;
  const Argument& first = op.operands[0];
  const bool nameable = first.node != nullptr && is_pure(*first.node) && first.value->is(Kind::Tensor) &&
                        first.value->facts.dtype == op.computed;
  const std::string tensor =
      nameable ? named_activation(rewrite, op.site.at(*first.node).text())
               : neighbour_hole(rewrite, op, [&](const Value& other) { return other.facts.dtype == op.computed; });
  if (tensor.empty()) return std::nullopt;
  rewrite.before = rewrite.hole(*constant.node,
                                {.literal = fmt::format("{:#}", constant.value->number().value_or(0)), .pure = true});
  rewrite.after = fmt::format("{}({}, torch.finfo($x.dtype).{})", bound, rewrite.before, limit);
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

}  // namespace castlint
