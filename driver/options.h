#pragma once

#include <optional>
#include <string>
#include <vector>

namespace castlint {

using Words = std::vector<std::string>;

// What can be said both in a settings file and on the command line. Unset means that it was not said.
struct Options {
  std::optional<Words> select;
  std::optional<Words> extend_select;
  std::optional<Words> ignore;
  std::optional<Words> exclude;
  std::optional<Words> extend_exclude;
  std::optional<Words> assume_half;
  std::optional<Words> per_file_ignores;  // each is "glob:selector"
  std::optional<Words> severity;          // each is "selector:level"
  std::optional<Words> fixable;
  std::optional<Words> unfixable;
  std::optional<bool> library;
  std::optional<bool> force_exclude;
  std::optional<bool> fix_only;
  std::optional<bool> fix;
  std::optional<bool> unsafe_fixes;
  std::optional<bool> respect_gitignore;
  std::optional<int> line_length;
  std::optional<std::string> output_format;
  std::optional<std::string> torch_version;
  std::optional<std::string> deepspeed_version;
  std::optional<std::string> validate;
  std::optional<std::string> python;
  std::optional<std::string> device;
  std::optional<std::string> build_dir;
  std::optional<std::string> baseline;
  std::optional<std::string> fail_on;
  std::optional<std::string> extend;  // only in a file
};

// One option: its name as a flag and as a key, where it is kept, and what it may be.
template <typename T>
struct OptionInfo {
  const char* name;
  std::optional<T> Options::* field;
  const char* help;
  const char* choices = "";  // separated by spaces
};

inline constexpr OptionInfo<Words> kListOptions[] = {
    {"select", &Options::select, "Rules to run: codes, code prefixes, names or ALL"},
    {"extend-select", &Options::extend_select, "Rules to run as well as those selected"},
    {"ignore", &Options::ignore, "Rules not to run"},
    {"exclude", &Options::exclude, "Paths not to check, in place of the default list"},
    {"extend-exclude", &Options::extend_exclude, "Paths not to check, as well as those excluded"},
    {"per-file-ignores", &Options::per_file_ignores, "Rules not to run in some files, as GLOB:CODE"},
    {"severity", &Options::severity, "Severities in the place of the rules' own, as CODE:error or CODE:warning"},
    {"fixable", &Options::fixable, "Rules whose fixes are offered; by default all"},
    {"unfixable", &Options::unfixable, "Rules whose fixes are not offered"},
    {"assume-half", &Options::assume_half,
     "For libraries: check modules as if their users had cast them to fp16, bf16 or both"},
};

inline constexpr OptionInfo<bool> kFlagOptions[] = {
    {"fix", &Options::fix, "Apply safe fixes"},
    {"fix-only", &Options::fix_only, "Apply fixes, and neither report nor fail for what is left"},
    {"unsafe-fixes", &Options::unsafe_fixes, "Include fixes that change behaviour or rest on an assumption"},
    {"library", &Options::library, "Check for callers in other projects too, even where the project has programs"},
    {"force-exclude", &Options::force_exclude, "Leave out excluded files even when they are named"},
    {"respect-gitignore", &Options::respect_gitignore, "Leave out what ignore files name (the default)"},
};

// Each is above 0.
inline constexpr OptionInfo<int> kNumberOptions[] = {
    {"line-length", &Options::line_length,
     "The width at which fixes wrap; by default the project's own for Ruff or Black, else 88"},
};

inline constexpr OptionInfo<std::string> kTextOptions[] = {
    {"output-format", &Options::output_format, "How to print findings",
     "full concise json github sarif gitlab rdjson junit"},
    {"fail-on", &Options::fail_on, "The least severity that gives exit status 1; by default warning",
     "warning error never"},
    {"torch-version", &Options::torch_version,
     "The PyTorch release to check for; by default the project's pin, else the current one"},
    {"deepspeed-version", &Options::deepspeed_version, "Likewise for DeepSpeed"},
    {"validate", &Options::validate, "Whether fixes are run on real tensors before they are written",
     "auto required off"},
    {"python", &Options::python, "The Python with PyTorch that runs them"},
    {"device", &Options::device, "Where it runs them", "auto cuda cpu"},
    {"baseline", &Options::baseline,
     "The file of accepted findings; by default .castlint-baseline.json in the project"},
    {"build-dir", &Options::build_dir,
     "A folder with compile_commands.json: read C++ with its flags and the real headers"},
};

inline constexpr OptionInfo<std::string> kExtend{"extend", &Options::extend,
                                                 "A settings file that this one is laid over"};

// Calls `visit` with each OptionInfo that is a flag too.
template <typename Visit>
void for_each_option(const Visit& visit) {
  for (const auto& option : kListOptions) visit(option);
  for (const auto& option : kFlagOptions) visit(option);
  for (const auto& option : kNumberOptions) visit(option);
  for (const auto& option : kTextOptions) visit(option);
}

// A command line of `check`, `validate` or `reveal`.
struct Invocation {
  std::vector<std::string> paths;
  Options options;
  std::string config;
  std::string stdin_filename;
  std::string changed_since;
  std::string output_file;
  std::string run;  // never a setting, since a project must not choose a program
  int steps = 0;
  int gpus = 1;
  bool in_editor = false;
  bool ignore_baseline = false;
  bool write_baseline = false;
  bool prune_baseline = false;
  bool add_ignores = false;
  bool isolated = false;
  bool no_cache = false;
  bool validating = false;
  bool exhaustive = false;
  bool diff = false;
  bool statistics = false;
  bool exit_zero = false;
  bool exit_non_zero_on_fix = false;
  bool show_files = false;
  bool show_settings = false;
};

}  // namespace castlint
