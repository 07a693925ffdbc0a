#include "driver/discovery.h"

#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "analyzer/source/language.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "driver/ignore_files.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

bool holds(const fs::path& folder, const char* name) { return access((folder / name).c_str(), F_OK) == 0; }

// Why a named file is in no language that is checked; empty when it is. A script with no extension is taken for Python
// unless it says otherwise.
std::string foreign_because(const fs::path& file, bool on_disk) {
  if (language_of(file.native()) != Language::Other) return "";
  if (one_of(file.extension().string(), {".pt", ".pth", ".ckpt", ".bin", ".safetensors"}))
    return "it is a checkpoint, not source code";
  if (contains(file.filename().native(), "."))
    return "it is not Python, a notebook, C++, CUDA, JSON, YAML or a shell script";
  std::array<char, 128> line{};
  if (on_disk) std::ifstream(file).getline(line.data(), line.size());
  const auto is_other = [](std::string_view word) {
    return word.ends_with("sh") || word.ends_with("perl") || word.ends_with("node");
  };
  const bool other =
      std::string_view(line.data()).starts_with("#!") && std::ranges::any_of(words(line.data()), is_other);
  return other ? "it has no extension, and is no Python script" : "";
}

struct Root {
  std::string folder;
  bool bounded;  // it is a project, and not just where a loose file lies
};

// The repository, else the nearest folder that looks like a project, else the folder that imports would start from.
Root root_of(const fs::path& start, bool is_folder) {
  const char* home = std::getenv("HOME");
  fs::path marked;
  for (fs::path folder = start; folder != folder.parent_path(); folder = folder.parent_path()) {
    if (home != nullptr && folder == home && folder != start) break;
    if (one_of(folder.filename().string(), {"site-packages", "dist-packages"})) break;
    if (holds(folder, ".git")) return {folder, true};
    const bool project = holds(folder, "pyproject.toml") || holds(folder, "setup.py") ||
                         holds(folder, "castlint.toml") || holds(folder, ".castlint.toml");
    if (marked.empty() && project && !holds(folder, "__init__.py")) marked = folder;
  }
  if (!marked.empty()) return {marked, true};
  fs::path folder = start;
  while (holds(folder, "__init__.py") && holds(folder.parent_path(), "__init__.py") && folder != folder.parent_path())
    folder = folder.parent_path();
  return {folder, is_folder || holds(folder, "__init__.py")};
}

// Whether a path below `root` is excluded, itself or through a folder above it.
bool is_excluded(const fs::path& path, const std::string& root, SettingsResolver& settings) {
  for (fs::path level = path; level.native().size() > root.size(); level = level.parent_path()) {
    if (settings.in(level.parent_path()).excludes(level)) return true;
  }
  return false;
}

bool links_to_excluded(const std::string& link, const std::string& root, SettingsResolver& settings) {
  const std::optional<std::string> target = real_path_within(root, link);
  return target && is_excluded(fs::path(root) / *target, root, settings);
}

class Walker {
 public:
  Walker(SettingsResolver& settings, Discovery& discovery) : settings_(settings), discovery_(discovery) {}

  void add_project(const Root& root, const std::vector<std::string>& targets) {
    files_.clear();
    targets_ = {targets.begin(), targets.end()};
    walked_.clear();
    walk(list({{root.folder, targets_.contains(root.folder)}})[0], IgnoreRules::starting_at(root.folder), root.bounded);
    // What is named outright is checked even where the walk does not go.
    for (const std::string& target : targets) {
      std::error_code ignored;
      if (!fs::is_directory(target, ignored)) {
        files_[target] = {target, true, &settings_.in(fs::path(target).parent_path()), fs::is_symlink(target, ignored)};
        files_[target].named = true;
      } else if (!walked_.contains(target)) {
        walk(list({{target, true}})[0], IgnoreRules::entering(nullptr, target), true);
      }
    }
    FoundProject& project = discovery_.projects.emplace_back(FoundProject{root.folder, {}, targets});
    for (auto& [path, file] : files_) {
      if (file.link && file.checked && (!targets_.contains(path) || file.settings->options.force_exclude == true))
        file.checked = !links_to_excluded(path, root.folder, settings_);
      file.settings = settings_.of_file(path, file.settings);
      project.files.push_back(std::move(file));
    }
  }

 private:
  struct Folder {
    std::string path;
    bool checked;
    bool excluded = false;
    std::vector<FolderEntry> entries{};
    std::string failure{};

    bool has(std::initializer_list<std::string_view> names) const {
      return std::ranges::any_of(entries, [&](const FolderEntry& one) { return one_of(one.name, names); });
    }
  };

  std::vector<Folder> list(std::vector<Folder> folders) {
    const auto read = [&](size_t index) {
      try {
        folders[index].entries = list_folder(folders[index].path);
      } catch (const Error& error) {
        folders[index].failure = error.what();
      }
    };
    parallel_for(folders.size(), threads_, read);
    for (const Folder& folder : folders) {
      if (folder.checked && !folder.failure.empty()) discovery_.unreadable.emplace_back(folder.path, folder.failure);
    }
    return folders;
  }

  void walk(const Folder& folder, const std::shared_ptr<const IgnoreRules>& ignores, bool deep) {
    walked_.insert(folder.path);
    const Settings& settings = settings_.in(folder.path, folder.entries);
    std::vector<Folder> inside;
    // Links to folders are not followed, so there are no loops.
    for (const FolderEntry& entry : folder.entries) {
      if (!entry.folder && language_of(entry.name) == Language::Other) continue;
      std::string path = (folder.path == "/" ? "" : folder.path) + "/" + entry.name;
      if (settings.options.respect_gitignore != false && ignores->ignores(path, entry.folder)) continue;
      const bool excluded = settings.excludes(path);
      const bool wanted = (folder.checked && !excluded) || targets_.contains(path);
      const bool hidden = !wanted && (excluded || folder.excluded);
      if (!entry.folder) files_[path] = {path, wanted, &settings, entry.link, nullptr, hidden};
      // An excluded package is still read, since checked code may import it.
      if (entry.folder && (wanted || (deep && !excluded) || holds(path, "__init__.py")))
        inside.push_back({std::move(path), wanted, hidden});
    }
    for (const Folder& next : list(std::move(inside))) {
      if (next.has({"pyvenv.cfg", "conda-meta"})) continue;
      walk(next, next.has({".git", ".gitignore", ".ignore"}) ? IgnoreRules::entering(ignores, next.path) : ignores,
           true);
    }
  }

  SettingsResolver& settings_;
  Discovery& discovery_;
  size_t threads_ = default_thread_count();
  std::map<std::string, FoundFile> files_;
  std::set<std::string> targets_;
  std::set<std::string> walked_;
};

}  // namespace

Discovery discover(const std::vector<std::string>& paths, SettingsResolver& settings, const std::string* content) {
  Discovery discovery;
  std::map<std::string, std::pair<Root, std::vector<std::string>>> projects;
  for (const std::string& given : paths.empty() ? std::vector<std::string>{"."} : paths) {
    std::error_code error;
    fs::path path = fs::absolute(given, error).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    const fs::file_status status = fs::status(path, error);
    if (error && content == nullptr) {
      discovery.unreadable.emplace_back(path, error.message());
      continue;
    }
    const bool is_folder = fs::is_directory(status);
    const bool by_hook = settings.in(path.parent_path()).options.force_exclude == true;
    if (const std::string cause =
            is_folder ? "" : foreign_because(path, content == nullptr && fs::is_regular_file(status));
        !cause.empty()) {
      // A hook may pass any file.
      if (!by_hook) discovery.unreadable.emplace_back(path, cause);
      continue;
    }
    Root root = root_of(is_folder ? path : path.parent_path(), is_folder);
    if (by_hook && is_excluded(path, root.folder, settings)) continue;
    auto& [known, targets] = projects.try_emplace(root.folder, root, std::vector<std::string>()).first->second;
    known.bounded = known.bounded || root.bounded;
    targets.push_back(path);
  }
  Walker walker(settings, discovery);
  for (const auto& [folder, project] : projects) walker.add_project(project.first, project.second);

  // Projects may lie inside each other and files may have two names, but each is checked once, by its own if it can.
  std::set<std::string> seen;
  for (const bool links : {false, true}) {
    for (FoundProject& project : discovery.projects) {
      for (FoundFile& file : project.files) {
        std::error_code ignored;
        if (!file.checked || file.link != links) continue;
        file.content = content;
        file.checked = seen.insert(links ? fs::weakly_canonical(file.path, ignored).string() : file.path).second;
      }
    }
  }
  for (FoundProject& project : discovery.projects) {
    for (FoundFile& file : project.files)
      file.excluded = file.excluded || (!file.checked && (file.link || seen.contains(file.path)));
  }
  return discovery;
}

}  // namespace castlint
