#include "analyzer/source/encoding.h"

#include <fmt/core.h>
#include <iconv.h>

#include <cstdint>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
    {"\xEF\xBB\xBF", ""}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};

// Python's names that iconv spells otherwise.
constexpr std::pair<std::string_view, std::string_view> kCharsetAliases[] = {
    {"latin-1", "latin1"},     {"latin", "latin1"}, {"iso-latin-1", "latin1"},  {"mac-roman", "macintosh"},
    {"shiftjis", "shift-jis"}, {"mbcs", "cp1252"},  {"latin-9", "iso-8859-15"}, {"gb-2312", "gb2312"},
};

std::string_view declared_charset(std::string_view line) {
  for (size_t at = line.find("coding"); at != std::string_view::npos; at = line.find("coding", at + 1)) {
    std::string_view rest = line.substr(at + 6);
    if (!rest.starts_with(':') && !rest.starts_with('=')) continue;
    rest = trim(rest.substr(1));
    size_t length = 0;
    while (length < rest.size() && (is_name_char(rest[length]) || rest[length] == '-' || rest[length] == '.')) ++length;
    if (length > 0) return rest.substr(0, length);
  }
  return {};
}

std::string iconv_name(std::string_view declared) {
  std::string name = replace_all(lowercase(declared), "_", "-");
  if (name == "utf8" || name.starts_with("utf-8")) return {};
  for (const auto& [python, iconv] : kCharsetAliases) {
    if (name == python) return std::string(iconv);
  }
  return name;
}

size_t line_at(std::string_view bytes, size_t offset) { return 1 + std::count(&bytes[0], &bytes[0] + offset, '\n'); }

std::string convert(std::string_view input, const std::string& from, const std::string& to) {
  const std::string& charset = from == "UTF-8" ? to : from;
  iconv_t converter = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) throw Error(fmt::format("unknown encoding '{}'", charset));
  std::string output(input.size() * 4 + 16, '\0');
  char* in = const_cast<char*>(input.data());
  char* out = output.data();
  size_t in_left = input.size();
  size_t out_left = output.size();
  const bool failed = iconv(converter, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1);
  iconv(converter, nullptr, nullptr, &out, &out_left);
  iconv_close(converter);
  if (failed) throw Error(fmt::format("line {} is not valid {}", line_at(input, input.size() - in_left), charset));
  output.resize(output.size() - out_left);
  return output;
}

// The length of the well-formed multi-byte sequence that starts `rest`, or 0.
size_t sequence_length(std::string_view rest) {
  const auto lead = static_cast<unsigned char>(rest[0]);
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || rest.size() < length) return 0;
  uint32_t code = lead & (0xFFU >> (length + 1));
  for (size_t i = 1; i < length; ++i) {
    if ((rest[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (rest[i] & 0x3F);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return overlong || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : length;
}

// Where the first byte that is not UTF-8 stands; else the size.
size_t end_of_utf8(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size();) {
    uint64_t eight = 0x80;
    if (at + 8 <= bytes.size()) std::memcpy(&eight, &bytes[at], 8);
    const size_t length = (eight & 0x8080808080808080) == 0 ? 8
                          : (bytes[at] & 0x80) == 0         ? 1
                                                            : sequence_length(bytes.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return bytes.size();
}

std::string coding_comment(std::string_view bytes) {
  for (int row = 0; row < 2; ++row) {
    const size_t end = std::min(bytes.find_first_of("\r\n"), bytes.size());
    const std::string_view line = trim(bytes.substr(0, end));
    if (!line.empty() && !line.starts_with('#')) break;
    if (const std::string_view name = declared_charset(line); !name.empty()) return iconv_name(name);
    bytes.remove_prefix(std::min(bytes.size(), end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return {};
}

}  // namespace

bool is_utf8(std::string_view bytes) { return end_of_utf8(bytes) == bytes.size(); }

Encoding marked_encoding(std::string_view bytes) {
  for (const auto& [mark, charset] : kMarks) {
    if (bytes.starts_with(mark)) return {std::string(charset), mark};
  }
  return {};
}

Encoding python_encoding(std::string_view bytes) {
  Encoding encoding = marked_encoding(bytes);
  if (!encoding.charset.empty()) throw Error("it is UTF-16; save it as UTF-8");
  if (encoding.mark.empty()) encoding.charset = coding_comment(bytes);
  const size_t end = encoding.charset.empty() ? end_of_utf8(bytes) : bytes.size();
  // `decode` has a better name for binary data.
  if (end < bytes.size() && bytes.find('\0') == std::string_view::npos)
    throw Error(fmt::format("line {} is not valid UTF-8, and no other encoding is declared", line_at(bytes, end)));
  return encoding;
}

std::string decode(std::string bytes, const Encoding& encoding) {
  bytes.erase(0, encoding.mark.size());
  if (!encoding.charset.empty()) bytes = convert(bytes, encoding.charset, "UTF-8");
  if (bytes.find('\0') != std::string::npos) throw Error("it is not text: it holds NUL bytes");
  return bytes;
}

std::string encode(std::string_view text, const Encoding& encoding) {
  return std::string(encoding.mark) +
         (encoding.charset.empty() ? std::string(text) : convert(text, "UTF-8", encoding.charset));
}

}  // namespace castlint
