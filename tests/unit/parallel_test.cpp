#include "base/parallel.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <barrier>
#include <stdexcept>

namespace castlint {
namespace {

TEST(Parallel, RunsEachIndexOnceEvenWhenNested) {
  std::vector<int> runs(100 * 50);
  parallel_for(100, 4, [&](size_t row) { parallel_for(50, 4, [&](size_t column) { ++runs[row * 50 + column]; }); });
  EXPECT_EQ(runs, std::vector<int>(runs.size(), 1));
}

TEST(Parallel, EveryThreadHasALargeStack) {
  std::barrier together(4);
  parallel_for(4, 4, [&](size_t) {
    together.arrive_and_wait();
    pthread_attr_t attributes;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    EXPECT_GE(size, size_t{64} << 20);
  });
}

TEST(Parallel, AnExceptionReachesTheCaller) {
  const auto task = [](size_t index) {
    if (index % 100 == 99) throw std::range_error("stop");
  };
  EXPECT_THROW(parallel_for(1000, 4, task), std::range_error);
}

}  // namespace
}  // namespace castlint
