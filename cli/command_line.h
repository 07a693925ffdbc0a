#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace castlint {

// Runs castlint with these arguments, its own name left out, and returns the exit status.
int run_command_line(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err, bool colour);

}  // namespace castlint
