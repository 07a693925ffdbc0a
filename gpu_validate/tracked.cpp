#include "gpu_validate/tracked.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/process.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxLinks = 40;

struct InRepository {
  fs::path top;
  fs::path file;
};

// The program and each link on the way to it, where they lie in a repository.
std::vector<InRepository> in_repositories(fs::path path) {
  std::vector<InRepository> found;
  std::error_code error;
  for (size_t links = 0; links < kMaxLinks && !error; ++links) {
    const fs::path folder = fs::canonical(path.parent_path(), error);
    path = folder / path.filename();
    for (fs::path top = folder; top != top.parent_path(); top = top.parent_path()) {
      if (!fs::exists(top / ".git", error)) continue;
      found.push_back({top, path});
      break;
    }
    path = folder / fs::read_symlink(path, error);
  }
  return found;
}

}  // namespace

bool shares_repository(const std::string& program, const std::string& project) {
  return std::ranges::any_of(in_repositories(program), [&](const InRepository& place) {
    return real_path_within(place.top, project) || real_path_within(project, place.top);
  });
}

void refuse_tracked(const std::string& program) {
  // In a hook these name the repository that is being committed to, which may be another.
  std::vector<std::string> environment = own_environment();
  std::erase_if(environment,
                [](const std::string& entry) { return entry.starts_with("GIT_") && !entry.starts_with("GIT_CONFIG"); });
  for (const auto& [top, file] : in_repositories(program)) {
    std::optional<std::string> listed;
    try {
      listed = Process({"git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--",
                        file.lexically_relative(top)},
                       environment, top)
                   .finish();
    } catch (const Error&) {
      listed.reset();  // git is not installed
    }
    if (listed && listed->empty()) continue;
    throw Error(std::string(listed ? "the repository tracks it" : "git cannot tell whether the repository tracks it") +
                ", so it is started only when --python names it");
  }
}

}  // namespace castlint
