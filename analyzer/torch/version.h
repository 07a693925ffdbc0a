#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace castlint {

struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  // Reads "2", "2.4", "2.4.1+cu121" and the like.
  static std::optional<Version> parse(std::string_view text);
  std::string text() const;
  auto operator<=>(const Version&) const = default;
};

// The releases of a package that a project allows. Without bounds it stands for the current release.
struct VersionRange {
  std::optional<Version> lowest;
  std::optional<Version> below;  // exclusive

  // "1.10" stands for every 1.10.x.
  static std::optional<VersionRange> exactly(std::string_view text);
  bool known() const { return lowest || below; }
  // Whether every allowed release has something that came in `release`.
  bool all_have(Version release) const { return lowest ? *lowest >= release : !below; }
  bool all_before(Version release) const { return below && *below <= release; }
  bool operator==(const VersionRange&) const = default;
};

struct Versions {
  VersionRange torch;
  VersionRange deepspeed;
  VersionRange accelerate;
  VersionRange python;
  VersionRange lightning{};
  VersionRange pytorch_lightning{};
  // Only instructions for people name the release of torch. They are often stale, so they can excuse a fault and never
  // show one.
  bool torch_is_hearsay = false;

  bool operator==(const Versions&) const = default;
};

// A commit or a fork, which may behave as any release does.
inline constexpr VersionRange kAnyRelease{Version(), std::nullopt};

inline constexpr Version kWherePromotesSince{1, 12};
// Until then, an index on a GPU was copied to a tensor on the CPU.
inline constexpr Version kIndexStaysSince{1, 13};

}  // namespace castlint
