#include "cli/run.h"

#include <fmt/core.h>

#include <filesystem>

namespace castlint {

namespace fs = std::filesystem;

Run::Run(const Invocation& invocation, Console& console)
    : invocation_(invocation),
      console_(console),
      settings_(invocation),
      discovery_(discover(invocation.paths, settings_)) {
  std::error_code ignored;
  fs::path first = fs::absolute(invocation.paths.empty() ? "." : invocation.paths[0], ignored).lexically_normal();
  if (!first.has_filename() || !fs::is_directory(first, ignored)) first = first.parent_path();
  options_ = settings_.in(first.empty() ? fs::current_path() : first).options;
  for (const auto& [path, cause] : discovery_.unreadable)
    console.fail(fmt::format("{} was not checked: {}", console.shown_path(path), cause));
  unreadable_ = discovery_.unreadable.size();
  size_t checked = 0;
  for (const FoundProject& found : discovery_.projects) {
    const Workspace& workspace = workspaces_.emplace_back(found, console);
    unreadable_ += workspace.unreadable();
    checked += std::ranges::count(found.files, true, &FoundFile::checked);
  }
  if (checked + unreadable_ == 0) console.warn("no files to check were found");
}

ValidatorOptions Run::validator_options() const {
  std::error_code ignored;
  const std::string root = discovery_.projects.empty() ? "." : discovery_.projects[0].root;
  return {.python = options_.python.value_or(""),
          .device = options_.device.value_or("auto"),
          .project = fs::weakly_canonical(root, ignored),
          .cache = cache_folder(),
          .exhaustive = invocation_.exhaustive,
          .progress = [this](std::string_view line) { console_.progress(line); }};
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
