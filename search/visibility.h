#pragma once

#include "analyzer/project/project.h"

namespace castlint {

// The ways in which one module can reach what any other calls by one name.
class Visibility {
 public:
  Visibility(const Project& project, const Module& user, uint32_t name);

  // Where a use of the name can mean what `definer` binds to it, as bits of Usage.
  uint32_t owners(const Module& definer) const;
  // The other names under which it is imported.
  std::vector<uint32_t> aliases() const;

 private:
  struct Route {
    const Package* package;
    bool named;      // the name is imported from the package, and not the package itself
    bool passes_on;  // the package imports the name in turn
  };

  bool is_starred_in(const Module& module) const;
  bool lies_behind(const Module& source, const Module& definer) const;

  const Project& project_;
  const Module& user_;
  uint32_t name_;
  bool starred_;
  std::vector<Route> routes_;
};

}  // namespace castlint
