#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>

namespace castlint {

// A token of at most eight bytes as one number, so that a comparison with a keyword or an operator is one instruction.
class Spelling {
 public:
  constexpr Spelling() = default;
  consteval Spelling(const char* text) {
    for (int at = 0; text[at] != '\0'; ++at) bits_ |= uint64_t{static_cast<unsigned char>(text[at])} << 8 * at;
  }

  // A longer token equals no literal.
  static Spelling of(std::string_view text, uint32_t begin, uint32_t size) {
    Spelling made;
    if (size > 8 || size == 0) return made;
    if (begin + 8 <= text.size()) {
      std::memcpy(&made.bits_, &text[begin], 8);
    } else {
      std::memcpy(&made.bits_, &text[begin], size);
    }
    made.bits_ &= ~uint64_t{0} >> (64 - 8 * size);
    return made;
  }

  constexpr uint64_t bits() const { return bits_; }
  bool operator==(const Spelling&) const = default;
  bool is_keyword() const;

 private:
  uint64_t bits_ = 0;
};

inline bool among(Spelling word, std::initializer_list<Spelling> words) {
  bool found = false;
  for (const Spelling one : words) found |= word == one;
  return found;
}

// For the labels of a switch over `bits()`.
consteval uint64_t spelt(const char* text) { return Spelling(text).bits(); }

inline bool Spelling::is_keyword() const {
  // clang-format off
  switch (bits_) {
    case spelt("if"): case spelt("in"): case spelt("is"): case spelt("or"): case spelt("as"): case spelt("def"):
    case spelt("for"): case spelt("not"): case spelt("and"): case spelt("try"): case spelt("del"): case spelt("else"):
    case spelt("elif"): case spelt("from"): case spelt("with"): case spelt("pass"): case spelt("class"):
    case spelt("raise"): case spelt("while"): case spelt("break"): case spelt("yield"): case spelt("async"):
    case spelt("await"): case spelt("return"): case spelt("import"): case spelt("assert"): case spelt("except"):
    case spelt("lambda"): case spelt("global"): case spelt("finally"): case spelt("continue"): case spelt("nonlocal"):
      return true;
    default: return false;
  }
  // clang-format on
}

}  // namespace castlint
