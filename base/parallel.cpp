#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace castlint {
namespace {

constexpr size_t kStackBytes = size_t{64} << 20;

thread_local bool has_large_stack = false;

// The indices of one call. A helper that comes after the last has been taken touches nothing but this.
struct Indices {
  size_t count;
  const std::function<void(size_t)>& task;
  std::promise<void> done{};
  std::atomic<size_t> finished = 0;
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure{};

  void drain() {
    // Neighbours are taken together while many are left, since threads slow each other down at the counter.
    constexpr size_t kShares = 32;
    for (size_t left = count; left > 0;) {
      const size_t batch = left / kShares + 1;
      const size_t first = std::min(next.fetch_add(batch), count);
      const size_t last = std::min(first + batch, count);
      try {
        for (size_t index = first; index < last && !failed; ++index) task(index);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
      if (last > first && (finished += last - first) == count) done.set_value();
      left = count - last;
    }
  }
};

std::optional<pthread_t> start_thread(void* (*body)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_attr_destroy(&attributes);
  return started ? std::optional(thread) : std::nullopt;
}

// The pool, with that many threads if they can be started. They last as long as the process.
asio::thread_pool& pool_of(size_t threads) {
  static auto* const pool = new asio::thread_pool(0);
  static std::mutex growing;
  static size_t started = 0;
  const auto serve = [](void*) -> void* {
    has_large_stack = true;
    pool->attach();
    return nullptr;
  };
  for (const std::lock_guard lock(growing); started < threads; ++started) {
    const std::optional<pthread_t> thread = start_thread(serve, nullptr);
    if (!thread) break;
    pthread_detach(*thread);
  }
  return *pool;
}

}  // namespace

size_t default_thread_count() {
  if (const char* setting = std::getenv("CASTLINT_THREADS"))
    return std::clamp(std::strtol(setting, nullptr, 10), 1L, 256L);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void on_large_stack(const std::function<void()>& task) {
  if (has_large_stack) return task();
  struct Job {
    const std::function<void()>& task;
    std::exception_ptr failure{};
  } job{task};
  const auto body = [](void* given) -> void* {
    Job& own = *static_cast<Job*>(given);
    has_large_stack = true;
    try {
      own.task();
    } catch (...) {
      own.failure = std::current_exception();
    }
    return nullptr;
  };
  const std::optional<pthread_t> thread = start_thread(body, &job);
  if (!thread) return task();
  pthread_join(*thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  if (count == 0) return;
  const std::shared_ptr<Indices> indices(new Indices{count, task});
  const std::future<void> done = indices->done.get_future();
  const size_t helpers = std::min(count, threads) - 1;
  for (size_t helper = 0; helper < helpers; ++helper) asio::post(pool_of(helpers), [indices] { indices->drain(); });
  on_large_stack([&] { indices->drain(); });
  done.wait();
  if (indices->failure) std::rethrow_exception(std::exchange(indices->failure, nullptr));
}

}  // namespace castlint
