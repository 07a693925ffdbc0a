#include "analyzer/project/probes.h"

#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

bool is_of_torch(std::string_view path) { return path == "torch" || path.starts_with("torch."); }

template <typename Test>
bool any_node(const Module& module, std::initializer_list<std::string_view> hints, const Test& test) {
  std::vector<uint32_t> present;
  for (const std::string_view hint : hints) {
    if (module.mentions(hint)) present.push_back(NameSet::hash(hint));
  }
  return !present.empty() && std::ranges::any_of(module.units(), [&](const Unit& unit) {
    return std::ranges::any_of(present, [&](uint32_t hint) { return unit.mentions.has(hint); }) &&
           std::ranges::any_of(module.tree(unit).nodes, test);
  });
}

bool is_only_shown(const Node& value) {
  const Node& user = *value.parent();
  return user.is(K::Field) || (user.is(K::Call) && user[0].text() == "print");
}

// A handler for a missing name, around code that asks PyTorch for more than its top module.
bool falls_back(const Module& module, const Node& attempt) {
  bool catches = false;
  for (const Node& handler : attempt.children()) {
    if (!handler.is(K::Handler)) continue;
    walk(handler[0],
         [&](const Node& type) { catches = catches || one_of(type.text(), {"AttributeError", "ImportError"}); });
  }
  bool asks = false;
  walk(attempt[0], [&](const Node& node) {
    asks = asks || (node.is(K::ImportFrom) && is_of_torch(node.text())) ||
           (node.is(K::Alias) && node.text().starts_with("torch.")) ||
           (catches && node.is(K::Attribute) && is_of_torch(imported_path(module, node)));
  });
  return catches && asks;
}

// Libraries offer such tests as `is_torch_version` or `_TORCH_GREATER_EQUAL_2_0`.
bool imports_version_test(const ImportedName& import) {
  if (is_of_torch(import.module) && import.name == "__version__") return true;
  if (!contains(import.name, "orch") && !contains(import.name, "ORCH")) return false;
  const std::string name = lowercase(import.name);
  return std::ranges::any_of(std::array{"version", "greater", "less"},
                             [&](const char* word) { return contains(name, word); });
}

bool is_annotation(const Node& expression) {
  const Node* whole = &expression;
  while (one_of(whole->parent()->kind, {K::Subscript, K::Tuple, K::Binary})) whole = whole->parent();
  const Node& holder = *whole->parent();
  // Decorators and bases count too: neither can test a value.
  return one_of(holder.kind, {K::Function, K::Class}) ||
         (one_of(holder.kind, {K::Parameter, K::Annotated}) && whole == &holder[1]);
}

}  // namespace

bool tests_torch_version(const Module& module) {
  if (std::ranges::any_of(module.outline().imports, imports_version_test)) return true;
  const auto tests = [&](const Node& node) {
    if (node.is(K::Try)) return falls_back(module, node);
    if (node.is(K::Attribute))
      return node.text() == "__version__" && is_of_torch(imported_path(module, node)) && !is_only_shown(node);
    if (!node.is(K::Call) || node.size < 2) return false;
    const std::string_view callee = node[0].text();
    if (one_of(callee, {"version", "get_distribution"})) return node[1].is(K::String) && node[1].text() == "torch";
    return (callee == "hasattr" || (callee == "getattr" && node.size == 4)) &&
           is_of_torch(imported_path(module, node[1]));
  };
  return module.mentions("torch") &&
         any_node(module,
                  {"__version__", "version", "get_distribution", "hasattr", "getattr", "AttributeError", "ImportError"},
                  tests);
}

bool holds_legacy_amp_class(const Module& module) {
  return any_node(module, {"GradScaler", "autocast"}, [&](const Node& node) {
    if (!one_of(node.text(), {"GradScaler", "autocast"})) return false;
    const auto modern = [](std::string_view path) {
      return is_of_torch(path) && !contains(path, "cuda") && !contains(path, "cpu");
    };
    // Under another name it cannot be followed into other files.
    if (node.is(K::Alias)) return node.op == Op::As && !modern(node.parent()->text());
    const Node& user = *node.parent();
    if (!one_of(node.kind, {K::Name, K::Attribute}) || node.op == Op::Store || user.is(K::Attribute) ||
        (user.is(K::Call) && &node == &user[0]) || is_annotation(node))
      return false;
    const std::string path = imported_path(module, node);
    return path.empty()
               ? node.text() == "GradScaler" || (module.digest().has_star_import && node.index == Node::kNotLocal)
               : !modern(path);
  });
}

}  // namespace castlint
