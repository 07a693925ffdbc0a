#include "rules/cpp/cpp_fixes.h"

#include <fmt/core.h>

#include "analyzer/cpp/text_scan.h"
#include "base/text.h"

namespace castlint {

std::shared_ptr<Fix> fix_for(const CppFact& fact, std::optional<CppFix> fix) {
  if (!fix || !fact.unanimous) return nullptr;
  // Comments and continued lines are never edited away.
  for (const Edit& edit : fix->edits) {
    const std::string_view old = fact.place.file->text(edit.span);
    if (contains(old, "//") || contains(old, "/*") || contains(old, "\\") || contains(old, "#")) return nullptr;
  }
  std::ranges::sort(fix->edits);
  Rewrite rewrite{.before = fix->before, .after = fix->after, .reference = fix->reference, .cpp = fact.place.span};
  if (!fix->safe) rewrite.assumes = {"defined"};
  return std::make_shared<Fix>(Fix{fix->safe && fact.proved, {rewrite}, std::move(fix->edits)});
}

std::shared_ptr<Fix> host_code_fix(const SourceFile& file, std::vector<Edit> edits, std::string_view header) {
  if (!header.empty() && !contains(file.text(), header)) {
    // After the first include, which is outside any condition but a header's own guard.
    const size_t first = mask_cpp(file.text()).find("#include");
    const std::string before = mask_cpp(file.text().substr(0, first));
    if (first == std::string_view::npos || contains(replace_all(before, "#ifndef", ""), "#if")) return nullptr;
    const Span line = file.full_line(file.position(first).row);
    edits.push_back({{line.end, line.end}, fmt::format("#include <{}>{}", header, file.newline_at(first))});
  }
  normalise(edits);
  return std::make_shared<Fix>(Fix{.edits = std::move(edits), .no_numbers = "host code of an extension"});
}

std::string namespace_at(const Location& place) {
  const std::string_view line = place.file->text(place.file->line_around(place.span.begin));
  return contains(line, "torch::") && !place.file->text(place.span).starts_with("at::") ? "torch" : "at";
}

std::string dtype_constant(Dtype dtype, std::string_view space) {
  const std::string_view legacy = info(dtype).legacy;
  return fmt::format("{}::k{}", space, legacy.substr(0, legacy.rfind("Tensor")));
}

}  // namespace castlint
