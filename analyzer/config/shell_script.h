#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/source/span.h"

namespace castlint {

// The commands and heredocs of a shell script, wherever in its branches and functions they stand. Nothing is expanded.
struct ShellScript {
  struct Heredoc {
    uint32_t opened;  // the end of the line before the body
    Span body;
  };

  std::vector<std::vector<std::string>> commands;  // their words, without quotes
  std::vector<Heredoc> heredocs;
};

// Any text is taken.
ShellScript read_shell_script(std::string_view text);
// The length of the `${...}` or `$(...)` that `text` starts with; else 0.
size_t expansion_length(std::string_view text);

}  // namespace castlint
