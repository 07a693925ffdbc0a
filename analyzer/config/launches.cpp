#include "analyzer/config/launches.h"

#include <span>

#include "analyzer/config/frameworks.h"
#include "analyzer/config/shell_script.h"
#include "base/text.h"

namespace castlint {
namespace {

using ShellWords = std::span<const std::string>;

// Whether the shell may turn one of the words into further options. `"$@"` is empty unless the user adds some.
bool hides_options(ShellWords given) {
  for (size_t at = 0; at < given.size(); ++at) {
    const bool is_value = at > 0 && given[at - 1].starts_with('-') && !contains(given[at - 1], "=");
    if (given[at].starts_with('$') && !is_value && !one_of(given[at], {"$@", "${@}", "$*"})) return true;
  }
  return false;
}

std::vector<ShellOption> options_in(ShellWords given) {
  std::vector<ShellOption> options;
  for (size_t at = 0; at < given.size(); ++at) {
    if (!given[at].starts_with('-')) continue;
    const size_t equals = given[at].find('=');
    const std::string next = at + 1 < given.size() ? given[at + 1] : "";
    options.push_back({given[at].substr(0, equals), equals != std::string::npos ? given[at].substr(equals + 1) : next});
  }
  return options;
}

std::string launcher_mode(ShellWords given, const SourceFile& from, const ConfigFiles& configs) {
  std::string mode;
  const ConfigFile* file = nullptr;
  for (const auto& [written, value] : options_in(given)) {
    const std::string name = replace_all(written, "-", "_");
    if (one_of(name, {"__use_deepspeed", "__use_fsdp", "__use_megatron_lm", "__cpu", "__tpu"})) return "";
    if (name == "__mixed_precision") mode = value;
    if (name != "__config_file") continue;
    file = configs.settings(value, from);
    if (file == nullptr || !one_of(file->root["distributed_type"].text, {"NO", "MULTI_GPU"}) ||
        file->root["use_cpu"].is(true))
      return "";
  }
  if (mode.empty() && file != nullptr) mode = file->root["mixed_precision"].text;
  return is_accelerate_mode(mode) ? lowercase(mode) : "";
}

}  // namespace

std::vector<Launch> launches_in(const SourceFile& shell_script, const ConfigFiles& configs) {
  std::vector<Launch> launches;
  for (const std::vector<std::string>& command : read_shell_script(shell_script.text()).commands) {
    const auto start = std::ranges::adjacent_find(command, [](const std::string& program, const std::string& verb) {
      return (program == "accelerate" || program.ends_with("/accelerate")) && verb == "launch";
    });
    if (start == command.end() || command[0] == "echo") continue;
    auto script = std::find_if(start + 2, command.end(), [](const std::string& word) {
      return word.ends_with(".py") || one_of(word, {"-m", "--module"});
    });
    const bool by_module = script != command.end() && script->starts_with('-');
    if (by_module) ++script;
    if (script == command.end()) continue;
    Launch launch{configs.locate(by_module ? replace_all(*script, ".", "/") + ".py" : *script, shell_script), "", {}};
    if (launch.script.empty()) continue;
    const ShellWords before(start + 2, script);
    const ShellWords after(script + 1, command.end());
    if (!hides_options(before) && !hides_options(after)) launch.mode = launcher_mode(before, shell_script, configs);
    launch.options = options_in(after);
    launches.push_back(std::move(launch));
  }
  return launches;
}

}  // namespace castlint
