#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/torch/version.h"

namespace castlint {

// A set of releases, as a version specifier gives it. Releases are told apart by three numbers; a pre-release counts as
// anything from the release before it to its own.
class Releases {
 public:
  // Every release, with no bound stated.
  Releases() = default;
  explicit Releases(const VersionRange& range) : ranges_{range} {}

  // Each returns nothing for text that its tool refuses.
  static std::optional<Releases> of_pep440(std::string_view text);  // >=1.8,<2
  static std::optional<Releases> of_poetry(std::string_view text);  // ^1.8 || ~2.1
  static std::optional<Releases> of_conda(std::string_view text);   // >=1.8,<2|2.1.*

  Releases operator&(const Releases& other) const;
  Releases operator|(const Releases& other) const;
  bool empty() const { return ranges_.empty(); }
  bool has(Version release) const;
  // The least range that holds them all. They must not be empty.
  VersionRange hull() const;

 private:
  std::vector<VersionRange> ranges_{VersionRange()};  // none overlap, so intersections stay short
};

// The least range that holds both. One without bounds stands for the current release, so it lowers nothing.
VersionRange widened(const VersionRange& a, const VersionRange& b);

}  // namespace castlint
