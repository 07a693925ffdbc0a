#pragma once

#include "analyzer/cpp/clang/syntax.h"

namespace castlint {

// Finds the legacy calls under `code`, and what each is used for.
void find_legacy_sites(CppUnit& unit, const clang::Stmt* code);

// A function of the project, for the text in it that Clang did not keep.
struct FunctionScope {
  Location extent;
  std::multimap<std::string, clang::QualType> variables{};
};
// Adds the sites of `text` that are in no tree: in a macro that is never expanded, under a false `#if`, or in a
// statement that did not parse.
void find_unparsed_sites(CppUnit& unit, const Files::Text& text, const std::vector<FunctionScope>& functions);

}  // namespace castlint
