#include "driver/settings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "analyzer/config/line_length.h"
#include "base/error.h"
#include "base/text.h"
#include "driver/glob.h"
#include "driver/selectors.h"
#include "driver/settings_file.h"
#include "rules/registry.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultExclusions =
    ".git .hg .svn .venv venv .tox .nox .eggs .direnv .pyenv .ipynb_checkpoints .mypy_cache .pytest_cache .ruff_cache "
    "__pycache__ __pypackages__ _build dist node_modules site-packages";

void check_values(const Options& options, const std::string& where) {
  std::optional<Words> in_pairs = Words();
  for (const std::string& entry : options.per_file_ignores.value_or(Words())) {
    if (!contains(entry, ":")) throw Error(fmt::format("{}per-file-ignores takes GLOB:CODE, not `{}`", where, entry));
    in_pairs->push_back(entry.substr(entry.rfind(':') + 1));
  }
  for (const std::string& entry : options.severity.value_or(Words())) {
    if (!entry.ends_with(":error") && !entry.ends_with(":warning"))
      throw Error(fmt::format("{}severity takes CODE:error or CODE:warning, not `{}`", where, entry));
    in_pairs->push_back(entry.substr(0, entry.rfind(':')));
  }
  for (const auto* list : {&options.select, &options.extend_select, &options.ignore, &options.fixable,
                           &options.unfixable, &std::as_const(in_pairs)}) {
    for (const std::string& selector : list->value_or(Words())) {
      const auto named = [&](const Rule* rule) { return specificity(selector, *rule) > 0; };
      if (std::ranges::none_of(all_rules(), named)) throw Error(where + unknown_rule(selector));
    }
  }
  for (const std::string& precision : options.assume_half.value_or(Words())) {
    if (!one_of(precision, {"fp16", "bf16"}))
      throw Error(fmt::format("{}assume-half takes fp16 and bf16, not `{}`", where, precision));
  }
  for (const auto* version : {&options.torch_version, &options.deepspeed_version}) {
    if (*version && !Version::parse(**version))
      throw Error(fmt::format("{}`{}` is not a version such as 2.4", where, **version));
  }
}

}  // namespace

bool Settings::excludes(const std::string& path) const {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  return std::any_of(exclusions.begin(), exclusions.end(), [&](const Exclusion& exclusion) {
    if (!exclusion.base.empty()) return pattern_covers(exclusion.pattern, exclusion.base, path);
    // A package is source, whatever its name.
    return exclusion.pattern == name && access((path + "/__init__.py").c_str(), F_OK) != 0;
  });
}

SettingsResolver::SettingsResolver(const Invocation& invocation)
    : invocation_(invocation), working_folder_(fs::current_path()) {
  check_values(invocation.options, "");
}

std::vector<SettingsResolver::Layer> SettingsResolver::layers_of(std::string path, std::string base) {
  std::vector<Layer> layers;
  for (;;) {
    const std::optional<Options> options = read_settings_file(path);
    if (!options && !layers.empty())
      throw Error(fmt::format("{}: it extends {}, which has no [tool.castlint]", layers[0].path, path));
    if (!options) return layers;
    check_values(*options, path + ": ");
    layers.insert(layers.begin(), {*options, path, base});
    if (!options->extend) return layers;
    path = fs::weakly_canonical(fs::path(path).parent_path() / *options->extend);
    base = fs::path(path).parent_path();
    if (std::ranges::count(layers, path, &Layer::path) > 0) throw Error(fmt::format("{} extends itself", path));
  }
}

std::shared_ptr<const SettingsResolver::Source> SettingsResolver::source_for(const std::string& folder) {
  if (const auto known = sources_.find(folder); known != sources_.end()) return known->second;
  Source own;
  const auto read = [&](const std::string& path, const std::string& base) { own.layers = layers_of(path, base); };
  for (const char* name : {"/.castlint.toml", "/castlint.toml", "/pyproject.toml"}) {
    const bool wanted = own.layers.empty() && !invocation_.isolated && invocation_.config.empty();
    if (wanted && access((folder + name).c_str(), F_OK) == 0) read(folder + name, folder);
  }
  if (folder == "/" && !invocation_.config.empty()) read(fs::absolute(invocation_.config), working_folder_);
  const std::optional<int> line_length = invocation_.isolated ? std::nullopt : read_line_length(folder);
  const bool repository = access((folder + "/.git").c_str(), F_OK) == 0;
  std::shared_ptr<const Source> outer = folder == "/" ? std::make_shared<Source>() : nullptr;
  if (!outer && (own.layers.empty() || !repository)) outer = source_for(fs::path(folder).parent_path());
  // Pins do not reach into a repository from outside it.
  Pins pins = read_pins(folder, repository ? Pins() : outer->pins);
  if (own.layers.empty() && !repository && !line_length && pins == outer->pins) return sources_[folder] = outer;
  if (own.layers.empty()) own = *outer;
  own.pins = std::move(pins);
  own.line_length = line_length || repository ? line_length : outer->line_length;
  return sources_[folder] = std::make_shared<Source>(std::move(own));
}

void SettingsResolver::choose_rules(const std::vector<Layer>& layers, Settings& settings) {
  for (const Rule* rule : all_rules()) {
    bool enabled = !rule->opt_in;
    bool fixable = true;
    std::optional<Severity> severity;
    for (const Layer& layer : layers) {
      enabled = enabled_after(layer.options, *rule, enabled);
      fixable = fixable_after(layer.options, *rule, fixable);
      severity = severity_after(layer.options, *rule, severity);
    }
    if (enabled) settings.rules.push_back(rule);
    if (!fixable) settings.unfixable.insert(rule);
    if (severity) settings.severities[rule] = *severity;
  }
}

void SettingsResolver::choose_paths(const std::vector<Layer>& layers, Settings& settings) {
  for (const std::string_view name : words(settings.options.exclude ? ".git" : kDefaultExclusions))
    settings.exclusions.push_back({std::string(name), ""});
  // The last layer that has such a list decides.
  const auto list_of = [&](const Layer& layer, std::optional<Words> Options::* field) {
    const auto has = [&](const Layer& later) { return (later.options.*field).has_value(); };
    return std::any_of(&layer + 1, layers.data() + layers.size(), has) ? Words()
                                                                       : (layer.options.*field).value_or(Words());
  };
  for (const Layer& layer : layers) {
    for (const Words& patterns : {list_of(layer, &Options::exclude), layer.options.extend_exclude.value_or(Words())}) {
      for (const std::string& pattern : patterns) settings.exclusions.push_back({pattern, layer.folder});
    }
    for (const std::string& entry : list_of(layer, &Options::per_file_ignores)) {
      const size_t colon = entry.rfind(':');
      settings.ignored_in.push_back({{entry.substr(0, colon), layer.folder}, entry.substr(colon + 1)});
    }
  }
}

Settings SettingsResolver::resolve(const Source& source) const {
  std::vector<Layer> layers = source.layers;
  layers.push_back({invocation_.options, "", working_folder_});
  Settings settings;
  Options& options = settings.options;
  for (Layer& layer : layers) {
    Options& own = layer.options;
    if (!layer.path.empty()) settings.files.push_back(layer.path);
    if (!layer.path.empty() && own.python && contains(*own.python, "/"))
      own.python = fs::path(layer.folder) / *own.python;
    if (own.baseline) own.baseline = (fs::path(layer.folder) / *own.baseline).lexically_normal();
    if (own.build_dir) own.build_dir = fs::path(layer.folder) / *own.build_dir;
    for_each_option([&](const auto& option) {
      if (own.*option.field) options.*option.field = own.*option.field;
    });
  }
  if (options.fix_only == true && invocation_.options.fix == false) options.fix_only = false;
  if (options.fix_only == true) options.fix = true;
  if (options.build_dir && access((*options.build_dir + "/compile_commands.json").c_str(), R_OK) != 0)
    throw Error(fmt::format("{} holds no compile_commands.json", *options.build_dir));
  choose_rules(layers, settings);
  choose_paths(layers, settings);
  for (const std::string& precision : options.assume_half.value_or(Words())) {
    settings.analysis.assume_half.push_back(precision == "fp16" ? Dtype::Float16 : Dtype::BFloat16);
  }
  settings.analysis.library = options.library.value_or(!settings.analysis.assume_half.empty());
  settings.analysis.follows_every_call = std::getenv("CASTLINT_FOLLOW_EVERY_CALL") != nullptr;
  if (const std::optional<int> length = options.line_length ? options.line_length : source.line_length)
    settings.analysis.line_length = *length;
  settings.unread_pins = source.pins.problems;
  Versions& versions = settings.analysis.versions = source.pins.versions();
  settings.analysis.unsafe_fixes = options.unsafe_fixes == true;
  if (options.torch_version) versions.torch_is_hearsay = false;
  versions.torch = VersionRange::exactly(options.torch_version.value_or("")).value_or(versions.torch);
  versions.deepspeed = VersionRange::exactly(options.deepspeed_version.value_or("")).value_or(versions.deepspeed);
  return settings;
}

const Settings* SettingsResolver::of_file(const std::string& path, const Settings* inherited) {
  const Settings& folder = *inherited;
  if (folder.ignored_in.empty()) return inherited;
  std::vector<const Rule*> rules = folder.rules;
  for (const auto& entry : folder.ignored_in) {
    const std::string_view glob = entry.first.pattern;
    const bool negated = glob.starts_with('!');
    if (pattern_covers(glob.substr(negated ? 1 : 0), entry.first.base, path) != negated)
      std::erase_if(rules, [&](const Rule* rule) { return specificity(entry.second, *rule) > 0; });
  }
  Settings& narrowed = narrowed_.try_emplace({&folder, rules}, folder).first->second;
  narrowed.rules = rules;
  return &narrowed;
}

const Settings& SettingsResolver::in(const std::string& folder, const std::vector<FolderEntry>& entries) {
  const auto matters = [](const FolderEntry& entry) {
    return entry.name == ".git" || entry.name.ends_with(".toml") || may_hold_pins(entry.name);
  };
  if (const size_t slash = folder.rfind('/'); slash > 0 && std::ranges::none_of(entries, matters))
    sources_.try_emplace(folder, source_for(folder.substr(0, slash)));
  return in(folder);
}

const Settings& SettingsResolver::in(const std::string& folder) {
  const Source* source = source_for(folder).get();
  const auto known = resolved_.find(source);
  return known != resolved_.end() ? known->second : resolved_.emplace(source, resolve(*source)).first->second;
}

}  // namespace castlint
