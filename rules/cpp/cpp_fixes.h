#pragma once

#include "analyzer/cpp/facts.h"
#include "analyzer/cpp/text_scan.h"
#include "rules/report.h"

namespace castlint {

// The edits of a C++ fix, and the rewrite that the validator compiles: expressions over the tensors `x` and `y`.
// The reference says what was meant, where the old code is wrong or no longer compiles.
struct CppFix {
  std::vector<Edit> edits;
  std::string before;
  std::string after;
  std::string reference{};
  bool safe = true;  // else it may also take its tensors to be defined
};
// Null unless every expansion of the place agrees; unsafe unless its receiver is proved to be a tensor.
std::shared_ptr<Fix> fix_for(const CppFact& fact, std::optional<CppFix> fix);

// An unsafe fix of host code that only a CUDA compiler could try, with the header that it needs. Null if that has no
// place.
std::shared_ptr<Fix> host_code_fix(const SourceFile& file, std::vector<Edit> edits, std::string_view header);

// "at" or "torch", as the code at this place writes it.
std::string namespace_at(const Location& place);
// As in `at::kFloat`.
std::string dtype_constant(Dtype dtype, std::string_view space = "at");

}  // namespace castlint
