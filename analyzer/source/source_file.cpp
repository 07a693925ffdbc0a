#include "analyzer/source/source_file.h"

#include <algorithm>
#include <utility>

#include "analyzer/source/language.h"
#include "base/file_io.h"
#include "base/text.h"

namespace castlint {

SourceFile::SourceFile(std::string path, std::string text, Encoding encoding)
    : path_(std::move(path)), text_(std::move(text)), encoding_(std::move(encoding)) {
  if (language_of(path_) != Language::Notebook) return;
  notebook_ = std::make_unique<Notebook>(std::move(text_));
  text_ = notebook_->python();
}

std::shared_ptr<const SourceFile> SourceFile::load(const std::string& path) {
  return from_bytes(path, read_file(path, language_of(path) == Language::Notebook ? kMaxNotebookBytes : kMaxFileBytes));
}

std::shared_ptr<const SourceFile> SourceFile::from_bytes(const std::string& path, std::string bytes) {
  const bool python = one_of(language_of(path), {Language::Python, Language::Other});
  const Encoding encoding = python ? python_encoding(bytes) : marked_encoding(bytes);
  return std::make_shared<SourceFile>(path, decode(std::move(bytes), encoding), encoding);
}

std::shared_ptr<const SourceFile> SourceFile::load_data(const std::string& path) {
  const std::string bytes = read_file(path);
  std::string text = decode(bytes, marked_encoding(bytes));
  if (!is_utf8(text)) std::ranges::replace_if(text, [](char c) { return (c & 0x80) != 0; }, '?');
  return std::make_shared<SourceFile>(path, std::move(text));
}

std::shared_ptr<const SourceFile> SourceFile::with_text(std::string text) const {
  return std::make_shared<SourceFile>(path_, notebook_ ? notebook_->with_python(text) : std::move(text), encoding_);
}

std::string SourceFile::bytes() const { return encode(notebook_ ? notebook_->json() : text_, encoding_); }

Position SourceFile::shown_position(uint32_t offset) const {
  const Position at = position(offset);
  if (!notebook_) return at;
  const Notebook::Place place = notebook_->place(offset);
  return {at.row - position(place.begin).row + 1, at.column, place.cell};
}

uint32_t SourceFile::stored_row(uint32_t offset) const {
  std::call_once(feeds_once_, [this] {
    const std::string& stored = notebook_ ? notebook_->json() : text_;
    for (size_t at = 0; (at = stored.find('\n', at)) != std::string::npos;) stored_feeds_.push_back(at++);
  });
  return 1 + (std::ranges::lower_bound(stored_feeds_, notebook_ ? notebook_->place(offset).stored : offset) -
              stored_feeds_.begin());
}

const std::vector<uint32_t>& SourceFile::line_starts() const {
  std::call_once(lines_once_, [this] {
    line_starts_.push_back(0);
    if (!contains(text_, "\r")) {
      for (size_t at = 0; (at = text_.find('\n', at)) != std::string::npos;) line_starts_.push_back(++at);
      return;
    }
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
