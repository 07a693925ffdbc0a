#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/source/span.h"
#include "base/error.h"

namespace castlint {

// The checkout holds only a pointer to the file.
class NotFetched : public Error {
 public:
  using Error::Error;
};

// A Jupyter notebook, seen as one Python file that holds its code cells in order.
class Notebook {
 public:
  // Throws Error for anything but a notebook of format 4. One in another language has no code.
  explicit Notebook(std::string json);

  const std::string& json() const { return json_; }
  const std::string& python() const { return python_; }
  // The JSON for an edited `python()`. Only the lines of source that differ are written anew.
  std::string with_python(std::string_view python) const;

  struct Place {
    uint32_t cell;    // from 1, counting cells of every kind
    uint32_t begin;   // of that cell in `python()`
    uint32_t stored;  // where the JSON holds the line
  };
  Place place(uint32_t offset) const;

 private:
  // One JSON string of a cell's source.
  struct Piece {
    Span stored;
    std::string text;
  };
  struct Cell {
    uint32_t number = 0;
    uint32_t begin = 0;
    bool is_list = false;
    std::vector<Piece> pieces{};

    std::string text() const;
  };

  std::string written(const Cell& cell, std::string_view text) const;

  std::string json_;
  std::string python_;
  std::vector<Cell> cells_;
};

}  // namespace castlint
