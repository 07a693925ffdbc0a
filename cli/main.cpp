#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "base/parallel.h"
#include "cli/command_line.h"

// The evaluator makes and drops millions of short vectors, on every thread.
#ifdef CASTLINT_MIMALLOC
#include <mimalloc-new-delete.h>
#endif

namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool wants_colour() {
  if (!variable("NO_COLOR").empty()) return false;
  return !variable("FORCE_COLOR").empty() || (isatty(STDOUT_FILENO) != 0 && variable("TERM") != "dumb");
}

int run(int argc, char** argv) {
  const int status =
      castlint::run_command_line({argv + 1, argv + argc}, {std::cin, std::cout, std::cerr, wants_colour(),
                                                           isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb",
                                                           true, isatty(STDOUT_FILENO) != 0});
  if (std::cout.flush() || errno == EPIPE) return status;
  std::cerr << "error: the report could not be written\n";
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  // A reader that goes away, as `head` does, must not end a run between two files.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  int status = 0;
  castlint::on_large_stack([&] { status = run(argc, argv); });
  return status;
}
