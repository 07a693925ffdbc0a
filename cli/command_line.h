#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "driver/console.h"

namespace castlint {

// Runs castlint with these arguments, its own name left out, and returns the exit status.
int run_command_line(const std::vector<std::string>& arguments, const Streams& streams);

}  // namespace castlint
