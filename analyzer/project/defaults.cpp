#include "analyzer/project/defaults.h"

#include <filesystem>

#include "analyzer/project/probes.h"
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

// Whether a folder is a package, the source of one, or where one is installed.
bool is_packaged(const std::string& folder) {
  std::error_code unreadable;
  return std::ranges::any_of(std::filesystem::directory_iterator(folder, unreadable), [](const auto& entry) {
    const std::string name = entry.path().filename();
    return one_of(std::string_view(name), {"setup.py", "pyproject.toml", "__init__.py"}) ||
           name.ends_with(".dist-info");
  });
}

// A CUDA graph is captured on a stream of its own, and `torch.compile` may make one.
bool uses_streams(const Module& module) {
  return module.mentions("Stream") || module.mentions("CUDAGraph") || module.mentions("make_graphed_callables") ||
         (module.mentions("compile") && contains(module.source().text(), "torch.compile"));
}

// Whether it may choose a GPU other than the first by its number, and does not make that the current one.
bool names_another_gpu(const Module& module) {
  if (!module.mentions("torch") || module.mentions("set_device")) return false;
  const std::string_view text = module.source().text();
  const auto is_continued = [&](std::string_view start, char harmless) {
    size_t at = text.find(start);
    while (at != std::string_view::npos && text.substr(at + start.size()).starts_with(harmless))
      at = text.find(start, at + 1);
    return at != std::string_view::npos;
  };
  const auto is_written = [&](std::string_view spelling) { return contains(text, spelling); };
  return is_continued("cuda:", '0') || is_continued(".cuda(", ')') || module.mentions("device_map") ||
         std::ranges::any_of(
             words(R"x(.to(1 device(1 device=1 device("cuda", device('cuda', rank) "--device '--device)x"), is_written);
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
  if (module.mentions("__main__") && !module.is_test() && !module.path().ends_with("/setup.py")) bits |= kRuns;
  if (uses_streams(module)) bits |= kUsesStreams;
  if (names_another_gpu(module)) bits |= kNamesGpu;
  if (holds_legacy_amp_class(module)) bits |= kHoldsAmpClass;
  if (tests_torch_version(module)) bits |= kTestsVersion | kTestsVersionItself;
  return bits;
}

Defaults::Defaults(const Project& project, const std::vector<uint32_t>& setters) : project_(project) {
  constexpr uint32_t kLocal = kOtherDtype | kOtherDevice | kTestsVersionItself | ~0U << kUndone;
  for (const uint32_t bits : setters) anywhere_ |= bits & ~kLocal;
  if (is_packaged(project.root())) anywhere_ &= ~kRuns;
  for (const uint32_t bits : setters) bits_.push_back(anywhere_ | (bits & kTestsVersionItself));
  for (const Bit bit : {kOtherDtype, kOtherDevice}) {
    std::vector<const Module*> sources;
    for (size_t index = 0; index < setters.size(); ++index) {
      if ((setters[index] & bit) != 0) sources.push_back(project.modules()[index].get());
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
