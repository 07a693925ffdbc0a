#pragma once

#include <string>
#include <string_view>

namespace castlint {

// How a file's text is stored on disk.
struct Encoding {
  std::string charset;      // an iconv name; empty for bytes that are kept as they are, and read as UTF-8
  std::string_view mark{};  // the byte-order mark
};

// What the byte-order mark says, if there is one.
Encoding marked_encoding(std::string_view bytes);
// Reads the `coding:` comment of PEP 263 too. Throws Error where Python would refuse the bytes.
Encoding python_encoding(std::string_view bytes);
bool is_utf8(std::string_view bytes);
// Both throw Error for text that the encoding cannot hold.
std::string decode(std::string bytes, const Encoding& encoding);
std::string encode(std::string_view text, const Encoding& encoding);

}  // namespace castlint
