#include "rules/api/retired.h"

#include <fmt/core.h>

#include "analyzer/project/probes.h"
#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/surroundings.h"
#include "rules/templates.h"

namespace castlint {

extern const std::string_view kRetiredTable;  // embedded by the build

namespace {

enum Column : uint8_t { kName, kState, kDeprecated, kRemoved, kInstead, kKinds, kCount, kAfter, kMeant, kColumns };
using RetiredRow = std::vector<std::string_view>;

// By the last part of each name.
const std::multimap<std::string_view, RetiredRow>& retired_rows() {
  static const auto rows = [] {
    std::multimap<std::string_view, RetiredRow> all;
    for (const std::string_view line : split(trim(kRetiredTable), '\n')) {
      RetiredRow row = split(line, '\t');
      row.resize(kColumns);
      if (!line.starts_with('#')) all.emplace(last_component(row[kName]), row);
    }
    return all;
  }();
  return rows;
}

const RetiredRow* row_named(std::string_view path) {
  for (auto [row, end] = retired_rows().equal_range(last_component(path)); row != end; ++row) {
    const std::string_view name = row->second[kName];
    if (name == path || (name.starts_with('.') && path == "torch" + std::string(name))) return &row->second;
  }
  return nullptr;
}

const RetiredRow* row_of(const Event& event, const Context& context) {
  if (event.kind == EventKind::Import) {
    const Node& statement = *event.node().parent();
    const std::string_view name = event.node().text();
    if (statement.is(NodeKind::Import)) return row_named(name);
    const RetiredRow* module = row_named(statement.text());
    return module != nullptr ? module : row_named(fmt::format("{}.{}", statement.text(), name));
  }
  if (event.callee->is(Kind::External)) return row_named(event.callee->text);
  if (event.indirect || !event.node().is(NodeKind::Call) || !retired_rows().contains(event.node()[0].text()))
    return nullptr;
  if (event.receiver.value == nullptr || !event.receiver.value->all(Kind::Tensor) ||
      tensor_proof(event.receiver.value, context) == Proof::None)
    return row_named(imported_path(*event.site.module, event.node()[0]));
  return row_named("." + std::string(event.name));
}

std::optional<Retirement> state_of(const RetiredRow& row, const VersionRange& torch) {
  if (!row[kRemoved].empty() && torch.all_have(*Version::parse(row[kRemoved]))) return Retirement::Removed;
  // Its replacement may be missing from an earlier release.
  if (!torch.all_have(*Version::parse(row[kDeprecated]))) return std::nullopt;
  return row[kState] == "warns"   ? Retirement::Deprecated
         : row[kState] == "quiet" ? Retirement::Discouraged
                                  : Retirement::Private;
}

std::optional<Proposal> replace_call(const Event& call, const RetiredRow& row) {
  if (call.kind != EventKind::Call || call.indirect || !call.callee->is(Kind::External) ||
      row[kCount] != std::to_string(call.arguments.size()) || call.arguments.positional() != call.arguments.size())
    return std::nullopt;
  Proposal proposal{{&call.node()}};
  Rewrite& rewrite = proposal.rewrite;
  std::vector<std::string> operands;
  for (const Argument& given : call.arguments) {
    // The template may put an operator beside a count.
    const bool is_sum =
        given.node->is(NodeKind::Binary) && one_of(given.node->op, {Op::Add, Op::Subtract, Op::Multiply});
    if (row[kKinds] == "dimension" &&
        (!given.value->all(Kind::Int) || !(is_primary(*given.node) || is_literal(*given.node) || is_sum)))
      return std::nullopt;
    operands.push_back(
        hole(rewrite, call.site, *given.node, row[kKinds] == "dimension" && operands.empty() ? "bit" : row[kKinds]));
  }
  rewrite.before = call_source(call.callee->text, operands);
  rewrite.after = row[kAfter];
  rewrite.reference = row[kMeant];
  rewrite.assumes = {"device", "autocast"};
  return proposal;
}

}  // namespace

void check_retired(const Event& event, Retirement wanted, Context& context) {
  const RetiredRow* row = row_of(event, context);
  if (row == nullptr || state_of(*row, context.versions().torch) != wanted) return;
  // Code that asks for the release, or catches the failure, keeps the old call for old releases.
  if (is_under_test_of(event.site, "hasattr torch_ge torch_lt torch_version __version__") || is_in_try(event.site) ||
      (is_under_test_of(event.site, "version") && tests_torch_version(*event.site.module)))
    return;
  const std::string name = ((*row)[kName].starts_with('.') ? "torch" : "") + std::string((*row)[kName]);
  const std::string state = wanted == Retirement::Removed   ? fmt::format("is gone since PyTorch {}", (*row)[kRemoved])
                            : wanted == Retirement::Private ? "is not public"
                                                            : "is deprecated";
  // All that is imported from one module is one finding.
  const bool of_module = event.kind == EventKind::Import && event.node().parent()->text() == name;
  Report& report = context.report(of_module ? event.site.at(*event.node().parent()) : event.site,
                                  fmt::format("`{}` {}", name, state));
  report.help(fmt::format("use {}", (*row)[kInstead])).propose(replace_call(event, *row));
  // PyTorch keeps most removed functions as stubs, which raise only when they are called.
  if (event.kind == EventKind::Import && !of_module && event.node().parent()->is(NodeKind::ImportFrom))
    report.as_warning();
}

}  // namespace castlint
