#pragma once

#include "analyzer/evaluator/analyze.h"
#include "rules/collector.h"
#include "rules/merge.h"

namespace castlint {

// A project of one file, with every root evaluated.
struct LoneModule {
  explicit LoneModule(std::string_view text)
      : module(std::make_shared<Module>(std::make_shared<SourceFile>("/project/main.py", std::string(text)))),
        project("/project", {module}) {
    const AnalysisSettings settings{.assume_half = {Dtype::Float16}};
    const Defaults defaults(project, {Defaults::setters_in(*module)});
    const ConfigFiles configs("/project");
    const World world{project, defaults, configs, settings, *module};
    Collector collector(world);
    Summaries summaries(project, configs);
    analyze_module(world, summaries, collector);
    findings = merge_reports(collector.take(), [](const Finding&) { return false; });
  }

  std::shared_ptr<const Module> module;
  Project project;
  std::vector<Finding> findings;
};

}  // namespace castlint
