#include "driver/run.h"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/error.h"
#include "driver/adoption/new_faults.h"

namespace castlint {

namespace fs = std::filesystem;

namespace {

bool reads_input(const Invocation& invocation) {
  const bool dash = std::ranges::count(invocation.paths, "-") > 0;
  if (invocation.paths.size() > (dash ? 1 : 0) && (dash || !invocation.stdin_filename.empty()))
    throw Error("standard input cannot be checked together with other paths");
  return dash || !invocation.stdin_filename.empty();
}

void apply_rule_settings(std::vector<Finding>& findings, const Workspace& workspace) {
  std::set<const Fix*> withheld;  // from every finding that shares it
  for (Finding& finding : findings) {
    const FoundFile* file = workspace.find(finding.location.file->path());
    if (file == nullptr) continue;
    const Settings& settings = *file->settings;
    if (const auto chosen = settings.severities.find(finding.rule); chosen != settings.severities.end())
      finding.severity = chosen->second;
    if (settings.unfixable.contains(finding.rule)) withheld.insert(finding.fix.get());
  }
  for (Finding& finding : findings) {
    if (withheld.contains(finding.fix.get())) finding.fix = nullptr;
  }
}

void warn_of_unread_pins(const Discovery& discovery, Console& console) {
  std::set<std::pair<std::string, std::string>> problems;
  for (const FoundProject& project : discovery.projects) {
    for (const FoundFile& file : project.files) {
      if (file.checked) problems.insert(file.settings->unread_pins.begin(), file.settings->unread_pins.end());
    }
  }
  for (const auto& [path, cause] : problems)
    console.warn(fmt::format("the pins in {} were not all read: {}", console.shown_path(path), cause));
}

}  // namespace

Run::Run(const Invocation& invocation, Console& console, const std::map<std::string, std::string>* unsaved)
    : invocation_(invocation),
      console_(console),
      input_(reads_input(invocation) ? std::optional(console.read_input()) : std::nullopt),
      paths_(input_ ? Words{invocation.stdin_filename.empty() ? "-" : invocation.stdin_filename} : invocation.paths),
      settings_(invocation),
      discovery_(discover(paths_, settings_,
                          input_               ? &*input_
                          : unsaved != nullptr ? &unsaved->begin()->second
                                               : nullptr)) {
  for (FoundProject& project : unsaved != nullptr ? std::span(discovery_.projects) : std::span<FoundProject>()) {
    for (FoundFile& file : project.files)
      file.content = unsaved->contains(file.path) ? &unsaved->at(file.path) : nullptr;
  }
  std::error_code ignored;
  fs::path first = fs::absolute(paths_.empty() ? "." : paths_[0], ignored).lexically_normal();
  if (!first.has_filename() || !fs::is_directory(first, ignored)) first = first.parent_path();
  first_settings_ = &settings_.in(first.empty() ? fs::current_path() : first);
  options_ = first_settings_->options;
  for (const std::string& file : first_settings_->files) console.detail("settings from " + file);
  for (const auto& [path, cause] : discovery_.unreadable)
    console.fail(fmt::format("{} was not checked: {}", console.shown_path(path), cause));
  unreadable_ = discovery_.unreadable.size();
  warn_of_unread_pins(discovery_, console);
  size_t checked = 0;
  for (const FoundProject& found : discovery_.projects) {
    const Workspace& workspace = workspaces_.emplace_back(found, cache_folder(), console);
    unreadable_ += workspace.unreadable();
    const size_t own = std::ranges::count(found.files, true, &FoundFile::checked);
    console.detail(
        fmt::format("project {}: {} of {} to check", found.root, own, counted(found.files.size(), "file", "files")));
    checked += own;
  }
  if (checked + unreadable_ == 0) console.warn("no files to check were found");
}

std::string Run::baseline_path(const Workspace& workspace) const {
  return options_.baseline.value_or(workspace.project().root() + "/.castlint-baseline.json");
}

Analysis Run::analyze(const Workspace& workspace) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  std::mutex showing;
  std::optional<Clock::time_point> shown;
  const auto show = [&](size_t done, size_t all) {
    const std::lock_guard lock(showing);
    if (Clock::now() < (shown ? *shown + std::chrono::milliseconds(100) : start + std::chrono::seconds(1))) return;
    shown = Clock::now();
    console_.progress(fmt::format("Checking: {} of {} Python files", done, all));
  };
  Analysis analysis = castlint::analyze(
      workspace, {invocation_.diff || invocation_.validating || options_.fix == true, show, invocation_.in_editor});
  if (shown) console_.progress("");
  console_.detail(fmt::format("checked {} in {} ms", workspace.project().root(),
                              std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start).count()));
  if (!invocation_.ignore_baseline && (!invocation_.isolated || options_.baseline)) {
    if (options_.baseline && !fs::exists(*options_.baseline))
      throw Error(fmt::format("the baseline {} does not exist; --write-baseline makes it",
                              console_.shown_path(*options_.baseline)));
    analysis.accepted = Baseline(baseline_path(workspace)).filter(analysis.findings, workspace.project());
  }
  if (!invocation_.changed_since.empty()) {
    const std::string& root = workspace.project().root();
    const ChangedLines& changed = changes_.try_emplace(root, root, invocation_.changed_since).first->second;
    std::ranges::move(new_faults(changed.take_untouched(analysis.findings), workspace, changed, settings_, console_),
                      std::back_inserter(analysis.findings));
    sort_by_place(analysis.findings);
  }
  apply_rule_settings(analysis.findings, workspace);
  return analysis;
}

ValidatorOptions Run::validator_options() const {
  std::error_code ignored;
  const std::string root = discovery_.projects.empty() ? "." : discovery_.projects[0].root;
  return {.python = options_.python.value_or(""),
          .python_by_flag = invocation_.options.python.has_value(),
          .device = options_.device.value_or("auto"),
          .project = fs::weakly_canonical(root, ignored),
          .cache = cache_folder(),
          .exhaustive = invocation_.exhaustive,
          .progress = [this](std::string_view line) { console_.progress(line); },
          .warn = [this](std::string_view line) { console_.warn(line); }};
}

std::string Run::cache_folder() const {
  if (invocation_.no_cache) return {};
  for (const auto& [variable, below] :
       {std::pair("CASTLINT_CACHE_DIR", ""), {"XDG_CACHE_HOME", "/castlint"}, {"HOME", "/.cache/castlint"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return fs::absolute(folder).string() + below;
  }
  return {};
}

}  // namespace castlint
