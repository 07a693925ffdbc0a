#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace castlint {

bool one_of(std::string_view word, std::initializer_list<std::string_view> words);

template <typename T>
bool one_of(T item, std::initializer_list<T> items)
  requires std::is_enum_v<T>
{
  for (const T one : items) {
    if (item == one) return true;
  }
  return false;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_line_break(char c) { return c == '\n' || c == '\r'; }
inline bool is_name_char(char c) {
  return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c & 0x80) != 0;
}

// Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);
// Split as git and `patch` do, after each line feed.
std::vector<std::string_view> lines_of(std::string_view text);
// The runs of characters between white space.
std::vector<std::string_view> words(std::string_view text);
// The runs of characters that a name can have.
std::vector<std::string_view> names_of(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// What follows the last dot, or all of a text without one.
std::string_view last_component(std::string_view dotted);
size_t count_code_points(std::string_view text);
// Every byte but letters, digits and `/._-~` as `%XX`.
std::string percent_encoded(std::string_view path);
std::string percent_decoded(std::string_view stored);
// The text with control characters made visible, so that it cannot drive a terminal.
std::string printable(std::string_view text);
// The candidate that `word` is most likely a misspelling of, or nothing.
std::string_view closest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace castlint
