#include "rules/messages.h"

#include "base/text.h"
#include "rules/registry.h"

namespace castlint {

extern const std::string_view kMessageTable;  // embedded by the build

namespace {

bool fits(std::string_view message, std::string_view text) {
  if (contains(text, " ") && contains(message, text)) return true;
  const std::string pattern = replace_all(message, "…", "\n");
  size_t at = 0;
  for (const std::string_view part : split(pattern, '\n')) {
    if ((at = text.find(part, at)) == std::string_view::npos) return false;
    at += part.size();
  }
  return true;
}

}  // namespace

std::vector<std::string_view> messages_of(const Rule& rule) {
  std::vector<std::string_view> messages;
  for (const std::string_view row : split(kMessageTable, '\n')) {
    const size_t tab = row.find('\t');
    if (tab != std::string_view::npos && contains(row.substr(0, tab), rule.code))
      messages.push_back(row.substr(tab + 1));
  }
  return messages;
}

std::vector<const Rule*> rules_predicting(std::string_view text) {
  const std::string wanted = lowercase(trim(text));
  std::vector<const Rule*> found;
  std::ranges::copy_if(all_rules(), std::back_inserter(found), [&](const Rule* rule) {
    return std::ranges::any_of(messages_of(*rule),
                               [&](std::string_view message) { return fits(lowercase(message), wanted); });
  });
  return found;
}

}  // namespace castlint
