#include "driver/selectors.h"

#include "base/text.h"

namespace castlint {
namespace {

size_t best_of(const std::optional<Words>& list, const Rule& rule, bool selecting = false) {
  size_t most = 0;
  for (const std::string& selector : list.value_or(Words()))
    most = std::max(most, specificity(selector, rule, selecting));
  return most;
}

}  // namespace

size_t specificity(std::string_view selector, const Rule& rule, bool selecting) {
  if (selector == rule.code || selector == rule.name) return 10;
  if (selector == "ALL") return 1;
  if (selector.starts_with("TOR")) return contains(rule.aliases, selector) ? selector.size() : 0;
  return selector.size() >= 2 && rule.code.starts_with(selector) && !(selecting && rule.opt_in) ? selector.size() : 0;
}

bool enabled_after(const Options& layer, const Rule& rule, bool before) {
  const size_t selected = std::max(best_of(layer.select, rule, true), best_of(layer.extend_select, rule, true));
  const size_t ignored = best_of(layer.ignore, rule);
  return selected > 0 || ignored > 0 ? selected > ignored : before && !layer.select;
}

bool fixable_after(const Options& layer, const Rule& rule, bool before) {
  const size_t allowed = best_of(layer.fixable, rule);
  const size_t refused = best_of(layer.unfixable, rule);
  return allowed > 0 || refused > 0 ? allowed > refused : before && !layer.fixable;
}

std::optional<Severity> severity_after(const Options& layer, const Rule& rule, std::optional<Severity> before) {
  size_t most = 1;
  for (const std::string& entry : layer.severity.value_or(Words())) {
    const size_t closeness = specificity(entry.substr(0, entry.find(':')), rule);
    if (closeness < most) continue;
    most = closeness;
    before = entry.ends_with(":error") ? Severity::Error : Severity::Warning;
  }
  return before;
}

}  // namespace castlint
