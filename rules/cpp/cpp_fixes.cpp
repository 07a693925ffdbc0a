#include "rules/cpp/cpp_fixes.h"

#include <fmt/core.h>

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

std::string namespace_at(const Location& place) {
  const std::string_view line = place.file->text(place.file->line_around(place.span.begin));
  return contains(line, "torch::") && !place.file->text(place.span).starts_with("at::") ? "torch" : "at";
}

std::string dtype_constant(Dtype dtype, std::string_view space) {
  const std::string_view legacy = info(dtype).legacy;
  return fmt::format("{}::k{}", space, legacy.substr(0, legacy.rfind("Tensor")));
}

}  // namespace castlint
