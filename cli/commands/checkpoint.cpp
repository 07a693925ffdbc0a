#include "checkpoint/checkpoint.h"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "gpu_validate/interpreters.h"
#include "gpu_validate/tracked.h"
#include "report/interchange.h"

namespace castlint {
namespace {

std::string any_python(const Invocation& invocation) {
  if (invocation.options.python) return program_path(*invocation.options.python);
  const std::string folder = std::filesystem::current_path();
  for (const std::string& python : candidate_pythons(folder)) {
    try {
      if (shares_repository(python, folder)) refuse_tracked(python);
      return python;
    } catch (const Error&) {
      continue;
    }
  }
  throw Error("reading a checkpoint needs a Python, with or without PyTorch; name one with --python");
}

// The tensors of every dtype but the one with the most bytes.
std::vector<DtypeChange> odd_ones(const Checkpoint& checkpoint) {
  const std::map<std::string, DtypeTotal> totals = totals_of(checkpoint);
  const auto most = std::ranges::max_element(totals, {}, [](const auto& total) { return total.second.bytes; });
  std::vector<DtypeChange> odd;
  for (const SavedTensor& tensor : checkpoint) {
    if (tensor.dtype != most->first) odd.push_back({tensor.name, "", tensor.dtype});
  }
  return odd;
}

Json totals_json(const Checkpoint& checkpoint) {
  Json totals = Json::object();
  for (const auto& [dtype, total] : totals_of(checkpoint))
    totals[dtype] = {{"tensors", total.tensors}, {"elements", total.elements}, {"bytes", total.bytes}};
  return totals;
}

void print_totals(const std::string& path, const Checkpoint& checkpoint, Console& console) {
  console.print(fmt::format("{}: {}\n", printable(path), counted(checkpoint.size(), "tensor", "tensors")));
  for (const auto& [dtype, total] : totals_of(checkpoint))
    console.print(fmt::format("  {:<14} {:>6} {:<7} {:>14} bytes\n", printable(dtype), total.tensors,
                              total.tensors == 1 ? "tensor" : "tensors", total.bytes));
}

void print_groups(const std::vector<DtypeChange>& changes, std::string_view without_before, Console& console) {
  std::map<std::string, std::map<std::string, std::vector<std::string_view>>> groups;
  for (const DtypeChange& one : changes)
    groups[fmt::format("{}{}", one.before.empty() ? without_before : one.before + " -> ", one.after)]
          [name_pattern(one.name)]
              .push_back(one.name);
  for (const auto& [heading, patterns] : groups) {
    console.print(fmt::format("\n{}:\n", console.styled(Style::Bold, printable(heading))));
    for (const auto& [pattern, names] : patterns)
      console.print(names.size() == 1 ? fmt::format("  {}\n", printable(names[0]))
                                      : fmt::format("  {} ({} tensors)\n", printable(pattern), names.size()));
  }
}

int describe(const std::string& path, const Checkpoint& checkpoint, bool json, Console& console) {
  Json odd = Json::array();
  for (const DtypeChange& one : odd_ones(checkpoint)) odd.push_back({{"name", one.name}, {"dtype", one.after}});
  if (json) return print_document({{"totals", totals_json(checkpoint)}, {"odd", odd}}, console), 0;
  print_totals(path, checkpoint, console);
  print_groups(odd_ones(checkpoint), "", console);
  return 0;
}

}  // namespace

int checkpoint_command(const Invocation& invocation, Console& console) {
  const std::string python = any_python(invocation);
  const bool json = invocation.options.output_format == "json";
  const Checkpoint before = read_checkpoint(python, invocation.paths[0]);
  if (invocation.paths.size() == 1) return describe(invocation.paths[0], before, json, console);
  const Checkpoint after = read_checkpoint(python, invocation.paths[1]);
  const Conversion conversion = compare(before, after);
  if (json) {
    Json changed = Json::array();
    for (const DtypeChange& one : conversion.changed)
      changed.push_back(
          {{"name", one.name}, {"before", one.before.empty() ? Json() : Json(one.before)}, {"after", one.after}});
    print_document({{"changed", changed}, {"totals", {{"before", totals_json(before)}, {"after", totals_json(after)}}}},
                   console);
  } else {
    print_totals(invocation.paths[0], before, console);
    print_totals(invocation.paths[1], after, console);
    print_groups(conversion.changed, "under new names, ", console);
    if (conversion.lost_names + conversion.new_names > 0)
      console.print(
          fmt::format("\n{} only in the first, and {} only in the second. Those are compared by their totals.",
                      counted(conversion.lost_names, "name is", "names are"), conversion.new_names));
    console.print(conversion.changed.empty() ? "\nNo dtype changed.\n"
                                             : fmt::format("\nThe dtype of {} changed.\n",
                                                           counted(conversion.changed.size(), "tensor", "tensors")));
  }
  return conversion.changed.empty() ? 0 : 1;
}

}  // namespace castlint
