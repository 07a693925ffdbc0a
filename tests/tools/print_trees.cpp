// Prints the tree of each unit of each file that is named on standard input, one JSON line for each file. Fails when
// the direct parser and tree-sitter differ.

#include <fmt/core.h>

#include <iostream>

#include "analyzer/python/direct_parser.h"
#include "analyzer/python/module.h"
#include "analyzer/python/parser.h"
#include "base/text.h"
#include "support/tree_text.h"

int main() try {
  using namespace castlint;
  size_t units = 0;
  size_t direct = 0;
  size_t differing = 0;
  DirectParser parser;
  for (std::string path; std::getline(std::cin, path);) {
    const Module module(SourceFile::load(path));
    std::vector<std::string> trees;
    for (const Unit& unit : module.units()) {
      const Tree tree = parse_with_grammar(module.source().text(), unit);
      const std::string text = tree_text(tree.root());
      trees.push_back(fmt::format("[{},{}]", unit.parent, tree.problem ? "null" : text));
      const std::optional<Tree> other = unit.problem ? std::nullopt : parser.parse(module.source().text(), unit);
      ++units;
      direct += other ? 1 : 0;
      const std::string own = other ? tree_text(other->root()) : text;
      if (own == text) continue;
      ++differing;
      const size_t at = std::max<size_t>(std::ranges::mismatch(text, own).in1 - text.begin(), 40) - 40;
      std::cerr << fmt::format("{}:{}: the parsers differ\n  {}\n  {}\n", path,
                               module.source().position(unit.span.begin).row, text.substr(at, 120),
                               own.substr(at, 120));
    }
    std::cout << '[' << join(trees, ",") << "]\n" << std::flush;
  }
  std::cerr << fmt::format("{} units, {} read directly, {} of those unlike tree-sitter's\n", units, direct, differing);
  return differing > 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
