// The evaluator makes and drops millions of short vectors. Each thread keeps the small blocks that it frees, which
// saves a seventh of a run. They remain malloc's blocks, so any other form of `delete` may take them.
#include <malloc.h>
#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

constexpr size_t kStep = 16;
constexpr size_t kLargest = 1024;
constexpr size_t kMostKept = 256;  // of each size

constexpr size_t kHeap = size_t{64} << 20;  // the size and alignment that glibc gives a thread's heap

struct Block {
  Block* next;
};
struct Spare {
  Block* first;
  size_t count;
};

thread_local std::array<Spare, kLargest / kStep> spares;

#ifdef M_TOP_PAD
// Else glibc grows a thread's heap a page at a time, and gives it back after each root.
[[maybe_unused]] const int kTuned =
    mallopt(M_TOP_PAD, kHeap) + mallopt(M_TRIM_THRESHOLD, 256 << 20) + mallopt(M_MMAP_THRESHOLD, 16 << 20);
#endif

// Saves page faults, though on some machines a huge page costs more than it saves. This is only a hint, and is safe
// where heaps are laid out otherwise.
void ask_for_huge_pages(void* block) {
  thread_local std::array<char*, 64> asked;
  const auto address = reinterpret_cast<uintptr_t>(block);
  char* heap = static_cast<char*>(block) - address % kHeap;
  if (std::exchange(asked[address / kHeap % asked.size()], heap) != heap) madvise(heap, kHeap, MADV_HUGEPAGE);
}

[[gnu::noinline]] void* new_block(size_t size) {
  void* block = std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  ask_for_huge_pages(block);
  return block;
}

}  // namespace

void* operator new(size_t size) {
  if (size - 1 >= kLargest) return new_block(size);
  Spare& spare = spares[(size - 1) / kStep];
  if (spare.first == nullptr) return new_block((size + kStep - 1) / kStep * kStep);
  --spare.count;
  return std::exchange(spare.first, spare.first->next);
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t size) noexcept {
  if (block == nullptr || size - 1 >= kLargest) return std::free(block);
  Spare& spare = spares[(size - 1) / kStep];
  if (spare.count == kMostKept) return std::free(block);
  spare = {new (block) Block{spare.first}, spare.count + 1};
}
