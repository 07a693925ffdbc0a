#include "analyzer/cpp/text_scan.h"

#include "base/text.h"

namespace castlint {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n\\";

uint32_t skip_space(std::string_view text, size_t at) {
  return static_cast<uint32_t>(std::min(text.find_first_not_of(kSpace, at), text.size()));
}

// Where the comment or literal that starts at `at` ends; else `at`.
size_t end_of_inert(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  const auto through = [&](std::string_view closer, size_t from) {
    const size_t found = text.find(closer, from);
    return found == kNone ? text.size() : found + closer.size();
  };
  if (rest.starts_with("/*")) return through("*/", at + 2);
  if (rest.starts_with("//")) return std::min(text.find_first_of("\r\n", at), text.size());
  if (rest.starts_with("R\"") && rest.find('(') < 20)
    return through(std::string(")").append(rest.substr(2, rest.find('(') - 2)).append("\""), at);
  // An apostrophe after a digit separates digits.
  if (rest[0] != '"' && (rest[0] != '\'' || (at > 0 && is_digit(text[at - 1])))) return at;
  size_t end = at + 1;
  while (end < text.size() && text[end] != rest[0] && !is_line_break(text[end])) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

void blank(std::string& text, size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) {
    const bool continues = text[at] == '\\' && is_line_break(text[at + 1]);
    if (!is_line_break(text[at]) && !continues) text[at] = ' ';
  }
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

}  // namespace

std::vector<Span> inert_spans(std::string_view text) {
  std::vector<Span> spans;
  for (size_t at = text.find_first_of("/\"'R"); at != kNone; at = text.find_first_of("/\"'R", at)) {
    const size_t end = end_of_inert(text, at);
    if (end > at) spans.push_back({static_cast<uint32_t>(at), static_cast<uint32_t>(end)});
    at = std::max(end, at + 1);
  }
  return spans;
}

std::string mask_cpp(std::string_view text) {
  std::string masked(text);
  for (const Span span : inert_spans(text)) blank(masked, span.begin, span.end);
  return masked;
}

std::vector<std::string_view> included_names(std::string_view text) {
  std::vector<std::string_view> names;
  for (size_t at = text.find('#'); at != kNone; at = text.find('#', at + 1)) {
    const uint32_t word = skip_token(text, static_cast<uint32_t>(at) + 1, "include");
    const uint32_t open = word == 0 ? 0 : std::max(skip_token(text, word, "\""), skip_token(text, word, "<"));
    if (open != 0) names.push_back(text.substr(open, text.find_first_of("\">\r\n", open) - open));
  }
  return names;
}

bool may_hold_finding(std::string_view text) {
  return contains_any(text, {".type", ">type", "data<", "data <", "data_ptr", "accessor", "item<", "from_blob", "CUDA(",
                             "CPU(", "toString", "NCCL", "Half", "Float16"});
}

bool speaks_of_torch(std::string_view text) {
  return contains_any(text, {"torch/", "ATen/", "at::", "torch::", "c10d"});
}

bool is_modelled_header(std::string_view name) {
  return name.starts_with("torch/") || name.starts_with("ATen/") || name.starts_with("c10/") ||
         name.starts_with("pybind11/") || !contains(name, ".");
}

std::vector<uint32_t> blank_launches(std::string& text, std::string_view masked) {
  std::vector<uint32_t> closers;
  for (size_t open = masked.find("<<<"); open != kNone; open = masked.find("<<<", open + 3)) {
    // The arguments open at the first bracket that follows three `>`, which old code spaces out.
    for (size_t at = masked.find_first_of(">;", open); at != kNone && masked[at] == '>';
         at = masked.find_first_of(">;", at + 1)) {
      auto end = static_cast<uint32_t>(at + 1);
      for (const std::string_view token : {">", ">", "("}) end = end == 0 ? 0 : skip_token(masked, end, token);
      if (end == 0) continue;
      blank(text, open, end - 1);
      for (int depth = 1; end < masked.size() && depth > 0; ++end)
        depth += masked[end] == '(' ? 1 : masked[end] == ')' ? -1 : 0;
      closers.push_back(end - 1);
      break;
    }
  }
  return closers;
}

uint32_t skip_token(std::string_view text, uint32_t at, std::string_view token) {
  at = skip_space(text, at);
  return text.substr(at).starts_with(token) ? at + static_cast<uint32_t>(token.size()) : 0;
}

uint32_t skip_empty_call(std::string_view text, uint32_t at) {
  const uint32_t open = skip_token(text, at, "(");
  return open == 0 ? 0 : skip_token(text, open, ")");
}

Span member_after(std::string_view text, uint32_t at) {
  const uint32_t dot = skip_token(text, at, ".");
  if (dot == 0) return {};
  Span name{skip_space(text, dot), skip_space(text, dot)};
  while (name.end < text.size() && is_name_char(text[name.end])) ++name.end;
  return name;
}

Span template_argument_after(std::string_view text, uint32_t at) {
  const uint32_t open = skip_token(text, at, "<");
  const size_t close = open == 0 ? kNone : text.find_first_of(",>;", open);
  if (close == kNone) return {};
  const uint32_t begin = skip_space(text, open);
  return {begin, begin + static_cast<uint32_t>(trim(text.substr(begin, close - begin)).size())};
}

}  // namespace castlint
