// The readers of JSON, YAML, TOML, shell scripts and the text of C++, on any bytes: each reads them or throws Error.

#include "analyzer/config/config_parser.h"
#include "analyzer/config/toml_parser.h"
#include "analyzer/cpp/call_graph.h"
#include "base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace castlint;
  for (const std::string path : {"/a.json", "/a.yaml", "/a.sh", "/a.toml"}) {
    const SourceFile source(path, {data, size});
    try {
      path.ends_with("toml") ? parse_toml(source) : parse_config(source);
    } catch (const Error&) {
      continue;
    }
  }
  const SourceFile source("/a.cu", {data, size});
  const CallGraph graph({&source});
  for (const CppFunction& function : graph.outline(source).functions) function.tensor_parameters();
  return 0;
}
