#include "support/case_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/file_io.h"
#include "base/text.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

void add_source_line(Case& current, const std::string& file, std::string_view line) {
  std::string& text = current.files[file];
  const std::string place = fmt::format("{}:{}", file, std::count(text.begin(), text.end(), '\n') + 1);
  if (const size_t at = line.find("  # message: "); at != std::string_view::npos) {
    current.messages.emplace_back(place, line.substr(at + 13));
    line = line.substr(0, at);
  }
  if (const size_t at = line.find("  # reveal: "); at != std::string_view::npos) {
    current.revealed.push_back(fmt::format("{} {}", place, line.substr(at + 12)));
    line = line.substr(0, at);
  }
  if (const size_t at = std::min(line.find("  # expect: "), line.find("  // expect: ")); at != std::string_view::npos) {
    for (const std::string_view code : words(line.substr(line.find(':', at) + 1)))
      current.expected.push_back(fmt::format("{} {}", place, code));
    line = line.substr(0, at);
  }
  text.append(line).append("\n");
}

void read_cases(const fs::path& path, std::vector<Case>& cases) {
  const std::string text = read_file(path);
  std::string file;
  Case::Files* outputs = nullptr;
  for (const std::string_view line : split(trim(text), '\n')) {
    if (line.starts_with("=== ")) {
      std::string name = fmt::format("{}_{}", path.stem().string(), line.substr(4));
      std::replace_if(name.begin(), name.end(), [](char c) { return !is_name_char(c); }, '_');
      cases.push_back({name});
      file = "main.py";
      outputs = nullptr;
    } else if (line.starts_with("--- ")) {
      const std::vector<std::string_view> header = words(line.substr(4));
      outputs = header[0] == "fixed"    ? &cases.back().fixed
                : header[0] == "unsafe" ? &cases.back().unsafely_fixed
                                        : nullptr;
      file = outputs != nullptr && header.size() == 1 ? "main.py" : header.back();
      (outputs != nullptr ? *outputs : cases.back().files)[file];
    } else if (outputs != nullptr) {
      (*outputs)[file].append(line).append("\n");
    } else {
      add_source_line(cases.back(), file, line);
    }
  }
}

}  // namespace

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = [] {
    std::vector<Case> read;
    const fs::recursive_directory_iterator entries(CASTLINT_SOURCE "/tests/cases");
    for (const fs::path& path : std::set<fs::path>(fs::begin(entries), fs::end(entries))) {
      if (path.extension() == ".txt") read_cases(path, read);
    }
    for (Case& one : read) {
      std::sort(one.expected.begin(), one.expected.end());
      for (Case::Files* files : {&one.files, &one.fixed, &one.unsafely_fixed}) {
        for (auto& [name, text] : *files) text.erase(std::min(text.size(), text.find_last_not_of('\n') + 2));
      }
    }
    return read;
  }();
  return cases;
}

}  // namespace castlint
