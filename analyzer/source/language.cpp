#include "analyzer/source/language.h"

#include "base/text.h"

namespace castlint {

Language language_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] == '/') return Language::Other;
  const std::string extension = lowercase(path.substr(dot + 1));
  if (one_of(extension, {"py", "pyw"})) return Language::Python;
  if (extension == "ipynb") return Language::Notebook;
  if (one_of(extension, {"json", "jsonc", "hjson", "yaml", "yml"})) return Language::Config;
  if (one_of(extension, {"sh", "bash", "slurm", "sbatch"})) return Language::Shell;
  return one_of(extension, {"cpp", "cc", "cxx", "cu", "h", "hh", "hpp", "cuh"}) ? Language::Cpp : Language::Other;
}

}  // namespace castlint
