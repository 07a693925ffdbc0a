#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/source/source_file.h"

namespace castlint {

struct Edit {
  Span span;
  std::string text;

  auto operator<=>(const Edit&) const = default;
};

// Whether the two cannot both be made. Equal edits are one edit.
bool collide(const Edit& a, const Edit& b);

// `edits` must not collide. Their spans count from `offset`, where `text` starts in its file.
std::string apply_edits(std::string_view text, std::vector<Edit> edits, uint32_t offset = 0);

// Takes out a statement that has its lines to itself. A comment after it stays.
std::optional<Edit> delete_statement(const SourceFile& source, Span statement);

}  // namespace castlint
