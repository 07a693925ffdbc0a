#pragma once

#include <string>

#include "driver/console.h"
#include "driver/options.h"

// Each returns the exit status, and throws Error for bad usage or settings.
namespace castlint {

int check_command(const Invocation& invocation, Console& console);
// `check` with `--write-baseline`, `--prune-baseline` or `--add-ignores`.
int adopt_command(const Invocation& invocation, Console& console);
// `check` with `--show-files` or `--show-settings`.
int show_command(const Invocation& invocation, Console& console);
// The JSON schema of the settings.
int schema_command(Console& console);
int validate_command(const Invocation& invocation, Console& console);
// `validate` with `--run`.
int validate_in_program_command(const Invocation& invocation, Console& console);
int checkpoint_command(const Invocation& invocation, Console& console);
int explain_command(const Invocation& invocation, Console& console);
int reveal_command(const Invocation& invocation, Console& console);
// The page of one rule, or the list of them; `all` gives the whole reference.
int rule_command(const std::string& key, bool all, Console& console);

}  // namespace castlint
