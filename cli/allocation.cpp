// The evaluator makes and drops millions of short vectors. Each thread keeps the small blocks that it frees, which
// saves a seventh of a run. They remain malloc's blocks, so any other form of `delete` may take them.
#include <malloc.h>

#include <array>
#include <cstdlib>
#include <new>

namespace {

constexpr size_t kStep = 16;
constexpr size_t kLargest = 1024;
constexpr size_t kMostKept = 256;  // of each size

struct Block {
  Block* next;
  size_t count;  // of itself and those behind it
};

thread_local std::array<Block*, kLargest / kStep> spare;

#ifdef M_TOP_PAD
// Else glibc grows a thread's heap a page at a time, and gives it back after each root.
[[maybe_unused]] const int kTuned =
    mallopt(M_TOP_PAD, 16 << 20) + mallopt(M_TRIM_THRESHOLD, 256 << 20) + mallopt(M_MMAP_THRESHOLD, 16 << 20);
#endif

}  // namespace

void* operator new(size_t size) {
  if (size - 1 < kLargest) {
    Block*& first = spare[(size - 1) / kStep];
    if (Block* block = first) return first = block->next, block;
    size = (size + kStep - 1) / kStep * kStep;
  }
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t size) noexcept {
  if (block == nullptr || size - 1 >= kLargest) return std::free(block);
  Block*& first = spare[(size - 1) / kStep];
  const size_t count = first != nullptr ? first->count : 0;
  if (count == kMostKept) return std::free(block);
  first = new (block) Block{first, count + 1};
}
