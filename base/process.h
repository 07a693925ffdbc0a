#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/file_io.h"

namespace castlint {

// A child that is spoken to in lines. It is killed when this object dies.
class Process {
 public:
  // Throws Error when the program cannot be started.
  Process(const std::vector<std::string>& command, const std::vector<std::string>& environment,
          const std::string& folder);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(const std::string& line);
  // Throws Error, with the cause, when the child ends or stays silent for `patience`.
  std::string receive(std::chrono::seconds patience);
  // Waits for the child to end, and returns all that it printed; nothing when it failed.
  std::optional<std::string> finish();

 private:
  std::string stop();

  pid_t pid_ = -1;
  Descriptor socket_;
  std::string pending_;
};

// The folder of the running executable.
std::string own_folder();
std::vector<std::string> own_environment();

}  // namespace castlint
