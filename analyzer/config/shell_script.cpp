#include "analyzer/config/shell_script.h"

#include <utility>

#include "base/text.h"

namespace castlint {
namespace {

class ShellReader {
 public:
  explicit ShellReader(std::string_view text) : text_(text) {}

  ShellScript run() {
    while (at_ < text_.size()) {
      const char next = text_[at_];
      if (rest().starts_with("<<") && !rest().starts_with("<<<")) {
        at_ = std::min(text_.find_first_not_of("- \t", at_ + 2), text_.size());
        delimiters_.push_back(word());
      } else if (rest().starts_with("((")) {
        at_ = std::min(text_.find("))", at_), text_.size());  // its `<<` is a shift
      } else if (next == '#') {
        at_ = line_end();
      } else if (is_line_break(next)) {
        end_command();
        end_line();
      } else if (contains(";&|()", {&next, 1})) {
        end_command();
        ++at_;
      } else if (contains(kSeparators, {&next, 1})) {
        at_ += rest().starts_with("<<<") ? 3 : 1;
      } else if (std::string one = word(); !one.empty()) {
        command_.push_back(std::move(one));
      }
    }
    end_command();
    return std::move(script_);
  }

 private:
  static constexpr std::string_view kSeparators = " \t\r\n;&|()<>";

  std::string_view rest() const { return text_.substr(at_); }
  size_t line_end() const { return std::min(text_.find_first_of("\r\n", at_), text_.size()); }
  void pass_line_break() { at_ = std::min(at_ + (rest().starts_with("\r\n") ? 2 : 1), text_.size()); }

  void end_command() {
    if (!command_.empty()) script_.commands.push_back(std::exchange(command_, {}));
  }

  // The bodies of the line's heredocs follow it.
  void end_line() {
    const auto opened = static_cast<uint32_t>(at_);
    pass_line_break();
    for (const std::string& delimiter : std::exchange(delimiters_, {})) {
      Span body{static_cast<uint32_t>(at_), static_cast<uint32_t>(at_)};
      while (at_ < text_.size()) {
        const size_t begin = std::exchange(at_, line_end());
        const bool closes = trim(text_.substr(begin, at_ - begin)) == delimiter;
        pass_line_break();
        if (closes) break;
        body.end = static_cast<uint32_t>(at_);
      }
      script_.heredocs.push_back({opened, body});
    }
  }

  std::string word() {
    std::string made;
    char quote = 0;
    while (at_ < text_.size() && (quote != 0 || !contains(kSeparators, text_.substr(at_, 1)))) {
      const char next = text_[at_];
      if (next == quote || (quote == 0 && (next == '"' || next == '\''))) {
        quote = quote == 0 ? next : '\0';
        ++at_;
      } else if (next == '\\' && quote != '\'' && at_ + 1 < text_.size()) {
        if (!is_line_break(text_[++at_])) made += text_[at_];
        pass_line_break();
      } else {
        const size_t length = quote == '\'' ? 1 : std::max<size_t>(expansion_length(rest()), 1);
        made += text_.substr(at_, length);
        at_ += length;
      }
    }
    return made;
  }

  std::string_view text_;
  size_t at_ = 0;
  std::vector<std::string> command_;
  std::vector<std::string> delimiters_;
  ShellScript script_;
};

}  // namespace

ShellScript read_shell_script(std::string_view text) { return ShellReader(text).run(); }

size_t expansion_length(std::string_view text) {
  if (!text.starts_with("${") && !text.starts_with("$(")) return 0;
  const char close = text[1] == '{' ? '}' : ')';
  int depth = 0;
  for (size_t at = 1; at < text.size(); ++at) {
    depth += text[at] == text[1] ? 1 : text[at] == close ? -1 : 0;
    if (depth == 0) return at + 1;
  }
  return text.size();
}

}  // namespace castlint
