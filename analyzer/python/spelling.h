#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>
#include <utility>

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

// The keywords, each in the slot that its spelling gives: a search among them would mostly be mispredicted.
struct KeywordTable {
  static constexpr size_t slot(Spelling word) { return word.bits() * 0x35A35FA367741713 >> 58; }

  consteval KeywordTable(std::initializer_list<Spelling> words) {
    for (const Spelling word : words) {
      if (std::exchange(slots[slot(word)], word) != Spelling()) std::abort();  // another factor is needed
    }
  }

  std::array<Spelling, 64> slots{};
};

inline bool Spelling::is_keyword() const {
  static constexpr KeywordTable kKeywords{
      "if",    "in",     "is",     "or",     "as",     "def",    "for",    "not",     "and",      "try",     "del",
      "else",  "elif",   "from",   "with",   "pass",   "class",  "raise",  "while",   "break",    "yield",   "async",
      "await", "return", "import", "assert", "except", "lambda", "global", "finally", "continue", "nonlocal"};
  return kKeywords.slots[KeywordTable::slot(*this)] == *this && bits_ != 0;
}

}  // namespace castlint
