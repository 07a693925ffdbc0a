#pragma once

#include <functional>
#include <vector>

#include "driver/adoption/identity.h"

namespace castlint {

// The findings that a project has accepted. docs/adoption.md describes the file.
class Baseline {
 public:
  // Empty when there is no such file. Throws Error for one that cannot be read.
  explicit Baseline(std::string path = "");

  const std::string& path() const { return path_; }
  size_t size() const { return entries_.size(); }
  // Takes out the findings that it accepts, and returns their number.
  size_t filter(std::vector<Finding>& findings, const Project& project) const;

  // Whether this run could have found a rule, by its code, in a file. Other entries stay.
  using Covered = std::function<bool(const std::string& path, const std::string& code)>;
  // Keeps the entries that are still found, brought up to date, and with `add` accepts the new findings too.
  void update(const std::vector<Finding>& findings, const Project& project, const Covered& covered, bool add);
  // Adds an entry for each of these findings that has none, and leaves the others as they are.
  void accept(std::vector<Finding> findings, const Project& project);
  void save() const;

 private:
  struct Entry {
    std::string path;  // absolute
    Identity identity;
  };

  // For each finding, the index of its entry, or -1.
  std::vector<ptrdiff_t> match(const std::vector<Entry>& found) const;
  static std::vector<Entry> entries_of(const std::vector<Finding>& findings, const Project& project);

  std::string path_;
  std::vector<Entry> entries_;
};

}  // namespace castlint
