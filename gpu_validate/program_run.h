#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/source/source_file.h"
#include "base/error.h"

// Running the user's own command before and after the fixes. worker/in_program.py does the work.
namespace castlint {

// The command could not be tried. The message may end in lines of its own output.
class ProgramError : public Error {
 public:
  using Error::Error;
};

struct ProgramSite {
  Span span;
  bool valued = false;  // it is an expression, whose value can be compared
  bool unwritten = false;
};

struct ProgramFile {
  const SourceFile* before = nullptr;
  const SourceFile* after = nullptr;
  std::vector<ProgramSite> sites{};
};

struct ProgramJob {
  std::string command;
  int steps = 0;       // of the optimizer, after which a process stops; 0 for no limit
  std::string folder;  // where the command starts
  std::vector<std::string> ignored{};
  std::vector<ProgramFile> files{};
};

// Sites count from 0, through the files in their order.
struct ProgramResult {
  struct Difference {
    std::optional<size_t> site;  // nothing for the weights
    uint64_t step = 0;
    std::string detail;
  };

  std::vector<std::string> states{};  // "same", "differs", "not-reached" or "unsteady"
  uint64_t steps = 0;
  std::optional<Difference> difference{};
  std::optional<Difference> noise{};  // between two runs of the unchanged program
  std::string failure{};              // of the fixed program
};

}  // namespace castlint
