#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/config/markers.h"

namespace castlint {

// What a project says of one package whose release matters to castlint.
struct Requirement {
  VersionRange Versions::* package;
  Releases releases{};
  Marker marker{};
  // Requirements of one group are installed together, and with those of no group. Groups exclude each other.
  std::string group{};
};

// Null for a package that does not matter. Python itself is one that does.
VersionRange Versions::* package_named(std::string_view name);
// Whether a text may speak of one at all.
bool mentions_package(std::string_view text);

// Each returns nothing for another package, and throws Error for a requirement that its tool would refuse.
// A line of PEP 508, or the bare URL or path that pip takes too.
std::optional<Requirement> read_pip_requirement(std::string_view text);
// A match specification, such as `pytorch::pytorch=2.1=build`.
std::optional<Requirement> read_conda_requirement(std::string_view text);
// The release in the name of a wheel or source archive. Anything else, such as a commit, may be any release.
Releases releases_at(std::string_view url);

// The releases of `package` that some group may get in one of the environments.
VersionRange allowed_by(const std::vector<Requirement>& requirements, VersionRange Versions::* package,
                        const Environments& environments);

}  // namespace castlint
