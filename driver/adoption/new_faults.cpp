#include "driver/adoption/new_faults.h"

#include <filesystem>

#include "base/error.h"
#include "driver/adoption/baseline.h"
#include "driver/pipeline.h"

namespace castlint {
namespace {

bool is_readable(const std::string& path, const std::string& bytes) {
  try {
    return SourceFile::from_bytes(path, bytes) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

// The project as it was, under today's settings. Only the files that can hold these findings are checked.
FoundProject earlier_project(const FoundProject& now, const ChangedLines::Files& earlier,
                             const std::vector<Finding>& findings, SettingsResolver& settings) {
  std::map<std::string, FoundFile> files;
  for (const FoundFile& file : now.files) files[file.path] = {file.path, false, file.settings};
  for (const Finding& finding : findings) {
    if (const auto file = files.find(finding.location.file->path()); file != files.end()) file->second.checked = true;
  }
  for (const auto& [path, bytes] : earlier) {
    std::error_code ignored;
    if (!bytes || !is_readable(path, *bytes)) {
      files.erase(path);
    } else if (files.contains(path)) {
      files[path].content = &*bytes;
    } else if (language_of(path) != Language::Cpp && !std::filesystem::exists(path, ignored)) {
      // It may live on under another name.
      files[path] = {path, true, &settings.in(std::filesystem::path(path).parent_path()), false, &*bytes};
    }
  }
  FoundProject project{now.root, {}};
  for (auto& [path, file] : files) project.files.push_back(std::move(file));
  return project;
}

}  // namespace

std::vector<Finding> new_faults(std::vector<Finding> findings, const Workspace& workspace, const ChangedLines& changes,
                                SettingsResolver& settings, Console& console) {
  // Clang reads headers from the disk, where the earlier ones are not.
  std::erase_if(findings, [](const Finding& finding) {
    return !is_fault(finding) || language_of(finding.location.file->path()) == Language::Cpp;
  });
  const ChangedLines::Files earlier = findings.empty() ? ChangedLines::Files() : changes.earlier_files();
  if (earlier.empty()) return {};
  const FoundProject project = earlier_project(workspace.found(), earlier, findings, settings);
  const Workspace before(project, "", console);
  Baseline known;
  known.accept(analyze(before, {}).findings, before.project());
  known.filter(findings, workspace.project());
  return findings;
}

}  // namespace castlint
