// Holds the models of frameworks against what a model's `forward` saw on an H100.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "analyzer/evaluator/analyze.h"
#include "base/file_io.h"
#include "base/text.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

// What is claimed of each column on the machine with one GPU, under the call that ends the module.
class ColumnClaims : public Observer {
 public:
  explicit ColumnClaims(size_t last_call) : last_call_(last_call) {}

  void observe(const Trace& trace) override {
    for (const Event* event : trace.events) {
      const CallStack* root = outermost(event->stack);
      if (trace.scenario.gpus != 1 || event->kind != EventKind::Store || !event->reachable || root == nullptr ||
          root->call.node->span.begin < last_call_)
        continue;
      const std::string column = replace_all(event->site.text(), "_", "-");
      const Autocast& autocast = event->ambient.autocast;
      if (column == "input" && autocast.on) claim("autocast", autocast.on == true ? info(autocast.dtype).name : "off");
      for (ValueRef option : event->result->options()) {
        if (!option->is(Kind::Tensor)) continue;
        if (option->facts.dtype != Dtype::Unknown) claim(column, info(option->facts.dtype).name);
        claim(column, device_name(option->facts.device));
      }
    }
  }

  std::map<std::string, std::set<std::string_view>> claims;

 private:
  void claim(const std::string& column, std::string_view fact) {
    if (!fact.empty()) claims[column].insert(fact);
  }

  size_t last_call_;
};

ColumnClaims claims_about(const std::string& functions, const std::string& call) {
  const auto module = std::make_shared<Module>(std::make_shared<SourceFile>("/project/main.py", functions + call));
  const Project project("/project", {module});
  const Defaults defaults(project, {Defaults::setters_in(*module)});
  const ConfigFiles configs("/project");
  const AnalysisSettings settings;
  Summaries summaries(project, configs);
  ColumnClaims found(functions.size());
  analyze_module({project, defaults, configs, settings, *module}, summaries, found);
  return found;
}

TEST(Frameworks, NothingIsClaimedThatTheCardDidNotDo) {
  const std::string functions = read_file(CASTLINT_SOURCE "/tests/programs/frameworks.py.txt");
  const std::string table = read_file(CASTLINT_SOURCE "/tests/programs/frameworks.tsv");
  const std::vector<std::string_view> rows = split(trim(table), '\n');
  const std::vector<std::string_view> columns = split(rows[0], '\t');
  size_t facts = 0;
  size_t claimed = 0;
  std::vector<std::string> unreported;
  for (const std::string_view row : std::span(rows).subspan(1)) {
    const std::vector<std::string_view> cells = split(row, '\t');
    const std::string call = fmt::format("{}\n", cells[0]);
    ColumnClaims found = claims_about(functions, call);
    for (size_t at = 1; at + 1 < cells.size(); ++at) {
      if (cells[at].empty()) continue;
      const std::set<std::string_view>& claims = found.claims[std::string(columns[at])];
      EXPECT_THAT(claims, testing::IsSubsetOf(words(cells[at]))) << columns[at] << " of " << call;
      facts += words(cells[at]).size();
      claimed += claims.size();
    }
    const Sandbox sandbox;
    sandbox.write("main.py", functions + call);
    const std::vector<std::string> findings = sandbox.findings();
    if (cells.back() == "runs") {
      EXPECT_THAT(findings, testing::IsEmpty()) << call;
    } else if (findings.empty()) {
      unreported.emplace_back(cells[0]);
    }
  }
  EXPECT_GE(claimed, 521) << "of " << facts;
  // The dtypes of the batches that the Trainer collates are not followed.
  EXPECT_THAT(unreported, testing::IsSubsetOf({"trainer(bf16)"}));
}

}  // namespace
}  // namespace castlint
