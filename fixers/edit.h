#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/python/module.h"

namespace castlint {

struct Edit {
  Span span;
  std::string text;

  auto operator<=>(const Edit&) const = default;
};

// Whether the two cannot both be made. Equal edits are one edit.
bool collide(const Edit& a, const Edit& b);
// Whether `edit` collides with one of `edits`, which are in order and do not collide with each other.
bool collides(const std::vector<Edit>& edits, const Edit& edit);
// The one of such `edits` that replaces all of `span`, or null.
const Edit* covering(const std::vector<Edit>& edits, Span span);
// The units that such `edits` change, each once.
std::vector<const Unit*> units_of(const Module& module, const std::vector<Edit>& edits);
// Puts them in order, with none twice.
void normalise(std::vector<Edit>& edits);

// `edits` must not collide. Their spans count from `offset`, where `text` starts in its file.
std::string apply_edits(std::string_view text, std::vector<Edit> edits, uint32_t offset = 0);

// Takes out a statement that has its lines to itself. A comment after it stays.
std::optional<Edit> delete_statement(const SourceFile& source, Span statement);

}  // namespace castlint
