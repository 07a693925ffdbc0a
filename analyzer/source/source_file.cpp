#include "analyzer/source/source_file.h"

#include <algorithm>
#include <utility>

#include "analyzer/source/file_io.h"
#include "analyzer/source/language.h"
#include "analyzer/source/text.h"

namespace castlint {

SourceFile::SourceFile(std::string path, std::string text, Encoding encoding)
    : path_(std::move(path)), text_(std::move(text)), encoding_(std::move(encoding)) {}

std::shared_ptr<const SourceFile> SourceFile::load(const std::string& path) {
  std::string bytes = read_file(path);
  Encoding encoding = detect_encoding(bytes);
  // Only Python declares its encoding. Any other text keeps its bytes when it is read as Latin-1.
  if (one_of(language_of(path), {Language::Config, Language::Cpp}))
    encoding.charset = encoding.bom || is_utf8(bytes) ? "" : "latin1";
  return std::make_shared<SourceFile>(path, decode(std::move(bytes), encoding), encoding);
}

std::shared_ptr<const SourceFile> SourceFile::with_text(std::string text) const {
  return std::make_shared<SourceFile>(path_, std::move(text), encoding_);
}

const std::vector<uint32_t>& SourceFile::line_starts() const {
  std::call_once(lines_once_, [this] {
    line_starts_.push_back(0);
    for (uint32_t i = 0; i < text_.size(); ++i) {
      if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) line_starts_.push_back(i + 1);
    }
  });
  return line_starts_;
}

Position SourceFile::position(uint32_t offset) const {
  const std::vector<uint32_t>& starts = line_starts();
  const auto row = static_cast<uint32_t>(std::upper_bound(starts.begin(), starts.end(), offset) - starts.begin());
  return {row, static_cast<uint32_t>(count_code_points(text({starts[row - 1], offset})) + 1)};
}

Span SourceFile::full_line(uint32_t row) const {
  const std::vector<uint32_t>& starts = line_starts();
  return {starts[row - 1], row < starts.size() ? starts[row] : static_cast<uint32_t>(text_.size())};
}

Span SourceFile::line(uint32_t row) const {
  Span span = full_line(row);
  while (span.end > span.begin && is_line_break(text_[span.end - 1])) --span.end;
  return span;
}

std::string_view SourceFile::indentation_at(uint32_t offset) const {
  const std::string_view content = text(line_around(offset));
  return content.substr(0, content.find_first_not_of(" \t"));
}

std::string_view SourceFile::newline_at(uint32_t offset) const {
  const uint32_t row = std::min(position(offset).row, row_count() - 1);
  return row == 0 ? "\n" : text({line(row).end, full_line(row).end});
}

}  // namespace castlint
