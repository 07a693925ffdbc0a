#include "fixers/align.h"

#include "analyzer/python/lexer.h"
#include "base/text.h"

namespace castlint {
namespace {

struct OpenBracket {
  int64_t column;      // just after it; -1 when its line ends there
  int64_t shift;       // by which it moves
  int64_t line_shift;  // by which the start of its line does
};

void realign_unit(const SourceFile& source, Span unit, const std::vector<Edit>& edits, std::vector<Edit>& moves) {
  auto edit = std::ranges::lower_bound(edits, unit.begin, {}, [](const Edit& one) { return one.span.begin; });
  std::vector<OpenBracket> open;
  uint32_t line = unit.begin - static_cast<uint32_t>(source.indentation_at(unit.begin).size());
  int64_t line_shift = 0;
  int64_t shift = 0;
  Token previous;
  Lexer lexer(source.text(), unit);
  for (Token token = lexer.next(); token.kind != TokenKind::End; previous = token, token = lexer.next()) {
    const bool ends_line = one_of(token.kind, {TokenKind::Newline, TokenKind::Comment, TokenKind::Continuation});
    if (previous.kind == TokenKind::Open && ends_line) open.back().column = -1;
    if (one_of(previous.kind, {TokenKind::Newline, TokenKind::Continuation}) && token.kind != TokenKind::Newline) {
      line = previous.span.end;
      const Edit margin{{line, token.span.begin}, ""};
      const int64_t indent = margin.span.size();
      line_shift = open.empty()                                              ? 0
                   : open.back().column >= 0 && indent >= open.back().column ? open.back().shift
                                                                             : open.back().line_shift;
      if (indent + line_shift < 0 || contains(source.text(margin.span), "\t") || collides(edits, margin))
        line_shift = 0;
      if (line_shift != 0) moves.push_back({margin.span, std::string(indent + line_shift, ' ')});
      shift = line_shift;
    }
    for (; edit != edits.end() && edit->span.begin < token.span.end; ++edit) {
      if (!contains(edit->text, "\n") && !contains(source.text(edit->span), "\n") && edit->span.begin >= line)
        shift += static_cast<int64_t>(edit->text.size()) - edit->span.size();
    }
    if (token.kind == TokenKind::Open) open.push_back({token.span.end - line, shift, line_shift});
    if (token.kind == TokenKind::Close && !open.empty()) open.pop_back();
  }
}

}  // namespace

std::vector<Edit> realign(const Module& module, const std::vector<Edit>& edits) {
  std::vector<Edit> moves;
  for (const Unit* unit : units_of(module, edits)) realign_unit(module.source(), unit->span, edits, moves);
  return moves;
}

}  // namespace castlint
