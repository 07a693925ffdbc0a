#include "search/seeds.h"

#include <bitset>

#include "analyzer/torch/version.h"
#include "search/seed_table.h"

namespace castlint {
namespace {

using K = NodeKind;

struct Entry {
  std::string_view word;
  const SeedRow* row;
};

bool is_written_so(std::string_view code, const Entry& entry) {
  constexpr std::string_view kBlanks = " \t\r\n\\";
  for (size_t at = code.find(entry.word); at != std::string_view::npos; at = code.find(entry.word, at + 1)) {
    const size_t end = at + entry.word.size();
    if (at == 0 || end == code.size()) return true;
    if (is_name_char(code[at - 1]) || is_name_char(code[end])) continue;
    const char before = code[std::min(code.find_last_not_of(kBlanks, at - 1), at)];
    const char after = code[std::min(code.find_first_not_of(kBlanks, end), code.size() - 1)];
    if (entry.row->fits(before, after)) return true;
  }
  return false;
}

class Table {
 public:
  Table() {
    for (const SeedRow& row : seed_table()) {
      for (const std::string_view word : words(row.words)) {
        rows_.emplace(NameSet::hash(word), Entry{word, &row});
        slots_.set(NameSet::hash(word) % slots_.size());
      }
    }
  }

  const Entry* find(uint32_t word) const {
    const auto found = slots_[word % slots_.size()] ? rows_.find(word) : rows_.end();
    return found != rows_.end() ? &found->second : nullptr;
  }

 private:
  std::bitset<8192> slots_;
  std::unordered_map<uint32_t, Entry> rows_;
};

const Table kTable;

bool has_old_where(const Unit& unit, const AnalysisSettings& settings) {
  return settings.versions.torch.all_before(kWherePromotesSince) && unit.mentions.has("where");
}

}  // namespace

bool may_hold_seed(std::string_view code, const Unit& unit, const AnalysisSettings& settings) {
  return has_old_where(unit, settings) || std::ranges::any_of(unit.mentions.hashes(), [&](uint32_t word) {
           const Entry* entry = kTable.find(word);
           return entry != nullptr && (entry->row->fits == nullptr || is_written_so(code, *entry));
         });
}

std::vector<const Node*> seeds_in(const Tree& tree, const Unit& unit, const AnalysisSettings& settings) {
  std::vector<const Node*> seeds;
  const bool old_where = has_old_where(unit, settings);
  for (const Node& node : tree.nodes) {
    if (!one_of(node.kind, {K::Name, K::Attribute, K::Keyword, K::String}) || node.text_size > 40) continue;
    const std::string_view text =
        node.is(K::String) ? last_component(node.text().substr(0, node.text().find(':'))) : node.text();
    const Entry* entry = kTable.find(NameSet::hash(text));
    if (entry != nullptr ? entry->row->test({node, unit}) : old_where && text == "where") seeds.push_back(&node);
  }
  return seeds;
}

bool is_special_import(std::string_view name) {
  const Entry* entry = kTable.find(NameSet::hash(name));
  return entry != nullptr && entry->row->under_any_name;
}

}  // namespace castlint
