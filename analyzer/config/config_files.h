#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_set>

#include "analyzer/config/config_node.h"
#include "analyzer/config/launches.h"

namespace castlint {

struct ConfigFile {
  std::shared_ptr<const SourceFile> source{};  // null when it cannot be read
  ConfigNode root{};
  std::string problem{};
};

// The JSON, YAML and shell scripts of a project, each read when it is first asked for. Safe to share.
class ConfigFiles {
 public:
  explicit ConfigFiles(std::string root) : root_(std::move(root)) {}

  // Makes a file known to `settings` and `launches`.
  void add(const std::string& path);

  // Null, without a word, unless the file is small, speaks of precision and parses: most JSON and YAML is no config.
  const ConfigFile* candidate(const std::string& path) const;
  // Whether it was asked for as a candidate, does not parse, and has a key that only DeepSpeed or Accelerate has.
  bool is_broken_candidate(const std::string& path) const;
  // Why a file cannot be read or parsed; empty when it can.
  std::string problem_in(const std::string& path) const;
  // The path of the file that `name` means in `from`, which may be run from its own folder or any above it in the
  // project. Empty when there is none.
  std::string locate(std::string_view name, const SourceFile& from) const;
  // That file, as a DeepSpeed config. Null when there is none, or it is broken.
  const ConfigFile* named(std::string_view name, const SourceFile& from) const;
  // The path and cause of each broken file that one in `from` names.
  std::map<std::string, std::string> broken(const std::function<bool(const std::string&)>& from) const;
  void replace(std::shared_ptr<const SourceFile> source);
  // A hash of each word in these files and those that were added, but for those that are large enough to be data.
  std::unordered_set<uint32_t> words(std::vector<std::string> paths) const;

  // These two note what they were asked in the `Footprint`.
  // The file that `name` means in `from`, if it was added and is a candidate; else null.
  const ConfigFile* settings(std::string_view name, const SourceFile& from) const;
  const std::vector<Launch>& launches() const;
  // What is now the answer to a question of theirs.
  uint32_t answer(uint32_t question) const;

 private:
  const ConfigFile& load(const std::string& path, std::shared_ptr<const SourceFile> source) const;
  std::vector<std::string> places_of(std::string_view name, const SourceFile& from) const;
  void ask(uint32_t question) const;
  void find_launches() const;

  std::string root_;
  std::map<uint32_t, std::string> added_;  // by the question that asks for each
  mutable std::mutex launches_mutex_;
  mutable std::vector<Launch> launches_;
  mutable uint32_t launches_answer_ = 0;  // until they are found
  mutable std::mutex mutex_;
  mutable std::map<std::string, ConfigFile> files_;
  mutable std::multimap<std::string, std::string> named_by_;
};

}  // namespace castlint
