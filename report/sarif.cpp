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

Json artifact_of(const SourceFile& file, const Project& project) {
  std::error_code ignored;
  return {{"uri", percent_encoded(std::filesystem::relative(file.path(), project.root(), ignored).native())}};
}

Json region_json(const Location& location) {
  const Region region = region_of(location, ColumnUnit::Utf16);
  return {{"startLine", region.row},
          {"startColumn", region.column},
          {"endLine", region.end_row},
          {"endColumn", region.end_column}};
}

Json location_of(const Location& location, const Project& project) {
  return {{"physicalLocation",
           {{"artifactLocation", artifact_of(*location.file, project)}, {"region", region_json(location)}}}};
}

Json code_flow(const Entry& entry) {
  Json steps = Json::array();
  const auto add = [&](const Location& location, const std::string& message) {
    Json step = location_of(location, *entry.project);
    step["message"] = message_of(message_with_cell(location, message));
    steps.push_back({{"location", step}});
  };
  for (const Note& note : entry.finding->related) add(note.location, note.message);
  add(entry.finding->location, entry.finding->message);
  return {{"threadFlows", Json::array({Json{{"locations", steps}}})}};
}

Json fix_of(const Entry& entry) {
  const SourceFile& file = *entry.finding->location.file;
  Json replacements = Json::array();
  for (const Edit& edit : edits_of(entry))
    replacements.push_back(
        {{"deletedRegion", region_json({&file, edit.span})}, {"insertedContent", {{"text", edit.text}}}});
  return {
      {"description", message_of(entry.finding->help)},
      {"artifactChanges",
       Json::array({Json{{"artifactLocation", artifact_of(file, *entry.project)}, {"replacements", replacements}}})}};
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

void print_sarif(Entries entries, Console& console) {
  const std::vector<std::string> known_by = fingerprints(entries);
  Json results = Json::array();
  for (const Entry& entry : entries) {
    const Finding& finding = *entry.finding;
    Json result{{"ruleId", finding.rule->code},
                {"level", severity_name(finding.severity)},
                {"message", message_of(message_with_cell(finding.location, finding.message))},
                {"locations", Json::array({location_of(finding.location, *entry.project)})},
                {"partialFingerprints", {{"castlint/v1", known_by[results.size()]}}}};
    if (!finding.related.empty()) result["codeFlows"].push_back(code_flow(entry));
    if (entry.fixable(false) && !finding.location.file->is_notebook()) result["fixes"].push_back(fix_of(entry));
    results.push_back(std::move(result));
  }
  Json rules = Json::array();
  for (const Rule* rule : all_rules()) rules.push_back(rule_json(*rule));
  const Json run{{"tool", {{"driver", {{"name", "castlint"}, {"version", CASTLINT_VERSION}, {"rules", rules}}}}},
                 {"columnKind", "utf16CodeUnits"},
                 {"results", results}};
  print_document({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({run})}},
                 console);
}

}  // namespace castlint
