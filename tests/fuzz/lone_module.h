#pragma once

#include "analyzer/infer/groundwork.h"
#include "rules/collector.h"
#include "rules/merge.h"
#include "search/notes.h"

namespace castlint {

// A project of one file, with every root evaluated.
struct LoneModule {
  explicit LoneModule(std::string_view text)
      : module(std::make_shared<Module>(std::make_shared<SourceFile>("/project/main.py", std::string(text)))),
        project("/project", {module}) {
    const AnalysisSettings settings{.assume_half = {Dtype::Float16}};
    Notes notes;
    notes.ensure_survey(*module, settings);
    const Defaults defaults(project, {notes.survey.setters});
    const ConfigFiles configs("/project");
    const World world{project, defaults, configs, settings, *module};
    Collector collector(world);
    Groundwork groundwork;
    for (const RootId root : all_roots(*module, settings)) analyze_root(world, root, collector, groundwork);
    findings = merge_reports(collector.take(), [](const Finding&) { return false; });
  }

  std::shared_ptr<const Module> module;
  Project project;
  std::vector<Finding> findings;
};

}  // namespace castlint
