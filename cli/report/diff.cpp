#include <fmt/core.h>

#include "analyzer/source/text.h"
#include "cli/report/report.h"

namespace castlint {
namespace {

constexpr size_t kContext = 3;

struct Line {
  char mark;
  std::string_view text;
};

// Split as `patch` does, at line feeds alone.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// Fixes are local, so after a difference the two texts meet again at the nearest pair of equal lines.
std::vector<Line> align(const std::vector<std::string_view>& a, const std::vector<std::string_view>& b) {
  std::vector<Line> lines;
  size_t i = 0;
  size_t j = 0;
  const auto meet = [&](size_t x, size_t y) {
    return (x == a.size() && y == b.size()) || (x < a.size() && y < b.size() && a[x] == b[y]);
  };
  while (i < a.size() || j < b.size()) {
    size_t removed = 0;
    size_t distance = 0;
    while (!meet(i + removed, j + distance - removed)) removed = removed == distance ? (++distance, 0) : removed + 1;
    if (distance == 0) lines.push_back({' ', a[i++]}), ++j;
    for (size_t k = 0; k < removed; ++k) lines.push_back({'-', a[i++]});
    for (size_t k = removed; k < distance; ++k) lines.push_back({'+', b[j++]});
  }
  return lines;
}

}  // namespace

void print_diff(const FileChange& change, Console& console) {
  // In the file's own bytes, so that `patch` applies it.
  const SourceFile& source = *change.before;
  const std::string before = encode(source.text(), source.encoding());
  const std::string after = encode(change.after->text(), source.encoding());
  const std::vector<Line> lines = align(lines_of(before), lines_of(after));
  console.print(fmt::format("--- {0}\n+++ {0}\n", console.shown_path(source.path())));
  const auto count = [&](size_t from, size_t to, char other) {
    return std::count_if(lines.begin() + static_cast<ptrdiff_t>(from), lines.begin() + static_cast<ptrdiff_t>(to),
                         [other](const Line& line) { return line.mark != other; });
  };
  for (size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].mark == ' ') continue;
    const size_t first = at - std::min(at, kContext);
    for (size_t next = at; next < lines.size() && next <= at + 2 * kContext; ++next)
      at = lines[next].mark == ' ' ? at : next;
    const size_t end = std::min(lines.size(), at + kContext + 1);
    console.print(
        console.styled(Style::Help, fmt::format("@@ -{},{} +{},{} @@", count(0, first, '+') + 1, count(first, end, '+'),
                                                count(0, first, '-') + 1, count(first, end, '-'))) +
        "\n");
    for (const Line& line : std::span(lines).subspan(first, end - first)) {
      const bool ended = line.text.ends_with('\n');
      const std::string text = line.mark + std::string(line.text.substr(0, line.text.size() - (ended ? 1 : 0)));
      console.print(line.mark == ' ' ? text : console.styled(line.mark == '-' ? Style::Error : Style::Good, text));
      console.print(ended ? "\n" : "\n\\ No newline at end of file\n");
    }
  }
  console.print("\n");
}

}  // namespace castlint
