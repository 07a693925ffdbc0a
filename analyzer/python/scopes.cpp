#include "analyzer/python/scopes.h"

#include "base/flat_map.h"

namespace castlint {
namespace {

using K = NodeKind;

// The tree is being built, so its nodes may still be written.
Node& edit(const Node& node) { return const_cast<Node&>(node); }

void mark_target(const Node& target) {
  if (target.is(K::Name)) {
    edit(target).op = Op::Store;
    for (const Node* holder = &target; holder != nullptr && !holder->binds; holder = holder->parent())
      edit(*holder).binds = true;
  }
  if (!target.is(K::Tuple) && !target.is(K::List) && !target.is(K::Starred)) return;
  for (const Node& child : target.children()) mark_target(child);
}

void mark_targets(const Node& node) {
  switch (node.kind) {
    case K::Assign:
      for (const Node& target : node.children().first(node.size - 1)) mark_target(target);
      break;
    case K::Delete:
      for (const Node& target : node.children()) mark_target(target);
      break;
    case K::Handler:
    case K::WithItem: mark_target(node[1]); break;
    case K::Annotated:
    case K::Augmented:
    case K::Walrus:
    case K::For:
    case K::ForClause:
    case K::Alias:
    case K::Case:
    case K::Parameter:
    case K::Function:
    case K::Class: mark_target(node[0]); break;
    default: break;
  }
}

class Resolver {
 public:
  explicit Resolver(Tree& tree) : tree_(tree) {}

  void run() {
    tree_.scopes.emplace_back();
    visit(tree_.root());
  }

 private:
  struct Hash {
    size_t operator()(std::string_view name) const { return NameSet::hash(name); }
  };
  // One level of name lookup: a function, a class body or a comprehension.
  struct Level {
    NodeKind kind;
    FlatMap<std::string_view, int32_t, Hash> names{32};
  };

  int32_t find(std::string_view name) const {
    bool left_function = false;
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
      if (level->kind == K::Class && left_function) continue;
      if (const int32_t* found = level->names.find(name)) return *found;
      left_function = left_function || level->kind == K::Function;
    }
    return Node::kNotLocal;
  }

  void declare(const Node& name) {
    if (!levels_.back().names.try_emplace(name.text(), static_cast<int32_t>(tree_.variables.size())).second) return;
    tree_.variables.push_back(
        {name.text(), scope_, tree_.scopes[scope_].slots++, 0, levels_.back().kind == K::Comprehension});
  }

  void declare_outer_names(const Node& node) {
    if (node.is(K::Global) || node.is(K::Nonlocal)) {
      for (const Node& name : node.children()) {
        const int32_t outer = node.is(K::Global) ? Node::kNotLocal : find(name.text());
        if (outer != Node::kNotLocal) tree_.variables[outer].set_elsewhere = true;
        levels_.back().names[name.text()] = outer;
      }
    } else if (node.kind >= K::Block && !node.is(K::Function) && !node.is(K::Class)) {
      for (const Node& child : node.children()) declare_outer_names(child);
    }
  }

  void visit_function(const Node& node) {
    tree_.scopes[scope_].encloses = true;
    visit(node[0]);
    visit(node[1]);
    for (const Node& parameter : node.parameters()) {
      visit(parameter[1]);
      visit(parameter[2]);
    }
    visit(node[3]);
    const int32_t outer = scope_;
    scope_ = edit(node).index = static_cast<int32_t>(tree_.scopes.size());
    tree_.scopes.emplace_back().generator = node.op == Op::ToGenerator;
    levels_.push_back({K::Function});
    declare_outer_names(node.body());
    for (const Node& parameter : node.parameters()) {
      declare(parameter[0]);
      visit(parameter[0]);
    }
    for_each_binding(node.body(), [this](const Node& name) { declare(name); });
    visit(node.body());
    levels_.pop_back();
    scope_ = outer;
  }

  void visit_class(const Node& node) {
    tree_.scopes[scope_].encloses = true;
    for (const Node& child : node.children().first(3)) visit(child);
    levels_.push_back({K::Class});
    for_each_binding(node.body(), [this](const Node& name) { levels_.back().names[name.text()] = Node::kNotLocal; });
    visit(node.body());
    levels_.pop_back();
  }

  void visit_comprehension(const Node& node) {
    visit(node[1][1]);  // the first iterable belongs to the code around it
    levels_.push_back({K::Comprehension});
    for (const Node& clause : node.children().subspan(1)) {
      if (clause.is(K::ForClause)) for_each_binding(clause[0], [this](const Node& name) { declare(name); });
      visit(&clause == &node[1] ? clause[0] : clause);
    }
    visit(node[0]);
    levels_.pop_back();
  }

  void visit(const Node& node) {
    ++tree_.scopes[scope_].size;
    switch (node.kind) {
      case K::Name:
        edit(node).index = find(node.text());
        if (node.op == Op::Store && node.index != Node::kNotLocal) ++tree_.variables[node.index].bindings;
        return;
      case K::Function:
      case K::Lambda: return visit_function(node);
      case K::Class: return visit_class(node);
      case K::Comprehension: return visit_comprehension(node);
      case K::Yield: tree_.scopes[scope_].generator = true; break;
      default: break;
    }
    for (const Node& child : node.children()) visit(child);
  }

  Tree& tree_;
  std::vector<Level> levels_;
  int32_t scope_ = 0;
};

}  // namespace

void resolve_scopes(Tree& tree) {
  for (const Node& node : tree.nodes) mark_targets(node);
  Resolver(tree).run();
}

const Node* enclosing_definition(const Node& node) {
  for (const Node* inner = &node; inner->parent() != nullptr; inner = inner->parent()) {
    const Node& outer = *inner->parent();
    const bool defines = outer.is(K::Function) || outer.is(K::Lambda) || outer.is(K::Class);
    if (defines && inner == &outer.body()) return &outer;
  }
  return nullptr;
}

}  // namespace castlint
