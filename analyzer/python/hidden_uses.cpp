#include "analyzer/python/hidden_uses.h"

#include "analyzer/python/lexer.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {
namespace {

template <typename Test>
bool any_node_of(const Module& module, const Unit& unit, std::string_view word, const Test& test) {
  if (!unit.mentions.has(word)) return false;
  const Tree& tree = module.tree(unit);
  return tree.problem ||
         std::ranges::any_of(tree.nodes, [&](const Node& node) { return node.text() == word && test(node); });
}

bool runs_text(const Module& module, const Unit& unit) {
  return std::ranges::any_of(std::array{"eval", "exec", "get_ipython"}, [&](std::string_view word) {
    return any_node_of(module, unit, word, [](const Node& node) { return node.is(NodeKind::Name); });
  });
}

// With `at_top`, only where the scope is the module's.
bool lists_scope(const Module& module, const Unit& unit, bool at_top) {
  return std::ranges::any_of(std::array{"locals", "vars", "dir"}, [&](std::string_view word) {
    return any_node_of(module, unit, word, [&](const Node& node) {
      return node.is(NodeKind::Name) && node.parent()->is(NodeKind::Call) && node.parent()->size == 1 &&
             (!at_top || enclosing_definition(node) == nullptr);
    });
  });
}

// `sys.modules[__name__]`, `import_module(__name__)` and the like.
bool holds_itself(const Module& module, const Unit& unit) {
  return any_node_of(module, unit, "__name__", [](const Node& node) {
    const Node& user = *node.parent();
    if (!node.is(NodeKind::Name) || !one_of(user.kind, {NodeKind::Subscript, NodeKind::Call})) return false;
    return one_of(user[0].text(), {"modules", "get", "import_module", "__import__"});
  });
}

void add_searched(const Module& module, const Unit& unit, std::vector<std::string_view>& objects) {
  constexpr std::array kSearches{"getattr", "vars", "dir", "getmembers", "__dict__"};
  if (std::ranges::none_of(kSearches, [&](std::string_view word) { return unit.mentions.has(word); })) return;
  for (const Node& node : module.tree(unit).nodes) {
    if (node.is(NodeKind::Attribute) && node.text() == "__dict__") objects.push_back(node[0].text());
    if (node.is(NodeKind::Call) && node.size > 1 && std::ranges::count(kSearches, node[0].text()) > 0 &&
        (node.size == 2 || !node[2].is(NodeKind::String)))
      objects.push_back(node[1].text());
  }
}

// Two words in a row, of which neither is a keyword, are no Python.
bool is_prose(std::string_view line) {
  const std::vector<std::string_view> parts = words(line);
  const auto plain = [](std::string_view word) { return std::ranges::all_of(word, is_name_char) && !is_keyword(word); };
  return std::ranges::adjacent_find(
             parts, [&](std::string_view a, std::string_view b) { return plain(a) && plain(b); }) != parts.end();
}

// As a whole word, and not as the end of a path such as `torch.cuda.FloatTensor`.
bool holds_word(std::string_view text, std::string_view name) {
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    const bool after_escape = at >= 2 && text[at - 2] == '\\';
    if ((at > 0 && is_name_char(text[at - 1]) && !after_escape) || (end < text.size() && is_name_char(text[end])))
      continue;
    size_t path = at;
    while (path > 0 && (is_name_char(text[path - 1]) || text[path - 1] == '.')) --path;
    if (!text.substr(path).starts_with("torch.")) return true;
  }
  return false;
}

bool string_uses(std::string_view literal, bool documents, std::string_view name) {
  return std::ranges::any_of(split(literal, '\n'), [&](std::string_view line) {
    if (!holds_word(line, name)) return false;
    if (contains(line, ">>>") || trim(line).starts_with("... ")) return true;
    return !documents && !is_prose(line.substr(0, line.find('#')));
  });
}

bool text_uses(std::string_view text, Span span, std::string_view name) {
  Lexer lexer(text, span);
  bool starts_line = true;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    const std::string_view own = lexer.text(token);
    if (token.kind == TokenKind::Comment && contains(own, "type:") && holds_word(own, name)) return true;
    if (one_of(token.kind, {TokenKind::String, TokenKind::FormatText}) && contains(own, name) &&
        string_uses(own, starts_line, name))
      return true;
    starts_line = token.kind == TokenKind::Newline && lexer.depth() == 0;
  }
  return false;
}

}  // namespace

bool looks_names_up(const Module& module) {
  const auto imports_main = [](const ImportedName& import) { return import.module == "__main__"; };
  return module.outline().uses_globals || std::ranges::any_of(module.outline().imports, imports_main) ||
         std::ranges::any_of(module.units(), [&](const Unit& unit) {
           return runs_text(module, unit) || lists_scope(module, unit, true) || holds_itself(module, unit);
         });
}

bool looks_locals_up(const Module& module, const Unit& unit) {
  return runs_text(module, unit) || lists_scope(module, unit, false);
}

bool imports_by_text(const Module& module) {
  constexpr std::array kLoaders{"import_module", "__import__",  "spec_from_file_location",
                                "load_module",   "load_source", "exec_module",
                                "run_path",      "run_module"};
  return std::ranges::any_of(kLoaders, [&](std::string_view word) { return module.digest().mentions.has(word); });
}

std::vector<std::string_view> searched_objects(const Module& module) {
  std::vector<std::string_view> objects;
  for (const Unit& unit : module.units()) add_searched(module, unit, objects);
  std::ranges::sort(objects);
  return objects;
}

bool searches_self(const Module& module, const Unit& method) {
  std::vector<std::string_view> objects;
  add_searched(module, method, objects);
  return std::ranges::count(objects, "self") > 0;
}

bool is_used_in_text(const Module& module, std::string_view name) {
  const std::string_view text = module.source().text();
  return text_uses(text, {0, static_cast<uint32_t>(text.size())}, name);
}

bool is_used_in_text(const Module& module, const Unit& unit, std::string_view name) {
  return text_uses(module.source().text(), unit.span, name);
}

}  // namespace castlint
