#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "analyzer/evaluator/analyze.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "driver/run.h"

namespace castlint {
namespace {

// One fact about one assignment, over all of its visits.
class Claim {
 public:
  // What holds for every caller comes first; failing that, what all the callers in the project agree on.
  std::string_view value() const { return !by_kind_[1].value_or("").empty() ? *by_kind_[1] : by_kind_[0].value_or(""); }

  void add(std::string_view seen, bool general) {
    std::optional<std::string_view>& known = by_kind_[general ? 1 : 0];
    known = !known || *known == seen ? seen : "";
  }

 private:
  std::array<std::optional<std::string_view>, 2> by_kind_;
};

class Revealer : public Observer {
 public:
  struct Assignment {
    Claim dtype;
    Claim device;
  };

  explicit Revealer(const Module& module) : module_(module) {}

  void observe(const Trace& trace) override {
    if (trace.machine.concrete()) return;
    for (const Event* event : trace.events) {
      if (event->site.module != &module_) continue;
      const auto guessed = [](const Argument& operand) { return operand.value->facts.guessed(); };
      const bool refused = event->refusal == Refusal::MixedDtypes || event->refusal == Refusal::Dtype;
      if (refused && event->certain() && event->reachable &&
          std::none_of(event->operands.begin(), event->operands.end(), guessed))
        refused_rows.insert(module_.source().position(event->node().span.begin).row);
      if (event->kind != EventKind::Store || event->node().is(NodeKind::Subscript)) continue;
      Assignment& assignment = assignments[event->node().span];
      for (ValueRef option : event->reachable ? event->result->options() : std::span<const ValueRef>()) {
        const bool holds_numbers = option->is(Kind::Tensor) || option->is(Kind::Array);
        assignment.dtype.add(holds_numbers && !option->facts.guessed() ? info(option->facts.dtype).name : "",
                             event->general);
        assignment.device.add(option->is(Kind::Tensor) ? device_name(option->facts.device) : "", event->general);
      }
    }
  }

  std::map<Span, Assignment> assignments;
  std::set<uint32_t> refused_rows;

 private:
  const Module& module_;
};

void print_as_json(const Revealer& found, const SourceFile& source, Console& console) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const Claim& claim) { return claim.value().empty() ? Json() : Json(claim.value()); };
  Json rows = Json::array();
  for (const auto& [span, assignment] : found.assignments) {
    const uint32_t row = source.position(span.begin).row;
    const Position shown = source.shown_position(span.begin);
    rows.push_back({{"row", shown.row},
                    {"name", source.text(span)},
                    {"dtype", or_null(assignment.dtype)},
                    {"device", or_null(assignment.device)},
                    {"refused", found.refused_rows.contains(row)}});
    if (shown.cell > 0) rows.back()["cell"] = shown.cell;
  }
  console.print(rows.dump(2) + "\n");
}

void print_as_source(const Revealer& found, const SourceFile& source, Console& console) {
  std::map<uint32_t, std::vector<std::string>> remarks;
  for (const auto& [span, assignment] : found.assignments) {
    const std::string_view dtype = assignment.dtype.value();
    const std::string_view device = assignment.device.value();
    if (dtype.empty() && device.empty()) continue;
    remarks[source.position(span.begin).row].push_back(fmt::format(
        "{}: {}{}{}", source.text(span), dtype.empty() ? "?" : dtype, device.empty() ? "" : " on ", device));
  }
  for (const uint32_t row : found.refused_rows) remarks[row].emplace_back("refuses its operands");
  const size_t width = std::to_string(source.row_count()).size();
  for (uint32_t row = 1; row <= source.row_count() && source.full_line(row).size() > 0; ++row) {
    const std::string remark =
        remarks.contains(row) ? console.styled(Style::Help, "  # " + printable(join(remarks[row], ", "))) : "";
    console.print(fmt::format("{} {}{}\n", console.styled(Style::Gutter, fmt::format("{:>{}} |", row, width)),
                              printable(source.text(source.line(row))), remark));
  }
}

}  // namespace

int reveal_command(const Invocation& invocation, Console& console) {
  Run run(invocation, console);
  for (const Workspace& workspace : run.workspaces()) {
    for (const Module* module : workspace.checked_modules()) {
      Revealer found(*module);
      const std::vector<const Module*> roots = workspace.project().with_dependents({module});
      Summaries summaries(workspace.project(), workspace.configs());
      for (const Module* root : roots) analyze_module(workspace.world_of(*root), summaries, found);
      report_skipped(workspace, {}, console);
      (run.options().output_format == "json" ? print_as_json : print_as_source)(found, module->source(), console);
      return 0;
    }
  }
  return 2;
}

}  // namespace castlint
