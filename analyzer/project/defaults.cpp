#include "analyzer/project/defaults.h"

#include "base/text.h"

namespace castlint {
namespace {

bool is_test(const Module& module) { return module.path().substr(module.path().rfind('/') + 1).starts_with("test_"); }

uint32_t setters_of(const Module& module, const Unit& unit) {
  const bool lasting = !unit.mentions.has("get_default_dtype") && !is_test(module);
  uint32_t bits = 0;
  for (const Node& node : module.tree(unit).nodes) {
    const bool tests = node.is(NodeKind::Comparison) || (node.is(NodeKind::Call) && node[0].text() == "isinstance");
    if ((node.is(NodeKind::Keyword) && node.text() == "cache_enabled") ||
        (tests && one_of(node.back().text(), {"GradScaler", "autocast"})))
      bits |= Defaults::kInspectsAmp;
    if (!node.is(NodeKind::Call) || node.size < 2) continue;
    const std::string_view name = node[0].text();
    const std::string_view given = module.source().text(node.back().span);
    const bool sets_type = name == "set_default_tensor_type";
    const bool cuda = sets_type && (contains(given, "cuda") || !contains(given, "Tensor") || !contains(given, "."));
    const bool single = contains(given, "FloatTensor") || given.ends_with("float32") || given.ends_with(".float");
    if (cuda) bits |= Defaults::kCudaTensorType;
    if (lasting && (sets_type || name == "set_default_dtype") && !single) bits |= Defaults::kOtherDtype;
    if (cuda || name == "set_default_device") bits |= Defaults::kOtherDevice;
  }
  return bits;
}

}  // namespace

uint32_t Defaults::setters_in(const Module& module) {
  uint32_t bits = 0;
  for (const std::string_view name :
       {"set_default_tensor_type", "set_default_dtype", "set_default_device", "GradScaler", "autocast"}) {
    if (!module.mentions(name)) continue;
    for (const Unit& unit : module.units()) bits |= unit.mentions.has(name) ? setters_of(module, unit) : 0;
  }
  return bits;
}

Defaults::Defaults(const Project& project, const std::vector<uint32_t>& setters) : project_(project) {
  for (const uint32_t bits : setters) anywhere_ |= bits & (kCudaTensorType | kInspectsAmp);
  bits_.assign(setters.size(), anywhere_);
  for (const Setter setter : {kOtherDtype, kOtherDevice}) {
    std::vector<const Module*> sources;
    for (size_t index = 0; index < setters.size(); ++index) {
      if ((setters[index] & setter) != 0) sources.push_back(project.modules()[index].get());
    }
    const std::vector<bool> reached = project.with_dependencies(sources);
    for (size_t index = 0; index < setters.size(); ++index) bits_[index] |= reached[index] ? setter : Setter{};
  }
}

}  // namespace castlint
