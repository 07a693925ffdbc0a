#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "driver/inspect/annotations.h"
#include "driver/run.h"

namespace castlint {
namespace {

std::string name_of(const Annotation& value, const SourceFile& source) {
  return std::string(value.kind == "return" ? "return" : source.text(value.span));
}

void print_as_json(const Annotations& found, const SourceFile& source, Console& console) {
  using Json = nlohmann::ordered_json;
  const auto fact = [](const std::string& text, bool of_stand_in) {
    return text.empty() || text.starts_with("as ") != of_stand_in ? Json() : Json(text);
  };
  Json rows = Json::array();
  for (const Annotation& value : found.values) {
    const Position shown = source.shown_position(value.span.begin);
    rows.push_back({{"row", shown.row},
                    {"name", name_of(value, source)},
                    {"kind", value.kind},
                    {"dtype", fact(value.dtype, false)},
                    {"device", fact(value.device, false)},
                    {"stand_in", {{"dtype", fact(value.dtype, true)}, {"device", fact(value.device, true)}}},
                    {"refused", found.refused_rows.contains(source.position(value.span.begin).row)}});
    if (shown.cell > 0) rows.back()["cell"] = shown.cell;
  }
  console.print(rows.dump(2) + "\n");
}

void print_as_source(const Annotations& found, const SourceFile& source, Console& console) {
  std::map<uint32_t, std::vector<std::string>> remarks;
  for (const Annotation& value : found.values) {
    if (!value.text().empty())
      remarks[source.position(value.span.begin).row].push_back(
          fmt::format("{}: {}{}", name_of(value, source), value.kind == "weights" ? "weights " : "", value.text()));
  }
  for (const uint32_t row : found.refused_rows) remarks[row].emplace_back("refuses its operands");
  const size_t width = std::to_string(source.row_count()).size();
  for (uint32_t row = 1; row <= source.row_count() && source.full_line(row).size() > 0; ++row) {
    const std::string remark =
        remarks.contains(row) ? console.styled(Style::Help, "  # " + printable(join(remarks[row], "; "))) : "";
    console.print(fmt::format("{} {}{}\n", console.styled(Style::Gutter, fmt::format("{:>{}} |", row, width)),
                              printable(source.text(source.line(row))), remark));
  }
}

}  // namespace

int reveal_command(const Invocation& invocation, Console& console) {
  Run run(invocation, console);
  for (const Workspace& workspace : run.workspaces()) {
    for (const Module* module : workspace.checked_modules()) {
      const Annotations found =
          annotate(workspace, *module, workspace.project().with_dependents({module}), invocation.gpus);
      report_skipped(workspace, {}, console);
      (run.options().output_format == "json" ? print_as_json : print_as_source)(found, module->source(), console);
      return 0;
    }
  }
  return 2;
}

}  // namespace castlint
