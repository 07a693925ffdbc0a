#include "analyzer/torch/libraries.h"

#include <fnmatch.h>

#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.h"

namespace castlint {

extern const std::string_view kLibraryTable;  // libraries.tsv, embedded by the build

namespace {

constexpr std::string_view kBehaviourNames =
    "plain returns-argument iterates chains copies calls-argument spawns reads tracing record record-type "
    "loads-settings neutral-context grad-mode autocast changes-context host-only together table float-array image "
    "pixels loader collates tensor-dataset "
    "part-of-dataset image-dataset transform model pretrained tokenizer metric generator sets-generator-state "
    "distribution optimizer scheduler scaler sharded engine accelerator transformers-trainer fabric lightning-trainer "
    "lightning-module plain-base";

std::string_view package_of(std::string_view path) { return path.substr(0, path.find_first_of(".*")); }

struct LibraryIndex {
  struct Pattern {
    std::string_view start;
    std::string glob;
    LibraryRow row;
  };
  std::unordered_map<std::string_view, LibraryRow> names;
  std::unordered_map<std::string_view, std::vector<Pattern>> patterns;  // with an entry for every package

  LibraryIndex() {
    const std::vector<std::string_view> behaviours = words(kBehaviourNames);
    for (const std::string_view line : split(kLibraryTable, '\n')) {
      if (line.empty() || line.starts_with('#')) continue;
      const std::vector<std::string_view> cells = split(line, '\t');
      const auto behaviour = std::ranges::find(behaviours, cells.at(0));
      if (behaviour == behaviours.end()) throw std::logic_error("an unknown behaviour: " + std::string(cells[0]));
      const LibraryRow row{static_cast<Behaviour>(behaviour - behaviours.begin()), cells.at(1)};
      for (const std::string_view name : words(cells.at(2))) {
        std::vector<Pattern>& own = patterns[package_of(name)];
        if (contains(name, "*")) {
          own.push_back({name.substr(0, name.find('*')), std::string(name), row});
        } else {
          names.emplace(name, row);
        }
      }
    }
  }
};

const LibraryIndex& library_index() {
  static const LibraryIndex index;
  return index;
}

}  // namespace

LibraryRow library_row(std::string_view path) {
  const LibraryIndex& index = library_index();
  if (const auto named = index.names.find(path); named != index.names.end()) return named->second;
  const auto package = index.patterns.find(package_of(path));
  if (package == index.patterns.end()) return {};
  for (const LibraryIndex::Pattern& pattern : package->second) {
    if (path.starts_with(pattern.start) && fnmatch(pattern.glob.c_str(), std::string(path).c_str(), 0) == 0)
      return pattern.row;
  }
  return {};
}

bool has_library_rows(std::string_view package) { return library_index().patterns.contains(package); }

}  // namespace castlint
