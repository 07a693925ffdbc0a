#pragma once

#include <string>
#include <string_view>

namespace castlint {

// How a file's text is stored on disk.
struct Encoding {
  std::string charset;  // an iconv name; empty for UTF-8
  bool bom = false;
};

// Reads the byte-order mark and the `coding:` comment of PEP 263.
Encoding detect_encoding(std::string_view bytes);
// For text that cannot declare one: UTF-8, UTF-16 by its mark, or else Latin-1, which keeps any bytes as they are.
Encoding guess_encoding(std::string_view bytes);
bool is_utf8(std::string_view bytes);
// Both throw Error for text that the encoding cannot hold.
std::string decode(std::string bytes, const Encoding& encoding);
std::string encode(std::string_view text, const Encoding& encoding);

}  // namespace castlint
