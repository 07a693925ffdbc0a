#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/source/encoding.h"
#include "analyzer/source/notebook.h"
#include "analyzer/source/span.h"

namespace castlint {

// Both start at 1; the column counts code points.
struct Position {
  uint32_t row = 1;
  uint32_t column = 1;
  uint32_t cell = 0;  // from 1 in a notebook, when the row counts from the start of that cell
};

// The immutable text of one file, as UTF-8 with its own line endings.
class SourceFile {
 public:
  // For a notebook, `text` is its JSON, and Error is thrown when that is broken.
  SourceFile(std::string path, std::string text, Encoding encoding = {});
  // Throws Error when the file cannot be read or decoded.
  static std::shared_ptr<const SourceFile> load(const std::string& path);
  static std::shared_ptr<const SourceFile> from_bytes(const std::string& path, std::string bytes);
  // A file of any name that is data and never written, such as settings or requirements. Where it is not UTF-8, which
  // parsers refuse, it is reduced to its ASCII.
  static std::shared_ptr<const SourceFile> load_data(const std::string& path);
  // The same file after an edit.
  std::shared_ptr<const SourceFile> with_text(std::string text) const;

  const std::string& path() const { return path_; }
  std::string_view text() const { return text_; }
  std::string_view text(Span span) const { return text().substr(span.begin, span.size()); }
  // What is to be stored on disk. Throws Error for text that its encoding cannot hold.
  std::string bytes() const;
  bool is_notebook() const { return notebook_ != nullptr; }

  Position position(uint32_t offset) const;
  // As people see it: by cell in a notebook.
  Position shown_position(uint32_t offset) const;
  // The line of the file on disk, as git counts them.
  uint32_t stored_row(uint32_t offset) const;
  uint32_t row_count() const { return static_cast<uint32_t>(line_starts().size()); }
  // A line without, and with, its line break.
  Span line(uint32_t row) const;
  Span full_line(uint32_t row) const;
  Span line_around(uint32_t offset) const { return line(position(offset).row); }
  std::string_view indentation_at(uint32_t offset) const;
  // The line break in use at `offset`.
  std::string_view newline_at(uint32_t offset) const;

 private:
  const std::vector<uint32_t>& line_starts() const;

  std::string path_;
  std::string text_;
  Encoding encoding_;
  std::unique_ptr<const Notebook> notebook_;
  mutable std::once_flag lines_once_;
  mutable std::vector<uint32_t> line_starts_;
  mutable std::once_flag feeds_once_;
  mutable std::vector<uint32_t> stored_feeds_;
};

struct Location {
  const SourceFile* file = nullptr;
  Span span;

  bool operator==(const Location&) const = default;
};

}  // namespace castlint
