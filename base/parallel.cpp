#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

namespace castlint {
namespace {

constexpr size_t kStackBytes = size_t{64} << 20;
// Waking a thread takes longer than most of the gaps between two queues.
constexpr std::chrono::microseconds kPatience(1500);

thread_local bool has_large_stack = false;
thread_local bool in_task = false;

struct Queue {
  size_t count;
  const std::function<void(size_t)>& task;
  std::atomic<size_t> next = 0;
  std::once_flag failed{};
  std::exception_ptr failure{};
};

void drain(Queue& queue) {
  // Neighbours are taken together while many are left, since threads slow each other down at the counter.
  constexpr size_t kShares = 32;
  const bool outer = std::exchange(in_task, true);
  try {
    for (size_t left = queue.count; left > 0;) {
      const size_t batch = left / kShares + 1;
      const size_t first = std::min(queue.next.fetch_add(batch), queue.count);
      const size_t last = std::min(first + batch, queue.count);
      for (size_t index = first; index < last; ++index) queue.task(index);
      left = queue.count - last;
    }
  } catch (...) {
    queue.next = queue.count;
    std::call_once(queue.failed, [&] { queue.failure = std::current_exception(); });
  }
  in_task = outer;
}

std::optional<pthread_t> start_thread(void* (*body)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_attr_destroy(&attributes);
  return started ? std::optional(thread) : std::nullopt;
}

template <typename Test>
void stay_awake_until(const Test& test) {
  const auto limit = std::chrono::steady_clock::now() + kPatience;
  while (!test() && std::chrono::steady_clock::now() < limit) sched_yield();
}

// Threads that help the caller with the next queue. They last as long as the process.
class Pool {
 public:
  void run(Queue& queue, size_t helpers) {
    const std::lock_guard one_at_a_time(running_);
    std::unique_lock lock(mutex_);
    while (started_ < helpers && start_helper()) ++started_;
    queue_ = &queue;
    wanted_ = helpers;
    lock.unlock();
    work_.notify_all();
    drain(queue);
    lock.lock();
    wanted_ = 0;
    lock.unlock();
    stay_awake_until([&] { return busy_ == 0; });
    lock.lock();
    done_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  bool start_helper() {
    const auto thread = start_thread([](void* pool) -> void* { static_cast<Pool*>(pool)->serve(); }, this);
    return thread && pthread_detach(*thread) == 0;
  }

  [[noreturn]] void serve() {
    has_large_stack = true;
    while (true) {
      stay_awake_until([&] { return wanted_ > 0; });
      std::unique_lock lock(mutex_);
      work_.wait(lock, [&] { return wanted_ > 0; });
      --wanted_;
      ++busy_;
      Queue& queue = *queue_;
      lock.unlock();
      drain(queue);
      lock.lock();
      wanted_ = 0;  // nothing is left to take
      if (--busy_ == 0) done_.notify_one();
    }
  }

  std::mutex running_;
  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable done_;
  Queue* queue_ = nullptr;
  size_t started_ = 0;
  // Both change only under the mutex.
  std::atomic<size_t> wanted_ = 0;
  std::atomic<size_t> busy_ = 0;
};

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
  Queue queue{count, task};
  static Pool* const pool = new Pool;
  const size_t helpers = in_task ? 0 : std::min(count, threads) - 1;
  on_large_stack([&] { helpers == 0 ? drain(queue) : pool->run(queue, helpers); });
  if (queue.failure) std::rethrow_exception(queue.failure);
}

}  // namespace castlint
