#pragma once

#include <optional>
#include <vector>

#include "analyzer/python/module.h"
#include "fixers/edit.h"
#include "fixers/rewrite.h"

namespace castlint {

struct Rendering {
  std::vector<Edit> edits;     // inside the rewrite's node, in order
  std::optional<Edit> import;  // when the file lacks `import torch`
};

// Writes a rewrite in the style of its file. Only the text between holes changes, and comments and line breaks in it
// are kept. Nothing when that cannot be done.
std::optional<Rendering> render(const Module& module, const Rewrite& rewrite);

// Whether the edited code parses, with the rewrite and each of its holes still one whole expression.
bool keeps_structure(const Module& module, const Rewrite& rewrite, const std::vector<Edit>& edits);

// Whether a line ends in `span` where no bracket of its own is open.
bool breaks_outside_brackets(std::string_view text, Span span);

// `text`, whose strings use double quotes, with the quotes that suit `place`.
std::string with_quotes_of(const Module& module, const Node& place, std::string text);

}  // namespace castlint
