#include "analyzer/project/defaults.h"

#include <filesystem>

#include "analyzer/project/probes.h"
#include "analyzer/project/programs.h"
#include "base/text.h"

namespace castlint {
namespace {

// `module`, and those that may call what it defines.
std::vector<const Module*> with_callers(const Project& project, const Module& module) {
  const std::span<const uint32_t> defined = module.digest().defines.hashes();
  std::vector<const Module*> callers = project.with_dependents({&module});
  std::erase_if(callers, [&](const Module* user) {
    return std::ranges::none_of(defined, [&](uint32_t name) { return user->digest().mentions.has(name); });
  });
  callers.push_back(&module);
  return callers;
}

bool holds_any(const std::string& folder, std::initializer_list<std::string_view> endings) {
  std::error_code unreadable;
  return std::ranges::any_of(std::filesystem::directory_iterator(folder, unreadable), [&](const auto& entry) {
    return std::ranges::any_of(endings, [&](std::string_view end) { return entry.path().native().ends_with(end); });
  });
}

// Research code is often packaged only so that its own scripts can import it. A library has a suite of tests, or no
// programs but examples.
bool is_for_others(const Project& project, const std::vector<const Module*>& programs) {
  constexpr int kSuite = 3;
  const auto lies_in = [&](const Module& module, std::string_view folder) {
    return contains(project.path_within(module), folder);
  };
  const auto is_own_script = [&](const Module* one) {
    return project.importers(*one).empty() && !lies_in(*one, "/example") && !lies_in(*one, "/docs/") && trains(*one);
  };
  return std::ranges::none_of(programs, is_own_script) ||
         std::ranges::count_if(project.modules(), [&](const auto& one) {
           return lies_in(*one, "/tests/") || lies_in(*one, "/test/");
         }) >= kSuite;
}

}  // namespace

uint32_t Defaults::setters_of(const Module& module, const Unit& unit) {
  const bool lasting = !unit.mentions.has("get_default_dtype") && !module.is_test();
  uint32_t bits = 0;
  for (const Node& node : module.tree(unit).nodes) {
    if (!node.is(NodeKind::Call) || node.size < 2) continue;
    const std::string_view name = node[0].text();
    const std::string_view given = module.source().text(node.back().span);
    const bool sets_type = name == "set_default_tensor_type";
    const bool cuda = sets_type && (contains(given, "cuda") || !contains(given, "Tensor") || !contains(given, "."));
    const bool single = contains(given, "FloatTensor") || given.ends_with("float32") || given.ends_with(".float");
    if (cuda) bits |= kCudaTensorType;
    if ((sets_type || name == "set_default_dtype") && !single) bits |= lasting ? kSetsDtype | kOtherDtype : kSetsDtype;
    if (cuda || name == "set_default_device") bits |= kSetsDevice | kOtherDevice;
  }
  return bits;
}

uint32_t Defaults::setters_in(const Module& module) {
  const Patches patches = patches_in(module);
  uint32_t bits = patches.lasting << kLasting | patches.undone << kUndone;
  for (const std::string_view name : {"set_default_tensor_type", "set_default_dtype", "set_default_device"}) {
    if (!module.mentions(name)) continue;
    for (const Unit& unit : module.units()) bits |= unit.mentions.has(name) ? setters_of(module, unit) : 0;
  }
  if (module.mentions("device") && contains(module.source().text(), "with torch.device(")) bits |= kSetsDevice;
  if (module.mentions("cache_enabled") || module.mentions("set_autocast_cache_enabled")) bits |= kSetsAutocastCache;
  if (is_program(module) && !module.is_test() && !module.path().ends_with("/setup.py")) bits |= kRuns;
  if (holds_legacy_amp_class(module)) bits |= kHoldsAmpClass;
  if (tests_torch_version(module)) bits |= kTestsVersion | kTestsVersionItself;
  return bits;
}

Defaults::Defaults(const Project& project, const std::vector<uint32_t>& setters) : project_(project) {
  constexpr uint32_t kLocal = kOtherDtype | kOtherDevice | kTestsVersionItself | ~0U << kUndone;
  for (const uint32_t bits : setters) anywhere_ |= bits & ~kLocal;
  std::vector<const Module*> programs;
  for (size_t index = 0; index < setters.size(); ++index) {
    if ((setters[index] & kRuns) != 0) programs.push_back(project.modules()[index].get());
  }
  const bool is_package = holds_any(project.root(), {"/__init__.py"});
  const bool installed =
      holds_any(project.root(), {"/PKG-INFO", ".dist-info"}) || (is_package && !holds_any(project.root(), {"/.git"}));
  packaged_ = is_package || holds_any(project.root(), {"/setup.py", "/pyproject.toml"});
  if (installed || (packaged_ && is_for_others(project, programs))) anywhere_ &= ~kRuns;
  for (const uint32_t bits : setters) bits_.push_back(anywhere_ | (bits & kTestsVersionItself));
  for (const Bit bit : {kOtherDtype, kOtherDevice}) {
    std::vector<const Module*> sources;
    for (size_t index = 0; index < setters.size(); ++index) {
      if ((setters[index] & bit) != 0) sources.push_back(project.modules()[index].get());
    }
    // A program may well call a function that sets the default for the rest of its run.
    if (is_application()) {
      std::vector<const Module*> helpers = sources;
      std::erase_if(helpers, [](const Module* one) { return one->is_test(); });
      std::ranges::copy(project.with_dependents(helpers), std::back_inserter(sources));
    }
    spread(bit, sources);
  }
  for (size_t index = 0; index < setters.size(); ++index) {
    if (const uint32_t undone = setters[index] >> kUndone << kUndone)
      spread(undone, with_callers(project, *project.modules()[index]));
  }
}

void Defaults::spread(uint32_t bits, const std::vector<const Module*>& sources) {
  const std::vector<bool> reached = project_.with_dependencies(sources);
  for (size_t index = 0; index < bits_.size(); ++index) bits_[index] |= reached[index] ? bits : 0;
}

bool Defaults::is_patched(const Module& module, std::string_view code) const {
  const uint32_t patched = in(module) >> kLasting | in(module) >> kUndone;
  return patched != 0 && (patched & patchable_parts(code)) != 0;
}

}  // namespace castlint
