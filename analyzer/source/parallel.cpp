#include "analyzer/source/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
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

void drain(Queue& queue) {
  try {
    for (size_t index = queue.next++; index < queue.count; index = queue.next++) queue.task(index);
  } catch (...) {
    queue.next = queue.count;
    std::call_once(queue.failed, [&] { queue.failure = std::current_exception(); });
  }
}

thread_local bool in_pool = false;

// Threads that wait for the next queue. They last as long as the process.
class Pool {
 public:
  void run(Queue& queue, size_t threads) {
    const std::lock_guard one_at_a_time(running_);
    std::unique_lock lock(mutex_);
    while (started_ < threads && start_thread()) ++started_;
    if (started_ == 0) return drain(queue);
    queue_ = &queue;
    unclaimed_ = unfinished_ = std::min(threads, started_);
    work_.notify_all();
    done_.wait(lock, [&] { return unfinished_ == 0; });
  }

 private:
  bool start_thread() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread{};
    const bool started =
        pthread_create(&thread, &attributes, [](void* pool) -> void* { static_cast<Pool*>(pool)->serve(); }, this) == 0;
    pthread_attr_destroy(&attributes);
    return started;
  }

  [[noreturn]] void serve() {
    in_pool = true;
    for (std::unique_lock lock(mutex_);;) {
      work_.wait(lock, [&] { return unclaimed_ > 0; });
      --unclaimed_;
      Queue& queue = *queue_;
      lock.unlock();
      drain(queue);
      lock.lock();
      if (--unfinished_ == 0) done_.notify_one();
    }
  }

  std::mutex running_;
  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable done_;
  Queue* queue_ = nullptr;
  size_t started_ = 0;
  size_t unclaimed_ = 0;
  size_t unfinished_ = 0;
};

}  // namespace

size_t default_thread_count() {
  if (const char* setting = std::getenv("CASTLINT_THREADS"))
    return std::clamp(std::strtol(setting, nullptr, 10), 1L, 256L);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  Queue queue{count, task};
  static Pool* const pool = new Pool;
  if (count > 0) in_pool ? drain(queue) : pool->run(queue, std::min(count, threads));
  if (queue.failure) std::rethrow_exception(queue.failure);
}

}  // namespace castlint
