#pragma once

#include <cstddef>
#include <functional>

namespace castlint {

// The cores that this process may use, or CASTLINT_THREADS.
size_t default_thread_count();

// Calls `task` on a thread whose stack holds the deepest syntax that is accepted, and waits for it.
void on_large_stack(const std::function<void()>& task);

// Calls `task` for each index below `count`, on such threads. The caller is one of them if it can be, which is much
// quicker. The first exception is rethrown here.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task);

}  // namespace castlint
