#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <fstream>
#include <sstream>

#include "analyzer/python/module.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/completions.h"
#include "server/server.h"

namespace castlint {
namespace {

void add_option(CLI::App& command, const OptionInfo<Words>& option, Options& options) {
  const auto store = [&options, option](const Words& values) {
    std::erase((options.*option.field).emplace(values), "");
  };
  command.add_option_function<Words>(std::string("--") + option.name, store, option.help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
}

void add_option(CLI::App& command, const OptionInfo<bool>& option, Options& options) {
  const auto store = [&options, option](int64_t count) { options.*option.field = count > 0; };
  command.add_flag_function(std::string("--") + option.name + ",!--no-" + option.name, store, option.help)->take_last();
}

void add_option(CLI::App& command, const OptionInfo<int>& option, Options& options) {
  const auto store = [&options, option](int value) { options.*option.field = value; };
  command.add_option_function<int>(std::string("--") + option.name, store, option.help)
      ->take_last()
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
}

void add_option(CLI::App& command, const OptionInfo<std::string>& option, Options& options) {
  const auto store = [&options, option](const std::string& value) { options.*option.field = value; };
  const char* dashes = option.field == &Options::build_dir ? "-p,--" : "--";
  CLI::Option* added =
      command.add_option_function<std::string>(std::string(dashes) + option.name, store, option.help)->take_last();
  const std::vector<std::string_view> choices = words(option.choices);
  if (!choices.empty()) added->check(CLI::IsMember(Words(choices.begin(), choices.end())));
}

// Adds a command that reads a project. It takes every option but those in `unwanted`.
CLI::App& add_command(CLI::App& app, const char* name, const char* help, Invocation& invocation,
                      std::string_view unwanted = "") {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("PATH", invocation.paths, "Files and folders; by default the working directory");
  const std::vector<std::string_view> left_out = words(unwanted);
  for_each_option([&](const auto& option) {
    if (std::find(left_out.begin(), left_out.end(), option.name) == left_out.end())
      add_option(command, option, invocation.options);
  });
  CLI::Option* config = command.add_option("--config", invocation.config, "The settings file to use for every path");
  command.add_flag("--isolated", invocation.isolated, "Ignore all settings files")->excludes(config);
  command.add_flag("--no-cache", invocation.no_cache, "Neither read nor write a cache");
  command.add_option("--stdin-filename", invocation.stdin_filename, "Read standard input as if it were this file");
  command.add_option("-o,--output-file", invocation.output_file, "Write the report to this file");
  return command;
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments, const Streams& streams) {
  CLI::App app("castlint: a linter for dtypes, devices and legacy tensor types in PyTorch code", "castlint");
  app.set_version_flag("-V,--version", "castlint " CASTLINT_VERSION);
  app.require_subcommand(1);
  Invocation invocation;
  CLI::App& check = add_command(app, "check", "Report findings, and fix them if asked", invocation);
  check.add_flag("--diff", invocation.diff, "Print the fixes as a diff, and write nothing");
  check.add_flag("--statistics", invocation.statistics, "Count the findings of each rule");
  check.add_flag("--exit-zero", invocation.exit_zero, "Exit with 0 even when findings remain");
  check.add_flag("--exit-non-zero-on-fix", invocation.exit_non_zero_on_fix, "Exit with 1 when anything was fixed");
  check.add_flag("--show-files", invocation.show_files, "List the files that would be checked");
  check.add_flag("--show-settings", invocation.show_settings, "Show the settings that hold for the first path");
  CLI::Option_group& modes = *check.add_option_group("Adopting castlint");
  modes.add_flag("--write-baseline", invocation.write_baseline, "Accept every present finding, in the baseline file");
  modes.add_flag("--prune-baseline", invocation.prune_baseline,
                 "Take what is no longer found out of the baseline file");
  modes.add_flag("--add-ignores", invocation.add_ignores, "Add a suppression comment to each finding");
  for (CLI::Option* mode : modes.require_option(0, 1)->get_options()) {
    if (mode != modes.get_help_ptr())
      mode->excludes(check.get_option("--diff"), check.get_option("--fix"), check.get_option("--stdin-filename"));
  }
  CLI::App& validate = add_command(app, "validate", "Run every suggested rewrite on real tensors, and write nothing",
                                   invocation, "fix fix-only");
  validate.add_flag("--exhaustive", invocation.exhaustive, "Run elementwise rewrites on every float32");
  CLI::Option* run = validate.add_option("--run", invocation.run,
                                         "Run this command on copies of the project, before and after the fixes");
  validate.add_option("--steps", invocation.steps, "Stop it after this many optimizer steps")
      ->needs(run)
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
  Verbosity verbosity = Verbosity::Normal;
  for (CLI::App* command : {&check, &validate}) {
    command->add_flag_callback("-q,--quiet", [&] { verbosity = Verbosity::Quiet; }, "Print only findings and errors");
    command->add_flag_callback(
        "-v,--verbose", [&] { verbosity = Verbosity::Verbose; }, "Say which settings and projects are used");
    command->add_option("--changed-since", invocation.changed_since,
                        "Report only what touches a line changed since this git revision");
    command->add_flag("--ignore-baseline", invocation.ignore_baseline, "Report what the baseline accepts too");
  }
  constexpr std::string_view kForReports =
      "select extend-select ignore exclude extend-exclude fix unsafe-fixes validate python device build-dir baseline "
      "per-file-ignores force-exclude line-length fix-only fixable unfixable severity fail-on";
  CLI::App& explain = add_command(app, "explain", "Show the operands of each op on a line, and where they come from",
                                  invocation, std::string(kForReports) + " output-format");
  explain.get_option("PATH")->required()->expected(1)->description("FILE:LINE, or - for a traceback on standard input");
  const CLI::App& server =
      *app.add_subcommand("server", "Speak the Language Server Protocol on standard input and output");
  CLI::App& reveal =
      add_command(app, "reveal", "Show the dtypes and devices that are inferred in a file", invocation, kForReports);
  reveal.add_option("--gpus", invocation.gpus, "How many GPUs the machine has; by default 1")
      ->check(CLI::Range(0, 64).description(""));
  reveal.get_option("PATH")->required()->expected(1)->check(CLI::ExistingFile)->description("A Python file");
  CLI::App& checkpoint =
      *app.add_subcommand("checkpoint", "Show the dtypes in a checkpoint, or those that differ between two");
  checkpoint.add_option("PATH", invocation.paths, "A file or a folder, and perhaps what it was converted to")
      ->required()
      ->expected(1, 2);
  add_option(checkpoint,
             OptionInfo<std::string>{"output-format", &Options::output_format, "How to print it", "full json"},
             invocation.options);
  add_option(checkpoint,
             OptionInfo<std::string>{"python", &Options::python, "The Python that reads it, with or without PyTorch"},
             invocation.options);
  std::string rule_key;
  bool all_rules = false;
  CLI::App& rule = *app.add_subcommand("rule", "Explain a rule, or list them");
  rule.add_option("CODE", rule_key, "A code, a name, or an error message of PyTorch");
  rule.add_flag("--all", all_rules, "Print the whole reference as Markdown");

  const CLI::App& schema = *app.add_subcommand("schema", "Print the JSON schema of the settings");
  std::string shell;
  app.add_subcommand("completions", "Print the script that completes castlint's flags in a shell")
      ->add_option("SHELL", shell)
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error, streams.out, streams.err) == 0 ? 0 : 2;
  }
  std::ostringstream report;
  const bool to_file = !invocation.output_file.empty();
  Console console(to_file ? Streams{streams.in, report, streams.err, false, streams.live} : streams, verbosity);
  try {
    if (rule.parsed()) return rule_command(rule_key, all_rules, console);
    if (server.parsed()) return lsp::serve(streams.in, streams.out);
    if (schema.parsed()) return schema_command(console);
    if (!shell.empty()) return console.print(completions(app, shell)), 0;
    const bool adopting = invocation.write_baseline || invocation.prune_baseline || invocation.add_ignores;
    const auto command = explain.parsed()                                    ? explain_command
                         : checkpoint.parsed()                               ? checkpoint_command
                         : run->count() > 0                                  ? validate_in_program_command
                         : validate.parsed()                                 ? validate_command
                         : reveal.parsed()                                   ? reveal_command
                         : invocation.show_files || invocation.show_settings ? show_command
                         : adopting                                          ? adopt_command
                                                                             : check_command;
    invocation.validating = validate.parsed();
    int status = 0;
    try {
      status = command(invocation, console);
    } catch (const Module::Stale&) {
      // A file changed between the cache's word on it and its being read.
      invocation.no_cache = true;
      status = command(invocation, console);
    }
    if (to_file && !(std::ofstream(invocation.output_file, std::ios::binary) << report.str() << std::flush))
      throw Error(invocation.output_file + " could not be written");
    return status;
  } catch (const Error& error) {
    console.fail(error.what());
  } catch (const std::exception& error) {
    console.fail(std::string("internal error: ") + error.what());
  }
  return 2;
}

}  // namespace castlint
