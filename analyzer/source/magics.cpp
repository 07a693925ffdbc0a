#include "analyzer/source/magics.h"

#include <set>
#include <utility>

#include "base/text.h"

namespace castlint {
namespace {

constexpr std::string_view kMark = "#\x1F";

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_name_char) - text.begin());
}

// Follows brackets and strings, since `% 2` at the start of a continued line is no magic.
struct Nesting {
  int depth = 0;
  std::string_view quote;
  bool continued = false;

  bool open() const { return depth > 0 || !quote.empty() || continued; }

  void read(std::string_view line) {
    continued = false;
    for (size_t at = 0; at < line.size() && !(quote.empty() && line[at] == '#'); ++at) {
      const char c = line[at];
      if (c == '\\') {
        continued = trim(line.substr(++at)).empty();
      } else if (!quote.empty()) {
        if (line.substr(at).starts_with(quote)) at += std::exchange(quote, "").size() - 1;
      } else if (c == '"' || c == '\'') {
        quote = line.substr(at, line.substr(at, 3) == std::string(3, c) ? 3 : 1);
        at += quote.size() - 1;
      } else {
        depth = std::max(0, depth + (contains("([{", {&c, 1}) ? 1 : contains(")]}", {&c, 1}) ? -1 : 0));
      }
    }
    if (quote.size() == 1 && !continued) quote = "";
  }
};

// The `a, b =` that a line starts with.
std::string_view targets_of(std::string_view code) {
  const size_t end =
      std::ranges::find_if_not(code, [](char c) { return is_name_char(c) || contains(" ,.", {&c, 1}); }) - code.begin();
  const bool assigns =
      end > 0 && !is_digit(code[0]) && code.substr(end).starts_with('=') && !code.substr(end).starts_with("==");
  return assigns ? code.substr(0, end + 1) : "";
}

bool is_magic(std::string_view code) {
  const std::string_view value = trim(code.substr(targets_of(code).size()));
  if (value.starts_with('%') || value.starts_with('!') || code.starts_with('?')) return true;
  if (code.ends_with('?') && !contains(code, "#") && !contains(code, " ")) return true;
  // IPython runs these without a `%` too.
  const std::string_view word = first_word(code);
  const std::string_view rest = code.substr(word.size());
  return one_of(word, {"pip", "conda", "cd", "ls", "cat", "cp", "mv", "rm", "mkdir", "run", "time", "timeit", "env"}) &&
         rest.size() > 1 && rest[0] == ' ' && (is_name_char(rest[1]) || contains("./~-\"'", rest.substr(1, 1))) &&
         !rest.starts_with(" -=") && !rest.starts_with(" /=");
}

std::string stand_in(std::string_view code) {
  std::set<std::string> names;
  for (std::string_view rest = code; !rest.empty();) {
    const std::string_view word = first_word(rest);
    constexpr std::string_view kKeywords =
        " False None True and as assert async await break class continue def del elif else except finally for from "
        "global if import in is lambda nonlocal not or pass raise return try while with yield ";
    const bool plain = std::ranges::none_of(word, [](char c) { return (c & 0x80) != 0; });
    if (!word.empty() && plain && !is_digit(word[0]) && !contains(kKeywords, " " + std::string(word) + " "))
      names.emplace(word);
    rest.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  const std::string_view targets = targets_of(code.starts_with("%time ") ? trim(code.substr(6)) : code);
  return std::string(targets).append("__magic__(").append(join({names.begin(), names.end()}, ", ")).append(")  ");
}

}  // namespace

std::string mask_magics(std::string_view cell) {
  const std::string_view start = trim(cell);
  const bool foreign =
      start.starts_with("%%") && !one_of(first_word(start.substr(2)), {"time", "timeit", "capture", "prun", "debug"});
  std::vector<std::string> lines;
  Nesting nesting;
  bool continues_magic = false;
  for (const std::string_view line : split(cell, '\n')) {
    const std::string_view code = trim(line);
    const size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
    if (foreign || continues_magic) {
      lines.push_back(std::string(kMark).append(line));
    } else if (!nesting.open() && is_magic(code)) {
      lines.push_back(
          std::string(line.substr(0, indent)).append(stand_in(code)).append(kMark).append(line.substr(indent)));
    } else {
      lines.emplace_back(line);
      nesting.read(line);
      continue;
    }
    continues_magic = code.ends_with('\\');
  }
  return join(lines, "\n");
}

std::string unmask_magics(std::string_view python) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(python, '\n')) {
    const size_t mark = line.find(kMark);
    lines.push_back(
        mark == std::string_view::npos
            ? std::string(line)
            : std::string(line.substr(0, line.find_first_not_of(" \t"))).append(line.substr(mark + kMark.size())));
  }
  return join(lines, "\n");
}

}  // namespace castlint
