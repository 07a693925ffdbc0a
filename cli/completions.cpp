#include "cli/completions.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "driver/options.h"

namespace castlint {
namespace {

std::vector<const CLI::App*> parts_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* /*part*/) { return true; });
}

// With those of its groups.
std::vector<std::string> flags_of(const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back(name);
  }
  for (const CLI::App* group : parts_of(command)) std::ranges::move(flags_of(*group), std::back_inserter(flags));
  return flags;
}

std::string for_bash(const CLI::App& app) {
  std::vector<std::string> names;
  std::string cases;
  for (const CLI::App* command : parts_of(app)) {
    names.push_back(command->get_name());
    cases += fmt::format("    {}) offered='--{}' ;;\n", command->get_name(), join(flags_of(*command), " --"));
  }
  std::string values;
  for (const auto& option : kTextOptions) {
    if (*option.choices != '\0') values += fmt::format("    --{}) offered='{}' ;;\n", option.name, option.choices);
  }
  return fmt::format(R"(_castlint() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} offered=
  [[ $current == -* ]] && case ${{COMP_WORDS[1]}} in
{}  esac
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  ((COMP_CWORD == 1)) && offered='{} --help --version'
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}}
complete -o default -F _castlint castlint
)",
                     cases, values, join(names, " "));
}

std::string for_fish(const CLI::App& app) {
  std::string script;
  for (const CLI::App* command : parts_of(app)) {
    script += fmt::format("complete -c castlint -n __fish_use_subcommand -f -a {}\n", command->get_name());
    for (const std::string& flag : flags_of(*command)) {
      const auto* option = std::ranges::find(kTextOptions, flag, &OptionInfo<std::string>::name);
      const bool chooses = option != std::end(kTextOptions) && *option->choices != '\0';
      script += fmt::format("complete -c castlint -n '__fish_seen_subcommand_from {}' -l {}{}\n", command->get_name(),
                            flag, chooses ? fmt::format(" -x -a '{}'", option->choices) : "");
    }
  }
  return script;
}

}  // namespace

std::string completions(const CLI::App& app, std::string_view shell) {
  if (shell == "fish") return for_fish(app);
  return (shell == "zsh" ? "autoload -Uz bashcompinit && bashcompinit\n" : "") + for_bash(app);
}

}  // namespace castlint
