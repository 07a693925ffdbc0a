#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "driver/inspect/traceback.h"
#include "driver/run.h"
#include "report/report.h"
#include "rules/messages.h"

namespace castlint {
namespace {

SourceLine line_named(const std::string& place) {
  const size_t colon = place.rfind(':');
  const std::string digits = colon == std::string::npos ? "" : place.substr(colon + 1);
  if (digits.empty() || digits.size() > 9 || !std::ranges::all_of(digits, is_digit))
    throw Error(fmt::format("`{}` is not FILE:LINE; `-` reads a traceback from standard input", place));
  return {std::filesystem::absolute(place.substr(0, colon)).lexically_normal(),
          static_cast<uint32_t>(std::stoul(digits))};
}

void print_op(const ExplainedOp& op, const SourceFile& source, Console& console) {
  constexpr size_t kMostCallers = 3;
  std::vector<std::string> callers;
  for (const Location& call : std::span(op.callers).first(std::min(op.callers.size(), kMostCallers)))
    callers.push_back(place_text(call, console));
  if (op.callers.size() > kMostCallers) callers.push_back(fmt::format("{} more", op.callers.size() - kMostCallers));
  const std::string_view code = source.text(op.span);
  console.print(fmt::format("\n{} in {}{}\n  {}{}{}\n", console.styled(Style::Bold, printable(op.name)),
                            printable(code.substr(0, code.find_first_of("\r\n"))),
                            op.raises ? console.styled(Style::Error, " raises") : "", join(op.machines, ", "),
                            callers.empty() ? "" : "; reached from ", join(callers, ", ")));
  for (const ExplainedOperand& operand : op.operands) {
    console.print(fmt::format("    {}: {}\n", printable(operand.name), console.styled(Style::Help, operand.text)));
    for (const Note& note : operand.notes)
      console.print(fmt::format("        {}: {}\n", place_text(note.location, console), printable(note.message)));
  }
}

// Those at the deepest line that has any, by their own place or a step of their derivation.
std::vector<Entry> findings_along(std::span<const SourceLine> lines, const Analysis& analysis, const Project& project) {
  std::vector<Entry> entries;
  for (auto line = lines.rbegin(); line != lines.rend() && entries.empty(); ++line) {
    const auto is_there = [&](const Location& place) {
      return place.file->path() == line->path && place.file->position(place.span.begin).row <= line->row &&
             line->row <= place.file->position(place.span.end).row;
    };
    for (const Finding& finding : analysis.findings) {
      if (is_fault(finding) &&
          (is_there(finding.location) || std::ranges::any_of(finding.related, is_there, &Note::location)))
        entries.push_back({&finding, &project});
    }
  }
  return entries;
}

}  // namespace

int explain_command(const Invocation& invocation, Console& console) {
  const bool pasted = invocation.paths[0] == "-";
  const Traceback traceback = pasted ? read_traceback(console.read_input(), std::filesystem::current_path())
                                     : Traceback{{line_named(invocation.paths[0])}, ""};
  if (traceback.frames.empty())
    throw Error("no frame of that traceback lies in this project; run this where the program's paths start");
  const SourceLine& line = traceback.frames.back();
  Invocation of_file = invocation;
  of_file.paths = {line.path};
  of_file.ignore_baseline = true;
  Run run(of_file, console);
  const Module* module = run.workspaces().empty() ? nullptr : run.workspaces()[0].project().find(line.path);
  if (module == nullptr || module->source().is_notebook())
    throw Error(fmt::format("{} is no Python file that can be read", console.shown_path(line.path)));
  const Workspace& workspace = run.workspaces()[0];
  const SourceFile& source = module->source();
  if (line.row == 0 || line.row > source.row_count())
    throw Error(fmt::format("{} has no line {}", console.shown_path(line.path), line.row));
  console.print(fmt::format("{}:{}: {}\n", console.shown_path(line.path), line.row,
                            printable(trim(source.text(source.line(line.row))))));
  const std::vector<ExplainedOp> ops = explain_line(
      workspace, *module, line.row, std::span(traceback.frames).first(pasted ? traceback.frames.size() : 0));
  constexpr size_t kMostShown = 20;
  for (const ExplainedOp& op : std::span(ops).first(std::min(ops.size(), kMostShown))) print_op(op, source, console);
  if (ops.size() > kMostShown) console.print(fmt::format("\n{} more are not shown.\n", ops.size() - kMostShown));
  if (ops.empty()) console.print("\ncastlint sees no op on tensors there.\n");
  const Analysis analysis = run.analyze(workspace);
  report_skipped(workspace, analysis, console);
  const std::vector<Entry> entries = findings_along(traceback.frames, analysis, workspace.project());
  if (!entries.empty()) console.print("\n" + console.styled(Style::Bold, "To change:") + "\n\n");
  print_full(entries, false, console);
  for (const Rule* rule : entries.empty() ? rules_predicting(traceback.error) : std::vector<const Rule*>())
    console.print(fmt::format("{}`castlint rule {}` describes such an error.\n",
                              rule == rules_predicting(traceback.error)[0] ? "\n" : "", rule->code));
  if (pasted && entries.empty() && rules_predicting(traceback.error).empty())
    console.print("\nNo rule predicts that error, so it may have nothing to do with dtypes or devices.\n");
  return 0;
}

}  // namespace castlint
