#include "analyzer/torch/ops.h"

#include <stdexcept>
#include <string>
#include <unordered_map>

#include "base/text.h"

namespace castlint {

extern const std::string_view kOpTable;  // ops.tsv, embedded by the build
extern const std::string_view kCudaOpTable;

namespace {

template <typename Enum>
Enum named(std::string_view word, std::initializer_list<std::string_view> names) {
  const auto* found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) throw std::logic_error("the op table has an unknown word: " + std::string(word));
  return static_cast<Enum>(found - names.begin());
}

Autocasts autocasts(std::string_view word) {
  return named<Autocasts>(word, {"no", "lower", "float32", "widest", "refuses", "unknown", "float16"});
}

OpInfo parse_row(std::string_view row) {
  std::vector<std::string_view> cells = split(row, '\t');
  cells.resize(10);
  OpInfo op{cells.at(0),
            {},
            named<Combine>(cells.at(2), {"first", "promote", "promote-all", "strict", "strict-dims", "agree"}),
            named<Shaping>(cells.at(3), {"broadcast", "keep", "reduce", "reshape", "grow", "shrink", "loss", "matmul",
                                         "scalar", "dimensioned", "any", "matrix", "squeeze"}),
            named<Returns>(cells.at(4), {"tensor", "view", "like", "self", "many", "indexed", "extremum", "stateful",
                                         "flag", "one-state", "two-states", "other"}),
            {cells[5], DtypeRules(cells[8])},
            {},
            autocasts(cells.at(6)),
            autocasts(cells.at(7)),
            DtypeRules(cells[9])};
  uint8_t slot = 0;
  for (const std::string_view word : words(cells[1])) {
    const std::string_view name = word.substr(0, word.find_first_of("*+"));
    const size_t marks = word.size() - name.size();
    op.parameters.push_back({name, marks > 0, word.ends_with('*'), marks > 1, slot});
    slot += marks;
  }
  const std::string_view last = last_component(op.name.substr(0, op.name.find('/')));
  op.base_name = last.ends_with('_') && !last.ends_with("__") ? last.substr(0, last.size() - 1) : last;
  return op;
}

struct Tables {
  std::unordered_map<std::string_view, OpInfo> ops;
  std::unordered_map<std::string_view, const OpInfo*> methods;

  Tables() {
    constexpr std::string_view kMethod = "Tensor.";
    for (const std::string_view row : split(kOpTable, '\n')) {
      if (row.empty() || row.starts_with('#')) continue;
      const OpInfo& op = ops.emplace(row.substr(0, row.find('\t')), parse_row(row)).first->second;
      if (op.name.starts_with(kMethod)) methods.emplace(op.name.substr(kMethod.size()), &op);
    }
    for (const std::string_view row : split(kCudaOpTable, '\n')) {
      const std::vector<std::string_view> cells = split(row, '\t');
      const auto found = cells.empty() ? ops.end() : ops.find(cells[0]);
      if (found == ops.end()) continue;
      found->second.cuda = {cells.at(1), DtypeRules(cells.at(2))};
      found->second.places = cells.at(3);
      found->second.on_cuda = autocasts(cells.at(4));
    }
  }
};

const Tables& tables() {
  static const Tables loaded;
  return loaded;
}

}  // namespace

const OpParameter& OpInfo::parameter_at(size_t slot) const {
  return *std::find_if(parameters.rbegin(), parameters.rend(),
                       [slot](const OpParameter& one) { return one.tensor && one.slot <= slot; });
}

Dtype OpInfo::result(Dtype dtype, Dtype default_dtype) const {
  char letter = result_letter(dtype);
  if (dtype == Dtype::Unknown) {
    // Comparisons and index searches give one dtype whatever goes in.
    const char first = result_letter(Dtype::Float32);
    const bool fixed = (first == 'b' || first == 'l') &&
                       cpu.results.find_first_not_of(std::string{first, '-', '?'}) == std::string::npos;
    if (fixed) letter = first;
  }
  if (letter == 'D') return default_dtype;
  for (int index = 1; index <= kDtypeCount; ++index) {
    if (info(static_cast<Dtype>(index)).letter == letter) return static_cast<Dtype>(index);
  }
  // An op with no half kernel on the CPU may have one elsewhere, and then it acts as it does on float32.
  return cpu.result_letter(dtype) == '-' && letter == '?' && is_half(dtype) && result_letter(Dtype::Float32) == 'f'
             ? dtype
             : Dtype::Unknown;
}

const OpInfo* find_op(std::string_view name) {
  const auto found = tables().ops.find(name);
  return found == tables().ops.end() ? nullptr : &found->second;
}

const OpInfo* find_method(std::string_view name) {
  const auto found = tables().methods.find(name);
  return found == tables().methods.end() ? nullptr : found->second;
}

}  // namespace castlint
