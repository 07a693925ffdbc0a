#include "driver/cache/notes.h"

#include <fmt/core.h>

#include "analyzer/python/parser.h"
#include "base/hash.h"

namespace castlint {
namespace {

uint64_t hash_of_settings(const AnalysisSettings& settings) {
  std::string text = fmt::format("{} {} {} {} {} ", settings.library, settings.versions.torch_is_hearsay,
                                 settings.line_length, settings.unsafe_fixes, settings.follows_every_call);
  for (const VersionRange& range :
       {settings.versions.torch, settings.versions.deepspeed, settings.versions.accelerate, settings.versions.python,
        settings.versions.lightning, settings.versions.pytorch_lightning}) {
    for (const std::optional<Version>& end : {range.lowest, range.below})
      text += end ? fmt::format("{}.{}.{} ", end->major, end->minor, end->patch) : "- ";
  }
  for (const Dtype half : settings.assume_half) text += info(half).name;
  return hash_of(text) | 1;
}

}  // namespace

void Notes::ensure_survey(const Module& module, const AnalysisSettings& wanted, bool checked) {
  if (const uint64_t hash = hash_of_settings(wanted); hash != settings) *this = {hash};
  if (!survey.made) survey = {true, Defaults::setters_in(module)};
  if (!checked || std::exchange(survey.parsed, true)) return;
  // These trees are not kept: parsing again costs less than holding all of them from the start.
  for (const Unit& unit : module.units()) {
    if (const SyntaxProblem problem = parse_syntax(module.source().text(), unit).problem)
      survey.problems.push_back({problem.offset, std::string(unit.name), std::string(problem.message)});
  }
}

}  // namespace castlint
