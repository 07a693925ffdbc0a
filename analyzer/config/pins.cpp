#include "analyzer/config/pins.h"

#include <fnmatch.h>

#include <filesystem>
#include <utility>

#include "analyzer/config/pin_files.h"
#include "base/error.h"
#include "base/file_io.h"

namespace castlint {
namespace {

struct PinSource {
  const char* pattern;
  PinFile::Format format;
  bool main = true;  // else it may be for one task, such as the docs
};

// The first that matches counts.
constexpr PinSource kPinSources[] = {
    {"pyproject.toml", pin_formats::pyproject},
    {"setup.cfg", pin_formats::setup_cfg},
    {"setup.py", pin_formats::setup_py},
    {"Pipfile", pin_formats::pipfile},
    {"environment.y*ml", pin_formats::conda_environment},
    {"environment[-_.]*.y*ml", pin_formats::conda_environment, false},
    {"requirements.txt", pin_formats::requirements},
    {"requirements.in", pin_formats::requirements},
    {"requirements/requirements.txt", pin_formats::requirements},
    {"requirements/base.txt", pin_formats::requirements},
    {"requirements/*.txt", pin_formats::requirements, false},
    {"*requirements*.txt", pin_formats::requirements, false},
    {"uv.lock", pin_formats::toml_lock},
    {"poetry.lock", pin_formats::toml_lock},
    {"pdm.lock", pin_formats::toml_lock},
    {"pylock*.toml", pin_formats::toml_lock},
    {"Pipfile.lock", pin_formats::pipfile_lock},
    {"conda-lock.yml", pin_formats::conda_lock},
    {"[Rr][Ee][Aa][Dd][Mm][Ee].md", pin_formats::instructions},
    {"[Ii][Nn][Ss][Tt][Aa][Ll][Ll]*.[ms][dh]", pin_formats::instructions},
    {"Dockerfile", pin_formats::instructions},
};

// The releases of PyTorch that have wheels for a series of Python. The last row holds for later ones too.
constexpr std::pair<Version, VersionRange> kTorchForPython[] = {
    {{3, 6}, {{}, Version{1, 11}}},           {{3, 7}, {{}, Version{2, 0}}},
    {{3, 8}, {Version{1, 4}, Version{2, 5}}}, {{3, 9}, {Version{1, 7, 1}, Version{2, 9}}},
    {{3, 10}, {Version{1, 10, 2}, {}}},       {{3, 11}, {Version{1, 13}, {}}},
    {{3, 12}, {Version{2, 2}, {}}},           {{3, 13}, {Version{2, 5}, {}}},
    {{3, 14}, {Version{2, 9}, {}}},
};

const PinSource* source_named(const std::string& name) {
  // Most entries of a folder are code.
  if (name.ends_with(".py") && name != "setup.py") return nullptr;
  const auto* found = std::ranges::find_if(
      kPinSources, [&](const PinSource& source) { return fnmatch(source.pattern, name.c_str(), FNM_PATHNAME) == 0; });
  return found != std::end(kPinSources) ? found : nullptr;
}

std::optional<VersionRange> release_of_checkout(const std::string& folder, const std::string& package) {
  if (!std::filesystem::exists(std::filesystem::path(folder) / package / "__init__.py")) return std::nullopt;
  try {
    const std::string version = read_file(folder + "/version.txt");
    return VersionRange::exactly(version.substr(0, version.find_first_not_of("0123456789.")));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::set<std::string> files_in(const std::string& folder, const std::string& prefix = "") {
  std::set<std::string> names;
  try {
    for (const FolderEntry& entry : list_folder(folder + "/" + prefix)) {
      if (entry.name == "requirements" && prefix.empty()) names.merge(files_in(folder, "requirements/"));
      if (!entry.folder && source_named(prefix + entry.name) != nullptr) names.insert(prefix + entry.name);
    }
  } catch (const Error&) {
    return names;  // whoever checks the folder reports that
  }
  return names;
}

using ReadFiles = std::vector<std::pair<const PinSource*, PinFile>>;

// Each file is one way to install the project, so a release that any of them allows is allowed.
VersionRange allowed_in(const ReadFiles& files, VersionRange Versions::* package, const Environments& environments) {
  VersionRange all;
  bool main = false;
  for (const auto& [source, file] : files) {
    const VersionRange own = allowed_by(file.requirements(), package, environments);
    if (!own.known()) continue;
    all = all.known() ? widened(all, own) : own;
    main = main || source->main;
  }
  return main ? all : widened(all, {});
}

VersionRange torch_for(const VersionRange& python) {
  VersionRange torch;
  for (const auto& [series, releases] : kTorchForPython) {
    if (python.lowest >= series) torch.lowest = releases.lowest;
    if (!python.all_before(series)) torch.below = releases.below;
  }
  return torch;
}

}  // namespace

Versions Pins::versions() const {
  Versions all = stated;
  const VersionRange installable = torch_for(stated.python);
  if (all.torch_is_hearsay && (!problems.empty() || (Releases(all.torch) & Releases(installable)).empty())) {
    all.torch = {};
    all.torch_is_hearsay = false;
  }
  // With no pin, an installer takes the newest release that it can.
  const Releases both = Releases(all.torch) & Releases(installable);
  if ((all.torch.known() || installable.below) && !both.empty()) all.torch = both.hull();
  for (VersionRange* range : {&all.torch, &all.deepspeed, &all.accelerate, &all.lightning, &all.pytorch_lightning}) {
    if (!problems.empty() && !range->known()) *range = kAnyRelease;
  }
  return all;
}

bool may_hold_pins(std::string_view name) { return name == "requirements" || source_named(std::string(name)); }

Pins read_pins(const std::string& folder, Pins outer) {
  Pins pins = std::move(outer);
  const VersionRange told_outside =
      std::exchange(pins.stated.torch_is_hearsay, false) ? std::exchange(pins.stated.torch, {}) : VersionRange();
  ReadFiles files;
  std::vector<std::string> instructions;
  for (const std::string& name : files_in(folder)) {
    if (source_named(name)->format == pin_formats::instructions) {
      instructions.push_back(name);
      continue;
    }
    auto& [source, file] = files.emplace_back(source_named(name), PinFile());
    file.read(folder + "/" + name, source->format);
    pins.problems.insert(pins.problems.end(), file.problems().begin(), file.problems().end());
  }
  // Python comes first, since it decides the markers of the rest.
  Environments environments = ~Environments();
  for (const auto package : {&Versions::python, &Versions::torch, &Versions::deepspeed, &Versions::accelerate,
                             &Versions::lightning, &Versions::pytorch_lightning}) {
    if (const VersionRange own = allowed_in(files, package, environments); own.known()) pins.stated.*package = own;
    if (package != &Versions::python || files.empty()) continue;
    if (const Environments allowed = with_python(Releases(pins.stated.python)); allowed.any()) environments = allowed;
  }
  // A checkout of the library itself is the release that it names.
  for (const auto& [name, package] : {std::pair("torch", &Versions::torch), {"deepspeed", &Versions::deepspeed}}) {
    if (const std::optional<VersionRange> own = files.empty() ? std::nullopt : release_of_checkout(folder, name))
      pins.stated.*package = *own;
  }
  // What people are told to install counts only where no tool is told, and one that cannot be read is no fault.
  if (!pins.stated.torch.known()) {
    PinFile told;
    for (const std::string& name : instructions) told.read(folder + "/" + name, pin_formats::instructions);
    const VersionRange own = allowed_by(told.requirements(), &Versions::torch, environments);
    pins.stated.torch = own.known() ? own : told_outside;
    pins.stated.torch_is_hearsay = pins.stated.torch.known();
  }
  return pins;
}

}  // namespace castlint
