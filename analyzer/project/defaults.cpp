#include "analyzer/project/defaults.h"

#include "analyzer/source/text.h"

namespace castlint {
namespace {

void add_imported(const Project& project, std::unordered_set<const Module*>& modules) {
  for (size_t before = 0; before != modules.size();) {
    before = modules.size();
    for (const auto& module : project.modules()) {
      const std::vector<const Module*>& users = project.importers(*module);
      if (std::any_of(users.begin(), users.end(), [&](const Module* user) { return modules.contains(user); })) {
        modules.insert(module.get());
      }
    }
  }
}

bool is_test(const Module& module) {
  const std::string_view path = module.source().path();
  return path.substr(path.rfind('/') + 1).starts_with("test_");
}

}  // namespace

Defaults::Defaults(const Project& project) {
  const uint32_t wanted[] = {NameSet::hash("set_default_tensor_type"), NameSet::hash("set_default_dtype"),
                             NameSet::hash("set_default_device"), NameSet::hash("GradScaler"),
                             NameSet::hash("autocast")};
  for (const auto& module : project.modules()) {
    for (const Unit& unit : module->units()) {
      if (std::any_of(std::begin(wanted), std::end(wanted), [&](uint32_t name) { return unit.mentions.has(name); })) {
        read_setters(*module, unit);
      }
    }
  }
  add_imported(project, other_dtype_);
  add_imported(project, other_device_);
}

void Defaults::read_setters(const Module& module, const Unit& unit) {
  const bool lasting = !unit.mentions.has("get_default_dtype") && !is_test(module);
  walk(module.tree(unit).root(), [&](const Node& node) {
    const bool tests = node.is(NodeKind::Comparison) || (node.is(NodeKind::Call) && node[0].text() == "isinstance");
    inspects_amp_ = inspects_amp_ || (node.is(NodeKind::Keyword) && node.text() == "cache_enabled") ||
                    (tests && one_of(node.back().text(), {"GradScaler", "autocast"}));
    if (!node.is(NodeKind::Call) || node.size < 2) return;
    const std::string_view name = node[0].text();
    const std::string_view given = module.source().text(node.back().span);
    const bool sets_type = name == "set_default_tensor_type";
    const bool cuda = sets_type && (contains(given, "cuda") || !contains(given, "Tensor") || !contains(given, "."));
    cuda_tensor_type_ = cuda_tensor_type_ || cuda;
    const bool single = contains(given, "FloatTensor") || given.ends_with("float32") || given.ends_with(".float");
    if (lasting && (sets_type || name == "set_default_dtype") && !single) other_dtype_.insert(&module);
    if (cuda || name == "set_default_device") other_device_.insert(&module);
  });
}

}  // namespace castlint
