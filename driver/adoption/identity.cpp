#include "driver/adoption/identity.h"

#include <filesystem>

#include "base/hash.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr size_t kLongestText = 120;

std::string normalised(std::string_view code) {
  std::string text;
  for (const char c : code) {
    if (contains(")]}", {&c, 1}) && text.ends_with(',')) text.pop_back();
    if (!contains(" \t\r\n\f\\", {&c, 1})) text += c == '"' ? '\'' : c;
  }
  return text;
}

std::string neighbour(const SourceFile& file, uint32_t row, int step) {
  for (row += step; row >= 1 && row <= file.row_count(); row += step) {
    if (std::string text = normalised(file.text(file.line(row))); !text.empty()) return text;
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
  std::string text = normalised(file.text(span));
  if (text.size() > kLongestText) {
    size_t cut = kLongestText;
    while ((text[cut] & 0xC0) == 0x80) --cut;
    text = text.substr(0, cut) + "..." + hex_hash(text);
  }
  const uint32_t row = file.position(span.begin).row;
  return {std::string(finding.rule->code), text, hex_hash(scope + normalised(file.text(file.line(row)))),
          hex_hash(neighbour(file, row, -1) + "\n" + neighbour(file, row, 1))};
}

std::string relative_path(const std::string& path, const std::string& folder) {
  return std::filesystem::path(path).lexically_relative(folder);
}

}  // namespace castlint
