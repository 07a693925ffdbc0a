#include "driver/inspect/traceback.h"

#include <filesystem>

#include "base/text.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

// The file below `folder`, or below one above it for an absolute path, that has the longest end of `written`.
std::string file_in_project(std::string_view written, const std::string& folder) {
  const std::string path = replace_all(written, "\\", "/");
  if (contains(path, "-packages/") || contains(path, "/lib/python3")) return "";
  std::error_code ignored;
  for (size_t at = 0; at < path.size(); at = std::min(path.find('/', at), path.size()) + 1) {
    const fs::path candidate = (fs::path(folder) / path.substr(at)).lexically_normal();
    if (fs::is_regular_file(candidate, ignored)) return candidate;
  }
  return "";
}

}  // namespace

Traceback read_traceback(std::string_view text, const std::string& folder) {
  constexpr std::string_view kFile = "File \"";
  constexpr std::string_view kLine = "\", line ";
  Traceback found;
  bool fresh = true;  // the next frame starts another traceback
  for (const std::string_view line : split(text, '\n')) {
    const size_t file = line.find(kFile);
    const size_t row = line.find(kLine, file);
    fresh = fresh || contains(line, "Traceback (most recent call last)");
    if (row == std::string_view::npos) {
      if (found.error.empty() && !fresh && contains(line, "Error: ")) found.error = trim(line);
      continue;
    }
    const std::string path = file_in_project(line.substr(file + kFile.size(), row - file - kFile.size()), folder);
    if (path.empty()) continue;
    if (std::exchange(fresh, false)) found = {};
    found.frames.push_back(
        {path, static_cast<uint32_t>(std::strtoul(std::string(line.substr(row + kLine.size())).c_str(), nullptr, 10))});
    found.error.clear();
  }
  return found;
}

}  // namespace castlint
