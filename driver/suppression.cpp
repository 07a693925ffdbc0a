#include "driver/suppression.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "analyzer/config/shell_script.h"
#include "analyzer/python/lexer.h"
#include "analyzer/source/language.h"
#include "base/text.h"
#include "rules/registry.h"
#include "rules/unused_suppression.h"

namespace castlint {
namespace {

std::vector<std::string> selectors_in(std::string_view text, bool codes_only) {
  std::vector<std::string> found;
  const std::string spaced = replace_all(text.substr(0, text.find('#')), ",", " ");
  for (const std::string_view word : words(spaced)) {
    const size_t letters = word.starts_with("CL") ? 2 : word.starts_with("TOR") ? 3 : word.size();
    const bool code = word.size() > letters && std::ranges::all_of(word.substr(letters), is_digit);
    if (code || !codes_only) found.emplace_back(word);
  }
  return found;
}

// The rules that a comment names; nothing when it is no directive.
std::optional<std::vector<std::string>> parse_comment(std::string_view comment) {
  if (const size_t at = comment.find("castlint:"); at != std::string_view::npos) {
    std::string_view rest = trim(comment.substr(at + 9));
    if (rest.starts_with("ignore")) {
      rest = trim(rest.substr(6));
      if (rest.empty() || rest.starts_with('#')) return std::vector<std::string>();
      const bool bracketed = rest.starts_with('[');
      std::vector<std::string> named = selectors_in(bracketed ? rest.substr(1, rest.find(']') - 1) : rest, !bracketed);
      if (!named.empty()) return named;
    }
  }
  // A bare `noqa` was written for another tool.
  const size_t at = lowercase(comment).find("noqa:");
  std::vector<std::string> named =
      at == std::string::npos ? std::vector<std::string>() : selectors_in(comment.substr(at + 5), true);
  return named.empty() ? std::nullopt : std::optional(std::move(named));
}

bool is_directive(std::string_view comment) { return contains(comment, "NOLINT") || parse_comment(comment); }

bool names_rule(const std::string& selector, const Rule& rule) {
  return selector == rule.name || (selector.size() > 2 && rule.code.starts_with(selector)) ||
         (selector.starts_with("TOR") && contains(rule.aliases, selector));
}

// The end of the statement that follows `offset`, with the block that it opens.
uint32_t end_of_next_statement(const SourceFile& file, Lexer lexer, uint32_t offset) {
  const size_t depth = lexer.depth();
  std::optional<size_t> indentation;
  bool at_line_start = true;
  bool decorator = false;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (token.kind == TokenKind::Comment) continue;
    if (token.kind == TokenKind::Newline) {
      at_line_start = lexer.depth() <= depth;
      continue;
    }
    if (std::exchange(at_line_start, false)) {
      const size_t own = file.indentation_at(token.span.begin).size();
      const bool continues = decorator || one_of(lexer.text(token), {"else", "elif", "except", "finally"});
      if (indentation && (own < *indentation || (own == *indentation && !continues))) break;
      if (!indentation) indentation = own;
      decorator = lexer.text(token) == "@";
    }
    offset = token.span.end;
  }
  return offset;
}

}  // namespace

// On a line of its own, a comment covers the next line too. One that covers the start of a heredoc covers its body.
std::vector<Suppressions::Directive> Suppressions::read_by_line(const SourceFile& file) {
  std::vector<Directive> directives;
  std::vector<Directive> open;  // by NOLINTBEGIN
  const bool cpp = language_of(file.path()) == Language::Cpp;
  std::map<uint32_t, uint32_t> heredoc_ends;
  if (language_of(file.path()) == Language::Shell) {
    for (const auto& [opened, body] : read_shell_script(file.text()).heredocs) heredoc_ends[opened] = body.end - 1;
  }
  for (uint32_t row = 1; row <= file.row_count(); ++row) {
    Span covered = file.line(row);
    const std::string_view line = file.text(covered);
    const auto comment_from = [&](size_t at) {
      return std::min({line.find("//", at), line.find("/*", at), cpp ? std::string_view::npos : line.find('#', at)});
    };
    size_t start = comment_from(0);
    // Past those that only name an argument, such as /*keepdim=*/.
    for (size_t end = 0;
         (end = line.find("*/", start)) != std::string_view::npos && !is_directive(line.substr(start, end - start));)
      start = comment_from(end + 2);
    if (start == std::string_view::npos) continue;
    const std::string_view comment = line.substr(start, line.find("*/", start) - start);
    const Span next = file.line(std::min(row + 1, file.row_count()));
    const Span written{covered.begin + static_cast<uint32_t>(start), covered.end};
    if (std::optional<std::vector<std::string>> selectors = parse_comment(comment)) {
      if (trim(line.substr(0, start)).empty()) covered.end = next.end;
      if (heredoc_ends.contains(covered.end)) covered.end = heredoc_ends[covered.end];
      directives.push_back({covered, std::move(*selectors), written});
    }
    const size_t tidy = comment.find("NOLINT");
    const size_t bracket = comment.find('(', tidy);
    if (bracket == std::string_view::npos) continue;
    const std::string_view form = comment.substr(tidy, bracket - tidy);
    const std::vector<std::string> codes =
        selectors_in(comment.substr(bracket + 1, comment.find(')', bracket) - bracket - 1), true);
    if (codes.empty()) continue;
    if (form == "NOLINT" || form == "NOLINTNEXTLINE")
      directives.push_back({form == "NOLINT" ? covered : next, codes, written});
    if (form == "NOLINTBEGIN") open.push_back({covered, codes, written});
    if (form == "NOLINTEND" && !open.empty()) {
      open.back().covers.end = covered.end;
      directives.push_back(open.back());
      open.pop_back();
    }
  }
  return directives;
}

std::vector<Suppressions::Directive> Suppressions::read(const SourceFile& file) {
  std::vector<Directive> directives;
  const std::string_view text = file.text();
  if (!contains(text, "castlint:") && !contains(text, "CL") && !contains(text, "TOR")) return directives;
  if (!is_python(language_of(file.path()))) return read_by_line(file);
  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    std::optional<std::vector<std::string>> selectors =
        token.kind == TokenKind::Comment ? parse_comment(lexer.text(token)) : std::nullopt;
    if (!selectors) continue;
    Span covered = file.line_around(token.span.begin);
    const bool own_line = trim(file.text({covered.begin, token.span.begin})).empty();
    if (own_line && contains(lexer.text(token), "castlint:"))
      covered.end = end_of_next_statement(file, lexer, covered.end);
    directives.push_back({covered, std::move(*selectors), token.span});
  }
  return directives;
}

std::vector<Suppressions::Directive>& Suppressions::directives_in(const SourceFile& file) {
  std::unique_lock lock(mutex_);
  if (const auto known = files_.find(&file); known != files_.end()) return known->second;
  lock.unlock();
  std::vector<Directive> directives = read(file);
  lock.lock();
  return files_.try_emplace(&file, std::move(directives)).first->second;
}

bool Suppressions::covers(const Location& location, const Rule& rule) {
  bool covered = false;
  for (Directive& directive : directives_in(*location.file)) {
    const bool here = directive.covers.contains({location.span.begin, location.span.begin}) ||
                      directive.covers.contains({location.span.end, location.span.end});
    const auto named = [&](const std::string& selector) { return names_rule(selector, rule); };
    if (!here || !(directive.selectors.empty() || std::ranges::any_of(directive.selectors, named))) continue;
    const std::lock_guard lock(mutex_);
    directive.suppressed.insert(&rule);
    covered = true;
  }
  return covered;
}

bool Suppressions::suppresses(const Finding& finding) {
  bool covered = covers(finding.location, *finding.rule);
  for (const Note& note : finding.related) covered = covers(note.location, *finding.rule) || covered;
  return covered;
}

std::vector<Finding> Suppressions::unused(const SourceFile& file, std::span<const Rule* const> enabled) {
  std::vector<Finding> findings;
  for (const Directive& directive : directives_in(file)) {
    for (const std::string& selector :
         directive.selectors.empty() ? std::vector<std::string>{""} : directive.selectors) {
      const auto named = [&](const Rule* rule) {
        return selector.empty() ? !rule->opt_in : names_rule(selector, *rule);
      };
      const auto meant = std::ranges::count_if(all_rules(), named);
      const bool used =
          selector.empty() ? !directive.suppressed.empty() : std::ranges::any_of(directive.suppressed, named);
      if (used || std::ranges::count_if(enabled, named) < meant) continue;
      const std::string message = meant == 0         ? unknown_rule(selector)
                                  : selector.empty() ? "this comment suppresses nothing"
                                                     : fmt::format("nothing here gives {}", selector);
      findings.push_back({&rules::unused_suppression::kRule,
                          Severity::Warning,
                          {&file, directive.comment},
                          message,
                          {},
                          "take it out"});
    }
  }
  return findings;
}

}  // namespace castlint
