#pragma once

#include <array>
#include <csignal>
#include <mutex>

namespace castlint {

// While it lives, a signal that asks the process to end waits, whichever thread it reaches. One lives at a time.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  // Whether one has come.
  static bool waiting();

 private:
  static constexpr std::array kEndings{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

  std::lock_guard<std::mutex> only_;
  std::array<struct sigaction, kEndings.size()> earlier_{};
};

}  // namespace castlint
