#include "driver/adoption/ignore_comments.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "analyzer/config/config_parser.h"
#include "analyzer/config/shell_script.h"
#include "analyzer/cpp/text_scan.h"
#include "analyzer/python/lexer.h"
#include "analyzer/source/language.h"
#include "base/text.h"

namespace castlint {
namespace {

// The ends of the lines that stop neither in a string nor at a backslash.
std::set<uint32_t> free_python_ends(const SourceFile& file) {
  std::set<uint32_t> ends{static_cast<uint32_t>(file.text().size())};
  Lexer lexer(file.text());
  int format_strings = 0;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    format_strings += token.kind == TokenKind::FormatStart ? 1 : token.kind == TokenKind::FormatEnd ? -1 : 0;
    if (token.kind == TokenKind::Newline && format_strings == 0) ends.insert(token.span.begin);
  }
  return ends;
}

void add_scalars(const ConfigNode& node, std::vector<Span>& spans) {
  spans.push_back(node.key_at.span);
  if (!one_of(node.type, {ConfigNode::Type::Map, ConfigNode::Type::List})) spans.push_back(node.at.span);
  for (const ConfigNode& child : node.children) add_scalars(child, spans);
}

// The ends of the lines at which a comment changes nothing.
std::set<uint32_t> free_line_ends(const SourceFile& file) {
  const Language language = language_of(file.path());
  if (is_python(language)) return free_python_ends(file);
  std::vector<Span> literals = language == Language::Cpp ? inert_spans(file.text()) : std::vector<Span>();
  if (language == Language::Config) add_scalars(parse_config(file), literals);
  std::set<uint32_t> ends;
  for (uint32_t row = 1; row <= file.row_count(); ++row) ends.insert(file.line(row).end);
  for (const Span span : literals) {
    if (span.size() > 0) ends.erase(ends.upper_bound(span.begin), ends.lower_bound(span.end));
  }
  return ends;
}

Edit comment_on(const SourceFile& file, Span line, const std::string& codes) {
  const std::string_view text = file.text(line);
  const size_t close = text.find(']', text.rfind("castlint: ignore["));
  // Before a quote, those words may be part of a string.
  if (close != std::string_view::npos && text.find_first_of("\"'", close) == std::string_view::npos) {
    const auto at = static_cast<uint32_t>(line.begin + close);
    return {{at, at}, ", " + codes};
  }
  const std::string directive = fmt::format("castlint: ignore[{}]", codes);
  if (language_of(file.path()) != Language::Cpp) return {{line.end, line.end}, "  # " + directive};
  if (text.ends_with('\\')) return {{line.end - 1, line.end - 1}, "/* " + directive + " */ "};
  return {{line.end, line.end}, "  // " + directive};
}

}  // namespace

std::vector<Edit> ignore_comments(std::span<const Finding> findings) {
  const SourceFile& file = *findings[0].location.file;
  const Language language = language_of(file.path());
  // Most readers of JSON refuse comments.
  if (language == Language::Config && contains(lowercase(last_component(file.path())), "json")) return {};
  const bool python = is_python(language);
  const ShellScript script = read_shell_script(language == Language::Shell ? file.text() : "");
  const std::set<uint32_t> free = free_line_ends(file);
  std::map<Span, std::set<std::string>> lines;
  for (const Finding& finding : findings) {
    Span line = file.line_around(finding.location.span.begin);
    // A comment inside a heredoc would be part of what it writes.
    const auto heredoc = std::ranges::upper_bound(script.heredocs, line.begin, {},
                                                  [](const ShellScript::Heredoc& one) { return one.body.end; });
    if (heredoc != script.heredocs.end()) line = file.line_around(heredoc->opened);
    if (python && !free.contains(line.end)) line = file.line_around(finding.location.span.end);
    if (free.contains(line.end)) lines[line].emplace(finding.rule->code);
  }
  std::vector<Edit> edits;
  for (const auto& [line, codes] : lines)
    edits.push_back(comment_on(file, line, join({codes.begin(), codes.end()}, ", ")));
  return edits;
}

}  // namespace castlint
