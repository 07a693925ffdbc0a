#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "analyzer/config/config_node.h"

namespace castlint {

struct ConfigFile {
  std::shared_ptr<const SourceFile> source{};  // null when it cannot be read
  ConfigNode root{};
  std::string problem{};
};

// The JSON and YAML files of a project, each read when it is first asked for. Safe to share.
class ConfigFiles {
 public:
  explicit ConfigFiles(std::string root) : root_(std::move(root)) {}

  // Null, without a word, unless the file is small, speaks of precision and parses: most JSON and YAML is no config.
  const ConfigFile* candidate(const std::string& path) const;
  // The file that `name` means in `from`, which may be run from its own folder or any above it in the project.
  // Null when there is none, or it is broken.
  const ConfigFile* named(std::string_view name, const SourceFile& from) const;
  // The path and cause of each broken file that one in `from` names.
  std::map<std::string, std::string> broken(const std::function<bool(const std::string&)>& from) const;
  void replace(std::shared_ptr<const SourceFile> source);

 private:
  const ConfigFile& load(const std::string& path, std::shared_ptr<const SourceFile> source) const;

  std::string root_;
  std::set<std::string> replaced_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, ConfigFile> files_;
  mutable std::multimap<std::string, std::string> named_by_;
};

}  // namespace castlint
