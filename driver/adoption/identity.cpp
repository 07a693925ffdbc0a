#include "driver/adoption/identity.h"

#include <algorithm>
#include <filesystem>

#include "base/hash.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr size_t kLongestText = 120;

// A baseline is JSON, so in a file that is not UTF-8 each byte stands as the character of its number.
std::string normalised(const SourceFile& file, Span span) {
  const std::string_view code = file.text(span);
  const bool ascii = std::ranges::none_of(code, [](char c) { return (c & 0x80) != 0; });
  std::string text;
  for (const char c : decode(std::string(code), {ascii || is_utf8(file.text()) ? "" : "latin1"})) {
    if (contains(")]}", {&c, 1}) && text.ends_with(',')) text.pop_back();
    if (!contains(" \t\r\n\f\\", {&c, 1})) text += c == '"' ? '\'' : c;
  }
  return text;
}

std::string neighbour(const SourceFile& file, uint32_t row, int step) {
  for (row += step; row >= 1 && row <= file.row_count(); row += step) {
    if (std::string text = normalised(file, file.line(row)); !text.empty()) return text;
  }
  return {};
}

}  // namespace

Identity identity_of(const Finding& finding, const Project& project) {
  const SourceFile& file = *finding.location.file;
  const Span span = finding.location.span;
  std::string scope;
  const Module* module = project.find(file.path());
  for (const Unit* unit = module != nullptr ? module->unit_at(span.begin) : nullptr; unit != nullptr;
       unit = unit->parent < 0 ? nullptr : &module->units()[unit->parent])
    scope.append(unit->name).append(" ");
  std::string text = normalised(file, span);
  if (text.size() > kLongestText) {
    size_t cut = kLongestText;
    while ((text[cut] & 0xC0) == 0x80) --cut;
    text = text.substr(0, cut) + "..." + hex_hash(text);
  }
  const uint32_t row = file.position(span.begin).row;
  return {std::string(finding.rule->code), text, hex_hash(scope + normalised(file, file.line(row))),
          hex_hash(neighbour(file, row, -1) + "\n" + neighbour(file, row, 1))};
}

std::string relative_path(const std::string& path, const std::string& folder) {
  return std::filesystem::path(path).lexically_relative(folder);
}

}  // namespace castlint
