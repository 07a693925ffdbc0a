// The outline scan, on any bytes: its units lie in order inside the text.

#include "analyzer/python/outline.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  uint32_t end = 0;
  for (const castlint::Unit& unit : castlint::scan_outline({data, size}).units) {
    if (unit.span.begin < end || unit.span.end < unit.span.begin || unit.span.end > size) std::abort();
    end = unit.span.end;
  }
  return 0;
}
