#include "analyzer/config/markers.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

struct Platform {
  std::string_view sys_platform, platform_system, os_name, platform_machine;
};

constexpr Platform kPlatforms[] = {
    {"linux", "Linux", "posix", "x86_64"},  {"linux", "Linux", "posix", "aarch64"},
    {"darwin", "Darwin", "posix", "arm64"}, {"darwin", "Darwin", "posix", "x86_64"},
    {"win32", "Windows", "nt", "AMD64"},
};
constexpr int kOldestPython = 5;
constexpr int kLatePatch = 99;
constexpr int kMaxMarkerDepth = 32;

Version python_in(size_t environment) {
  const auto index = static_cast<int>(environment / std::size(kPlatforms));
  return {3, kOldestPython + index / 2, index % 2 * kLatePatch};
}

// The value of a quoted string or a variable; nothing for a variable that environments do not settle.
std::optional<std::string> marker_value(std::string_view token, size_t environment) {
  const Platform& platform = kPlatforms[environment % std::size(kPlatforms)];
  const Version python = python_in(environment);
  if (token[0] == '"' || token[0] == '\'') return std::string(token.substr(1, token.size() - 2));
  if (token == "python_version") return fmt::format("3.{}", python.minor);
  if (token == "python_full_version") return fmt::format("3.{}.{}", python.minor, python.patch);
  if (token == "sys_platform") return std::string(platform.sys_platform);
  if (token == "platform_system") return std::string(platform.platform_system);
  if (token == "os_name") return std::string(platform.os_name);
  if (token == "platform_machine") return std::string(platform.platform_machine);
  return std::nullopt;
}

std::optional<bool> marker_holds(const std::string& left, std::string_view comparison, const std::string& right) {
  if (one_of(comparison, {"in", "not in"})) return contains(right, left) == (comparison == "in");
  const std::optional<Version> version = Version::parse(left);
  if (const auto releases = version ? Releases::of_pep440(std::string(comparison) + right) : std::nullopt)
    return releases->has(*version);
  if (one_of(comparison, {"==", "!="})) return (left == right) == (comparison == "==");
  return std::nullopt;
}

class MarkerParser {
 public:
  explicit MarkerParser(std::string_view text) : rest_(trim(text)) {}

  Marker run() {
    const Marker marker = either(0);
    if (!rest_.empty()) throw Error("text follows the marker");
    return marker;
  }

 private:
  std::string_view peek() const {
    if (rest_.empty()) return {};
    if (rest_[0] == '"' || rest_[0] == '\'') return rest_.substr(0, rest_.find(rest_[0], 1) + 1);
    const size_t word = std::ranges::find_if_not(rest_, is_name_char) - rest_.begin();
    return rest_.substr(0, std::max({word, rest_.find_first_not_of("<>=!~"), size_t{1}}));
  }

  std::string_view next() {
    const std::string_view token = peek();
    if (token.empty()) throw Error("the marker ends early");
    rest_ = trim(rest_.substr(token.size()));
    return token;
  }

  bool take(std::string_view token) { return peek() == token && !next().empty(); }

  Marker either(int depth) {
    Marker marker = both(depth);
    while (take("or")) marker = marker | both(depth);
    return marker;
  }

  Marker both(int depth) {
    Marker marker = single(depth);
    while (take("and")) marker = marker & single(depth);
    return marker;
  }

  Marker single(int depth) {
    if (depth < kMaxMarkerDepth && take("(")) {
      const Marker marker = either(depth + 1);
      if (!take(")")) throw Error("a bracket is not closed");
      return marker;
    }
    const std::string_view left = next();
    const std::string_view comparison = take("not") && take("in") ? "not in" : next();
    const std::string_view right = next();
    Marker marker;
    for (size_t environment = 0; environment < marker.surely.size(); ++environment) {
      const auto a = marker_value(left, environment);
      const auto b = marker_value(right, environment);
      const std::optional<bool> holds = a && b ? marker_holds(*a, comparison, *b) : std::nullopt;
      marker.surely[environment] = holds == true;
      marker.perhaps[environment] = holds != false;
    }
    // It speaks of a platform that is not in the table.
    return marker.perhaps.none() && !contains(left, "python") && !contains(right, "python") ? kPerhaps : marker;
  }

  std::string_view rest_;
};

}  // namespace

Marker read_marker(std::string_view text) {
  try {
    return trim(text).empty() ? Marker() : MarkerParser(text).run();
  } catch (const Error&) {
    return kPerhaps;
  }
}

Environments with_python(const Releases& pythons) {
  Environments found;
  for (size_t environment = 0; environment < found.size(); ++environment) {
    const int minor = python_in(environment).minor;
    found[environment] = !(pythons & Releases({Version{3, minor}, Version{3, minor + 1}})).empty();
  }
  return found;
}

}  // namespace castlint
