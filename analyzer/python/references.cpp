#include "analyzer/python/references.h"

#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

constexpr size_t kMostReferences = 500;

bool in_class_body(const Unit& unit, const Node& name) {
  const Node* owner = enclosing_definition(name);
  return owner != nullptr ? owner->is(K::Class) : unit.parent >= 0;
}

std::string bound_path(const Node& binding) {
  const Node& alias = *binding.parent();
  if (!alias.is(K::Alias)) return {};
  const Node& statement = *alias.parent();
  if (statement.is(K::ImportFrom)) return std::string(statement.text()).append(".").append(alias.text());
  return std::string(alias.op == Op::As ? alias.text() : binding.text());
}

}  // namespace

std::optional<References> find_references(const Module& module, const Node& name) {
  const std::vector<const Node*>* all = module.occurrences(name);
  if (all == nullptr || all->size() > kMostReferences) return std::nullopt;
  References found;
  for (const Node* node : *all) {
    (node->op == Op::Store ? found.bindings : found.uses).push_back(node);
    // A class attribute of the same name makes it unclear which one a use means.
    if (node->op == Op::Store && name.index == Node::kNotLocal &&
        in_class_body(*module.unit_at(node->span.begin), *node))
      return std::nullopt;
  }
  return found;
}

std::vector<const Node*> bindings_visible_at(const Module& module, const Node& place, std::string_view name) {
  std::vector<const Node*> found;
  const auto collect = [&](const Node& binding) {
    if (binding.text() == name) found.push_back(&binding);
  };
  const auto collect_in = [&](const Node& scope) {
    std::ranges::copy(module.bindings_in(scope, name), std::back_inserter(found));
  };
  for (const Node* node = &place; node != nullptr && found.empty(); node = node->parent()) {
    if (node->is(K::Comprehension)) {
      for (const Node& clause : node->children()) {
        if (clause.is(K::ForClause)) for_each_binding(clause[0], collect);
      }
    } else if ((node->is(K::Function) || node->is(K::Lambda)) && node->body().span.contains(place.span)) {
      collect_in(*node);
    }
  }
  if (!found.empty()) return found;
  for (const Body::Entry& binder : module.body().binders(NameSet::hash(name)))
    collect_in(module.tree(*module.body().units()[binder.position]).root());
  return found;
}

std::string imported_path(const Module& module, const Node& expression) {
  if (expression.is(K::Attribute)) {
    std::string owner = imported_path(module, expression[0]);
    return owner.empty() ? owner : owner.append(".").append(expression.text());
  }
  if (!expression.is(K::Name)) return {};
  const std::vector<const Node*> bindings = bindings_visible_at(module, expression, expression.text());
  std::string path = bindings.empty() ? "" : bound_path(*bindings[0]);
  const bool agreed = std::all_of(bindings.begin(), bindings.end(), [&](const Node* binding) {
    // `except ImportError: torch = None` leaves nothing else that could be used.
    const Node& statement = *binding->parent();
    return bound_path(*binding) == path || (statement.is(K::Assign) && statement.back().is(K::None));
  });
  return agreed ? path : "";
}

bool has_name(const Module& module, std::string_view name) {
  return module.mentions(name) && std::any_of(module.units().begin(), module.units().end(), [&](const Unit& unit) {
           if (!unit.mentions.has(name)) return false;
           const Tree& tree = module.tree(unit);
           return tree.problem || std::any_of(tree.nodes.begin(), tree.nodes.end(), [&](const Node& node) {
                    return node.is(K::Name) && node.text() == name;
                  });
         });
}

bool is_pure(const Node& expression) {
  if (expression.is(K::Attribute)) return is_pure(expression[0]);
  if (expression.is(K::Subscript))
    return is_pure(expression[0]) && (expression[1].is(K::Name) || is_literal(expression[1]));
  return expression.is(K::Name);
}

bool is_primary(const Node& expression) {
  return expression.parenthesised() ||
         one_of(expression.kind, {K::Name, K::Attribute, K::Subscript, K::Call, K::List, K::String});
}

bool is_literal(const Node& expression) {
  if (expression.is(K::Unary)) return expression.op == Op::Negate && one_of(expression[0].kind, {K::Integer, K::Float});
  if (expression.is(K::List) || expression.is(K::Tuple)) {
    return std::all_of(expression.children().begin(), expression.children().end(), is_literal);
  }
  return one_of(expression.kind, {K::Integer, K::Float, K::String, K::True, K::False, K::None});
}

const Node& statement_of(const Node& node) {
  const Node* inner = &node;
  while (!inner->parent()->is(K::Block)) inner = inner->parent();
  return *inner;
}

}  // namespace castlint
