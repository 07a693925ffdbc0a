#include "analyzer/project/switches.h"

#include <set>

#include "analyzer/python/branches.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {
namespace {

// A name that more definitions have is no one option, and would be costly to follow.
constexpr size_t kMostUsers = 64;

// `name` or `self.name`.
bool is_variable(const Node& node) {
  return node.is(NodeKind::Name) || (node.is(NodeKind::Attribute) && node[0].text() == "self");
}

template <typename Visit>
void for_each_node_with(const Programs& programs, std::string_view word, const Visit& visit) {
  for (const Programs::Code& code : programs.code_with(word)) {
    for (const Node& node : code.module->tree(*code.unit).nodes) {
      if (node.text() == word) visit(node, code);
    }
  }
}

// A function's own `**kwargs` holds only keywords that are written somewhere.
bool is_spread(const Node& argument) {
  return argument.is(NodeKind::Starred) || (argument.is(NodeKind::DoubleStarred) && argument[0].text() != "kwargs");
}

// What is given to `parameter` by position. Null stands for what cannot be seen.
void add_positional(const Node& parameter, const Programs::Code& code, const Programs& programs,
                    std::vector<const Node*>& given) {
  const Node& function = *parameter.parent()->parent();
  const bool method = code.unit->parent >= 0 && enclosing_definition(function) == nullptr;
  const size_t place = &parameter - function.parameters().data() + (method ? 0 : 1);
  const bool of_instance = method && one_of(function[0].text(), {"__init__", "__call__", "forward"});
  // A module is called under any name.
  if (!function[0] || (of_instance && function[0].text() != "__init__")) return given.push_back(nullptr);
  const std::string_view callee = of_instance ? code.module->units()[code.unit->parent].name : function[0].text();
  const auto is_heir = [&](const Programs::Code& user) {
    return user.unit->kind == UnitKind::Class && user.unit->name != callee;
  };
  if (programs.code_with(callee).size() > kMostUsers || programs.configure(callee) || code.module->mentions("Fire") ||
      std::ranges::any_of(programs.code_with(callee), is_heir) || (of_instance && code.module->mentions("classmethod")))
    return given.push_back(nullptr);
  for_each_node_with(programs, callee, [&](const Node& name, const Programs::Code& /*caller*/) {
    const Node* call = name.parent();
    const auto defines = [](const Node& one) { return one_of(one.kind, {NodeKind::Function, NodeKind::Class}); };
    if (call == nullptr || defines(name) || defines(*call)) return;
    if (call->is(NodeKind::Call) && one_of((*call)[0].text(), {"super", "isinstance"})) return;
    // What is handed on may be called with anything.
    if (!call->is(NodeKind::Call) || &name != &(*call)[0] || std::ranges::any_of(call->children(), is_spread))
      return given.push_back(nullptr);
    if (place < call->size && !one_of((*call)[place].kind, {NodeKind::Keyword, NodeKind::DoubleStarred}))
      given.push_back(&(*call)[place]);
  });
}

}  // namespace

std::optional<NodeKind> Switches::search(std::string_view name, bool attribute) const {
  const std::string option = "--" + std::string(name);
  if (programs_.code_with(name).size() > kMostUsers || programs_.configure(name) || programs_.mention(option) ||
      programs_.mention("--" + replace_all(name, "_", "-")))
    return std::nullopt;
  std::vector<const Node*> given;
  bool is_parameter = false;
  bool is_kept = false;
  for_each_node_with(programs_, name, [&](const Node& node, const Programs::Code& code) {
    const Node& user = *node.parent();
    if (node.is(NodeKind::Parameter)) {
      is_parameter = true;
      if (node[2]) given.push_back(&node[2]);
      add_positional(node, code, programs_, given);
    } else if (node.is(NodeKind::Keyword)) {
      given.push_back(&node[0]);
    } else if (user.is(NodeKind::Assign) && &node != &user.back()) {
      is_kept |= node.is(NodeKind::Attribute);
      given.push_back(&user.back());
    } else if (node.is(NodeKind::String) || (node.op == Op::Store && !user.is(NodeKind::Parameter)) ||
               (node.is(NodeKind::Attribute) &&
                one_of(user.kind, {NodeKind::Annotated, NodeKind::Augmented, NodeKind::Tuple}))) {
      given.push_back(nullptr);
    }
  });
  std::set<NodeKind> kinds;
  for (const Node* value : given) {
    // An attribute that nothing assigns, such as `training`, is a library's.
    if (value == nullptr || !is_variable(*value) || value->text() != name ||
        (value->is(NodeKind::Attribute) && !is_kept))
      kinds.insert(value != nullptr ? value->kind : NodeKind::Opaque);
  }
  if (!is_parameter || (attribute && !is_kept) || kinds.size() != 1 ||
      !one_of(*kinds.begin(), {NodeKind::True, NodeKind::False, NodeKind::None}))
    return std::nullopt;
  return *kinds.begin();
}

std::optional<NodeKind> Switches::constant_of(const Node& expression) {
  if (!is_variable(expression)) return std::nullopt;
  const auto [entry, fresh] = constants_.try_emplace({expression.text(), expression.is(NodeKind::Attribute)});
  if (fresh) entry->second = search(entry->first.first, entry->first.second);
  return entry->second;
}

std::optional<bool> Switches::truth_of(const Node& test) {
  if (test.is(NodeKind::Unary) && test.op == Op::Not) {
    const std::optional<bool> inner = truth_of(test[0]);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (test.is(NodeKind::Logical)) {
    const std::optional<bool> left = truth_of(test[0]);
    const std::optional<bool> right = truth_of(test[1]);
    const bool decisive = test.op == Op::Or;
    return left == decisive || right == decisive ? decisive : left == right ? left : std::nullopt;
  }
  const bool asks_none = test.is(NodeKind::Compare) && test.size == 2 && test[1][0].is(NodeKind::None) &&
                         one_of(test[1].op, {Op::Is, Op::IsNot});
  const std::optional<NodeKind> constant = constant_of(asks_none ? test[0] : test);
  if (!constant) return std::nullopt;
  return asks_none ? (constant == NodeKind::None) == (test[1].op == Op::Is) : constant == NodeKind::True;
}

bool Switches::rule_out(const Module& module, Span place) {
  const Unit* unit = module.unit_at(place.begin);
  if (unit == nullptr || unit->kind != UnitKind::Function) return false;
  for (const Node* node = &module.tree(*unit).root(); true;) {
    const auto inner =
        std::ranges::find_if(node->children(), [&](const Node& one) { return one.span.contains(place); });
    if (inner == node->children().end())
      return any_deciding_test(*node, [&](const Node& test, bool outcome) { return truth_of(test) == !outcome; });
    node = &*inner;
  }
}

}  // namespace castlint
