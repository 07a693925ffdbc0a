#include <fmt/core.h>

#include "report/report.h"

namespace castlint {

void print_statistics(Entries entries, bool unsafe, const CapCounts& caps, bool json, Console& console) {
  struct Row {
    const Rule* rule = nullptr;
    size_t count = 0;
    size_t fixable = 0;
  };
  std::map<std::string_view, Row> by_code;
  for (const Entry& entry : entries) {
    Row& row = by_code[entry.finding->rule->code];
    row = {entry.finding->rule, row.count + 1, row.fixable + (entry.fixable(unsafe) ? 1 : 0)};
  }
  std::vector<Row> rows;
  rows.reserve(by_code.size());
  for (const auto& [code, row] : by_code) rows.push_back(row);
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) { return a.count > b.count; });
  if (json) console.print("[");
  for (const Row& row : rows) {
    if (json) {
      console.print(fmt::format(R"({}{{"code": "{}", "name": "{}", "count": {}, "fixable": {}, "fixable_count": {}}})",
                                &row == rows.data() ? "" : ",\n ", row.rule->code, row.rule->name, row.count,
                                row.fixable == row.count, row.fixable));
    } else {
      console.print(fmt::format("{:>{}}\t{}\t[{}] {}\n", row.count, std::to_string(rows[0].count).size(),
                                row.rule->code,
                                row.fixable == row.count ? '*'
                                : row.fixable > 0        ? '-'
                                                         : ' ',
                                row.rule->name));
    }
  }
  const std::string limits =
      fmt::format("Limits met, past which a value is unknown: {} of steps, {} of depth, {} of options.", caps.steps,
                  caps.depth, caps.options);
  console.print(json ? "]\n" : limits + "\n");
  if (json) console.remark(limits);
}

}  // namespace castlint
