#include "driver/relevance.h"

#include "analyzer/project/switches.h"
#include "base/text.h"

namespace castlint {
namespace {

// Legacy and deprecated API is rewritten wherever it stands, and a suppression is stale wherever it stands.
bool is_of_spelling(const Rule& rule) { return rule.code < "CL2" || rule.code >= "CL5"; }

bool is_on_their_machines(const Finding& finding, const Programs& programs) {
  // A project that compiles kernels of its own cannot do without a GPU, whatever its scripts allow for.
  if (finding.only_on == OnlyOn::NoGpu) return !programs.mention("CUDAExtension") || programs.mention("CppExtension");
  return finding.only_on == OnlyOn::Any ||
         programs.mention_around(finding.location.file->path(),
                                 "mps xpu npu mlu hpu musa xla torch_xla get_accelerator current_accelerator");
}

}  // namespace

size_t drop_irrelevant(std::vector<Finding>& findings, const Workspace& workspace) {
  const auto is_in_question = [&](const Finding& finding) {
    const FoundFile* file = workspace.find(finding.location.file->path());
    if (file == nullptr || file->settings->analysis.library || file->settings->analysis.inspecting) return false;
    const auto chosen = file->settings->severities.find(finding.rule);
    const bool is_raised = chosen != file->settings->severities.end() && chosen->second == Severity::Error;
    return finding.severity == Severity::Warning && !is_raised && !is_of_spelling(*finding.rule);
  };
  if (!workspace.defaults().is_application() || std::ranges::none_of(findings, is_in_question)) return 0;
  // Packaging names entry points.
  const std::string& root = workspace.project().root();
  const Programs programs(
      workspace.project(),
      workspace.configs().words({root + "/pyproject.toml", root + "/setup.cfg", root + "/setup.py"}),
      workspace.defaults().is_packaged());
  Switches switches(programs);
  const auto never_runs = [&](const Location& place) {
    const Module* module = workspace.project().find(place.file->path());
    const Unit* unit = module != nullptr ? module->unit_at(place.span.begin) : nullptr;
    return unit != nullptr && (!programs.reach(*unit) || switches.rule_out(*module, place.span));
  };
  return std::erase_if(findings, [&](const Finding& finding) {
    return is_in_question(finding) &&
           (!is_on_their_machines(finding, programs) || never_runs(finding.location) ||
            std::ranges::any_of(finding.related, never_runs, &Note::location) ||
            (finding.rule->concerns != nullptr && !finding.rule->concerns(finding, programs)));
  });
}

}  // namespace castlint
