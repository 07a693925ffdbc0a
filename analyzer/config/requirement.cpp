#include "analyzer/config/requirement.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr std::pair<std::string_view, VersionRange Versions::*> kPackages[] = {
    {"torch", &Versions::torch},
    {"pytorch", &Versions::torch},
    {"pytorch-cpu", &Versions::torch},
    {"pytorch-gpu", &Versions::torch},
    {"deepspeed", &Versions::deepspeed},
    {"accelerate", &Versions::accelerate},
    {"python", &Versions::python},
    {"lightning", &Versions::lightning},
    {"pytorch-lightning", &Versions::pytorch_lightning},
};

std::string_view up_to(std::string_view text, std::string_view stops) {
  return text.substr(0, text.find_first_of(stops));
}

std::string_view leading_name(std::string_view text) {
  const auto other = [](char c) { return !is_name_char(c) && c != '-' && c != '.'; };
  return text.substr(0, std::ranges::find_if(text, other) - text.begin());
}

// The name and the version in the last part of a URL; the version is empty unless that is a wheel or an archive.
std::pair<std::string, std::string> named_by(std::string_view url) {
  std::string_view path = up_to(url, "#?");
  if (url.starts_with("git+")) path = path.substr(0, path.find('@', path.find('/', path.find("//") + 2)));
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string file = replace_all(lowercase(path.substr(path.rfind('/') + 1)), "%2b", "+");
  for (const std::string_view suffix : {".whl", ".tar.gz", ".zip"}) {
    if (!file.ends_with(suffix)) continue;
    const std::vector<std::string_view> parts = split({file.data(), file.size() - suffix.size()}, '-');
    if (parts.size() > 1 && is_digit(parts[1].empty() ? ' ' : parts[1][0]))
      return {std::string(parts[0]), std::string(parts[1])};
  }
  return {file.ends_with(".git") ? file.substr(0, file.size() - 4) : file, ""};
}

Releases checked(const std::optional<Releases>& releases, std::string_view text) {
  if (!releases) throw Error(fmt::format("`{}` is not a valid requirement", printable(text.substr(0, 80))));
  return *releases;
}

// Where requirements contradict each other, any of them may be the one that is meant.
Releases together(const Releases& a, const Releases& b) {
  const Releases both = a & b;
  return both.empty() ? Releases(widened(a.hull(), b.hull())) : both;
}

}  // namespace

VersionRange Versions::* package_named(std::string_view name) {
  const std::string normal = replace_all(lowercase(name), "_", "-");
  const auto* found = std::ranges::find(kPackages, normal, [](const auto& entry) { return entry.first; });
  return found != std::end(kPackages) ? found->second : nullptr;
}

bool mentions_package(std::string_view text) {
  const std::string lower = lowercase(text);
  return std::ranges::any_of(kPackages, [&](const auto& entry) { return contains(lower, entry.first); });
}

Releases releases_at(std::string_view url) {
  return Releases::of_pep440("==" + named_by(url).second).value_or(Releases(kAnyRelease));
}

std::optional<Requirement> read_pip_requirement(std::string_view text) {
  text = trim(text);
  const size_t semicolon = std::min(text.find(';'), text.size());
  const std::string_view whole = trim(text.substr(0, semicolon));
  std::string name(leading_name(whole));
  std::string_view rest = trim(whole.substr(name.size()));
  if (rest.starts_with('[')) rest = trim(rest.substr(std::min(rest.find(']'), rest.size() - 1) + 1));
  const bool bare_url = !rest.starts_with('@') && (contains(whole, "/") || whole.ends_with(".whl"));
  if (bare_url) {
    const size_t egg = whole.find("egg=");
    name = egg != std::string_view::npos ? std::string(leading_name(whole.substr(egg + 4))) : named_by(whole).first;
  }
  const auto package = package_named(name);
  if (package == nullptr) return std::nullopt;
  if (rest.starts_with('(') && rest.ends_with(')')) rest = rest.substr(1, rest.size() - 2);
  return Requirement{package,
                     bare_url                ? releases_at(whole)
                     : rest.starts_with('@') ? releases_at(trim(rest.substr(1)))
                                             : checked(Releases::of_pep440(rest), text),
                     read_marker(text.substr(std::min(semicolon + 1, text.size())))};
}

std::optional<Requirement> read_conda_requirement(std::string_view text) {
  std::string_view rest = trim(text);
  if (const size_t channel = rest.rfind("::"); channel != std::string_view::npos) rest.remove_prefix(channel + 2);
  const auto package = package_named(leading_name(rest));
  if (package == nullptr) return std::nullopt;
  rest = trim(rest.substr(leading_name(rest).size()));
  if (const size_t key = rest.find("version="); key != std::string_view::npos) {
    rest.remove_prefix(key + 8);
    rest = rest.starts_with('"') || rest.starts_with('\'') ? up_to(rest.substr(1), "'\"") : up_to(rest, ",]");
  }
  // The build follows the version after a space or an equals sign, where no operator leads to it.
  constexpr std::string_view kJoiners = "<>=!~,| ";
  std::string version;
  for (rest = trim(up_to(rest, "[")); !rest.empty(); rest.remove_prefix(1)) {
    const bool complete = !version.empty() && !contains(kJoiners, {&version.back(), 1});
    if (complete && (rest[0] == '=' || (rest[0] == ' ' && trim(rest).find_first_of("<>!,|") != 0))) break;
    version += rest[0];
  }
  return Requirement{package, checked(Releases::of_conda(version), text)};
}

VersionRange allowed_by(const std::vector<Requirement>& requirements, VersionRange Versions::* package,
                        const Environments& environments) {
  std::optional<VersionRange> all;
  const auto allow = [&](const Releases& releases) { all = all ? widened(*all, releases.hull()) : releases.hull(); };
  for (size_t environment = 0; environment < environments.size(); ++environment) {
    std::map<std::string_view, Releases> groups;
    std::vector<Releases> optional;
    for (const Requirement& one : requirements) {
      if (one.package != package || !environments[environment] || !one.marker.perhaps[environment]) continue;
      const Releases releases = one.releases.empty() ? Releases(kAnyRelease) : one.releases;
      if (one.marker.surely[environment]) {
        groups[one.group] = together(groups[one.group], releases);
      } else {
        optional.push_back(releases);
      }
    }
    const Releases common = groups.contains("") ? groups[""] : Releases();
    for (const auto& group : groups) allow(together(common, group.second));
    for (const Releases& releases : optional) allow(together(common, releases));
  }
  return all.value_or(VersionRange());
}

}  // namespace castlint
