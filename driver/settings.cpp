#include "driver/settings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "analyzer/config/line_length.h"
#include "base/error.h"
#include "base/text.h"
#include "driver/glob.h"
#include "driver/settings_file.h"
#include "rules/registry.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultExclusions =
    ".git .hg .svn .venv venv .tox .nox .eggs .direnv .pyenv .ipynb_checkpoints .mypy_cache .pytest_cache .ruff_cache "
    "__pycache__ __pypackages__ _build dist node_modules site-packages";

// How closely a selector names a rule; 0 when it does not. Opt-in rules answer only to their own code or name, and ALL.
size_t specificity(std::string_view selector, const Rule& rule, bool selecting) {
  if (selector == rule.code || selector == rule.name) return 10;
  if (selector == "ALL") return 1;
  return selector.size() >= 2 && rule.code.starts_with(selector) && !(selecting && rule.opt_in) ? selector.size() : 0;
}

void check_values(const Options& options, const std::string& where) {
  std::optional<Words> per_file = Words();
  for (const std::string& entry : options.per_file_ignores.value_or(Words())) {
    if (!contains(entry, ":")) throw Error(fmt::format("{}per-file-ignores takes GLOB:CODE, not `{}`", where, entry));
    per_file->push_back(entry.substr(entry.rfind(':') + 1));
  }
  for (const auto* list : {&options.select, &options.extend_select, &options.ignore, &std::as_const(per_file)}) {
    for (const std::string& selector : list->value_or(Words())) {
      const auto named = [&](const Rule* rule) { return specificity(selector, *rule, false) > 0; };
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

// Within one layer the more specific selector wins, and `ignore` wins a tie.
bool enabled_after(const Options& layer, const Rule& rule, bool before) {
  const auto best = [&](const std::optional<Words>& list, bool selecting) {
    size_t most = 0;
    for (const std::string& selector : list.value_or(Words()))
      most = std::max(most, specificity(selector, rule, selecting));
    return most;
  };
  const size_t selected = std::max(best(layer.select, true), best(layer.extend_select, true));
  const size_t ignored = best(layer.ignore, false);
  return selected > 0 || ignored > 0 ? selected > ignored : before && !layer.select;
}

}  // namespace

bool Settings::excludes(const std::string& path) const {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  return std::any_of(exclusions.begin(), exclusions.end(), [&](const Exclusion& exclusion) {
    return exclusion.base.empty() ? exclusion.pattern == name : pattern_covers(exclusion.pattern, exclusion.base, path);
  });
}

SettingsResolver::SettingsResolver(const Invocation& invocation)
    : invocation_(invocation), working_folder_(fs::current_path()) {
  check_values(invocation.options, "");
}

std::shared_ptr<const SettingsResolver::Source> SettingsResolver::source_for(const std::string& folder) {
  if (const auto known = sources_.find(folder); known != sources_.end()) return known->second;
  Source own;
  const auto read = [&](const std::string& path, const std::string& base) {
    const std::optional<Options> options = read_settings_file(path);
    if (options) own = {*options, path, base};
    if (options) check_values(*options, path + ": ");
  };
  for (const char* name : {"/.castlint.toml", "/castlint.toml", "/pyproject.toml"}) {
    const bool wanted = own.path.empty() && !invocation_.isolated && invocation_.config.empty();
    if (wanted && access((folder + name).c_str(), F_OK) == 0) read(folder + name, folder);
  }
  if (folder == "/" && !invocation_.config.empty()) read(fs::absolute(invocation_.config), working_folder_);
  const std::optional<int> line_length = invocation_.isolated ? std::nullopt : read_line_length(folder);
  const bool repository = access((folder + "/.git").c_str(), F_OK) == 0;
  std::shared_ptr<const Source> outer = folder == "/" ? std::make_shared<Source>() : nullptr;
  if (!outer && (own.path.empty() || !repository)) outer = source_for(fs::path(folder).parent_path());
  // Pins do not reach into a repository from outside it.
  Pins pins = read_pins(folder, repository ? Pins() : outer->pins);
  if (own.path.empty() && !repository && !line_length && pins == outer->pins) return sources_[folder] = outer;
  if (own.path.empty()) own = *outer;
  own.pins = std::move(pins);
  own.line_length = line_length || repository ? line_length : outer->line_length;
  return sources_[folder] = std::make_shared<Source>(std::move(own));
}

Settings SettingsResolver::resolve(const Source& source) const {
  const Options& flags = invocation_.options;
  Settings settings{source.options};
  Options& options = settings.options;
  if (options.python && contains(*options.python, "/")) options.python = fs::path(source.folder) / *options.python;
  for_each_option([&](const auto& option) {
    if (flags.*option.field) options.*option.field = flags.*option.field;
  });
  if (options.baseline)
    options.baseline =
        (fs::path(flags.baseline ? working_folder_ : source.folder) / *options.baseline).lexically_normal();
  if (options.build_dir) {
    options.build_dir = fs::path(flags.build_dir ? working_folder_ : source.folder) / *options.build_dir;
    if (access((*options.build_dir + "/compile_commands.json").c_str(), R_OK) != 0)
      throw Error(fmt::format("{} holds no compile_commands.json", *options.build_dir));
  }
  for (const Rule* rule : all_rules()) {
    if (enabled_after(flags, *rule, enabled_after(source.options, *rule, !rule->opt_in)))
      settings.rules.push_back(rule);
  }
  const auto exclude = [&](const std::optional<Words>& patterns, const std::string& base) {
    for (const std::string& pattern : patterns.value_or(Words())) settings.exclusions.push_back({pattern, base});
  };
  for (const std::string_view name : words(options.exclude ? ".git" : kDefaultExclusions))
    settings.exclusions.push_back({std::string(name), ""});
  exclude(options.exclude, flags.exclude ? working_folder_ : source.folder);
  exclude(source.options.extend_exclude, source.folder);
  exclude(flags.extend_exclude, working_folder_);
  for (const std::string& entry : options.per_file_ignores.value_or(Words())) {
    const size_t colon = entry.rfind(':');
    settings.ignored_in.push_back(
        {{entry.substr(0, colon), flags.per_file_ignores ? working_folder_ : source.folder}, entry.substr(colon + 1)});
  }
  for (const std::string& precision : options.assume_half.value_or(Words())) {
    settings.analysis.assume_half.push_back(precision == "fp16" ? Dtype::Float16 : Dtype::BFloat16);
  }
  settings.analysis.follows_every_call = std::getenv("CASTLINT_FOLLOW_EVERY_CALL") != nullptr;
  if (const std::optional<int> length = options.line_length ? options.line_length : source.line_length)
    settings.analysis.line_length = *length;
  settings.unread_pins = source.pins.problems;
  Versions& versions = settings.analysis.versions = source.pins.versions();
  settings.analysis.unsafe_fixes = options.unsafe_fixes == true;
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
      std::erase_if(rules, [&](const Rule* rule) { return specificity(entry.second, *rule, false) > 0; });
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
