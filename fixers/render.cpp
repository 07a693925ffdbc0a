#include "fixers/render.h"

#include <algorithm>

#include "analyzer/python/lexer.h"
#include "analyzer/python/parser.h"
#include "analyzer/python/references.h"
#include "base/text.h"
#include "fixers/torch_name.h"

namespace castlint {
namespace {

// A lone generator shares its parentheses with the call, so they stay with it.
Span span_of(const Hole& hole) { return hole.node->outer; }

// The after template, cut at the holes that keep their place in the source.
struct Layout {
  std::vector<std::string> gaps{""};
  std::vector<Span> anchors;
};

Layout lay_out(const Module& module, const Rewrite& rewrite, std::string_view torch) {
  const std::string pattern = with_quotes_of(module, *rewrite.node, rewrite.after);
  Layout layout;
  for (size_t at = 0; at < pattern.size();) {
    size_t end = at + 1;
    const bool word = pattern[at] == '$' || is_name_char(pattern[at]);
    while (word && end < pattern.size() && is_name_char(pattern[end])) ++end;
    const std::string_view token = std::string_view(pattern).substr(at, end - at);
    const auto hole = std::find_if(rewrite.holes.begin(), rewrite.holes.end(), [&](const Hole& one) {
      return token.starts_with('$') && token.substr(1) == one.name;
    });
    if (hole == rewrite.holes.end()) {
      layout.gaps.back() += token == "torch" ? torch : token;
    } else if (hole->node == nullptr) {
      layout.gaps.back() += hole->text;
    } else if (layout.anchors.empty() || layout.anchors.back().end <= span_of(*hole).begin) {
      layout.anchors.push_back(span_of(*hole));
      layout.gaps.emplace_back();
    } else {
      layout.gaps.back() += module.source().text(span_of(*hole));
    }
    at = end;
  }
  return layout;
}

// The runs of white space and comments in `gap` that hold a line break.
std::vector<Span> line_breaks(std::string_view text, Span gap) {
  std::vector<Span> runs;
  Lexer lexer(text, gap);
  uint32_t previous_end = gap.begin;
  bool breaks = false;
  for (Token token = lexer.next();; token = lexer.next()) {
    if (one_of(token.kind, {TokenKind::Newline, TokenKind::Comment, TokenKind::Continuation})) {
      breaks = true;
      continue;
    }
    if (std::exchange(breaks, false)) runs.push_back({previous_end, token.span.begin});
    previous_end = token.span.end;
    if (token.kind == TokenKind::End) return runs;
  }
}

// Where `text` closes a bracket that it did not open; else its last closing bracket.
size_t closing_bracket(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    if (depth < 0) return at;
  }
  return text.rfind(')');
}

// New arguments of a call whose closing bracket has its own line each get a line too, in the manner of Black.
std::string before_closing_line(const SourceFile& source, Span gap, Span run, std::string_view added,
                                bool one_per_line) {
  const std::string_view layout = source.text(run);
  const bool trailing_comma = source.text({gap.begin, run.begin}).ends_with(',');
  if (!one_per_line || !added.starts_with(", "))
    return std::string(added).append(trailing_comma && gap.size() > 0 ? "," : "").append(layout);
  const size_t last_line = layout.find_last_of("\r\n") + 1;
  std::string text = std::string(",").append(layout.substr(0, last_line));
  for (const std::string_view argument : split(added.substr(2), ',')) {
    text.append(source.indentation_at(run.begin))
        .append(trim(argument))
        .append(",")
        .append(source.newline_at(run.begin));
  }
  return text.append(layout.substr(last_line));
}

std::optional<std::string> rewrite_gap(const SourceFile& source, Span gap, std::string text, bool one_per_line) {
  std::vector<Span> runs = line_breaks(source.text(), gap);
  const auto has_comment = [&](Span run) { return contains(source.text(run), "#"); };
  if (runs.empty()) return text;
  const Span run = runs.back();
  runs.pop_back();
  if (std::any_of(runs.begin(), runs.end(), has_comment)) return std::nullopt;
  const std::string_view layout = source.text(run);
  const std::string_view tail = source.text({run.end, gap.end});
  const bool in_brackets = !contains(layout, "\\") || has_comment(run);
  if (tail.empty() && (text.ends_with('(') || text.ends_with(", "))) return std::string(trim(text)).append(layout);
  if (tail.starts_with('.') && run.begin == gap.begin && text.starts_with('.')) return std::string(layout).append(text);
  if (const size_t closer = closing_bracket(text);
      tail.starts_with(')') && closer != std::string::npos && in_brackets && !text.starts_with('.')) {
    return before_closing_line(source, gap, run, std::string_view(text).substr(0, closer), one_per_line)
        .append(text.substr(closer));
  }
  // A keyword that starts a line stays there.
  if (!tail.empty() && text.ends_with(", " + std::string(tail)))
    return text.substr(0, text.size() - tail.size() - 1).append(layout).append(tail);
  return has_comment(run) ? std::nullopt : std::optional(text);
}

// The smallest edit that does the same, cut at whole words.
Edit trimmed(const SourceFile& source, const Edit& edit) {
  const std::string_view old = source.text(edit.span);
  const std::string_view fresh = edit.text;
  size_t head = std::mismatch(old.begin(), old.end(), fresh.begin(), fresh.end()).first - old.begin();
  while (head > 0 && (is_name_char(old[head - 1]) || old[head - 1] == '\r')) --head;
  size_t tail = std::mismatch(old.rbegin(), old.rend() - static_cast<ptrdiff_t>(head), fresh.rbegin(),
                              fresh.rend() - static_cast<ptrdiff_t>(head))
                    .first -
                old.rbegin();
  while (tail > 0 && (is_name_char(old[old.size() - tail]) || old[old.size() - tail] == '\n')) --tail;
  return {{edit.span.begin + static_cast<uint32_t>(head), edit.span.end - static_cast<uint32_t>(tail)},
          std::string(fresh.substr(head, fresh.size() - head - tail))};
}

bool starts_its_line(const SourceFile& source, uint32_t offset) {
  return trim(source.text({source.line_around(offset).begin, offset})).empty();
}

// Of the piece that holds `place`, among joined strings.
char quote_around(const SourceFile& source, const Node& joined, const Node& place) {
  char quote = '"';
  Lexer lexer(source.text(), {joined.span.begin, place.span.begin});
  for (Token token = lexer.next(); !one_of(token.kind, {TokenKind::End, TokenKind::Invalid}); token = lexer.next()) {
    if (token.kind == TokenKind::FormatStart && lexer.depth() == 1) quote = lexer.text(token).back();
  }
  return quote;
}

// The most code whose grouping a new text for `node` can change.
const Node& grouped_with(const Node& node) {
  using K = NodeKind;
  const Node* whole = &node;
  for (; !whole->parenthesised(); whole = whole->parent()) {
    const Node& parent = *whole->parent();
    const bool leads = one_of(parent.kind, {K::Attribute, K::Subscript, K::Call}) && whole == &parent[0];
    if (!leads &&
        !one_of(parent.kind, {K::Unary, K::Binary, K::Logical, K::Compare, K::Comparison, K::Conditional, K::Await}))
      break;
  }
  return *whole;
}

// Whether a line may break anywhere in `expression`.
bool is_in_brackets(const SourceFile& source, const Node& expression) {
  using K = NodeKind;
  for (const Node* node = &expression; node->kind < K::Block; node = node->parent()) {
    const Node& parent = *node->parent();
    if (node->parenthesised() ||
        one_of(parent.kind, {K::List, K::Set, K::Dict, K::Comprehension, K::Parameter, K::Class}) ||
        (one_of(parent.kind, {K::Call, K::Subscript}) && node != &parent[0]) ||
        (parent.is(K::Tuple) && parent.span.begin != parent[0].outer.begin))
      return true;
  }
  return breaks_outside_brackets(source.text(), expression.span);
}

}  // namespace

bool breaks_outside_brackets(std::string_view text, Span span) {
  Lexer lexer(text, span);
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (token.kind == TokenKind::Newline && lexer.depth() == 0) return true;
  }
  return false;
}

std::string with_quotes_of(const Module& module, const Node& place, std::string text) {
  char quote = module.outline().quote;
  for (const Node* node = place.parent(); node != nullptr; node = node->parent()) {
    // Before Python 3.12 a field cannot hold the quote of its f-string.
    if (node->is(NodeKind::FormatString)) quote = quote_around(module.source(), *node, place) == '"' ? '\'' : '"';
  }
  std::replace(text.begin(), text.end(), '"', quote);
  return text;
}

std::optional<Rendering> render(const Module& module, const Rewrite& rewrite) {
  const SourceFile& source = module.source();
  int format_strings = 0;
  for (const Node* node = rewrite.node; node != nullptr; node = node->parent()) {
    format_strings += node->is(NodeKind::FormatString) ? 1 : 0;
    if (node->op == Op::Echo || format_strings > 1) return std::nullopt;  // `{x=}` prints its own source
  }
  Rendering rendering;
  std::string torch;
  if (contains(rewrite.after, "torch.")) {
    const std::optional<TorchSpelling> spelling = spell_torch(module, *rewrite.node);
    if (!spelling) return std::nullopt;
    torch = spelling->name;
    rendering.import = spelling->import;
  }
  const Layout layout = lay_out(module, rewrite, torch);
  const Span whole = rewrite.span();
  for (size_t index = 0; index < layout.gaps.size(); ++index) {
    const bool last = index == layout.anchors.size();
    const Span gap{index == 0 ? whole.begin : layout.anchors[index - 1].end,
                   last ? whole.end : layout.anchors[index].begin};
    const bool one_per_line = last && index > 0 && starts_its_line(source, layout.anchors.back().begin);
    const std::optional<std::string> text = rewrite_gap(source, gap, layout.gaps[index], one_per_line);
    if (!text) return std::nullopt;
    if (*text != source.text(gap)) rendering.edits.push_back(trimmed(source, {gap, *text}));
  }
  return rendering;
}

bool keeps_structure(const Module& module, const Rewrite& rewrite, const std::vector<Edit>& edits) {
  const SourceFile& source = module.source();
  const Node& around = rewrite.statement ? statement_of(*rewrite.node) : grouped_with(*rewrite.node);
  const bool enclosed = !rewrite.statement && is_in_brackets(source, around);
  const int64_t offset = int64_t{around.outer.begin} - (enclosed ? 1 : 0);
  std::string text = apply_edits(source.text(around.outer), edits, around.outer.begin);
  if (enclosed) text = "[" + text + "]";
  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (token.kind == TokenKind::Invalid) return false;
  }
  if (lexer.depth() > 0) return false;
  const Tree tree = parse_unit(text, {.span = {0, static_cast<uint32_t>(text.size())}});
  if (tree.problem || tree.root().size != 1) return false;

  const auto moved = [&](uint32_t at, bool past_insertions) {
    int64_t shift = 0;
    for (const Edit& edit : edits) {
      if (edit.span.end < at || (edit.span.end == at && (past_insertions || edit.span.size() > 0))) {
        shift += static_cast<int64_t>(edit.text.size()) - edit.span.size();
      }
    }
    return static_cast<uint32_t>(at - offset + shift);
  };
  const auto is_expression = [&](Span span) {
    return std::any_of(tree.nodes.begin(), tree.nodes.end(), [&](const Node& node) {
      return (node.kind < NodeKind::Block || rewrite.statement) && span.contains(node.span) &&
             node.outer.contains(span);
    });
  };
  const Span whole = rewrite.span();
  return is_expression({moved(whole.begin, false), moved(whole.end, true)}) &&
         std::all_of(rewrite.holes.begin(), rewrite.holes.end(), [&](const Hole& hole) {
           if (hole.node == nullptr) return true;
           const Span span = span_of(hole);
           const bool rewritten =
               std::any_of(edits.begin(), edits.end(), [&](const Edit& edit) { return edit.span.contains(span); });
           return rewritten || is_expression({moved(span.begin, true), moved(span.end, false)});
         });
}

}  // namespace castlint
