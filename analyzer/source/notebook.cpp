#include "analyzer/source/notebook.h"

#include <fmt/core.h>
#include <rapidjson/reader.h>

#include <nlohmann/json.hpp>

#include "analyzer/source/magics.h"
#include "base/error.h"
#include "base/file_io.h"
#include "base/text.h"

namespace castlint {
namespace {

using nlohmann::json;

// A comment line that stands before each cell, and lets the cells be found again after an edit.
constexpr std::string_view kCellMark = "#\x1E\n";

// Steps through JSON that is known to be valid, to find where its values lie.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  char peek() {
    at_ = static_cast<uint32_t>(std::min(text_.find_first_not_of(" \t\r\n,:", at_), text_.size() - 1));
    return text_[at_];
  }

  Span skip() {
    const uint32_t begin = (peek(), at_);
    size_t depth = 0;
    do {
      const char c = peek();
      ++at_;
      if (c == '"') {
        while (text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
        ++at_;
      } else if (c == '[' || c == '{' || c == ']' || c == '}') {
        c == '[' || c == '{' ? ++depth : --depth;
      } else {
        at_ = static_cast<uint32_t>(std::min(text_.find_first_of(",]} \t\r\n", at_), text_.size()));
      }
    } while (depth > 0);
    return {begin, at_};
  }

  std::string string(Span span) const {
    if (text_[span.begin] != '"') return "";
    const json parsed = json::parse(text_.substr(span.begin, span.size()), nullptr, false);
    if (parsed.is_discarded()) throw Error("a cell's source holds half a character");
    return parsed.get<std::string>();
  }

  // Calls `visit`, which must step over one value, for each item or with each key. Any other value is skipped.
  template <typename Visit>
  void enter(char opener, const Visit& visit) {
    if (peek() != opener) return static_cast<void>(skip());
    for (++at_; peek() != ']' && peek() != '}';) visit(opener == '{' ? string(skip()) : "");
    ++at_;
  }

 private:
  std::string_view text_;
  uint32_t at_ = 0;
};

// As Python's `json` reads it, which takes NaN, Infinity and half a surrogate pair.
void require_json(const std::string& text) {
  const std::string paired = replace_all(replace_all(text, "\\ud", "\\u0"), "\\uD", "\\u0");
  rapidjson::StringStream stream(paired.c_str());
  rapidjson::BaseReaderHandler<> ignoring;
  constexpr unsigned kFlags =
      rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag | rapidjson::kParseValidateEncodingFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, ignoring);
  if (result.IsError() || stream.Tell() != text.size())
    throw Error(
        fmt::format("it is not valid JSON at line {}", 1 + std::ranges::count(text.substr(0, stream.Tell()), '\n')));
}

std::string language_in(Cursor& metadata) {
  std::string language;
  metadata.enter('{', [&](const std::string& section) {
    metadata.enter('{', [&](const std::string& key) {
      const Span value = metadata.skip();
      if ((section == "language_info" && key == "name") || (section == "kernelspec" && key == "language"))
        language = lowercase(metadata.string(value));
    });
  });
  return language;
}

}  // namespace

std::string Notebook::Cell::text() const {
  std::string whole;
  for (const Piece& piece : pieces) whole += piece.text;
  return whole;
}

Notebook::Notebook(std::string json) : json_(std::move(json)) {
  if (trim(json_).empty()) return;
  if (json_.starts_with("version https://git-lfs.github.com/"))
    throw NotFetched("it is a Git LFS pointer; `git lfs pull` fetches it");
  require_json(json_);
  Cursor cursor(json_);
  uint32_t count = 0;
  const auto read_cell = [&](const std::string&) {
    Cell cell{++count};
    std::string type;
    const auto read_piece = [&](const std::string&) { cell.pieces.push_back({cursor.skip(), ""}); };
    cursor.enter('{', [&](const std::string& key) {
      if (key == "cell_type") return static_cast<void>(type = cursor.string(cursor.skip()));
      if (key != "source") return static_cast<void>(cursor.skip());
      (cell.is_list = cursor.peek() == '[') ? cursor.enter('[', read_piece) : read_piece("");
    });
    if (type != "code" || cell.pieces.empty()) return;
    for (Piece& piece : cell.pieces) piece.text = cursor.string(piece.stored);
    cells_.push_back(std::move(cell));
  };
  bool has_cells = false;
  std::string language;
  cursor.enter('{', [&](const std::string& key) {
    has_cells = has_cells || key == "cells";
    if (key == "cells") return cursor.enter('[', read_cell);
    key == "metadata" ? static_cast<void>(language = language_in(cursor)) : static_cast<void>(cursor.skip());
  });
  if (!has_cells)
    throw Error(
        "it has no `cells`, so it is no notebook of format 4; `jupyter nbconvert --to notebook` converts older ones");
  if (!language.empty() && !contains(language, "python")) cells_.clear();
  for (Cell& cell : cells_) {
    const std::string text = cell.text();
    if (text.find_first_of(std::string_view("\0\x1E\x1F", 3)) != std::string::npos)
      throw Error(fmt::format("cell {} is not text: it holds control characters", cell.number));
    cell.begin = static_cast<uint32_t>(python_.append(kCellMark).size());
    python_.append(mask_magics(text)).append("\n");
    if (python_.size() > kMaxFileBytes) throw Error(fmt::format("its code is larger than {} MB", kMaxFileBytes >> 20));
  }
}

std::string Notebook::written(const Cell& cell, std::string_view text) const {
  const auto stored = [&](Span span) { return json_.substr(span.begin, span.size()); };
  const std::vector<Piece>& old = cell.pieces;
  const bool escapes = contains(stored({old[0].stored.begin, old.back().stored.end}), "\\u");
  if (!cell.is_list) return nlohmann::json(text).dump(-1, ' ', escapes);
  std::vector<std::string> pieces;
  for (const std::string_view line : lines_of(text)) {
    const auto same = std::ranges::find(old, line, &Piece::text);
    pieces.push_back(same != old.end() ? stored(same->stored) : nlohmann::json(line).dump(-1, ' ', escapes));
  }
  const auto bracket = static_cast<uint32_t>(json_.rfind('[', old[0].stored.begin));
  return join(pieces, old.size() > 1 ? stored({old[0].stored.end, old[1].stored.begin})
                                     : "," + stored({bracket + 1, old[0].stored.begin}));
}

std::string Notebook::with_python(std::string_view python) const {
  std::string result;
  uint32_t copied = 0;
  for (const Cell& cell : cells_) {
    if (!python.starts_with(kCellMark)) throw Error("a fix would have joined two cells");
    python.remove_prefix(kCellMark.size());
    std::string_view code = python.substr(0, python.find(kCellMark));
    python.remove_prefix(code.size());
    if (code.ends_with('\n')) code.remove_suffix(1);
    const std::string text = unmask_magics(code);
    if (text == cell.text()) continue;
    result.append(json_, copied, cell.pieces[0].stored.begin - copied).append(written(cell, text));
    copied = cell.pieces.back().stored.end;
  }
  return result.append(json_, copied);
}

Notebook::Place Notebook::place(uint32_t offset) const {
  const auto after = std::ranges::upper_bound(cells_, offset, {}, &Cell::begin);
  if (after == cells_.begin()) return {1, offset, 0};
  const Cell& cell = *std::prev(after);
  ptrdiff_t breaks = std::count(python_.begin() + cell.begin, python_.begin() + offset, '\n');
  const Piece* piece = cell.pieces.data();
  while (piece != &cell.pieces.back() && (breaks -= std::ranges::count(piece->text, '\n')) >= 0) ++piece;
  return {cell.number, cell.begin, piece->stored.begin};
}

}  // namespace castlint
