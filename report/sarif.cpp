#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/interchange.h"
#include "rules/registry.h"

namespace castlint {
namespace {

// In a message, brackets would make a link and braces a placeholder.
Json message_of(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '{' || c == '}'        ? std::string(2, c)
               : contains("[]\\", {&c, 1}) ? std::string{'\\', c}
                                           : std::string{c};
  return {{"text", escaped}};
}

Json artifact_of(const SourceFile& file, const std::string& base) {
  std::error_code ignored;
  return {{"uri", percent_encoded(std::filesystem::relative(file.path(), base, ignored).native())}};
}

Json region_json(const Location& location) {
  const Region region = region_of(location, ColumnUnit::Utf16);
  return {{"startLine", region.row},
          {"startColumn", region.column},
          {"endLine", region.end_row},
          {"endColumn", region.end_column}};
}

Json location_of(const Location& location, const std::string& base) {
  return {{"physicalLocation",
           {{"artifactLocation", artifact_of(*location.file, base)}, {"region", region_json(location)}}}};
}

Json code_flow(const Entry& entry, const std::string& base) {
  Json steps = Json::array();
  const auto add = [&](const Location& location, const std::string& message) {
    Json step = location_of(location, base);
    step["message"] = message_of(message_with_cell(location, message));
    steps.push_back({{"location", step}});
  };
  for (const Note& note : entry.finding->related) add(note.location, note.message);
  add(entry.finding->location, entry.finding->message);
  return {{"threadFlows", Json::array({Json{{"locations", steps}}})}};
}

Json fix_of(const Entry& entry, const std::string& base) {
  const SourceFile& file = *entry.finding->location.file;
  Json replacements = Json::array();
  for (const Edit& edit : edits_of(entry))
    replacements.push_back(
        {{"deletedRegion", region_json({&file, edit.span})}, {"insertedContent", {{"text", edit.text}}}});
  return {{"description", message_of(entry.finding->help)},
          {"artifactChanges",
           Json::array({Json{{"artifactLocation", artifact_of(file, base)}, {"replacements", replacements}}})}};
}

// The deepest folder that holds every project.
std::string common_top(Entries entries) {
  std::filesystem::path top = entries.empty() ? "" : entries[0].project->root();
  for (const Entry& entry : entries) {
    while (!(entry.project->root() + "/").starts_with((top / "").native())) top = top.parent_path();
  }
  return top;
}

Json rule_json(const Rule& rule) {
  return {{"id", rule.code},
          {"name", rule.name},
          {"shortDescription", {{"text", rule.summary}}},
          {"fullDescription", {{"text", rule.summary}}},
          {"help", {{"text", rule.explanation}, {"markdown", rule.explanation}}},
          {"defaultConfiguration", {{"level", severity_name(rule.severity)}}}};
}

}  // namespace

void print_sarif(Entries all, Console& console) {
  constexpr size_t kMostResults = 25'000;  // GitHub refuses a file with more
  const std::vector<Entry> sorted = errors_first(all);
  const Entries entries = Entries(sorted).first(std::min(sorted.size(), kMostResults));
  const std::string base = common_top(all);
  const std::vector<size_t> carrier = carriers(entries);
  const std::vector<std::string> known_by = fingerprints(entries);
  Json results = Json::array();
  for (const Entry& entry : entries) {
    const Finding& finding = *entry.finding;
    Json result{{"ruleId", finding.rule->code},
                {"level", severity_name(finding.severity)},
                {"message", message_of(message_with_cell(finding.location, finding.message))},
                {"locations", Json::array({location_of(finding.location, base)})},
                {"partialFingerprints", {{"castlint/v1", known_by[results.size()]}}}};
    if (!finding.related.empty()) result["codeFlows"].push_back(code_flow(entry, base));
    if (entry.fixable(false) && carrier[results.size()] == results.size() && !finding.location.file->is_notebook())
      result["fixes"].push_back(fix_of(entry, base));
    results.push_back(std::move(result));
  }
  Json rules = Json::array();
  for (const Rule* rule : all_rules()) rules.push_back(rule_json(*rule));
  Json run{{"tool", {{"driver", {{"name", "castlint"}, {"version", CASTLINT_VERSION}, {"rules", rules}}}}},
           {"columnKind", "utf16CodeUnits"},
           {"results", results}};
  if (entries.size() < all.size()) {
    const std::string cut = fmt::format("the SARIF report holds only the first {} of {} findings, errors first",
                                        entries.size(), all.size());
    const Json notice{{"level", "warning"}, {"message", message_of(cut)}};
    run["invocations"].push_back(
        {{"executionSuccessful", true}, {"toolExecutionNotifications", Json::array({notice})}});
    console.warn(cut);
  }
  print_document({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({run})}},
                 console);
}

}  // namespace castlint
