#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "driver/run.h"
#include "report/report.h"

namespace castlint {
namespace {

using Json = nlohmann::ordered_json;

std::string range_text(const VersionRange& range) {
  const auto text = [](const char* relation, const std::optional<Version>& one) {
    return one ? fmt::format("{}{}.{}.{} ", relation, one->major, one->minor, one->patch) : "";
  };
  return range.known() ? std::string(trim(text(">=", range.lowest) + text("<", range.below))) : "current";
}

void show_settings(const Settings& settings, Console& console) {
  const auto show = [&](std::string_view name, const Json& value) {
    console.print(printable(fmt::format("{} = {}", name, value.dump(-1, ' ', false, Json::error_handler_t::replace))) +
                  "\n");
  };
  console.print("# What the settings files and flags say\n");
  show("files", settings.files);
  for_each_option([&](const auto& option) {
    if (const auto& value = settings.options.*option.field) show(option.name, *value);
  });
  Json rules = Json::array();
  Json unfixable = Json::array();
  Json severities = Json::array();
  for (const Rule* rule : settings.rules) {
    rules.push_back(rule->code);
    if (settings.unfixable.contains(rule)) unfixable.push_back(rule->code);
    if (settings.severities.contains(rule))
      severities.push_back(fmt::format("{}:{}", rule->code, severity_name(settings.severities.at(rule))));
  }
  Json excluded = Json::array();
  for (const Settings::Exclusion& exclusion : settings.exclusions) excluded.push_back(exclusion.pattern);
  console.print("\n[resolved]\n");
  show("rules", rules);
  show("unfixable", unfixable);
  show("severity", severities);
  show("exclude", excluded);
  show("line-length", settings.analysis.line_length);
  show("torch", range_text(settings.analysis.versions.torch));
  show("deepspeed", range_text(settings.analysis.versions.deepspeed));
}

}  // namespace

int show_command(const Invocation& invocation, Console& console) {
  Run run(invocation, console);
  const Settings* settings = &run.first_settings();
  for (const Workspace& workspace : run.workspaces()) {
    for (const FoundFile* file : workspace.checked_files()) {
      if (invocation.show_files) console.print(console.shown_path(file->path) + "\n");
      if (file->named && invocation.paths.size() == 1) settings = file->settings;
    }
  }
  if (invocation.show_settings) show_settings(*settings, console);
  return run.unreadable() > 0 ? 1 : 0;
}

}  // namespace castlint
