#pragma once

#include <cstring>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/error.h"

namespace castlint {

// Lays values out as bytes for the cache, which only the same build reads again. A struct that is not plain
// bytes takes part through CASTLINT_PACKED.

#define CASTLINT_PACKED(...) \
  using Packed = void;       \
  void fields(auto& visit) { visit(__VA_ARGS__); }

template <typename T>
concept PlainBytes = std::has_unique_object_representations_v<T> && !std::is_pointer_v<T> &&
                     !requires(T value) { value.data(); } && !requires { typename T::Packed; };

class Packer {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  std::string take() { return std::move(bytes_); }
  std::string_view bytes() const { return bytes_; }
  void reserve(size_t size) { bytes_.reserve(size); }

 private:
  // Everything starts at a multiple of four, so that hashes can be viewed where they lie.
  void raw(const void* data, size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size).append(-size % 4, '\0');
  }

  template <typename T>
  void put(const T& value) {
    if constexpr (PlainBytes<T>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { typename T::Packed; }) {
      const_cast<T&>(value).fields(*this);
    } else if constexpr (requires { value.first; }) {
      (*this)(value.first, value.second);
    } else {
      put(static_cast<uint32_t>(value.size()));
      if constexpr (requires {
                      requires PlainBytes<typename T::value_type>;
                      value.data();
                    }) {
        raw(value.data(), value.size() * sizeof(*value.data()));
      } else {
        for (const auto& item : value) put(item);
      }
    }
  }

  std::string bytes_;
};

// Views that it fills point into the bytes. Throws Error when they end early.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}
  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  const char* raw(size_t size) {
    if (size + -size % 4 > rest_.size()) throw Error("the cache is cut short");
    return std::exchange(rest_, rest_.substr(size + -size % 4)).data();
  }

  template <typename T>
  void get(T& value) {
    if constexpr (PlainBytes<T>) {
      std::memcpy(&value, raw(sizeof value), sizeof value);
    } else if constexpr (requires { typename T::Packed; }) {
      value.fields(*this);
    } else {
      uint32_t count = 0;
      get(count);
      get_items(value, count);
    }
  }

  void get_items(std::string_view& text, size_t count) { text = {raw(count), count}; }
  void get_items(std::string& text, size_t count) { text.assign(raw(count), count); }
  void get_items(std::span<const uint32_t>& view, size_t count) {
    view = {reinterpret_cast<const uint32_t*>(raw(count * 4)), count};
  }

  template <typename T>
  void get_items(std::vector<T>& items, size_t count) {
    if (count > rest_.size()) throw Error("the cache is cut short");
    items.resize(count);
    if constexpr (PlainBytes<T>) {
      if (count > 0) std::memcpy(items.data(), raw(count * sizeof(T)), count * sizeof(T));
    } else {
      for (T& item : items) get(item);
    }
  }

  template <typename Key, typename Value>
  void get_items(std::map<Key, Value>& items, size_t count) {
    for (Key key{}; count > 0; --count) {
      get(key);
      get(items.emplace_hint(items.end(), key, Value())->second);
    }
  }

  std::string_view rest_;
};

}  // namespace castlint
