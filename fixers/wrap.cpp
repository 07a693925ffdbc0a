#include "fixers/wrap.h"

#include <algorithm>
#include <deque>
#include <set>

#include "analyzer/python/lexer.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

// Code that may be broken between its items.
struct Breakable {
  Span inside;                  // of its brackets, or all of it without any
  std::vector<uint32_t> items;  // where each starts, with its operator
  uint32_t items_end = 0;
  bool commas = false;
  bool bare = false;  // it has no brackets of its own
  bool needs_brackets = false;
};

uint32_t next_token(std::string_view text, uint32_t from) {
  Lexer lexer(text, {from, static_cast<uint32_t>(text.size())});
  Token token = lexer.next();
  while (one_of(token.kind, {TokenKind::Newline, TokenKind::Comment, TokenKind::Continuation})) token = lexer.next();
  return token.span.begin;
}

void add_operands(std::string_view text, const Node& node, Breakable& made) {
  for (const Node& operand : node.children()) {
    if (&operand != &node[0]) made.items.push_back(next_token(text, (&operand - 1)->outer.end));
    if (node.is(K::Logical) && operand.is(K::Logical) && operand.op == node.op && !operand.parenthesised())
      add_operands(text, operand, made);
  }
}

std::optional<Breakable> breakable(std::string_view text, const Node& node) {
  if (node.size == 0 || node.parent() == nullptr) return std::nullopt;
  const Node& parent = *node.parent();
  Breakable made{.items_end = node.back().outer.end};
  const bool tuple =
      node.is(K::Tuple) && !one_of(parent.kind, {K::Function, K::Class, K::Lambda, K::Subscript, K::Case});
  const bool bare =
      one_of(node.kind, {K::Logical, K::Conditional}) || (tuple && node[0].outer.begin == node.span.begin);
  if (!bare && !tuple && !one_of(node.kind, {K::Call, K::List, K::Set, K::Dict})) return std::nullopt;
  made.commas = !one_of(node.kind, {K::Logical, K::Conditional});
  made.inside = bare ? node.span : Span{node.span.begin + 1, node.span.end - 1};
  if (node.is(K::Call)) {
    if (node.size == 1 || node.back().span.end == node.span.end) return std::nullopt;
    made.inside.begin = next_token(text, node[0].outer.end) + 1;
  }
  if (made.commas) {
    for (const Node& item : node.children().subspan(node.is(K::Call) ? 1 : 0)) made.items.push_back(item.outer.begin);
  } else {
    made.items = {node.span.begin};
    add_operands(text, node, made);
  }
  if (bare && node.parenthesised()) {
    made.inside = {node.outer.begin + 1, node.outer.end - 1};
    if (contains(text.substr(made.inside.begin, node.span.begin - made.inside.begin), "(")) return std::nullopt;
  } else if (bare) {
    made.bare = true;
    made.needs_brackets = one_of(parent.kind, {K::If, K::While, K::Return, K::Assert, K::Yield}) ||
                          (one_of(parent.kind, {K::Assign, K::Augmented}) && &node == &parent.back());
    if (!made.needs_brackets && (&node == &parent[0] || !parent.is(K::Call))) return std::nullopt;
  }
  return made;
}

// Comments that speak to a tool are about their own line, so that line stays one.
bool is_directive(std::string_view comment) {
  return std::ranges::any_of(
      std::array{"noqa", "nosec", "type:", "castlint", "pylint", "pyright", "pragma", "fmt:", "yapf"},
      [&](const char* word) { return contains(comment, word); });
}

class LineWrapper {
 public:
  // `around` has all that can be broken on the line, outer ones first.
  LineWrapper(const SourceFile& source, Span line, const std::vector<const Breakable*>& around, std::string step,
              uint32_t limit, std::vector<Edit>& edits)
      : source_(source), line_(line), step_(std::move(step)), limit_(limit), edits_(edits) {
    for (const Breakable* one : around) (line.contains(one->inside) && within(*one) ? inner_ : outer_).push_back(one);
    std::ranges::stable_sort(inner_, {}, [](const Breakable* one) { return one->inside.begin; });
  }

  void run() {
    const std::string indent(source_.indentation_at(line_.begin));
    const Span code{line_.begin + static_cast<uint32_t>(indent.size()), line_.end};
    for (const Breakable* one : outer_) {
      if (!one->bare && continue_wrapping(*one, code, indent)) return;
    }
    fit(code, indent);
  }

 private:
  bool within(const Breakable& one) const { return one.bare || one.inside.end < line_.end; }

  bool fits(Span code, std::string_view indent, size_t extra = 0) const {
    constexpr size_t kTabWidth = 4;
    constexpr size_t kLongestCharacter = 4;
    if (code.size() > kLongestCharacter * limit_) return false;
    return indent.size() + (kTabWidth - 1) * std::ranges::count(indent, '\t') + extra +
               count_code_points(trim(source_.text(code))) <=
           limit_;
  }

  void break_before(uint32_t at, const std::string& indent, std::string_view lead = "", std::string_view trail = "") {
    uint32_t begin = at;
    while (lead != "(" && begin > line_.begin && source_.text()[begin - 1] == ' ') --begin;
    edits_.push_back({{begin, at}, std::string(lead).append(source_.newline_at(at)).append(indent).append(trail)});
  }

  bool has_trailing_comma(const Breakable& one) const {
    return source_.text().substr(next_token(source_.text(), one.items_end)).starts_with(',');
  }

  // Gives each item a line. The first is on its own already.
  void explode(const Breakable& one, std::span<const uint32_t> items, uint32_t end, const std::string& indent) {
    for (size_t index = 0; index < items.size(); ++index) {
      const bool last = index + 1 == items.size();
      if (index > 0) break_before(items[index], indent);
      fit({items[index], last ? end : items[index + 1]}, indent, last && one.commas ? 1 : 0);
    }
  }

  // For brackets that run over several lines, and have several items on this one.
  bool continue_wrapping(const Breakable& one, Span code, const std::string& indent) {
    const auto first = std::ranges::lower_bound(one.items, code.begin);
    const std::span<const uint32_t> here(first, std::ranges::lower_bound(one.items, code.end));
    if (here.empty() || here.back() == code.begin || (here.size() == 1 && first == one.items.begin())) return false;
    if (here.size() == one.items.size() && here[0] == code.begin && one.inside.end >= code.end &&
        one.items_end <= code.end) {
      explode(one, here, code.end, indent);
      if (one.commas && !has_trailing_comma(one)) edits_.push_back({{one.items_end, one.items_end}, ","});
      return true;
    }
    std::string margin(source_.indentation_at(one.items[0]));
    margin.resize(source_.position(one.items[0]).column - 1, ' ');
    uint32_t begin = code.begin;
    for (size_t index = 0; index < here.size(); ++index) {
      const std::string& own = begin == code.begin ? indent : margin;
      const uint32_t end = index + 1 < here.size() ? here[index + 1] : code.end;
      if (here[index] == begin || here[index] == one.items[0] || fits({begin, end}, own)) continue;
      fit({begin, here[index]}, own);
      break_before(begin = here[index], margin);
    }
    fit({begin, code.end}, begin == code.begin ? indent : margin);
    return true;
  }

  // Of the outermost ones in `code`, the widest that has room for what stands before it.
  const Breakable* choose(Span code, const std::string& indent) const {
    constexpr uint32_t kWorthALine = 12;
    const Breakable* widest = nullptr;
    for (auto at =
             std::ranges::lower_bound(inner_, code.begin, {}, [](const Breakable* one) { return one->inside.begin; });
         at != inner_.end() && fits({code.begin, (*at)->inside.begin}, indent); ++at) {
      const Breakable& one = **at;
      const bool held = one.bare ? one.inside.end <= code.end && (one.needs_brackets || one.inside.begin == code.begin)
                                 : one.inside.begin > code.begin && one.inside.end < code.end;
      if (held && !used_.contains(&one) &&
          one.inside.size() > (widest != nullptr ? widest->inside.size() : kWorthALine))
        widest = &one;
    }
    return widest;
  }

  void fit(Span code, const std::string& indent, size_t extra = 0) {
    const Breakable* one = fits(code, indent, extra) ? nullptr : choose(code, indent);
    if (one == nullptr) return;
    used_.insert(one);
    if (one->bare && !one->needs_brackets) return explode(*one, one->items, code.end, indent);
    const std::string deeper = indent + step_;
    const Span body{one->items[0], one->inside.end};
    const bool whole = one->items.size() == 1 || (fits(body, deeper) && !(one->commas && has_trailing_comma(*one)));
    break_before(body.begin, deeper, one->bare ? "(" : "");
    whole ? fit(body, deeper) : explode(*one, one->items, body.end, deeper);
    break_before(body.end, indent, !whole && one->commas && !has_trailing_comma(*one) ? "," : "", one->bare ? ")" : "");
    fit({body.end, code.end}, indent, extra);
  }

  const SourceFile& source_;
  Span line_;
  std::string step_;
  uint32_t limit_;
  std::vector<Edit>& edits_;
  std::vector<const Breakable*> inner_;  // wholly on the line
  std::vector<const Breakable*> outer_;
  std::set<const Breakable*> used_;
};

// One level of the file's indentation.
std::string indentation_step(const SourceFile& source) {
  Lexer lexer(source.text());
  bool starts_line = false;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (starts_line && !one_of(token.kind, {TokenKind::Newline, TokenKind::Comment})) {
      if (const std::string_view step = source.indentation_at(token.span.begin); !step.empty())
        return std::string(step);
    }
    starts_line = token.kind == TokenKind::Newline && lexer.depth() == 0;
  }
  return "    ";
}

struct LongLine {
  Span span;
  std::vector<const Breakable*> around{};
};

void collect(std::string_view text, const Node& node, std::vector<LongLine>& lines, std::deque<Breakable>& all) {
  if (node.is(K::FormatString)) return;
  if (std::optional<Breakable> made = breakable(text, node)) {
    const Breakable& one = all.emplace_back(std::move(*made));
    for (auto line =
             std::ranges::upper_bound(lines, one.inside.begin, {}, [](const LongLine& it) { return it.span.end; });
         line != lines.end() && line->span.begin < one.inside.end; ++line)
      line->around.push_back(&one);
  }
  for (const Node& child : node.children()) collect(text, child, lines, all);
}

}  // namespace

std::vector<Edit> wrap_lines(const Module& module, const std::vector<Span>& grown, uint32_t limit) {
  const SourceFile& source = module.source();
  std::vector<LongLine> lines;
  uint32_t seen = 0;
  for (const Span span : grown) {
    for (uint32_t at = std::max(span.begin, seen); at < span.end; at = seen) {
      const uint32_t row = source.position(at).row;
      const std::string_view text = source.text(source.line(row));
      const size_t comment = std::min(text.find('#'), text.size());
      if (count_code_points(text) > limit && !is_directive(text.substr(comment))) lines.push_back({source.line(row)});
      seen = source.full_line(row).end;
    }
  }
  std::deque<Breakable> all;
  const Unit* last = nullptr;
  for (size_t index = 0; index < lines.size(); ++index) {
    const Unit* unit = module.unit_at(lines[index].span.end - 1);
    if (std::exchange(last, unit) != unit) collect(source.text(), module.tree(*unit).root(), lines, all);
  }
  std::vector<Edit> edits;
  const std::string step = lines.empty() ? "" : indentation_step(source);
  for (const LongLine& line : lines) LineWrapper(source, line.span, line.around, step, limit, edits).run();
  return edits;
}

}  // namespace castlint
