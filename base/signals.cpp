#include "base/signals.h"

#include <atomic>

namespace castlint {
namespace {

std::mutex deferring;
std::atomic<unsigned> waiting_signals = 0;  // a bit for each

}  // namespace

DeferredSignals::DeferredSignals() : only_(deferring) {
  struct sigaction action{};
  action.sa_handler = [](int number) { waiting_signals |= 1U << number; };
  action.sa_flags = SA_RESTART;
  for (size_t index = 0; index < kEndings.size(); ++index) sigaction(kEndings[index], &action, &earlier_[index]);
}

bool DeferredSignals::waiting() { return waiting_signals != 0; }

DeferredSignals::~DeferredSignals() {
  for (size_t index = 0; index < kEndings.size(); ++index) sigaction(kEndings[index], &earlier_[index], nullptr);
  const unsigned waiting = waiting_signals.exchange(0);
  for (const int number : kEndings) {
    if ((waiting >> number & 1U) != 0) std::raise(number);
  }
}

}  // namespace castlint
