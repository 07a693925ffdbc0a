#include "search/notes.h"

#include <fmt/core.h>

#include "analyzer/python/parser.h"
#include "base/hash.h"
#include "base/text.h"
#include "search/seeds.h"

namespace castlint {
namespace {

uint64_t hash_of(const AnalysisSettings& settings) {
  std::string text = fmt::format("{} ", settings.line_length);
  for (const VersionRange& range :
       {settings.versions.torch, settings.versions.deepspeed, settings.versions.accelerate, settings.versions.python}) {
    for (const std::optional<Version>& end :
         {std::optional<Version>(range.lowest), std::optional<Version>(range.below)})
      text += end ? fmt::format("{}.{}.{} ", end->major, end->minor, end->patch) : "- ";
  }
  for (const Dtype half : settings.assume_half) text += info(half).name;
  return castlint::hash_of(text + (settings.unsafe_fixes ? " unsafe" : "")) | 1;
}

bool looks_like_class(std::string_view name) {
  const size_t first = name.find_first_not_of('_');
  return first != std::string_view::npos && name[first] >= 'A' && name[first] <= 'Z';
}

bool is_import(std::string_view code) { return code.starts_with("import ") || code.starts_with("from "); }

void add_class_names(const Tree& tree, Survey& survey) {
  for (const Node& node : tree.nodes) {
    if (!one_of(node.kind, {NodeKind::Name, NodeKind::Attribute}) || !looks_like_class(node.text())) continue;
    if (way_of(node) == kTested) survey.tested.push_back(NameSet::hash(node.text()));
    if (one_of(node.parent()->kind, {NodeKind::Assign, NodeKind::Annotated, NodeKind::Function}) &&
        &node == &(*node.parent())[0])
      survey.false_classes.push_back(NameSet::hash(node.text()));
  }
}

}  // namespace

void Notes::ensure_survey(const Module& module, const AnalysisSettings& wanted) {
  if (const uint64_t hash = hash_of(wanted); hash != settings) *this = {hash};
  if (survey.made) return;
  survey = {true, Defaults::setters_in(module)};
  const std::vector<Unit>& units = module.units();
  const std::string_view text = module.source().text();
  const bool tests_classes = module.mentions("isinstance") || module.mentions("issubclass");
  for (uint32_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    const bool imports = is_import(module.source().text(unit.span)) && !contains(module.source().text(unit.span), ";");
    const bool candidate = !imports && may_hold_seed(module.source().text(unit.span), unit, wanted);
    const bool may_bind_class = unit.kind == UnitKind::Statement && !imports && unit.parent < 0;
    if (unit.kind == UnitKind::Function && looks_like_class(unit.name))
      survey.false_classes.push_back(NameSet::hash(unit.name));
    if (!candidate && !may_bind_class && !unit.suspect && !unit.problem) continue;
    Tree tree = parse_syntax(text, unit);
    if (tree.problem)
      survey.problems.push_back({tree.problem.offset, std::string(unit.name), std::string(tree.problem.message)});
    for (const Node* seed : candidate ? seeds_in(tree, unit, wanted) : std::vector<const Node*>()) {
      if (survey.seeds.empty() || survey.seeds.back().unit != index) survey.seeds.push_back({index, 0, 0});
      for (const uint32_t name : unit.kind == UnitKind::Statement ? keepers(*seed) : std::vector<uint32_t>())
        survey.seeds.push_back({index, 0, name});
    }
    if (may_bind_class || tests_classes) add_class_names(tree, survey);
    module.keep(unit, std::move(tree));
  }
  for (const ImportedName& import : module.digest().imports) {
    if (import.alias.empty() || import.alias == import.name) continue;
    survey.tested.push_back(NameSet::hash(import.name));
    if (is_special_import(import.name)) survey.aliases.push_back(NameSet::hash(import.alias));
  }
}

const std::vector<WordUse>& Notes::uses_in(const Module& module, uint32_t name) {
  const auto known = uses.find(name);
  return known != uses.end() ? known->second : uses[name] = uses_of(module, name);
}

const UnitSketch& Notes::sketch_of(const Module& module, uint32_t index) {
  if (const auto known = sketches.find(index); known != sketches.end()) return known->second;
  const Unit& unit = module.units()[index];
  UnitSketch sketch{root_of(module, unit), unit.kind,
                    unit.parent >= 0 ? NameSet::hash(module.units()[unit.parent].name) : 0,
                    one_of(unit.name, {"__call__", "forward"}), one_of(unit.name, {"__init__", "__post_init__"})};
  sketch.stores.assign(unit.stores.hashes().begin(), unit.stores.hashes().end());
  sketch.name = NameSet::hash(unit.name);
  return sketches[index] = std::move(sketch);
}

}  // namespace castlint
