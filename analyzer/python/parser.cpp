#include "analyzer/python/parser.h"

#include <tree_sitter/api.h>

#include <ctime>
#include <memory>

#include "analyzer/python/blanking.h"
#include "analyzer/python/direct_parser.h"
#include "analyzer/python/lowering.h"
#include "analyzer/python/scopes.h"

extern "C" const TSLanguage* tree_sitter_python();

namespace castlint {
namespace {

constexpr double kMaxParseSeconds = 0.8;

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

// Reading the clock is a system call, so it starts only once a parse has shown itself to be long.
struct Deadline {
  uint32_t calls = 0;
  double at = 0;

  static bool passed(TSParseState* state) {
    auto& self = *static_cast<Deadline*>(state->payload);
    if (++self.calls % 256 != 0) return false;
    if (self.at == 0) self.at = thread_seconds() + kMaxParseSeconds;
    return thread_seconds() > self.at;
  }
};

using SyntaxTree = std::unique_ptr<TSTree, decltype(&ts_tree_delete)>;

SyntaxTree run_parser(std::string& text) {
  thread_local const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser = [] {
    TSParser* made = ts_parser_new();
    ts_parser_set_language(made, tree_sitter_python());
    return std::unique_ptr<TSParser, decltype(&ts_parser_delete)>(made, ts_parser_delete);
  }();
  const auto read = [](void* payload, uint32_t offset, TSPoint, uint32_t* length) {
    const auto& all = *static_cast<const std::string*>(payload);
    *length = offset < all.size() ? static_cast<uint32_t>(all.size()) - offset : 0;
    return all.data() + (all.size() - *length);
  };
  Deadline deadline;
  TSTree* tree = ts_parser_parse_with_options(parser.get(), nullptr, {&text, read, TSInputEncodingUTF8, nullptr},
                                              {&deadline, Deadline::passed});
  if (tree == nullptr) ts_parser_reset(parser.get());
  return {tree, ts_tree_delete};
}

uint32_t first_error(TSNode root) {
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  TSNode found = root;
  for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;) {
    const TSNode node = ts_tree_cursor_current_node(&cursor);
    if (ts_node_has_error(node)) found = node;
    more =
        ts_node_has_error(node) ? ts_tree_cursor_goto_first_child(&cursor) : ts_tree_cursor_goto_next_sibling(&cursor);
  }
  ts_tree_cursor_delete(&cursor);
  return ts_node_start_byte(found);
}

Tree failed(SyntaxProblem problem) {
  Tree tree;
  tree.nodes.emplace_back().kind = NodeKind::Block;
  tree.scopes.emplace_back();
  tree.problem = problem;
  return tree;
}

}  // namespace

Tree parse_with_grammar(std::string_view source, const Unit& unit) {
  if (unit.problem) return failed(unit.problem);
  BlankedText blanked = blank_unit(source, unit);
  const SyntaxTree syntax = run_parser(blanked.text);
  if (!syntax) return failed({unit.span.begin, "it takes too long to parse"});
  const TSNode root = ts_tree_root_node(syntax.get());
  if (ts_node_has_error(root))
    return failed({std::min(blanked.offset + first_error(root), unit.span.end), "invalid syntax"});
  Tree tree = Lowering(source, blanked).run(root);
  return tree.problem ? failed(tree.problem) : std::move(tree);
}

Tree parse_syntax(std::string_view source, const Unit& unit) {
  thread_local DirectParser direct;
  std::optional<Tree> tree = unit.problem ? std::nullopt : direct.parse(source, unit);
  return tree ? std::move(*tree) : parse_with_grammar(source, unit);
}

Tree parse_unit(std::string_view source, const Unit& unit) {
  Tree tree = parse_syntax(source, unit);
  if (!tree.problem) resolve_scopes(tree);
  return tree;
}

}  // namespace castlint
