#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/report.h"

namespace castlint {

// What the formats for programs share.

using Json = nlohmann::ordered_json;

void print_document(const Json& document, Console& console);

enum class ColumnUnit : uint8_t { CodePoints, Utf16, Bytes };

// A span in the file on disk, counted from 1, with its end excluded. In a notebook it is a whole line of the JSON.
struct Region {
  uint32_t row;
  uint32_t column;
  uint32_t end_row;
  uint32_t end_column;
};
Region region_of(const Location& location, ColumnUnit unit);

// The message, after the cell and row that a region cannot give.
std::string message_with_cell(const Location& location, const std::string& message);
// The path from the folder that this variable names, or else from the working directory.
std::string path_from(const char* variable, const std::string& path);
// All that `--fix` would do for this finding alone.
std::vector<Edit> edits_of(const Entry& entry);
// For each entry, the index of the one that carries its edits. A long list that many share is given only once.
std::vector<size_t> carriers(Entries entries);
// One for each entry: distinct, and the same when lines move.
std::vector<std::string> fingerprints(Entries entries);

}  // namespace castlint
