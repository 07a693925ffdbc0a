#pragma once

#include <cstddef>
#include <functional>

namespace castlint {

// The cores that this process may use, or CASTLINT_THREADS.
size_t default_thread_count();

// Calls `task` for each index below `count` on threads whose stacks hold the deepest syntax that is accepted.
// The first exception is rethrown here.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task);

}  // namespace castlint
