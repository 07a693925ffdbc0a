#include "rules/device/creation_fixes.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "rules/promotion/dtype_fixes.h"
#include "rules/templates.h"

namespace castlint {
namespace {

bool is_needed_on_cpu(Site made, const Context& context) {
  const auto is_ours = [&](const Value& one) {
    return one.facts.device_origin != nullptr && one.facts.device_origin->site.node == made.node;
  };
  const auto is_other = [&](const Value& one) {
    return one.is(Kind::Array) || (one.facts.device == DeviceKind::Cpu && !one.facts.rank.scalar() && !is_ours(one));
  };
  return std::ranges::any_of(context.events(), [&](const Event* event) {
    const auto is_given = [&](const auto& test) {
      const auto holds = [&](const Argument& given) {
        return given.value != nullptr &&
               (given.value->find(test) != nullptr ||
                std::ranges::any_of(given.value->items, [&](ValueRef item) { return test(*item); }));
      };
      return holds(event->receiver) || std::ranges::any_of(event->operands, holds) ||
             std::ranges::any_of(event->arguments, holds);
    };
    const bool foreign = event->kind == EventKind::Call && event->callee->is(Kind::External) &&
                         !event->callee->text.starts_with("torch.");
    return is_given(is_ours) && (foreign || event->name == "numpy" || is_given(is_other));
  });
}

// Whether the file sets the attribute anywhere else, or has a variable or a member of its name.
bool is_set_elsewhere(const Module& module, const Node& target) {
  return std::ranges::any_of(module.units(), [&](const Unit& unit) {
    return unit.name == target.text() ||
           (unit.mentions.has(target.text()) && std::ranges::any_of(module.tree(unit).nodes, [&](const Node& node) {
              if (node.text() != target.text() || &node == &target) return false;
              const Node& user = *node.parent();
              return node.is(NodeKind::Attribute)
                         ? one_of(user.kind, {NodeKind::Assign, NodeKind::Annotated}) && &user.back() != &node
                         : node.is(NodeKind::Name) && node.op == Op::Store && node.index == Node::kNotLocal;
            }));
  });
}

}  // namespace

std::optional<Proposal> make_beside_neighbour(const Stranded& stranded, const Event& op, const Context& context) {
  const Facts& there = op.partner.value->facts;
  const auto is_there = [&](const Value& tensor) {
    const Facts& facts = tensor.facts;
    return tensor.is(Kind::Tensor) && facts.device == there.device && facts.gpu == there.gpu &&
           facts.device_certainty == there.device_certainty &&
           ((!is_named_by_user(facts) && !is_named_by_user(there)) ||
            first_step(facts.device_origin) == first_step(there.device_origin));
  };
  const Event* maker = stranded.maker;
  Proposal proposal;
  Rewrite& rewrite = proposal.rewrite;
  if (maker == nullptr || maker->arguments.named("device") != nullptr ||
      neighbour_hole(rewrite, *maker, is_there).empty())
    return std::nullopt;
  rewrite.holes.back().spec.kinds = {"placed"};
  if (!add_keyword(rewrite, *maker, "device=$x.device") || is_needed_on_cpu(stranded.site, context))
    return std::nullopt;
  rewrite.context = "(lambda t: (torch.cat([t.flatten(), $x.flatten()]), t)[1])($it)";
  rewrite.reference = replace_all(rewrite.context, "$it", rewrite.before + ".to($x.device)");
  return proposal;
}

std::optional<Proposal> keep_as_buffer(const Stranded& stranded, const Context& context) {
  const Node& store = statement_of(*stranded.site.node);
  const Node* method = enclosing_definition(store);
  if (!store.is(NodeKind::Assign) || store.size != 2 || !store[0].is(NodeKind::Attribute) || method == nullptr ||
      method->text() != "__init__" || method->parameters().empty() || !store[0][0].is(NodeKind::Name) ||
      store[0][0].text() != method->parameters()[0].text())
    return std::nullopt;
  // A buffer is a tensor, and can be registered only once the base class is set up.
  const auto stores_tensor = [&](const Event* event) {
    return event->kind == EventKind::Store && event->site.node == &store[0] && event->result->all(Kind::Tensor);
  };
  const bool made_there = &store[1] == stranded.site.node || std::ranges::any_of(context.events(), stores_tensor);
  const std::string_view earlier = stranded.site.module->source().text({method->body().span.begin, store.span.begin});
  if (!made_there || !contains(earlier, ".__init__(") || store[0].text().starts_with("__") ||
      is_set_elsewhere(*stranded.site.module, store[0]) || is_needed_on_cpu(stranded.site, context))
    return std::nullopt;
  Proposal proposal{{&store}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.hole(store[0][0], {.kinds = {"module"}, .pure = true});
  rewrite.hole(store[1], {.kinds = {"single"}});
  rewrite.before = fmt::format("$a.{} = $b", store[0].text());
  rewrite.after = fmt::format(R"($a.register_buffer("{}", $b, persistent=False))", store[0].text());
  rewrite.statement = true;
  rewrite.context = fmt::format(R"((lambda m: m.state_dict() or m.to("meta").{})($it))", store[0].text());
  rewrite.reference = R"($b.to("meta"))";
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

}  // namespace castlint
