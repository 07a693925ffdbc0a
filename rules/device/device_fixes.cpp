#include "rules/device/device_fixes.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "rules/device/creation_fixes.h"
#include "rules/templates.h"

namespace castlint {
namespace {

using K = NodeKind;

bool is_written_in(const Event& op, const Argument& operand) {
  return !op.indirect && operand.node != nullptr && operand.node->op != Op::Store &&
         op.node().span.contains(operand.node->span);
}

// `$a.to($x.device)`, where they meet. What an op writes into would become a copy.
std::optional<Proposal> move_operand(const Stranded& stranded, const Event& op) {
  if (!is_written_in(op, op.culprit) || !is_written_in(op, op.partner) || !is_pure(*op.partner.node) ||
      op.op == nullptr || op.site.module != stranded.site.module ||
      (op.op->returns == Returns::Self && op.culprit.node == op.operands[0].node) || op.culprit.keyword == "out")
    return std::nullopt;
  const auto is_tensor = [&](const Argument& operand) {
    return std::ranges::any_of(op.arguments, [&](const Argument& given) {
      return given.node == operand.node && given.value->all(Kind::Tensor);
    });
  };
  if (!is_tensor(op.culprit) || !is_tensor(op.partner)) return std::nullopt;
  Proposal proposal{{op.culprit.node}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.before = rewrite.hole(*op.culprit.node, {.kinds = {"single"}});
  rewrite.holes.push_back(
      {"x", {.kinds = {"placed"}, .pure = true}, nullptr, std::string(op.site.at(*op.partner.node).text())});
  rewrite.after = as_receiver(rewrite.before, op.site, *op.culprit.node) + ".to($x.device)";
  rewrite.context = "$it + $x";
  rewrite.reference = fmt::format("torch.empty_like($x).copy_({}) + $x", rewrite.before);
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

// The variable that gave a tensor its device, if it has one binding, which has run by the time that `site` does.
const Node* device_variable(const Value& tensor, Site site) {
  const Origin* placed = tensor.facts.device_origin;
  const Event* call = placed != nullptr ? placed->event : nullptr;
  if (call == nullptr || call->kind != EventKind::Call || call->site.module != site.module) return nullptr;
  const Argument* given = call->arguments.named("device");
  if (given == nullptr && call->name == "to" && !call->arguments.empty()) given = &call->arguments[0];
  if (given == nullptr || given->node == nullptr || !given->node->is(K::Name) ||
      !given->value->all([](const Value& one) { return one.is(Kind::Device) || one.is(Kind::Str); }))
    return nullptr;
  const std::vector<const Node*> bindings = bindings_visible_at(*site.module, *site.node, given->node->text());
  if (bindings.size() != 1 || bindings != bindings_visible_at(*site.module, *given->node, given->node->text()))
    return nullptr;
  const Node& statement = statement_of(*bindings[0]);
  const bool always = statement.parent()->parent() == nullptr || statement.parent()->span.contains(site.node->span);
  return always && bindings[0]->span.end <= site.node->span.begin ? given->node : nullptr;
}

bool also_runs_on_cpu(Site model, const Context& context) {
  const auto on_gpu = [](const Argument& given) {
    return given.value->find([](const Value& one) { return one.facts.device == DeviceKind::Cuda; }) != nullptr;
  };
  return std::ranges::any_of(context.events(), [&](const Event* call) {
    return call->kind == EventKind::Call && call->callee->is(Kind::Instance) && call->callee->origin != nullptr &&
           call->callee->origin->site.node == model.node && std::ranges::none_of(call->arguments, on_gpu);
  });
}

std::optional<Proposal> move_model(Site model, const Event& op) {
  const Node* device = device_variable(*op.partner.value, model);
  if (device == nullptr || !model.node->is(K::Call) || !model.node->parent()->is(K::Assign)) return std::nullopt;
  Proposal proposal{{model.node}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.before = rewrite.hole(*model.node, {.kinds = {"layer"}});
  rewrite.holes.push_back({"d", {.kinds = {"device"}, .pure = true}, nullptr, std::string(device->text())});
  rewrite.after = rewrite.before + ".to($d)";
  rewrite.context = "$it.weight.detach()";
  rewrite.reference = rewrite.before + ".weight.detach().to($d)";
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

// Whether the module only walks over the attribute that `target` sets, counts it or indexes it, as a `ModuleList`
// allows.
bool is_only_walked(const Module& module, const Node& target) {
  const auto walks = [&](const Node& use) {
    const Node& user = *use.parent();
    if (user.is(K::Subscript)) return user.op != Op::Store && !user[1].is(K::Slice);
    if (user.is(K::Call)) return one_of(user[0].text(), {"len", "enumerate", "zip", "reversed"});
    return one_of(user.kind, {K::For, K::ForClause}) && &user[1] == &use;
  };
  return std::ranges::all_of(module.units(), [&](const Unit& unit) {
    return !unit.mentions.has(target.text()) || std::ranges::all_of(module.tree(unit).nodes, [&](const Node& node) {
      return !node.is(K::Attribute) || node.text() != target.text() || &node == &target || walks(node);
    });
  });
}

// For `self.layers = [Layer(...), ...]`, when every element is built by the call at `layer` or by one of the same
// class.
std::optional<Proposal> keep_in_module_list(Site layer) {
  const Node& list = *layer.node->parent();
  const auto alike = [&](const Node& element) {
    return element.is(K::Call) && layer.at(element[0]).text() == layer.at((*layer.node)[0]).text();
  };
  if (!layer.node->is(K::Call) || imported_path(*layer.module, (*layer.node)[0]).ends_with("Parameter") ||
      !list.parent()->is(K::Assign) || !(*list.parent())[0].is(K::Attribute) ||
      !is_only_walked(*layer.module, (*list.parent())[0]))
    return std::nullopt;
  if (list.is(K::List) ? !std::ranges::all_of(list.children(), alike)
                       : !list.is(K::Comprehension) || list.op != Op::ToList || &list[0] != layer.node)
    return std::nullopt;
  Proposal proposal{{&list}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.before = rewrite.hole(list, {.kinds = {"layers"}});
  rewrite.after = fmt::format("torch.nn.ModuleList({})", rewrite.before);
  rewrite.context = R"((lambda m: setattr(m, "all", $it) or m.to("meta").all[0].weight)(torch.nn.Module()))";
  rewrite.reference = rewrite.before + R"([0].to("meta").weight)";
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

}  // namespace

std::optional<Proposal> bring_along(const Stranded& stranded, const Event& op, const Context& context) {
  switch (stranded.cause) {
    case Stranded::Made: {
      const std::optional<Proposal> at_home = make_beside_neighbour(stranded, op, context);
      return at_home ? at_home : move_operand(stranded, op);
    }
    case Stranded::PlainAttribute: return keep_as_buffer(stranded, context);
    case Stranded::Model:
      return also_runs_on_cpu(stranded.site, context) ? std::nullopt : move_model(stranded.site, op);
    case Stranded::PlainContainer: return keep_in_module_list(stranded.site);
    default: return std::nullopt;
  }
}

std::optional<Proposal> bring_to_host(const Event& op) {
  if (!is_written_in(op, op.culprit)) return std::nullopt;
  const bool away = op.refusal == Refusal::NotOnHost;
  // A float on the GPU may be in the graph without that being known.
  const Dtype dtype = op.culprit.value->facts.dtype;
  const bool in_graph = !away || dtype == Dtype::Unknown || is_float(dtype);
  Proposal proposal{{op.culprit.node}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.before = rewrite.hole(*op.culprit.node, {.kinds = {!in_graph ? "on-gpu"
                                                             : away    ? "in-gpu-graph"
                                                                       : "in-graph"}});
  rewrite.after = fmt::format("{}{}{}", as_receiver(rewrite.before, op.site, *op.culprit.node),
                              in_graph ? ".detach()" : "", away ? ".cpu()" : "");
  rewrite.context = "torch.tensor($it.numpy())";
  rewrite.reference = fmt::format("torch.tensor({}{}.tolist())", rewrite.before, away ? ".cuda()" : "");
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

}  // namespace castlint
