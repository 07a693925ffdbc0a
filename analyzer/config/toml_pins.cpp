// The packaging files that are TOML.
#include <fmt/core.h>

#include <span>

#include "analyzer/config/pin_files.h"
#include "analyzer/config/toml_parser.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

// A value that may be one thing or a list of them.
std::span<const ConfigNode> one_or_many(const ConfigNode& node) {
  return node.type == ConfigNode::Type::List ? std::span(node.children) : std::span(&node, 1);
}

// Nothing when the package comes from an index.
std::optional<Releases> releases_from_source(const ConfigNode& table) {
  if (table.find("git") != nullptr) return Releases(kAnyRelease);
  for (const char* key : {"url", "path", "file"}) {
    if (const ConfigNode* place = table.find(key)) return releases_at(place->text);
  }
  return std::nullopt;
}

// A dependency as Poetry and Pipenv write it: a version, or a table.
Requirement table_requirement(const std::string& name, const ConfigNode& value) {
  const std::string& version = value.type == ConfigNode::Type::Map ? value["version"].text : value.text;
  std::optional<Releases> releases = releases_from_source(value);
  if (!releases && !(releases = Releases::of_poetry(version)))
    throw Error(fmt::format("`{}` is not a valid version of {}", printable(version.substr(0, 80)), name));
  Marker marker = read_marker(value["markers"].text);
  if (const ConfigNode* platform = value.find("platform"))
    marker = marker & read_marker(fmt::format("sys_platform == '{}'", platform->text));
  for (const char* variable : {"sys_platform", "platform_system", "platform_machine", "os_name", "python_version"}) {
    if (const ConfigNode* test = value.find(variable)) marker = marker & read_marker(variable + (" " + test->text));
  }
  if (const std::optional<Releases> pythons = Releases::of_poetry(value["python"].text))
    marker = marker & Marker{with_python(*pythons), with_python(*pythons)};
  return {package_named(name), *releases, value["optional"].is(true) ? marker & kPerhaps : marker};
}

void add_table(const ConfigNode& table, const std::string& group, PinFile& pins) {
  for (const ConfigNode& entry : table.children) {
    if (package_named(entry.key) == nullptr) continue;
    for (const ConfigNode& value : one_or_many(entry)) {
      Requirement requirement = table_requirement(entry.key, value);
      if (entry.children.size() > 1 && &value != &entry) requirement.marker = requirement.marker & kPerhaps;
      pins.add(requirement, group);
    }
  }
}

void add_uv(const ConfigNode& uv, PinFile& pins) {
  pins.add_pip(uv["constraint-dependencies"], "");
  pins.add_pip(uv["override-dependencies"], "overrides");
  pins.add_pip(uv["dev-dependencies"], "dev");
  for (const ConfigNode& entry : uv["sources"].children) {
    const auto package = package_named(entry.key);
    for (const ConfigNode& place : one_or_many(entry)) {
      const std::optional<Releases> releases = releases_from_source(place);
      const Marker when = place.find("extra") != nullptr || place.find("group") != nullptr ? kPerhaps : Marker();
      if (package != nullptr && releases)
        pins.add(Requirement{package, *releases, read_marker(place["marker"].text) & when}, "");
    }
  }
}

}  // namespace

void pin_formats::pyproject(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  const ConfigNode file = parse_toml(source);
  const ConfigNode& project = file["project"];
  const ConfigNode& tool = file["tool"];
  pins.add_python(project["requires-python"].text);
  pins.add_pip(project["dependencies"], "");
  for (const ConfigNode* lists :
       {&project["optional-dependencies"], &file["dependency-groups"], &tool["pdm"]["dev-dependencies"]}) {
    for (const ConfigNode& list : lists->children) pins.add_pip(list, list.key);
  }
  const auto include = [&](const ConfigNode& table, const std::string& group) {
    for (const ConfigNode& name : one_or_many(table["file"])) {
      if (!name.text.empty()) pins.include(source, name.text, group);
    }
  };
  const ConfigNode& dynamic = tool["setuptools"]["dynamic"];
  include(dynamic["dependencies"], "");
  for (const ConfigNode& extra : dynamic["optional-dependencies"].children) include(extra, extra.key);
  const ConfigNode& poetry = tool["poetry"];
  add_table(poetry["dependencies"], "", pins);
  add_table(poetry["dev-dependencies"], "dev", pins);
  for (const ConfigNode& group : poetry["group"].children) add_table(group["dependencies"], group.key, pins);
  add_uv(tool["uv"], pins);
}

void pin_formats::pipfile(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  const ConfigNode file = parse_toml(source);
  if (const ConfigNode* python = file["requires"].find("python_version")) pins.add_python(python->text + ".*");
  add_table(file["packages"], "", pins);
  add_table(file["dev-packages"], "dev", pins);
}

void pin_formats::toml_lock(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  // Lock files are large and written by a program, so only the entries that matter are parsed.
  const std::string_view text = source.text();
  const std::string_view header = contains(text, "[[packages]]") ? "[[packages]]" : "[[package]]";
  for (size_t at = 0; (at = text.find(header, at)) != std::string_view::npos;) {
    at += header.size();
    const std::string_view entry = text.substr(at, text.find(header, at) - at);
    if (!mentions_package(entry.substr(0, entry.find("version")))) continue;
    const ConfigNode package = parse_toml(SourceFile(source.path(), std::string(entry)));
    if (package.find("version") == nullptr) continue;
    const bool commit = package["source"].find("git") != nullptr || package["source"]["type"].text == "git" ||
                        package.find("git") != nullptr || package.find("vcs") != nullptr;
    std::optional<Requirement> locked = read_pip_requirement(package["name"].text + "==" + package["version"].text);
    if (locked && commit) locked->releases = Releases(kAnyRelease);
    pins.add(locked, std::to_string(at));
  }
}

}  // namespace castlint
