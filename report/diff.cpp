#include <fmt/core.h>

#include "base/line_diff.h"
#include "base/text.h"
#include "report/report.h"

namespace castlint {
namespace {

constexpr size_t kContext = 3;

}  // namespace

void print_diff(const FileChange& change, Console& console) {
  // In the file's own bytes, so that `patch` applies it.
  const SourceFile& source = *change.before;
  const std::string before = source.bytes();
  const std::string after = change.after->bytes();
  const std::vector<DiffLine> lines = align_lines(before, after);
  // `patch` ends a name at its first space, unless a tab follows it.
  const std::string name = console.shown_path(source.path());
  console.print(fmt::format("--- {0}{1}\n+++ {0}{1}\n", name, contains(name, " ") ? "\t" : ""));
  const auto count = [&](size_t from, size_t to, char other) {
    return std::count_if(lines.begin() + static_cast<ptrdiff_t>(from), lines.begin() + static_cast<ptrdiff_t>(to),
                         [other](const DiffLine& line) { return line.mark != other; });
  };
  size_t counted_to = 0;
  ptrdiff_t old_row = 1;
  ptrdiff_t new_row = 1;
  for (size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].mark == ' ') continue;
    const size_t first = at - std::min(at, kContext);
    for (size_t next = at; next < lines.size() && next <= at + 2 * kContext; ++next)
      at = lines[next].mark == ' ' ? at : next;
    const size_t end = std::min(lines.size(), at + kContext + 1);
    old_row += count(counted_to, first, '+');
    new_row += count(std::exchange(counted_to, first), first, '-');
    console.print(console.styled(Style::Help, fmt::format("@@ -{},{} +{},{} @@", old_row, count(first, end, '+'),
                                                          new_row, count(first, end, '-'))) +
                  "\n");
    for (const DiffLine& line : std::span(lines).subspan(first, end - first)) {
      const bool ended = line.text.ends_with('\n');
      std::string text = line.mark + std::string(line.text.substr(0, line.text.size() - (ended ? 1 : 0)));
      if (console.is_watched()) text = printable(text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0)));
      console.print(line.mark == ' ' ? text : console.styled(line.mark == '-' ? Style::Error : Style::Good, text));
      console.print(ended ? "\n" : "\n\\ No newline at end of file\n");
    }
  }
  console.print("\n");
}

}  // namespace castlint
