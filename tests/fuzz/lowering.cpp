// Both parsers and the resolving of names: every node lies inside the text, and knows its parent.

#include <cstdlib>

#include "analyzer/python/parser.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace castlint;
  const std::string text(data, size);
  for (const Unit& unit : scan_outline(text).units) {
    for (const Tree& tree : {parse_unit(text, unit), parse_with_grammar(text, unit)}) {
      walk(tree.root(), [&](const Node& node) {
        if (node.span.begin > node.span.end || node.span.end > size) std::abort();
        for (const Node& child : node.children()) {
          if (child.parent() != &node) std::abort();
        }
      });
    }
  }
  return 0;
}
