// Applying fixes: in a file that parses, no fix breaks the syntax.

#include <cstdlib>

#include "analyzer/source/encoding.h"
#include "base/text.h"
#include "fixers/apply.h"
#include "lone_module.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace castlint;
  const std::string_view text(data, size);
  if (!is_utf8(text)) return -1;
  const LoneModule lone(text);
  std::vector<const Fix*> fixes;
  for (const Finding& finding : lone.findings) {
    if (finding.fix) fixes.push_back(finding.fix.get());
  }
  try {
    apply_fixes(lone.project, lone.module->source(), fixes, AnalysisSettings().line_length);
  } catch (const Error& error) {
    if (!contains(error.what(), "it has a syntax error")) std::abort();
  }
  return 0;
}
