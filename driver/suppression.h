#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "rules/finding.h"

namespace castlint {

// Reads suppression comments, from each file as it is needed.
class Suppressions {
 public:
  // Whether a comment at the finding, or at a step of its derivation, names its rule. Threads may ask at once.
  bool suppresses(const Finding& finding);
  // After all findings have been asked about: one for each comment in `file` that has a needless part.
  std::vector<Finding> unused(const SourceFile& file, std::span<const Rule* const> enabled);

 private:
  struct Directive {
    Span covers;
    std::vector<std::string> selectors;  // none for every rule
    Span comment;
    std::set<const Rule*> suppressed{};
  };

  static std::vector<Directive> read(const SourceFile& file);
  static std::vector<Directive> read_by_line(const SourceFile& file);
  std::vector<Directive>& directives_in(const SourceFile& file);
  bool covers(const Location& location, const Rule& rule);

  std::mutex mutex_;
  std::map<const SourceFile*, std::vector<Directive>> files_;
};

}  // namespace castlint
