#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace castlint {

// Memory for things that all die together and need no destructor.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  template <typename T>
  T* make(const T& value) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (allocate(sizeof(T))) T(value);
  }

  template <typename T>
  std::span<T> copy(const std::vector<T>& values) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (values.empty()) return {};
    auto* first = static_cast<T*>(allocate(std::span(values).size_bytes()));
    std::uninitialized_copy(values.begin(), values.end(), first);
    return {first, values.size()};
  }

  template <typename T>
  std::span<T> array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    auto* first = static_cast<T*>(allocate(count * sizeof(T[1])));
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  // One item for each of `from`.
  template <typename From, typename Make>
  auto map(const From& from, const Make& make) {
    using T = std::remove_cvref_t<std::invoke_result_t<Make, decltype(*from.begin())>>;
    static_assert(std::is_trivially_destructible_v<T>);
    const std::span<T> made(static_cast<T*>(allocate(from.size() * sizeof(T[1]))), from.size());
    for (T* next = made.data(); const auto& item : from) std::construct_at(next++, std::invoke(make, item));
    return made;
  }

  // In bytes, with a larger block counted as one of the usual size.
  size_t size() const { return blocks_.size() * kBlock; }

  std::string_view keep(std::string_view text) {
    if (text.empty()) return {};
    return {static_cast<char*>(std::memcpy(allocate(text.size()), text.data(), text.size())), text.size()};
  }

 private:
  static constexpr size_t kBlock = size_t{32} << 10;

  void* allocate(size_t size) {
    size = (size + 7) / 8 * 8;
    if (size > static_cast<size_t>(end_ - next_)) add_block(std::max(size, kBlock));
    return std::exchange(next_, next_ + size);
  }

  // Out of line, so that `allocate` is inlined.
  [[gnu::noinline]] void add_block(size_t size) {
    next_ = blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size)).get();
    end_ = next_ + size;
  }

  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace castlint
