#include "rules/registry.h"

namespace castlint {

#define CASTLINT_RULE(rule) extern const Rule rule;
#include "rules/rules.def"
#undef CASTLINT_RULE

std::span<const Rule* const> all_rules() {
  static constexpr const Rule* kRules[] = {
#define CASTLINT_RULE(rule) &(rule),
#include "rules/rules.def"
#undef CASTLINT_RULE
  };
  return kRules;
}

const Rule* find_rule(std::string_view key) {
  for (const Rule* rule : all_rules()) {
    if (rule->code == key || rule->name == key) return rule;
  }
  return nullptr;
}

}  // namespace castlint
