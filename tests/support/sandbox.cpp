#include "support/sandbox.h"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/file_io.h"
#include "base/text.h"
#include "cli/command_line.h"

namespace castlint {

namespace fs = std::filesystem;

Sandbox::Sandbox() : previous_(fs::current_path()) {
  std::string pattern = fs::temp_directory_path() / "castlint-test-XXXXXX";
  root_ = fs::canonical(mkdtemp(pattern.data()));
  fs::create_directory(root_ / ".git");
  fs::current_path(root_);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
  fs::remove_all(root_, ignored);
}

void Sandbox::write(const std::string& name, const std::string& bytes) const {
  fs::create_directories((root_ / name).parent_path());
  std::ofstream(root_ / name, std::ios::binary) << bytes;
}

std::string Sandbox::read(const std::string& name) const { return read_file(root_ / name); }

Sandbox::Result Sandbox::run(const std::string& command, bool colour, const std::string& input) const {
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  const std::vector<std::string_view> given = words(command);
  const int status = run_command_line({given.begin(), given.end()}, {in, out, err, colour, colour, false, colour});
  return {status, out.str(), err.str()};
}

std::vector<std::string> Sandbox::findings(const std::string& arguments) const {
  const Result result = run("check --output-format json " + arguments);
  if (result.status == 2) return {result.err};
  std::vector<std::string> found;
  for (const nlohmann::json& finding : nlohmann::json::parse(result.out)) {
    found.push_back(fmt::format("{}:{} {}",
                                fs::path(finding["filename"].get<std::string>()).lexically_relative(root_).string(),
                                finding["location"]["row"].get<int>(), finding["code"].get<std::string>()));
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace castlint
