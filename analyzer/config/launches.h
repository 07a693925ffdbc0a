#pragma once

#include <string>
#include <vector>

#include "analyzer/source/source_file.h"

namespace castlint {

class ConfigFiles;

// `--name=value`, or a name and the word after it.
struct ShellOption {
  std::string name;
  std::string value;
};

// One `accelerate launch` in a shell script.
struct Launch {
  std::string script;  // its path
  std::string mode;    // of mixed precision; empty when it is not known, or DeepSpeed or FSDP may apply it
  std::vector<ShellOption> options;  // that the script itself is given
};

// Those that start a file of the project.
std::vector<Launch> launches_in(const SourceFile& shell_script, const ConfigFiles& configs);

}  // namespace castlint
