// A setup.py is a program, and is never run. So each requirement that it spells out counts as one that may hold.
#include <fmt/core.h>

#include "analyzer/config/pin_files.h"
#include "analyzer/python/parser.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

class SetupScript {
 public:
  SetupScript(const SourceFile& source, PinFile& pins) : source_(source), pins_(pins) {}

  void visit(const Node& node) {
    if (node.is(NodeKind::Keyword) && node.text() == "python_requires" && node[0].is(NodeKind::String))
      return pins_.add_python(node[0].text());
    if (node.is(NodeKind::Keyword) &&
        one_of(node.text(), {"setup_requires", "name", "keywords", "packages", "libraries", "description"}))
      return;
    if (node.is(NodeKind::String) && !node.parent()->is(NodeKind::Expression)) read_string(node);
    for (const Node& child : node.children()) visit(child);
  }

 private:
  void read_string(const Node& node) {
    const Node& holder = *node.parent();
    const bool listed = one_of(holder.kind, {NodeKind::List, NodeKind::Tuple, NodeKind::Set});
    const std::string group = std::to_string((listed ? holder : node).span.begin);
    const std::filesystem::path file = std::filesystem::path(source_.path()).parent_path() / node.text();
    std::error_code ignored;
    if (file.extension() == ".txt" && !one_of(lowercase(file.stem().string()), {"readme", "cmakelists", "license"}) &&
        std::filesystem::is_regular_file(file, ignored))
      return pins_.include(source_, node.text(), group);
    for (const std::string_view line : split(node.text(), '\n')) read_line(trim(line), listed, group);
  }

  void read_line(std::string_view text, bool listed, const std::string& group) {
    const size_t sign = std::min(text.find_first_of("<>=~@"), text.size());
    const auto package = package_named(trim(text.substr(0, sign)));
    // A bare name may be a key, and a path a folder of the project.
    if (sign == text.size() && !text.ends_with(".whl") && (!listed || package == nullptr)) return;
    try {
      pins_.add_pip(text, group);
    } catch (const Error&) {
      // Unless it is prose, its version is computed.
      if (package != nullptr && (text.ends_with('=') || text.find_first_of("{%") != std::string_view::npos))
        pins_.add(Requirement{package, Releases(kAnyRelease)}, group);
    }
  }

  const SourceFile& source_;
  PinFile& pins_;
};

}  // namespace

void pin_formats::setup_py(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  const Outline outline = scan_outline(source.text());
  for (const Unit& unit : outline.units) {
    const Tree tree = parse_syntax(source.text(), unit);
    if (tree.problem && mentions_package(source.text(unit.span)))
      throw Error(fmt::format("line {}: {}", source.position(tree.problem.offset).row, tree.problem.message));
    SetupScript(source, pins).visit(tree.root());
  }
}

}  // namespace castlint
