#include "fixers/render.h"

#include <algorithm>

#include "analyzer/python/lexer.h"
#include "analyzer/python/parser.h"
#include "base/text.h"
#include "fixers/imports.h"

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

}  // namespace

std::string with_quotes_of(const Module& module, const Node& place, std::string text) {
  char quote = module.outline().quote;
  for (const Node* node = place.parent(); node != nullptr; node = node->parent()) {
    // Before Python 3.12 a field cannot hold the quote of its f-string.
    if (node->is(NodeKind::FormatString)) quote = module.source().text(node->span).back() == '"' ? '\'' : '"';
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
  const Span whole = rewrite.node->span;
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
  const Unit& unit = *module.unit_at(rewrite.node->span.begin);
  const uint32_t offset = unit.span.begin - static_cast<uint32_t>(source.indentation_at(unit.span.begin).size());
  const std::string text = apply_edits(source.text({offset, unit.span.end}), edits, offset);
  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (token.kind == TokenKind::Invalid) return false;
  }
  if (lexer.depth() > 0) return false;
  const Tree tree = parse_unit(
      text, {.has_members = unit.has_members, .span = {unit.span.begin - offset, static_cast<uint32_t>(text.size())}});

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
  const Span whole = rewrite.node->span;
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
