#pragma once

#include <filesystem>
#include <set>

#include "analyzer/config/config_node.h"
#include "analyzer/config/requirement.h"

namespace castlint {

// Collects the requirements of one packaging file, and of the files that it includes.
class PinFile {
 public:
  using Format = void (*)(const SourceFile& source, const std::string& group, PinFile& pins);

  // What cannot be read becomes a problem, and the rest is still read.
  void read(const std::filesystem::path& path, Format format, const std::string& group = "");
  // Reads a requirements file that `from` names.
  void include(const SourceFile& from, std::string_view name, const std::string& group);
  void add(std::optional<Requirement> requirement, const std::string& group);
  // Adds a requirement as pip takes it, or each in a list of them.
  void add_pip(std::string_view text, const std::string& group) { add(read_pip_requirement(text), group); }
  void add_pip(const ConfigNode& list, const std::string& group);
  void add_python(std::string_view specifier);

  const std::vector<Requirement>& requirements() const { return requirements_; }
  // Each names a file and a cause.
  const std::vector<std::pair<std::string, std::string>>& problems() const { return problems_; }

 private:
  std::vector<Requirement> requirements_;
  std::vector<std::pair<std::string, std::string>> problems_;
  std::set<std::pair<std::filesystem::path, std::string>> seen_;  // includes may form a cycle
};

// The formats. Each throws Error for what its tool would refuse.
namespace pin_formats {
void requirements(const SourceFile& source, const std::string& group, PinFile& pins);
void conda_environment(const SourceFile& source, const std::string& group, PinFile& pins);
void setup_cfg(const SourceFile& source, const std::string& group, PinFile& pins);
void setup_py(const SourceFile& source, const std::string& group, PinFile& pins);
void pyproject(const SourceFile& source, const std::string& group, PinFile& pins);
void pipfile(const SourceFile& source, const std::string& group, PinFile& pins);
void pipfile_lock(const SourceFile& source, const std::string& group, PinFile& pins);
// uv.lock, poetry.lock, pdm.lock and pylock.toml.
void toml_lock(const SourceFile& source, const std::string& group, PinFile& pins);
void conda_lock(const SourceFile& source, const std::string& group, PinFile& pins);
// Prose or a script, in which each `torch==1.4` or `pytorch=1.4` is one way to install. It refuses nothing.
void instructions(const SourceFile& source, const std::string& group, PinFile& pins);
}  // namespace pin_formats

}  // namespace castlint
