#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analyzer/project/project.h"
#include "base/function_ref.h"

namespace castlint {

// The code that the programs of an application can run. It goes by names, and errs towards "they can": a definition is
// reached when its file is loaded, and reached code or a settings file has its name.
class Programs {
 public:
  struct Code {
    const Module* module;
    const Unit* unit;

    std::string_view text() const { return module->source().text(unit->span); }
  };

  // `configured` has a hash of each word in the settings files. With `exports`, whatever a package exports is reached.
  Programs(const Project& project, std::unordered_set<uint32_t> configured, bool exports);

  const Project& project() const { return project_; }
  bool reach(const Unit& unit) const { return reached_.contains(&unit); }
  // Whether reached code or a settings file has this word.
  bool mention(std::string_view word) const { return said_.contains(NameSet::hash(word)); }
  bool configure(std::string_view word) const { return configured_.contains(NameSet::hash(word)); }
  // Whether one of the programs that import this file has one of these words, in the code that it reaches. It keeps
  // what it finds, so only one thread may ask.
  bool mention_around(const std::string& path, std::string_view wanted) const;
  // The reached code that has this word.
  std::span<const Code> code_with(std::string_view word) const;

 private:
  class Search;

  // For each module, whether some file loads both it and one of these.
  std::vector<bool> loaded_with(const std::vector<const Module*>& modules) const;

  const Project& project_;
  std::unordered_set<uint32_t> configured_;
  std::unordered_set<const Unit*> reached_;
  std::unordered_map<uint32_t, std::vector<Code>> said_;
  std::vector<bool> started_;  // the modules that are loaded with a program
  mutable std::unordered_map<uint32_t, std::vector<bool>> loaded_with_word_;
};

// Whether a file tests `__main__`, or reads the command line at its top level.
bool is_program(const Module& module);
// Whether a file is a program that trains a model.
bool trains(const Module& module);

}  // namespace castlint
