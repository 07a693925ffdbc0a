#include "tree_text.h"

#include <fmt/core.h>

namespace castlint {
namespace {

void write(const Node& node, std::string& out) {
  const bool compound = node.is(NodeKind::Block) || (node.kind >= NodeKind::If && node.kind != NodeKind::WithItem &&
                                                     node.kind != NodeKind::Parameter);
  const auto edge = [&](uint32_t offset, bool known) { return known ? offset : 0; };
  const bool has_begin = !node.is(NodeKind::Block) && !node.is(NodeKind::Pass);
  out += fmt::format("[{},{},{},{},{},{},\"", static_cast<int>(node.kind), static_cast<int>(node.op),
                     edge(node.span.begin, has_begin), edge(node.span.end, has_begin && !compound),
                     edge(node.outer.begin, has_begin), edge(node.outer.end, has_begin && !compound));
  for (const char c : node.text())
    out += c == '"' || c == '\\' || (c >= 0 && c < ' ') ? fmt::format("\\u{:04x}", static_cast<int>(c))
                                                        : std::string(1, c);
  out += "\",[";
  for (const Node& child : node.children()) {
    write(child, out);
    if (&child != &node.back()) out += ',';
  }
  out += "]]";
}

}  // namespace

std::string tree_text(const Node& node) {
  std::string out;
  write(node, out);
  return out;
}

}  // namespace castlint
