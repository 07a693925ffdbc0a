#include "analyzer/torch/version.h"

#include <fmt/core.h>

#include <charconv>
#include <vector>

namespace castlint {
namespace {

std::vector<int> numbers(std::string_view text) {
  std::vector<int> parts;
  const char* end = text.data() + text.size();
  for (const char* at = text.data(); parts.size() < 3; ++at) {
    int part = 0;
    const auto [stop, error] = std::from_chars(at, end, part);
    if (error != std::errc() || part < 0 || part > 1000000) break;
    parts.push_back(part);
    if ((at = stop) == end || *at != '.') break;
  }
  return parts;
}

Version version_of(std::vector<int> parts) {
  parts.resize(3);
  return {parts[0], parts[1], parts[2]};
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  const std::vector<int> parts = numbers(text);
  return parts.empty() ? std::nullopt : std::optional(version_of(parts));
}

std::string Version::text() const {
  return patch == 0 ? fmt::format("{}.{}", major, minor) : fmt::format("{}.{}.{}", major, minor, patch);
}

std::optional<VersionRange> VersionRange::exactly(std::string_view text) {
  std::vector<int> parts = numbers(text);
  if (parts.empty()) return std::nullopt;
  const Version lowest = version_of(parts);
  ++parts.back();
  return VersionRange{lowest, version_of(parts)};
}

}  // namespace castlint
