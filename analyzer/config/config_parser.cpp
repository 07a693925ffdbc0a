#include "analyzer/config/config_parser.h"

#include <fmt/core.h>
#include <yaml.h>

#include <map>

#include "analyzer/config/shell_script.h"
#include "analyzer/source/language.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

using Type = ConfigNode::Type;

constexpr size_t kMaxNodes = 100000;  // with every alias expanded
constexpr int kMaxDepth = 64;

// JSON is YAML once its comments are gone. No byte moves.
void blank_json(std::string& text) {
  size_t value_end = 0;  // just after a value that no comma has followed yet
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    const bool block = rest.starts_with("/*");
    if (block || rest.starts_with("//") || rest.starts_with('#')) {
      const size_t length =
          std::min(block ? rest.find("*/", 2) : rest.find_first_of("\r\n"), rest.size() - (block ? 2 : 0)) +
          (block ? 2 : 0);
      std::fill_n(text.begin() + static_cast<ptrdiff_t>(at), length, ' ');
      at += length - 1;
    } else if (text[at] == '"' || text[at] == '\'') {
      if (value_end != 0 && value_end < at) text[value_end] = ',';
      const char quote = text[at];
      for (++at; at < text.size() && text[at] != quote; ++at) {
        if (text[at] == '\\' && ++at + 1 < text.size() && text[at] == 'u') text[at + 1] = '0';  // no surrogates
      }
      value_end = at + 1;
    } else if (text[at] == '\t') {
      text[at] = ' ';
    } else if (text[at] != ' ' && !is_line_break(text[at])) {
      value_end = contains("{[,:", {&text[at], 1}) ? 0 : at + 1;
    }
  }
}

// What a shell fills in becomes one plain word.
void blank_expansions(std::string& text) {
  for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at + 1))
    std::fill_n(text.begin() + static_cast<ptrdiff_t>(at), expansion_length(std::string_view(text).substr(at)), '_');
}

size_t count_nodes(const ConfigNode& node) {
  size_t count = 1;
  for (const ConfigNode& child : node.children) count += count_nodes(child);
  return count;
}

void forbid_edits(ConfigNode& node) {
  node.editable = false;
  for (ConfigNode& child : node.children) forbid_edits(child);
}

// As PyYAML and JSON read a scalar without quotes.
void classify(ConfigNode& node, bool json) {
  const std::string_view text = node.text;
  node.truth = text == "true" || (!json && one_of(text, {"True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"}));
  if (node.truth || text == "false" ||
      (!json && one_of(text, {"False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"}))) {
    node.type = Type::Bool;
  } else if (one_of(text, {"", "~", "null", "Null", "NULL"})) {
    node.type = Type::Null;
  } else if (text.find_first_not_of("0123456789+-.eE_") == std::string_view::npos) {
    node.type = Type::Number;
  }
}

class Parser {
 public:
  Parser(const SourceFile& source, Span part) : source_(source), start_(part.begin), text_(source.text(part)) {
    const std::string path = lowercase(source.path());
    json_ = !path.ends_with(".yaml") && !path.ends_with(".yml");
    // libyaml counts characters, so each byte is made one.
    std::replace_if(text_.begin(), text_.end(), [](char c) { return (c & 0x80) != 0; }, '_');
    if (shell_) blank_expansions(text_);
    if (json_) blank_json(text_);
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text_.data()), text_.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  ConfigNode run() {
    advance();
    advance();
    if (event_.type == YAML_STREAM_END_EVENT) return {Type::Null};
    advance();
    return node(0);
  }

 private:
  [[noreturn]] void fail(size_t offset, std::string_view cause) const {
    throw Error(fmt::format("line {}: {}", source_.position(start_ + std::min(offset, text_.size())).row, cause));
  }

  uint32_t offset_of(const yaml_mark_t& mark) const { return start_ + static_cast<uint32_t>(mark.index); }

  void advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return;
    fail(parser_.error == YAML_READER_ERROR ? parser_.problem_offset : parser_.problem_mark.index,
         parser_.problem != nullptr ? parser_.problem : "it cannot be read");
  }

  void spend(size_t nodes) {
    if ((nodes_ += nodes) > kMaxNodes)
      fail(event_.start_mark.index, "it holds more than 100,000 values, aliases included");
  }

  static std::string text_of(const yaml_char_t* text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
  }

  bool is_expanded(const ConfigNode& scalar) const {
    return shell_ && source_.text(scalar.at.span).find_first_of("$`") != std::string_view::npos;
  }

  ConfigNode scalar(ConfigNode made) {
    const bool plain = event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    made.type = Type::String;
    made.text = text_of(event_.data.scalar.value);
    const std::string_view written = source_.text(made.at.span);
    if (written.size() == made.text.size() + (plain ? 0 : 2))
      made.text = written.substr(plain ? 0 : 1, made.text.size());
    if (plain) classify(made, json_);
    if (event_.data.scalar.tag != nullptr || is_expanded(made)) made.type = Type::Unknown;
    return made;
  }

  ConfigNode collection(ConfigNode made, bool braces, int depth) {
    const yaml_event_type_t end = made.type == Type::Map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    uint32_t previous_end = 0;
    for (advance(); event_.type != end; advance()) {
      ConfigNode key;
      if (made.type == Type::Map) key = node(depth + 1), advance();
      const bool alias = event_.type == YAML_ALIAS_EVENT;
      ConfigNode child = node(depth + 1);
      child.key = key.text;
      child.key_at = key.at;
      child.editable = made.type == Type::Map && !alias && !shared_;
      child.in_braces = braces;
      child.previous_end = previous_end;
      previous_end = alias ? offset_of(event_.end_mark) : child.at.span.end;
      if (is_expanded(key) || (child.key == "<<" && child.type != Type::Map)) {
        made.complete = false;
      } else if (child.key != "<<") {
        made.children.push_back(std::move(child));
      } else {
        made.children.insert(made.children.begin(), child.children.begin(), child.children.end());
      }
    }
    made.at.span.end = braces ? offset_of(event_.end_mark) : previous_end;
    return made;
  }

  ConfigNode node(int depth) {
    if (depth > kMaxDepth) fail(event_.start_mark.index, "it is nested more than 64 levels deep");
    spend(1);
    ConfigNode made{.at = {&source_, {offset_of(event_.start_mark), offset_of(event_.end_mark)}}};
    std::string anchor;
    if (event_.type == YAML_ALIAS_EVENT) {
      const auto target = anchors_.find(text_of(event_.data.alias.anchor));
      if (target == anchors_.end()) fail(event_.start_mark.index, "an alias has no anchor");
      spend(count_nodes(target->second));
      return target->second;
    }
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = text_of(event_.data.scalar.anchor);
      made = scalar(std::move(made));
    } else if (event_.type == YAML_MAPPING_START_EVENT) {
      anchor = text_of(event_.data.mapping_start.anchor);
      made.type = Type::Map;
      made = collection(std::move(made), event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE, depth);
    } else {
      anchor = text_of(event_.data.sequence_start.anchor);
      made.type = Type::List;
      made = collection(std::move(made), event_.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE, depth);
    }
    if ((shared_ = !anchor.empty())) {
      forbid_edits(made);
      spend(count_nodes(made));
      anchors_[anchor] = made;
    }
    return made;
  }

  const SourceFile& source_;
  uint32_t start_;
  bool shell_ = language_of(source_.path()) == Language::Shell;
  std::string text_;
  bool json_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, ConfigNode> anchors_;
  size_t nodes_ = 0;
  bool shared_ = false;  // the node just read has an anchor
};

ConfigNode parse_heredocs(const SourceFile& source) {
  ConfigNode all{Type::List};
  for (const ShellScript::Heredoc& heredoc : read_shell_script(source.text()).heredocs) {
    try {
      if (trim(source.text(heredoc.body)).starts_with('{')) all.children.push_back(Parser(source, heredoc.body).run());
    } catch (const Error&) {
      continue;  // it may be JSON only once the shell has filled it in
    }
  }
  return all;
}

}  // namespace

ConfigNode parse_config(const SourceFile& source) {
  if (language_of(source.path()) == Language::Shell) return parse_heredocs(source);
  return Parser(source, {0, static_cast<uint32_t>(source.text().size())}).run();
}

}  // namespace castlint
