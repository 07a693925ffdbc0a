#include "driver/cpp_pass.h"

#include <fmt/core.h>

#include "analyzer/cpp/client.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr std::chrono::seconds kModelPatience{30};
constexpr std::chrono::seconds kRealHeaderPatience{600};

void warn_of_unseen(const Workspace& workspace, const std::vector<CppFact>& facts, Analysis& analysis) {
  std::map<std::string, std::vector<std::string>> rows;
  for (const CppFact& fact : facts) {
    const std::string& path = fact.place.file->path();
    if (fact.kind == CppFact::Kind::Unseen && fact.use != CppFact::Use::Covered && workspace.find(path)->checked)
      rows[path].push_back(std::to_string(fact.place.file->position(fact.place.span.begin).row));
  }
  for (auto& [path, list] : rows) {
    list.erase(std::ranges::unique(list).begin(), list.end());
    analysis.warnings.emplace_back(
        path, fmt::format("it could not be told whether `type()` or `data<T>()` is a tensor's at {} {}",
                          list.size() == 1 ? "line" : "lines", join(list, ", ")));
  }
}

std::vector<Report> check_with_clang(const Workspace& workspace, Analysis& analysis) {
  std::vector<std::string> checked;
  std::string build_folder;
  for (const FoundFile* file : workspace.checked_files(Language::Cpp)) {
    if (std::ranges::none_of(file->settings->rules, [](const Rule* rule) { return rule->check_cpp != nullptr; }))
      continue;
    checked.push_back(file->path);
    if (build_folder.empty()) build_folder = file->settings->options.build_dir.value_or("");
    if (const std::string problem = workspace.cpp().problem(file->path); !problem.empty())
      analysis.failures[file->path] = problem;
  }
  std::vector<CppRequest> requests = workspace.cpp().requests(checked);
  if (requests.empty()) return {};
  const std::string helper = find_clang_helper();
  if (helper.empty()) {
    analysis.warnings.emplace_back("", fmt::format("{} not checked: castlint was built without Clang",
                                                   counted(requests.size(), "C++ file was", "C++ files were")));
    return {};
  }
  for (CppRequest& request : requests) request.build_folder = build_folder;
  CppResult result = read_cpp(helper, workspace.cpp(), requests,
                              build_folder.empty() ? kModelPatience : kRealHeaderPatience, workspace.clang_answers());
  if (result.news) analysis.news += workspace.notes().size() + 1;  // Clang is always worth saving
  analysis.failures.merge(result.failures);
  warn_of_unseen(workspace, result.facts, analysis);

  std::vector<Report> reports;
  for (const CppFact& fact : result.facts) {
    const FoundFile& file = *workspace.find(fact.place.file->path());
    for (const Rule* rule : file.checked ? std::span(file.settings->rules) : std::span<const Rule* const>()) {
      Reporter reporter(file.settings->analysis.versions, workspace.configs(), reports);
      reporter.speak_for(*rule);
      if (rule->check_cpp != nullptr) rule->check_cpp(fact, reporter);
    }
  }
  return reports;
}

}  // namespace

std::vector<Report> check_cpp_files(const Workspace& workspace, Analysis& analysis) {
  std::vector<Report> reports = check_with_clang(workspace, analysis);
  for (const FoundFile* file : workspace.checked_files(Language::Cpp)) {
    Reporter reporter(file->settings->analysis.versions, workspace.configs(), reports);
    for (const Rule* rule : file->settings->rules) {
      const SourceFile* source = rule->check_cpp_text != nullptr ? workspace.cpp().source(file->path) : nullptr;
      reporter.speak_for(*rule);
      if (source != nullptr) rule->check_cpp_text(*source, workspace.cpp(), reporter);
    }
  }
  return reports;
}

}  // namespace castlint
