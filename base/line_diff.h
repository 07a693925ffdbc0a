#pragma once

#include <string_view>
#include <vector>

namespace castlint {

struct DiffLine {
  char mark;  // ' ', '-' or '+'
  std::string_view text;
};

// Every line of both texts, in the order of a unified diff.
std::vector<DiffLine> align_lines(std::string_view before, std::string_view after);

}  // namespace castlint
