#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace castlint {

// A scratch project that is the working directory while it lives.
class Sandbox {
 public:
  struct Result {
    int status;
    std::string out;
    std::string err;
  };

  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  const std::filesystem::path& root() const { return root_; }
  void write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;
  // Runs castlint in this process. The words are separated by spaces.
  Result run(const std::string& command, bool colour = false, const std::string& input = "") const;
  // "file:row CODE" for each finding of `check` with these further arguments.
  std::vector<std::string> findings(const std::string& arguments = "") const;

 private:
  std::filesystem::path previous_;
  std::filesystem::path root_;
};

}  // namespace castlint
