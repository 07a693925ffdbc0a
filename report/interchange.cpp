#include "report/interchange.h"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "driver/adoption/identity.h"
#include "fixers/imports.h"

namespace castlint {

void print_for_programs(const std::string& format, Entries entries, Console& console) {
  const std::map<std::string, void (*)(Entries, Console&)> printers{{"json", print_json},     {"github", print_github},
                                                                    {"sarif", print_sarif},   {"gitlab", print_gitlab},
                                                                    {"rdjson", print_rdjson}, {"junit", print_junit}};
  printers.at(format)(entries, console);
}

void print_document(const Json& document, Console& console) {
  console.print(document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

Region region_of(const Location& location, ColumnUnit unit) {
  const SourceFile& file = *location.file;
  const auto [begin, end] = location.span;
  if (file.is_notebook()) return {file.stored_row(begin), 1, file.stored_row(end), 1};
  const auto column = [&](uint32_t offset) {
    const std::string_view before = file.text({file.line_around(offset).begin, offset});
    const size_t pairs =
        unit == ColumnUnit::Utf16 ? std::ranges::count_if(before, [](char c) { return (c & 0xF8) == 0xF0; }) : 0;
    return static_cast<uint32_t>(1 + (unit == ColumnUnit::Bytes ? before.size() : count_code_points(before) + pairs));
  };
  return {file.position(begin).row, column(begin), file.position(end).row, column(end)};
}

std::string message_with_cell(const Location& location, const std::string& message) {
  const Position at = location.file->shown_position(location.span.begin);
  return at.cell > 0 ? fmt::format("cell {}, line {}: {}", at.cell, at.row, message) : message;
}

std::string path_from(const char* variable, const std::string& path) {
  const char* folder = variable != nullptr ? std::getenv(variable) : nullptr;
  std::error_code ignored;
  return std::filesystem::relative(path, folder != nullptr && *folder != '\0' ? folder : ".", ignored);
}

std::vector<Edit> edits_of(const Entry& entry) {
  const Finding& finding = *entry.finding;
  const Module* module = entry.project->find(finding.location.file->path());
  return module != nullptr ? with_orphaned_imports_removed(*entry.project, *module, finding.fix->edits)
                           : finding.fix->edits;
}

std::vector<size_t> carriers(Entries entries) {
  constexpr size_t kLongestRepeated = 16;
  std::map<const Fix*, size_t> first;
  std::vector<size_t> all;
  for (const Entry& entry : entries) {
    const Fix* fix = entry.finding->fix.get();
    const bool once = fix != nullptr && fix->edits.size() > kLongestRepeated;
    all.push_back(once ? first.try_emplace(fix, all.size()).first->second : all.size());
  }
  return all;
}

std::vector<std::string> fingerprints(Entries entries) {
  std::map<std::string, size_t> occurrences;
  std::vector<std::string> all;
  for (const Entry& entry : entries) {
    const Identity own = identity_of(*entry.finding, *entry.project);
    const std::string key =
        join({relative_path(entry.finding->location.file->path(), entry.project->root()), own.code, own.text, own.line},
             "\n");
    all.push_back(hex_hash(fmt::format("{}\n{}", key, occurrences[key]++)));
  }
  return all;
}

}  // namespace castlint
