#pragma once

#include <string>
#include <vector>

#include "driver/settings.h"

namespace castlint {

struct FoundFile {
  std::string path;
  bool checked = false;  // else it is only read, for what the checked files import
  const Settings* settings = nullptr;
  bool link = false;
  const std::string* content = nullptr;  // given in the place of what is on disk
  bool excluded = false;                 // nothing is reported in it, whichever file is the cause
  bool named = false;                    // itself, and not as part of a folder
};

struct FoundProject {
  std::string root;
  std::vector<FoundFile> files;        // sorted by path
  std::vector<std::string> targets{};  // the files and folders that were named
};

struct Discovery {
  std::vector<FoundProject> projects;
  std::vector<std::pair<std::string, std::string>> unreadable;  // path and cause
};

// The files to check under `paths`, with the projects around them.
// With `content` there is one path, which need not exist.
Discovery discover(const std::vector<std::string>& paths, SettingsResolver& settings, const std::string* content);

}  // namespace castlint
