#include <numeric>
#include <set>

#include "base/text.h"
#include "checkpoint/checkpoint.h"

namespace castlint {
namespace {

uint64_t elements_of(const Checkpoint& checkpoint) {
  return std::transform_reduce(checkpoint.begin(), checkpoint.end(), uint64_t{0}, std::plus(),
                               [](const SavedTensor& one) { return one.elements; });
}

}  // namespace

std::map<std::string, DtypeTotal> totals_of(const Checkpoint& checkpoint) {
  std::map<std::string, DtypeTotal> totals;
  for (const SavedTensor& tensor : checkpoint) {
    DtypeTotal& total = totals[tensor.dtype];
    total = {total.tensors + 1, total.elements + tensor.elements, total.bytes + tensor.bytes};
  }
  return totals;
}

Conversion compare(const Checkpoint& before, const Checkpoint& after) {
  std::multimap<std::string_view, const SavedTensor*> unpaired;
  for (const SavedTensor& tensor : before) unpaired.emplace(tensor.name, &tensor);
  Conversion conversion;
  Checkpoint added;
  for (const SavedTensor& tensor : after) {
    const auto old = unpaired.lower_bound(tensor.name);
    if (old == unpaired.end() || old->first != tensor.name) {
      added.push_back(tensor);
      continue;
    }
    if (old->second->dtype != tensor.dtype)
      conversion.changed.push_back({tensor.name, old->second->dtype, tensor.dtype});
    unpaired.erase(old);
  }
  Checkpoint lost;
  for (const auto& [name, tensor] : unpaired) lost.push_back(*tensor);
  // Under new names, a dtype has changed if there was none of it, or if the same elements are spread otherwise.
  const std::map<std::string, DtypeTotal> known = totals_of(before);
  std::map<std::string, DtypeTotal> had = totals_of(lost);
  std::map<std::string, DtypeTotal> has = totals_of(added);
  const bool only_renamed = elements_of(lost) == elements_of(added);
  for (const SavedTensor& tensor : added) {
    if (!known.contains(tensor.dtype) || (only_renamed && has[tensor.dtype].elements > had[tensor.dtype].elements))
      conversion.changed.push_back({tensor.name, "", tensor.dtype});
  }
  conversion.lost_names = lost.size();
  conversion.new_names = added.size();
  return conversion;
}

std::string name_pattern(std::string_view name) {
  std::string pattern;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool starts_number = is_digit(name[at]) && (at == 0 || contains("./:", name.substr(at - 1, 1)));
    if (starts_number) at = std::min(name.find_first_not_of("0123456789", at), name.size()) - 1;
    pattern += starts_number ? '*' : name[at];
  }
  return pattern;
}

}  // namespace castlint
