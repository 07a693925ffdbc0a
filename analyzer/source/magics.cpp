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
         rest.size() > 1 && rest[0] == ' ' && (is_name_char(rest[1]) || contains("./~-*$\"'", rest.substr(1, 1))) &&
         !one_of(rest.substr(1, 2), {"-=", "/=", "*=", "* ", "- ", "/ "}) && !one_of(rest.substr(1, 3), {"**=", "** "});
}

// What runs no Python in the notebook's namespace. A magic that is in none of these lists may bind any name.
constexpr std::string_view kInertLineMagics =
    " aimport autoreload autosave cat cd conda config cp dirs env history load_ext ls lsmagic mamba matplotlib mkdir "
    "mv "
    "pdb pinfo pinfo2 pip popd precision pushd pwd reload_ext rm set_env sx system tensorboard timeit uv xmode ";
constexpr std::string_view kInertCellMagics =
    " bash file html javascript js latex markdown perl pypy python python2 python3 ruby script sh shell svg sx system "
    "timeit writefile ";
// The rest of the cell runs as it would without them.
constexpr std::string_view kTransparentCellMagics = " capture debug prun time ";

bool is_listed(std::string_view list, std::string_view word) { return contains(list, " " + std::string(word) + " "); }

// A call that mentions each word of `code`.
std::string mentioning(std::string_view code) {
  std::set<std::string> names;
  for (std::string_view rest = code; !rest.empty();) {
    const std::string_view word = first_word(rest);
    constexpr std::string_view kKeywords =
        " False None True and as assert async await break class continue def del elif else except finally for from "
        "global if import in is lambda nonlocal not or pass raise return try while with yield ";
    const bool plain = std::ranges::none_of(word, [](char c) { return (c & 0x80) != 0; });
    if (!word.empty() && plain && !is_digit(word[0]) && !is_listed(kKeywords, word)) names.emplace(word);
    rest.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return "__magic__(" + join({names.begin(), names.end()}, ", ") + ")";
}

// A name or a call, perhaps with its result assigned to `targets_of` it, and nothing else that could bind.
bool is_plain_statement(std::string_view code) {
  const std::string_view value = trim(code.substr(targets_of(code).size()));
  const std::string_view callee = trim(value.substr(0, value.find('(')));
  return std::ranges::all_of(callee, [](char c) { return is_name_char(c) || c == '.'; }) &&
         !one_of(callee, {"del", "exec"}) && !contains(value, ";") && !contains(value, ":=") &&
         (callee == value || value.ends_with(')'));
}

std::string line_stand_in(std::string_view code) {
  std::string_view targets = targets_of(code);
  const std::string_view magic = trim(code.substr(targets.size()));
  const std::string_view command = magic.substr(std::min(magic.find_first_not_of('%'), magic.size()));
  const std::string_view name = first_word(command);
  const std::string_view rest = trim(command.substr(name.size()));
  bool inert = name.empty() || code.ends_with('?') || is_listed(kInertLineMagics, name);
  if (name == "time" && targets.empty() && is_plain_statement(rest)) {
    inert = true;
    targets = targets_of(rest);
  }
  return std::string(targets).append(inert ? mentioning(code) : "exec(" + mentioning(code) + ")");
}

// The first line of `text`, and those that backslashes join to it.
std::string_view with_continuations(std::string_view text) {
  size_t end = text.find('\n');
  while (end != std::string_view::npos && trim(text.substr(0, end)).ends_with('\\')) end = text.find('\n', end + 1);
  return trim(text.substr(0, end));
}

// For the first line of a cell that starts with `%%name`.
std::string cell_stand_in(std::string_view name, std::string_view header, std::string_view cell) {
  const std::vector<std::string_view> arguments = words(header);
  if (is_listed(kTransparentCellMagics, name)) {
    const bool captures = name == "capture" && arguments.size() > 1 && first_word(arguments.back()) == arguments.back();
    return (captures ? std::string(arguments.back()) + " = " : "") + mentioning(header);
  }
  // Scripts can store their output in a variable, as with `--out`.
  if (!is_listed(kInertCellMagics, name) || contains(header, " --")) return "exec(" + mentioning(cell) + ")";
  return mentioning(name == "timeit" ? cell : header);
}

}  // namespace

std::string mask_magics(std::string_view cell) {
  const std::string_view start = trim(cell);
  bool before_header = start.starts_with("%%");
  const std::string_view cell_magic = before_header ? first_word(start.substr(2)) : "";
  const bool foreign = before_header && !is_listed(kTransparentCellMagics, cell_magic);
  std::vector<std::string> lines;
  Nesting nesting;
  bool continues_magic = false;
  for (const std::string_view line : split(cell, '\n')) {
    const std::string_view code = trim(line);
    const size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
    const auto masked = [&](const std::string& stand_in) {
      return (before_header ? "" : std::string(line.substr(0, indent))) + stand_in + "  " + std::string(kMark) +
             std::string(line.substr(before_header ? 0 : indent));
    };
    if (before_header && !code.empty()) {
      lines.push_back(masked(cell_stand_in(cell_magic, code, cell)));
      before_header = false;
    } else if (foreign || continues_magic) {
      lines.push_back(std::string(kMark).append(line));
    } else if (!nesting.open() && is_magic(code)) {
      lines.push_back(masked(line_stand_in(with_continuations(cell.substr(code.data() - cell.data())))));
    } else {
      lines.emplace_back(line);
      nesting.read(line);
      continue;
    }
    continues_magic = code.ends_with('\\');
  }
  if (nesting.depth == 0 && nesting.quote.empty()) return join(lines, "\n");
  // Jupyter runs each cell on its own, so one that is left open is a syntax error that costs no other.
  return "?  " + std::string(kMark) + replace_all(cell, "\n", "\n" + std::string(kMark));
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
