#include "analyzer/python/outline.h"

#include <tuple>
#include <utility>

#include "analyzer/python/lexer.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr size_t kMaxIndentLevels = 99;      // CPython's own limit
constexpr uint32_t kMaxIndentWidth = 255;    // the grammar's scanner keeps each width in one byte
constexpr uint32_t kMaxUnitBytes = 1 << 20;  // tree-sitter needs about 140 bytes for each

// The low half of a token's roles says what it is, and the high half what may be wrong after it. They only spare
// `looks_wrong` its loop, so every pair of tokens that it refuses must clash here.
constexpr uint8_t kOperand = 1;
constexpr uint8_t kString = 2;
constexpr uint8_t kOperator = 4;  // or a closing bracket

uint8_t roles_of(TokenKind kind, Spelling text) {
  switch (kind) {
    case TokenKind::Name: return kOperand | (kOperand | kString) << 4;
    case TokenKind::Number: return kOperand | kOperand << 4;
    case TokenKind::String: return kString | kOperand << 4;
    case TokenKind::Close: return kOperator | kOperand << 4;
    case TokenKind::Operator: return kOperator | (among(text, {".", ",", ":"}) ? 0 : kOperator << 4);
    default: return 0;
  }
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), lexer_(text) {}

  Outline run() {
    while (read_line()) {
      if (!line_.empty()) place_line();
    }
    auto& names = outline_.names;
    starts_.push_back({names[kMentions].size(), names[kBinds].size(), names[kStores].size()});
    for (std::vector<uint32_t>& pool : names) pool.shrink_to_fit();
    outline_.units.shrink_to_fit();
    for (size_t index = 0; index < outline_.units.size(); ++index) {
      Unit& unit = outline_.units[index];
      if (unit.span.size() > kMaxUnitBytes) unit.problem = {unit.span.begin, "it is larger than 1 MB"};
      const auto part = [&](Pool pool) {
        return NameSet({names[pool].data() + starts_[index][pool], starts_[index + 1][pool] - starts_[index][pool]});
      };
      std::tie(unit.mentions, unit.binds, unit.stores) = std::tuple(part(kMentions), part(kBinds), part(kStores));
    }
    outline_.mentions = NameSet(names[kAnywhere]);
    outline_.quoted = NameSet(names[kQuoted]);
    outline_.declared_global = NameSet(names[kGlobals]);
    outline_.foreign_stores = NameSet(names[kForeignStores]);
    if (quote_balance_ < 0) outline_.quote = '\'';
    return std::move(outline_);
  }

 private:
  enum Pool : uint8_t { kMentions, kBinds, kStores, kAnywhere, kGlobals, kForeignStores, kQuoted };

  struct Word {
    Token token;
    uint16_t depth;
    bool keyword;
    Spelling text;
  };

  // The last unit in which a name was seen. Names that share a slot are merely added again.
  struct Sighting {
    uint32_t hash = 0;
    uint32_t unit = 0;
  };

  struct OpenClass {
    int32_t unit;
    uint32_t header_indent;
    uint32_t body_indent;  // 0 until its first member
  };

  Spelling word(size_t index) const { return index < line_.size() ? line_[index].text : Spelling(); }
  std::string_view text_of(size_t index) const { return index < line_.size() ? lexer_.text(line_[index].token) : ""; }
  void add(Pool pool, std::string_view name) { outline_.names[pool].push_back(NameSet::hash(name)); }

  void mention(std::string_view name) {
    const Sighting now{NameSet::hash(name), static_cast<uint32_t>(outline_.units.size())};
    const Sighting last = std::exchange(sightings_[now.hash % sightings_.size()], now);
    if (last.hash != now.hash) outline_.names[kAnywhere].push_back(now.hash);
    if (last.hash != now.hash || last.unit != now.unit) outline_.names[kMentions].push_back(now.hash);
  }

  void note(uint32_t offset, std::string_view message) {
    if (!problem_) problem_ = {offset, message};
  }

  // Reads one logical line into `line_`; false at the end of the text.
  bool read_line() {
    line_.clear();
    named_.clear();
    roles_ = 0;
    clashes_ = false;
    problem_ = {};
    targets_end_ = 0;
    binds_anywhere_ = declares_ = false;
    uint32_t outermost = 0;
    for (bool fresh_row = false;;) {
      const Token token = held_.kind == TokenKind::End ? lexer_.next() : std::exchange(held_, {});
      const Spelling text = lexer_.spelling(token);
      if (token.kind == TokenKind::Comment) continue;
      if (token.kind == TokenKind::Continuation) {
        if (line_.empty()) note(token.span.begin, "a line holds only a backslash");
        continue;
      }
      if (token.kind == TokenKind::Newline) {
        if (lexer_.depth() == 0) return true;
        fresh_row = true;
        continue;
      }
      // No bracket can hold these words, so an unclosed one costs nothing after them.
      const bool restart = fresh_row && lexer_.depth() > 0 && among(text, {"def", "class", "import", "return"});
      if (token.kind == TokenKind::End || restart) {
        if (lexer_.depth() > 0) note(outermost, "a bracket is never closed");
        lexer_.forget_brackets();
        held_ = token;
        return !line_.empty();
      }
      fresh_row = false;
      if (token.kind == TokenKind::Invalid) note(token.span.begin, lexer_.problem());
      if (token.kind == TokenKind::Open && lexer_.depth() == 1) outermost = token.span.begin;
      const bool keyword = token.kind == TokenKind::Name && text.is_keyword();
      if (line_.size() > kMaxUnitBytes)
        line_.pop_back();  // it will be refused, so only its end matters
      else if (one_of(token.kind, {TokenKind::Name, TokenKind::String, TokenKind::FormatText}) && !keyword)
        named_.push_back(line_.size());
      const uint8_t roles = keyword ? 0 : roles_of(token.kind, text);
      clashes_ |= (std::exchange(roles_, roles) >> 4 & roles) != 0;
      line_.push_back({token, static_cast<uint16_t>(lexer_.depth()), keyword, text});
      if (keyword || (token.kind == TokenKind::Operator && text_[token.span.end - 1] == '='))
        note_binding(line_.back());
    }
  }

  // Only what stands before the last `=` or `in` can be a target, unless the line binds in some other way.
  void note_binding(const Word& last) {
    const bool assigns = last.keyword ? last.text == "in" : !among(last.text, {"==", "!=", "<=", ">="});
    if (assigns && last.depth == 0) targets_end_ = line_.size() - 1;
    binds_anywhere_ |= among(last.text, {"as", "import", "del", ":="});
    declares_ |= among(last.text, {"import", "global"});
  }

  uint32_t indent_width() const {
    uint32_t width = 0;
    for (uint32_t at = line_[0].token.span.begin; at > 0 && (text_[at - 1] == ' ' || text_[at - 1] == '\t'); --at) {
      width += text_[at - 1] == '\t' ? 8 : 1;
    }
    return width;
  }

  // The grammar accepts stray indents and empty bodies, so they are caught here. Returns whether the line is the first
  // after an empty body, which is the fault of the line before.
  bool track_indent(uint32_t width) {
    const uint32_t offset = line_[0].token.span.begin;
    const bool empty_body = opens_block_ && width <= indents_.back();
    if (width > indents_.back()) {
      if (!opens_block_) note(offset, "this line is indented for no reason");
      indents_.push_back(width);
      if (indents_.size() > kMaxIndentLevels + 1 || width > kMaxIndentWidth) note(offset, "it is indented too deeply");
    }
    while (width < indents_.back()) indents_.pop_back();
    if (width != indents_.back()) {
      note(offset, "this indentation matches no outer line");
      indents_.push_back(width);
    }
    opens_block_ = line_.back().text == ":";
    return empty_body;
  }

  void place_line() {
    const uint32_t width = indent_width();
    if (track_indent(width) && !outline_.units.back().problem) {
      outline_.units.back().problem = {outline_.units.back().span.end - 1, "a block is empty"};
    }
    while (!classes_.empty() && width <= classes_.back().header_indent) classes_.pop_back();
    if (!classes_.empty() && classes_.back().body_indent == 0) classes_.back().body_indent = width;
    const bool outermost = width <= (classes_.empty() ? 0 : classes_.back().body_indent);
    const bool continues = decorated_ || among(word(0), {"else", "elif", "except", "finally"});
    if (outline_.units.empty() || (outermost && !continues)) {
      const auto& names = outline_.names;
      starts_.push_back({names[kMentions].size(), names[kBinds].size(), names[kStores].size()});
      Unit& fresh = outline_.units.emplace_back();
      fresh.parent = classes_.empty() ? -1 : classes_.back().unit;
      fresh.span.begin = line_[0].token.span.begin;
    }
    Unit& unit = outline_.units.back();
    unit.span.end = line_.back().token.span.end;
    if (!unit.problem) unit.problem = problem_;
    if (outermost) name_unit(unit, width);
    record_names(unit);
    if (declares_) record_declarations();
    unit.suspect = unit.suspect || looks_wrong();
  }

  void name_unit(Unit& unit, uint32_t width) {
    decorated_ = word(0) == "@";
    const size_t first = word(0) == "async" ? 1 : 0;
    if (!among(word(first), {"def", "class"})) return;
    unit.kind = word(first) == "def" ? UnitKind::Function : UnitKind::Class;
    unit.name = text_of(first + 1);
    add(kBinds, unit.name);
    unit.has_members = unit.kind == UnitKind::Class && opens_block_;
    if (unit.has_members) classes_.push_back({static_cast<int32_t>(outline_.units.size() - 1), width, 0});
  }

  void record_names(Unit& unit) {
    const bool binds_anywhere = binds_anywhere_ || among(word(0), {"from", "def", "class", "async", "case", "type"});
    for (const size_t i : named_) {
      const Word& current = line_[i];
      if (current.token.kind == TokenKind::String || current.token.kind == TokenKind::FormatText)
        record_string(current.token);
      if (current.token.kind != TokenKind::Name) continue;
      mention({text_.data() + current.token.span.begin, current.token.span.size()});
      if (current.text == "globals" && word(i + 1) == "(") outline_.uses_globals = true;
      if (i >= targets_end_ && !binds_anywhere) continue;
      if (i == 0 || word(i - 1) != ".") {
        if (unit.kind == UnitKind::Statement) add(kBinds, text_of(i));
      } else if (i < targets_end_ && !among(word(i + 1), {".", "(", "["})) {
        add(kStores, text_of(i));
        if (i < 2 || word(i - 2) != "self") add(kForeignStores, text_of(i));
      }
    }
  }

  void record_quoted(std::string_view text) {
    constexpr size_t kLongestPath = 200;
    const bool path = text.size() <= kLongestPath && !contains(text, " ");
    if ((!path && !contains(text, "import ")) || text.starts_with("\"torch.") || text.starts_with("'torch.")) return;
    for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
      for (end = at; end < text.size() && is_name_char(text[end]);) ++end;
      if (end == at) continue;
      const uint32_t hash = NameSet::hash(text.substr(at, end - at));
      if (std::exchange(last_quoted_[hash % last_quoted_.size()], hash) != hash)
        outline_.names[kQuoted].push_back(hash);
    }
  }

  void record_string(Token string) {
    std::string_view content = lexer_.text(string);
    record_quoted(content);
    if (string.kind == TokenKind::String) {
      if (content.ends_with(R"(""")") || content.ends_with("'''")) return;
      quote_balance_ += content.back() == '"' ? 1 : -1;
      content = content.substr(content.find(content.back()) + 1);
      content.remove_suffix(1);
    }
    if (content.size() <= 40 && !contains(content, " ")) mention(last_component(content.substr(0, content.find(':'))));
  }

  void record_declarations() {
    for (size_t i = 0; i < line_.size(); ++i) {
      if (!line_[i].keyword || (i > 0 && word(i - 1) != ":" && word(i - 1) != ";")) continue;
      if (word(i) == "import" || word(i) == "from") record_import(i);
      if (word(i) != "global") continue;
      for (size_t j = i + 1; j < line_.size() && word(j) != ";"; j += 2) add(kGlobals, text_of(j));
    }
  }

  // The dotted name that starts at `index`, which is left just after it.
  std::string_view dotted(size_t& index) const {
    const size_t first = index;
    while (index < line_.size() && !line_[index].keyword && !among(word(index), {",", ";", "(", ")"})) ++index;
    if (index == first) return {};
    const uint32_t begin = line_[first].token.span.begin;
    return text_.substr(begin, line_[index - 1].token.span.end - begin);
  }

  void record_import(size_t index) {
    std::string_view from;
    if (word(index) == "from") from = dotted(++index);
    while (index < line_.size() && word(index) != ";") {
      const bool alias = word(index++) == "as";
      const std::string_view name = dotted(index);
      if (alias && !outline_.imports.empty()) outline_.imports.back().alias = name;
      if (alias || name.empty()) continue;
      outline_.imports.push_back(from.empty() ? ImportedName{name, {}} : ImportedName{from, name});
      if (name == "*") outline_.star_imports.push_back(static_cast<uint32_t>(outline_.units.size() - 1));
    }
  }

  // Two operands or two operators in a row, or a compound statement without its colon.
  bool looks_wrong() const {
    if (!clashes_ && (opens_block_ || (!line_[0].keyword && roles_ >> 4 != kOperator))) return false;
    bool has_colon = false;
    for (size_t i = 0; i < line_.size(); ++i) {
      const Word& current = line_[i];
      has_colon = has_colon || (current.depth == 0 && current.text == ":");
      if (current.token.kind == TokenKind::Operator) {
        if (among(current.text, {".", ",", ":", ";", "*", "/", "..."})) continue;
        if (i + 1 == line_.size() || line_[i + 1].token.kind == TokenKind::Close) return word(i + 1) != "}";
        if (line_[i + 1].token.kind == TokenKind::Operator &&
            !among(word(i + 1), {"-", "+", "~", "*", "...", "!", ":"})) {
          return true;
        }
      } else if (i > 0 && !current.keyword && !line_[i - 1].keyword) {
        const TokenKind before = line_[i - 1].token.kind;
        const bool operand = one_of(current.token.kind, {TokenKind::Name, TokenKind::Number}) ||
                             (current.token.kind == TokenKind::String && before == TokenKind::Name);
        const bool soft_keyword = i == 1 && among(word(0), {"match", "case", "type"});
        if (operand && !soft_keyword &&
            one_of(before, {TokenKind::Name, TokenKind::Number, TokenKind::String, TokenKind::Close})) {
          return true;
        }
      }
    }
    return !has_colon && line_[0].keyword &&
           among(word(0), {"def", "class", "if", "elif", "else", "for", "while", "with", "try", "except"});
  }

  std::string_view text_;
  Lexer lexer_;
  Outline outline_;
  std::vector<Word> line_;
  std::vector<uint32_t> named_;                // where its names and strings are
  uint8_t roles_ = 0;                          // of its last token
  bool clashes_ = false;                       // two of its neighbours are worth a closer look
  std::vector<std::array<size_t, 3>> starts_;  // of each unit, in the first three pools
  std::array<Sighting, 2048> sightings_{};
  std::array<uint32_t, 512> last_quoted_{};
  size_t targets_end_ = 0;
  bool binds_anywhere_ = false;
  bool declares_ = false;
  Token held_;
  SyntaxProblem problem_;
  std::vector<uint32_t> indents_{0};
  std::vector<OpenClass> classes_;
  bool opens_block_ = false;
  bool decorated_ = false;
  int64_t quote_balance_ = 0;
};

}  // namespace

Outline scan_outline(std::string_view text) { return Scanner(text).run(); }

}  // namespace castlint
