#include "analyzer/config/pins.h"

#include <filesystem>

#include "base/error.h"
#include "base/file_io.h"
#include "base/text.h"

namespace castlint {
namespace {

// What is installed comes before what is allowed.
constexpr std::string_view kPinFiles[] = {
    "requirements.txt",
    "requirements/requirements.txt",
    "requirements/base.txt",
    "environment.yml",
    "environment.yaml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "Pipfile",
};

std::string_view take_while(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(taken.size());
  return taken;
}

void narrow(VersionRange& range, std::string_view comparison, std::string_view number) {
  const std::optional<VersionRange> series = VersionRange::exactly(number);
  if (!series || !series->lowest) return;
  if (one_of(comparison, {"", "=", "==", "==="})) range = *series;
  if (one_of(comparison, {">=", ">", "~=", "~", "^"})) range.lowest = series->lowest;
  if (comparison == "<") range.below = series->lowest;
  if (comparison == "<=") range.below = series->below;
  if (comparison == "^") range.below = Version{series->lowest->major + 1};
  if (comparison.starts_with('~')) {
    range.below = VersionRange::exactly(number.substr(0, number.rfind('.'))).value_or(*series).below;
  }
}

// `text` follows the package's name.
VersionRange read_specifiers(std::string_view text) {
  if (text.starts_with('[')) text.remove_prefix(std::min(text.find(']'), text.size() - 1) + 1);
  take_while(text, " (");
  // In TOML the specifier is a string after an equals sign.
  const size_t quote = text.find_first_of("\"'");
  const bool quoted = quote != std::string_view::npos && text.starts_with("= ") &&
                      (quote == 2 || text.substr(0, quote).ends_with("version = "));
  if (quoted) text.remove_prefix(quote + 1);
  VersionRange range;
  for (bool first = true;; first = false) {
    const std::string_view comparison = take_while(text, "<>=!~^");
    if (comparison.empty() && !(first && quoted)) return range;
    take_while(text, " ");
    narrow(range, comparison, take_while(text, "0123456789.*"));
    take_while(text, "abcdefghijklmnopqrstuvwxyz0123456789+.");
    if (!contains(take_while(text, " ,"), ",")) return range;
  }
}

}  // namespace

VersionRange find_pin(std::string_view text, std::string_view package) {
  const std::string lower = lowercase(replace_all(text, "\r", "\n"));
  for (std::string_view line : split(lower, '\n')) {
    line = line.substr(0, line.find('#'));
    for (size_t at = line.find(package); at != std::string_view::npos; at = line.find(package, at + 1)) {
      if (at > 0 && (is_name_char(line[at - 1]) || line[at - 1] == '-' || line[at - 1] == '.')) continue;
      if (const std::string_view rest = trim(line.substr(at + package.size()));
          rest.starts_with('@') && contains(rest, "git+"))
        return kAnyRelease;
      if (const VersionRange range = read_specifiers(line.substr(at + package.size())); range.known()) return range;
    }
  }
  return {};
}

bool may_hold_pins(std::string_view name) {
  return std::ranges::any_of(kPinFiles, [&](std::string_view file) { return file.starts_with(name); });
}

Versions read_pins(const std::string& folder) {
  Versions versions;
  for (const std::string_view name : kPinFiles) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) continue;
    std::string text;
    try {
      text = read_file(path.string());
    } catch (const Error&) {
      continue;  // pins are a hint, and the current release is the default
    }
    // `pip freeze` in PowerShell writes UTF-16; requirements are ASCII, so the marks and padding can simply go.
    std::erase_if(text, [](char c) { return c == '\0' || (c & 0x80) != 0; });
    if (!versions.torch.known()) versions.torch = find_pin(text, "torch");
    if (!versions.torch.known()) versions.torch = find_pin(text, "pytorch");
    if (!versions.deepspeed.known()) versions.deepspeed = find_pin(text, "deepspeed");
    if (!versions.accelerate.known()) versions.accelerate = find_pin(text, "accelerate");
  }
  return versions;
}

}  // namespace castlint
