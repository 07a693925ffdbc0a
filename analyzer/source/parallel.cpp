#include "analyzer/source/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <vector>

namespace castlint {
namespace {

constexpr size_t kStackBytes = size_t{64} << 20;

struct Queue {
  size_t count;
  const std::function<void(size_t)>& task;
  std::atomic<size_t> next = 0;
  std::once_flag failed{};
  std::exception_ptr failure{};
};

void* drain(void* argument) {
  auto& queue = *static_cast<Queue*>(argument);
  try {
    for (size_t index = queue.next++; index < queue.count; index = queue.next++) queue.task(index);
  } catch (...) {
    queue.next = queue.count;
    std::call_once(queue.failed, [&] { queue.failure = std::current_exception(); });
  }
  return nullptr;
}

}  // namespace

size_t default_thread_count() {
  if (const char* setting = std::getenv("CASTLINT_THREADS")) return std::max(1L, std::strtol(setting, nullptr, 10));
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  Queue queue{count, task};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  std::vector<pthread_t> started;
  for (pthread_t thread{}; started.size() < std::min(count, threads); started.push_back(thread)) {
    if (pthread_create(&thread, &attributes, drain, &queue) != 0) break;
  }
  pthread_attr_destroy(&attributes);
  if (started.empty()) drain(&queue);
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  if (queue.failure) std::rethrow_exception(queue.failure);
}

}  // namespace castlint
