#include <fmt/core.h>

#include "base/text.h"
#include "report/report.h"

namespace castlint {
namespace {

constexpr size_t kLongestLine = 160;

std::string expanded(std::string_view text) { return replace_all(printable(text), "\t", "    "); }

// East Asian characters and emoji take two columns.
size_t columns(std::string_view text) {
  size_t width = 0;
  for (const char c : expanded(text)) {
    const auto lead = static_cast<unsigned char>(c);
    width += (lead & 0xC0) == 0x80 ? 0 : (lead >= 0xE3 && lead <= 0xED) || lead >= 0xF0 ? 2 : 1;
  }
  return width;
}

// The part of a long line that lies around `at`.
Span window(const SourceFile& file, Span line, uint32_t at) {
  if (line.size() <= kLongestLine) return line;
  Span part{at - std::min<uint32_t>(at - line.begin, kLongestLine / 4),
            std::min<uint32_t>(line.end, at + kLongestLine * 3 / 4)};
  while ((file.text()[part.begin] & 0xC0) == 0x80) --part.begin;
  while (part.end < line.end && (file.text()[part.end] & 0xC0) == 0x80) ++part.end;
  return part;
}

class Printer {
 public:
  Printer(const Finding& finding, Console& console) : finding_(finding), console_(console) {
    uint32_t last_row = finding.location.file->position(finding.location.span.end).row;
    for (const Note& note : finding.related)
      last_row = std::max(last_row, note.location.file->position(note.location.span.begin).row);
    width_ = std::to_string(last_row).size();
  }

  void print(const Entry& entry, bool unsafe) {
    const Style style = finding_.severity == Severity::Error ? Style::Error : Style::Warning;
    console_.print(fmt::format(
        "{}{} {}\n",
        console_.styled(style, fmt::format("{}[{}]:", severity_name(finding_.severity), finding_.rule->code)),
        entry.fixable(unsafe) ? " [*]" : "", console_.styled(Style::Bold, printable(finding_.message))));
    excerpt(finding_.location, "-->", style, '^', "");
    for (const Note& note : finding_.related)
      excerpt(note.location, ":::", Style::Gutter, '-', " " + printable(note.message));
    if (!finding_.help.empty()) remark("help", printable(finding_.help));
    if (finding_.fix) describe_fix(*finding_.fix);
    console_.print("\n");
  }

 private:
  void gutter(const std::string& label, std::string_view text) {
    console_.print(
        fmt::format("{} {}\n", console_.styled(Style::Gutter, fmt::format("{:>{}} |", label, width_)), text));
  }

  void remark(std::string_view label, std::string_view text) {
    console_.print(
        fmt::format("{:{}} {} {}\n", "", width_, console_.styled(Style::Help, fmt::format("= {}:", label)), text));
  }

  void excerpt(const Location& location, std::string_view arrow, Style style, char mark, const std::string& label) {
    const SourceFile& file = *location.file;
    const uint32_t row = file.position(location.span.begin).row;
    const Span line = window(file, file.line(row), location.span.begin);
    console_.print(
        fmt::format("{:{}}{} {}\n", "", width_, console_.styled(Style::Gutter, arrow), place_text(location, console_)));
    gutter(std::to_string(file.shown_position(location.span.begin).row), expanded(file.text(line)));
    const size_t marked =
        columns(file.text({location.span.begin, std::clamp(location.span.end, location.span.begin, line.end)}));
    gutter("", std::string(columns(file.text({line.begin, location.span.begin})), ' ') +
                   console_.styled(style, std::string(std::max<size_t>(marked, 1), mark) + label));
  }

  void describe_fix(const Fix& fix) {
    const SourceFile& file = *finding_.location.file;
    // Of a fix that several findings share, each shows the part on its own line.
    const Span own = file.line_around(finding_.location.span.begin);
    const auto touches = [&](const Edit& edit) { return own.contains(edit.span) && !contains(edit.text, "\n"); };
    const auto first = std::find_if(fix.edits.begin(), fix.edits.end(), touches);
    const Span line = first != fix.edits.end() || fix.rewrites.size() > 1 || fix.edits.empty()
                          ? own
                          : file.line_around(fix.edits.back().span.begin);
    std::vector<Edit> shown;
    std::copy_if(fix.edits.begin(), fix.edits.end(), std::back_inserter(shown),
                 [&](const Edit& edit) { return line.contains(edit.span) && !contains(edit.text, "\n"); });
    const bool whole = !shown.empty() && line.size() <= kLongestLine && finding_.location.span.end <= own.end;
    remark(fix.safe ? "fix" : "unsafe fix",
           whole ? printable(trim(apply_edits(file.text(line), shown, line.begin))) : "see it with `--diff`");
    if (fix.validation) remark(status_name(fix.validation->status), printable(fix.validation->detail));
  }

  const Finding& finding_;
  Console& console_;
  size_t width_;
};

}  // namespace

void print_full(Entries entries, bool unsafe, Console& console) {
  // On a terminal, the end is what stays in view.
  std::vector<Entry> sorted(entries.begin(), entries.end());
  std::ranges::stable_partition(sorted, [](const Entry& entry) { return entry.finding->severity != Severity::Error; });
  for (const Entry& entry : sorted) Printer(*entry.finding, console).print(entry, unsafe);
}

}  // namespace castlint
