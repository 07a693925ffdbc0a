#include "analyzer/torch/dtype_rules.h"

namespace castlint {
namespace {

size_t slot_at(std::string_view text, size_t position) { return static_cast<size_t>(text[position] - '0'); }

bool is_among(std::string_view kinds, const Held& held) { return kinds.find(held.kind) != std::string_view::npos; }

std::optional<Breach> breach_of(std::string_view rule, const Slots& slots) {
  if (rule[0] == '~') return std::nullopt;
  const size_t first = slot_at(rule, 0);
  const Held& one = slots.at(first);
  if (rule[1] == ':') return is_among(rule.substr(2), one) ? std::optional(Breach{first}) : std::nullopt;
  const size_t second = slot_at(rule, 1);
  const Held& other = slots.at(second);
  const size_t slash = rule.find('/');
  const bool refused = rule[2] == '!'
                           ? one.is_tensor() && other.is_tensor() && one.kind != other.kind
                           : is_among(rule.substr(3, slash - 3), one) && is_among(rule.substr(slash + 1), other);
  return refused ? std::optional(Breach{first, second}) : std::nullopt;
}

}  // namespace

std::optional<Breach> DtypeRules::breach(Slots slots) const {
  for (size_t at = text_.find('~'); at != std::string_view::npos; at = text_.find('~', at + 1)) {
    Held& held = slots.at(slot_at(text_, at + 1));
    if (held.is_tensor() && !held.dimensioned) held = {};
  }
  for (size_t start = 0; start < text_.size();) {
    const size_t end = std::min(text_.find(' ', start), text_.size());
    if (const std::optional<Breach> found = breach_of(text_.substr(start, end - start), slots)) return found;
    start = end + 1;
  }
  return std::nullopt;
}

bool DtypeRules::takes(size_t slot, Dtype dtype) const {
  Slots slots;
  slots.at(slot) = {info(dtype).letter, true};
  return !breach(slots);
}

}  // namespace castlint
