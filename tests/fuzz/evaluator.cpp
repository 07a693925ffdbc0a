// The evaluator and all rules: every finding lies inside the text.

#include <cstdlib>

#include "analyzer/source/encoding.h"
#include "lone_module.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view text(data, size);
  if (!castlint::is_utf8(text)) return -1;
  for (const castlint::Finding& finding : castlint::LoneModule(text).findings) {
    if (finding.location.span.end > size) std::abort();
  }
  return 0;
}
