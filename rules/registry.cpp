#include "rules/registry.h"

#include <fmt/core.h>

#include "base/text.h"

namespace castlint {

#define CASTLINT_RULE(rule) \
  namespace rules::rule {   \
  extern const Rule kRule;  \
  }
#include "rules/rules.def"
#undef CASTLINT_RULE

std::span<const Rule* const> all_rules() {
  static constexpr const Rule* kRules[] = {
#define CASTLINT_RULE(rule) &rules::rule::kRule,
#include "rules/rules.def"
#undef CASTLINT_RULE
  };
  return kRules;
}

std::string unknown_rule(std::string_view key) {
  std::vector<std::string_view> known{"ALL"};
  for (const Rule* rule : all_rules()) known.insert(known.end(), {rule->code, rule->name});
  const std::string_view near = closest(key, known);
  return fmt::format("unknown rule `{}`{}", key, near.empty() ? "" : fmt::format("; did you mean `{}`?", near));
}

const Rule* find_rule(std::string_view key) {
  for (const Rule* rule : all_rules()) {
    if (rule->code == key || rule->name == key) return rule;
  }
  return nullptr;
}

}  // namespace castlint
