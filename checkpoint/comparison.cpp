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

// Each part of a name that follows a dot or a colon, the longest first.
std::vector<std::string_view> endings_of(std::string_view name) {
  std::vector<std::string_view> endings;
  for (size_t at = 0; (at = name.find_first_of(".:", at)) != std::string_view::npos;)
    endings.push_back(name.substr(++at));
  return endings;
}

// Takes out the tensors that have only gained or lost a prefix, such as `model.` or `module.`.
void pair_by_endings(Checkpoint& lost, Checkpoint& added, Conversion& conversion) {
  using Key = std::pair<std::string_view, uint64_t>;
  std::map<Key, std::vector<const SavedTensor*>> by_ending;
  std::map<Key, const SavedTensor*> by_name;
  for (const SavedTensor& tensor : lost) {
    by_name[{tensor.name, tensor.elements}] = &tensor;
    for (const std::string_view ending : endings_of(tensor.name))
      by_ending[{ending, tensor.elements}].push_back(&tensor);
  }
  std::set<std::string> paired;
  std::erase_if(added, [&](const SavedTensor& tensor) {
    const auto longer = by_ending.find({tensor.name, tensor.elements});
    std::vector<const SavedTensor*> olds =
        longer != by_ending.end() ? longer->second : std::vector<const SavedTensor*>();
    for (const std::string_view ending : endings_of(tensor.name)) {
      if (const auto shorter = by_name.find({ending, tensor.elements}); shorter != by_name.end())
        olds.push_back(shorter->second);
    }
    if (olds.empty()) return false;
    // Of a model and its average, either may have been taken.
    const auto same = std::ranges::find(olds, tensor.dtype, &SavedTensor::dtype);
    if (same == olds.end()) conversion.changed.push_back({tensor.name, olds[0]->dtype, tensor.dtype});
    return paired.insert((same != olds.end() ? *same : olds[0])->name), true;
  });
  std::erase_if(lost, [&](const SavedTensor& tensor) { return paired.contains(tensor.name); });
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
  pair_by_endings(lost, added, conversion);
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
