#pragma once

#include <cstring>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace castlint {

// Memory for things that all die together and need no destructor.
class Arena {
 public:
  template <typename T>
  T* make(const T& value) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (memory_.allocate(sizeof(T), alignof(T))) T(value);
  }

  template <typename T>
  std::span<T> copy(const std::vector<T>& values) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (values.empty()) return {};
    auto* first = static_cast<T*>(memory_.allocate(std::span(values).size_bytes(), alignof(T)));
    std::uninitialized_copy(values.begin(), values.end(), first);
    return {first, values.size()};
  }

  template <typename T>
  std::span<T> array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    auto* first = static_cast<T*>(memory_.allocate(count * sizeof(T[1]), alignof(T)));
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  std::string_view keep(std::string_view text) {
    if (text.empty()) return {};
    return {static_cast<char*>(std::memcpy(memory_.allocate(text.size(), 1), text.data(), text.size())), text.size()};
  }

  std::pmr::memory_resource* resource() { return &memory_; }

 private:
  std::pmr::monotonic_buffer_resource memory_{size_t{16} << 10};
};

}  // namespace castlint
