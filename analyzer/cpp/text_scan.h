#pragma once

#include <string>
#include <vector>

#include "analyzer/source/span.h"

// What can be learnt from C++ text without parsing it.
namespace castlint {

// The text with comments and the insides of literals turned to spaces. No byte moves.
std::string mask_cpp(std::string_view text);
// Its comments and literals, in order.
std::vector<Span> inert_spans(std::string_view text);
// The names in its `#include` lines, active or not.
std::vector<std::string_view> included_names(std::string_view text);
// Whether the text has a word that some rule could report.
bool may_hold_finding(std::string_view text);
bool speaks_of_torch(std::string_view text);
// Headers that the model stands in for.
bool is_modelled_header(std::string_view name);

// Turns each `kernel<<<grid>>>(...)` into a plain call, and returns where the closing brackets of those calls stand.
std::vector<uint32_t> blank_launches(std::string& text, std::string_view masked);

// Each of these reads on from `at`, past white space, and returns where what it read ends, or 0.
uint32_t skip_token(std::string_view text, uint32_t at, std::string_view token);
uint32_t skip_empty_call(std::string_view text, uint32_t at);
// The name in `.name` that follows `at`; else an empty span.
Span member_after(std::string_view text, uint32_t at);
// The first template argument that follows `at`; else an empty span.
Span template_argument_after(std::string_view text, uint32_t at);

}  // namespace castlint
