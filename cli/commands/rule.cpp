#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "report/report.h"
#include "rules/messages.h"
#include "rules/registry.h"

namespace castlint {
namespace {

std::string_view fixes_text(Fixes fixes) {
  return fixes == Fixes::None ? "no fix" : fixes == Fixes::Unsafe ? "unsafe fix" : "safe fix where proved";
}

std::string page(const Rule& rule, std::string_view heading) {
  const std::string_view extension = last_component(rule.example_file);
  const std::string extension_code =
      rule.example_extension.empty() ? ""
                                     : fmt::format("With this extension:\n\n```cpp\n{}```\n\n", rule.example_extension);
  std::string messages;
  for (const std::string_view message : messages_of(rule))
    messages += fmt::format("{}\n- `{}`", messages.empty() ? "\n\nIt predicts these messages:\n" : "", message);
  const std::string settings = rule.example_settings.empty()
                                   ? ""
                                   : fmt::format("With these settings:\n\n```toml\n{}\n```\n\n", rule.example_settings);
  return fmt::format(
      "{0} {1} {2}\n\n{3}\n\n*{4}, {5}{6}*\n\n{7}\n\n{8}Reported:\n\n```{11}\n{9}```\n\nUse "
      "instead:\n\n```{11}\n{10}```\n",
      heading, rule.code, rule.name, rule.summary, severity_name(rule.severity), fixes_text(rule.fixes),
      rule.opt_in ? ", off unless selected by its code" : "", std::string(rule.explanation) + messages,
      settings + extension_code, rule.bad, rule.good,
      extension == "py"   ? "python"
      : extension == "cu" ? "cuda"
                          : extension);
}

void print_reference(Console& console) {
  console.print(
      "# Rules\n\n<!-- Written by `castlint rule --all`. -->\n\n| Code | Name | Severity | Fix |\n|---|---|---|---|\n");
  for (const Rule* rule : all_rules()) {
    console.print(fmt::format("| [{0}](#{1}-{2}) | {2} | {3}{4} | {5} |\n", rule->code, lowercase(rule->code),
                              rule->name, severity_name(rule->severity), rule->opt_in ? ", opt-in" : "",
                              fixes_text(rule->fixes)));
  }
  std::map<std::string_view, std::vector<std::string>> by_alias;
  for (const Rule* rule : all_rules()) {
    for (const std::string_view alias : words(rule->aliases)) by_alias[alias].emplace_back(rule->code);
  }
  console.print(
      "\n## TorchFix\n\nIts codes work in `select`, `ignore` and `# noqa`, and stand for these rules, opt-in ones "
      "included.\n\n| TorchFix | castlint |\n|---|---|\n");
  for (const auto& [alias, codes] : by_alias) console.print(fmt::format("| {} | {} |\n", alias, join(codes, ", ")));
  for (const Rule* rule : all_rules()) console.print("\n" + page(*rule, "##"));
}

}  // namespace

int rule_command(const std::string& key, bool all, Console& console) {
  if (all) return print_reference(console), 0;

  const Rule* named = find_rule(key);
  const std::vector<const Rule*> found = named != nullptr ? std::vector{named}
                                         : key.empty()    ? std::vector(all_rules().begin(), all_rules().end())
                                                          : rules_predicting(key);
  if (found.empty()) throw Error(contains(key, " ") ? "no rule predicts that message" : unknown_rule(key));
  if (found.size() == 1) return console.print(page(*found[0], "#")), 0;
  for (const Rule* rule : found)
    console.print(
        fmt::format("{}  {:<7}  {:<28}  {}\n", rule->code, severity_name(rule->severity), rule->name, rule->summary));
  return 0;
}

}  // namespace castlint
