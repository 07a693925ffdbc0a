#include "driver/glob.h"

#include <fnmatch.h>

#include <string>
#include <vector>

#include "base/text.h"

namespace castlint {

bool glob_matches(std::string_view pattern, std::string_view path) {
  const std::vector<std::string_view> names = split(path, '/');
  // reached[i]: the pattern so far can match the first i names.
  std::vector<bool> reached(names.size() + 1);
  reached[0] = true;
  const std::vector<std::string_view> parts = split(pattern, '/');
  for (const std::string_view& part : parts) {
    const bool deep = part == "**";
    // A final `**` needs something to be inside.
    if (!deep || &part == &parts.back()) {
      for (size_t i = names.size(); i > 0; --i) {
        reached[i] = reached[i - 1] && fnmatch(std::string(part).c_str(), std::string(names[i - 1]).c_str(), 0) == 0;
      }
      reached[0] = false;
    }
    for (size_t i = 1; deep && i <= names.size(); ++i) reached[i] = reached[i] || reached[i - 1];
  }
  return reached.back();
}

bool pattern_covers(std::string_view pattern, std::string_view base, std::string_view path) {
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  if (path.starts_with(base) && path.substr(base.size()).starts_with('/')) path.remove_prefix(base.size() + 1);
  const bool anchored = contains(pattern, "/");
  if (pattern.starts_with(base) && pattern.substr(base.size()).starts_with('/')) pattern.remove_prefix(base.size() + 1);
  if (pattern.starts_with("./")) pattern.remove_prefix(2);
  const std::string whole = std::string(anchored ? "" : "**/").append(pattern);
  return glob_matches(whole, path) || glob_matches(whole + "/**", path);
}

}  // namespace castlint
