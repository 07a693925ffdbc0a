#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analyzer/config/pins.h"
#include "analyzer/infer/analysis.h"
#include "base/file_io.h"
#include "driver/options.h"
#include "rules/rule.h"

namespace castlint {

// What holds for the files of one folder: its nearest settings file, with the command line laid over it.
struct Settings {
  struct Exclusion {
    std::string pattern;
    std::string base;
  };

  Options options;
  std::vector<std::string> files;  // that were read, the extended ones first
  std::vector<const Rule*> rules;
  std::set<const Rule*> unfixable;
  std::map<const Rule*, Severity> severities;
  std::vector<Exclusion> exclusions;
  std::vector<std::pair<Exclusion, std::string>> ignored_in;  // with a selector
  AnalysisSettings analysis;
  std::vector<std::pair<std::string, std::string>> unread_pins;  // a packaging file, and the cause

  bool enables(const Rule& rule) const { return std::find(rules.begin(), rules.end(), &rule) != rules.end(); }
  bool excludes(const std::string& path) const;
};

// Finds and keeps the settings of each folder. Not safe to share between threads.
class SettingsResolver {
 public:
  // Throws Error, as `in` does, for a rule, version or setting that makes no sense.
  explicit SettingsResolver(const Invocation& invocation);

  const Settings& in(const std::string& folder);
  // The same for a folder whose entries have been listed, which saves looking for files that are not there.
  const Settings& in(const std::string& folder, const std::vector<FolderEntry>& entries);
  // Those of its folder, without the rules that are ignored in this file.
  const Settings* of_file(const std::string& path, const Settings* inherited);

 private:
  // A settings file, or the command line.
  struct Layer {
    Options options;
    std::string path;
    std::string folder;  // from which its paths count
  };
  struct Source {
    std::vector<Layer> layers{};
    Pins pins{};
    std::optional<int> line_length{};  // for Ruff or Black
  };

  std::shared_ptr<const Source> source_for(const std::string& folder);
  static std::vector<Layer> layers_of(std::string path, std::string base);
  static void choose_rules(const std::vector<Layer>& layers, Settings& settings);
  static void choose_paths(const std::vector<Layer>& layers, Settings& settings);
  Settings resolve(const Source& source) const;

  const Invocation& invocation_;
  std::string working_folder_;
  std::map<std::string, std::shared_ptr<const Source>> sources_;
  std::map<const Source*, Settings> resolved_;
  std::map<std::pair<const Settings*, std::vector<const Rule*>>, Settings> narrowed_;
};

}  // namespace castlint
