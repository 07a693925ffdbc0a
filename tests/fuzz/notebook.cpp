// The notebook reader, on any bytes: it refuses them, or writes its unchanged code back as the same bytes.

#include "analyzer/source/notebook.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    const castlint::Notebook notebook({data, size});
    if (notebook.with_python(notebook.python()) != notebook.json()) std::abort();
  } catch (const castlint::Error&) {
    return 0;
  }
  return 0;
}
