#include "gpu_validate/interpreters.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/process.h"
#include "base/text.h"

namespace castlint {

namespace fs = std::filesystem;

namespace {

std::vector<fs::path> path_folders() {
  std::vector<fs::path> folders;
  const char* search_path = std::getenv("PATH");
  for (const std::string_view folder : split(search_path != nullptr ? search_path : "", ':')) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace

std::string program_path(const std::string& name) {
  if (contains(name, "/")) return fs::absolute(name);
  for (const fs::path& folder : path_folders()) {
    if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return name;
}

std::vector<std::string> candidate_pythons(const std::string& project) {
  const std::vector<fs::path> on_path = path_folders();
  std::vector<fs::path> folders;
  // pre-commit puts its own environment in VIRTUAL_ENV, but the one that the user activated is still on the path.
  if (std::getenv("PRE_COMMIT") != nullptr) {
    std::ranges::copy_if(on_path, std::back_inserter(folders),
                         [](const fs::path& folder) { return access((folder / "../pyvenv.cfg").c_str(), F_OK) == 0; });
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const char* prefix = std::getenv(variable)) folders.push_back(fs::path(prefix) / "bin");
  }
  for (const char* name : {".venv", "venv"}) folders.push_back(fs::path(project) / name / "bin");
  folders.emplace_back(own_folder());
  folders.insert(folders.end(), on_path.begin(), on_path.end());
  std::vector<std::string> found;
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    const fs::path real = fs::canonical(folder, ignored);
    const std::string python = real / (fs::exists(real / "python3", ignored) ? "python3" : "python");
    if (!real.empty() && access(python.c_str(), X_OK) == 0 &&
        std::find(found.begin(), found.end(), python) == found.end())
      found.push_back(python);
  }
  return found;
}

std::vector<std::string> worker_environment(const std::string& project) {
  constexpr std::string_view kPythonPath = "PYTHONPATH=";
  std::vector<std::string> environment{"PYTHONDONTWRITEBYTECODE=1"};
  for (const std::string& entry : own_environment()) {
    const std::string_view setting = entry;
    if (!setting.starts_with(kPythonPath)) {
      environment.emplace_back(setting);
      continue;
    }
    std::vector<std::string> kept;
    for (const std::string_view folder : split(setting.substr(kPythonPath.size()), ':')) {
      std::error_code ignored;
      const std::string real =
          fs::weakly_canonical(fs::absolute(folder.empty() ? "." : folder, ignored), ignored).string() + "/";
      if (!real.starts_with(project + "/") || real.ends_with("/site-packages/")) kept.push_back(real);
    }
    if (!kept.empty()) environment.push_back(std::string(kPythonPath) + join(kept, ":"));
  }
  return environment;
}

}  // namespace castlint
