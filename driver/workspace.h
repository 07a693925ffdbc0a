#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analyzer/cpp/cpp_project.h"
#include "analyzer/infer/analysis.h"
#include "analyzer/source/language.h"
#include "driver/cache/cache.h"
#include "driver/console.h"
#include "driver/discovery.h"
#include "rules/finding.h"

namespace castlint {

// One project in memory: its modules, and which of them are checked under what settings.
class Workspace {
 public:
  // Reads the files. One that is to be checked and cannot be read is reported, and the rest go on.
  // Files that the cache in `cache_folder` knows are not read until they are needed.
  Workspace(const FoundProject& found, const std::string& cache_folder, Console& console);

  const Project& project() const { return *project_; }
  const Defaults& defaults() const { return *defaults_; }
  const ConfigFiles& configs() const { return configs_; }
  const CppProject& cpp() const { return cpp_; }
  // Null for a file that only a config names.
  const FoundFile* find(const std::string& path) const;
  const FoundFile& file(const Module& module) const { return *files_[project_->index_of(module)]; }
  bool checks(const std::string& path) const {
    const FoundFile* found = find(path);
    return found != nullptr && found->checked;
  }
  const FoundProject& found() const { return found_; }
  std::vector<const FoundFile*> checked_files(std::optional<Language> language = std::nullopt) const;
  // Null for a file that cannot be read, and for JSON or YAML that is no config.
  const SourceFile* source(const std::string& path) const;
  World world_of(const Module& module) const {
    return {project(), defaults(), configs_, file(module).settings->analysis, module, &cpp_};
  }
  std::vector<const Module*> checked_modules() const;
  size_t unreadable() const { return unreadable_; }
  // Checked files that the checkout has not fetched.
  size_t absent() const { return absent_; }

  // What is known of each module of the project, from the cache or from this run. It changes no result.
  std::vector<Notes>& notes() const { return notes_; }
  std::map<uint64_t, std::string>& clang_answers() const { return clang_answers_; }
  bool has_cache() const { return cache_.enabled(); }
  // Writes them to the cache if anything is new; in a hurry, only if much is.
  void remember(size_t news, bool hurried) const;

  // Puts new text in the place of some files. Earlier findings are then no longer valid.
  void replace(const std::vector<std::shared_ptr<const SourceFile>>& changed);

 private:
  // One module before the project is indexed.
  struct Loaded {
    std::shared_ptr<const Module> module;
    Notes notes{};
    Stamp stamp{};
    std::vector<uint32_t> changes{};  // since the notes of the others were made
    bool cached = true;               // as it is, and with this stamp
    std::string failure{};
    bool absent = false;
    const FoundFile* file = nullptr;
  };

  Loaded load(const FoundFile& file) const;
  std::vector<Loaded> load_all() const;
  void index(std::vector<Loaded> loaded);
  void drop_outdated_results(std::vector<uint32_t> changes);

  const FoundProject& found_;
  Cache cache_;
  mutable std::vector<Notes> notes_;
  mutable std::map<uint64_t, std::string> clang_answers_;
  std::vector<Stamp> stamps_;
  std::vector<const FoundFile*> files_;  // of each module
  mutable size_t news_ = 0;
  std::unique_ptr<Project> project_;
  std::unique_ptr<Defaults> defaults_;
  ConfigFiles configs_;
  CppProject cpp_;
  size_t unreadable_ = 0;
  size_t absent_ = 0;
};

}  // namespace castlint
