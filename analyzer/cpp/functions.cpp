#include "analyzer/cpp/functions.h"

#include "analyzer/cpp/text_scan.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr uint32_t kLongestHeader = 20'000;  // of a function, a launch or a call

Span trimmed(std::string_view text, Span span) {
  const std::string_view kept = trim(text.substr(span.begin, span.size()));
  const auto begin = kept.empty() ? span.begin : static_cast<uint32_t>(kept.data() - text.data());
  return {begin, begin + static_cast<uint32_t>(kept.size())};
}

// The same text without preprocessor lines, whose braces need not pair. Of `#if` and `#else`, both branches stay.
std::string without_directives(std::string_view masked, CppOutline& outline) {
  std::string text;
  bool continued = false;
  for (const std::string_view line : lines_of(masked)) {
    const bool directive = continued || trim(line).starts_with('#');
    const std::vector<Span> names =
        directive && !continued ? names_in(line, {0, static_cast<uint32_t>(line.size())}) : std::vector<Span>();
    if (names.size() > 1 && line.substr(names[0].begin, names[0].size()) == "define")
      outline.macros.emplace(line.substr(names[1].begin, names[1].size()));
    continued = directive && trim(line).ends_with('\\');
    directive ? text.append(line.size(), ' ') : text.append(line);
  }
  return text;
}

// The function that `header` declares, if it is all that stands before a brace.
std::optional<CppFunction> function_in(std::string_view text, Span header, const SourceFile& file) {
  if (header.size() > kLongestHeader) return std::nullopt;
  for (const Span name : names_in(text, header)) {
    const uint32_t open = skip_token(text, name.end, "(");
    const std::string_view word = text.substr(name.begin, name.size());
    if (open == 0 || open > header.end || word.starts_with("__") || contains(word, "LAUNCH_BOUNDS")) continue;
    const std::vector<Span> parameters = items_from(text, open);
    if (parameters.empty()) return std::nullopt;
    const std::string_view before = text.substr(header.begin, name.begin - header.begin);
    return CppFunction{&file,
                       name,
                       {open, parameters.back().end},
                       {},
                       contains(before, "__global__") || contains(before, "__device__")};
  }
  return std::nullopt;
}

void read_launches(std::string_view text, CppFunction& function) {
  const std::string_view body = text.substr(0, function.body.end);
  for (size_t open = body.find("<<<", function.body.begin); open != std::string_view::npos;
       open = body.find("<<<", open + 3)) {
    const size_t close = body.substr(0, open + kLongestHeader).find(">>>", open);
    const uint32_t arguments = close == std::string_view::npos ? 0 : skip_token(body, close + 3, "(");
    if (arguments == 0) continue;
    std::string settings(body.substr(open + 3, close - open - 3));
    CppLaunch launch{{static_cast<uint32_t>(open), static_cast<uint32_t>(close + 3)}};
    for (const Span item : items_from(settings += ")", 0))
      launch.settings.push_back({item.begin + launch.kernel.begin + 3, item.end + launch.kernel.begin + 3});
    const std::vector<Span> given = items_from(body, arguments);
    launch.arguments = {arguments, given.empty() ? arguments : given.back().end};
    function.launches.push_back(std::move(launch));
  }
}

void read_bindings(std::string_view text, const SourceFile& file, CppOutline& outline) {
  for (const Span name : names_in(text, {0, static_cast<uint32_t>(text.size())})) {
    const uint32_t open =
        one_of(text.substr(name.begin, name.size()), {"def", "impl"}) && name.begin > 0 && text[name.begin - 1] == '.'
            ? skip_token(text, name.end, "(")
            : 0;
    const size_t comma = open == 0 ? std::string_view::npos : text.substr(0, open + kLongestHeader).find(',', open);
    const std::vector<Span> items = comma == std::string_view::npos ? std::vector<Span>() : items_from(text, open);
    const std::vector<Span> target = items.size() > 1 ? names_in(text, items[1]) : std::vector<Span>();
    if (target.empty() || text[items[1].begin] == '[') continue;
    const std::vector<std::string_view> quoted = split(file.text({open, static_cast<uint32_t>(comma)}), '"');
    if (quoted.size() != 3) continue;
    const std::string_view schema = quoted[1].substr(0, quoted[1].find('('));
    const std::string_view python_name = schema.substr(schema.rfind(':') + 1);
    const auto begin = static_cast<uint32_t>(python_name.data() - file.text().data());
    outline.bindings.push_back({std::string(python_name),
                                std::string(file.text(target.back())),
                                {&file, {begin, begin + static_cast<uint32_t>(python_name.size())}}});
  }
}

}  // namespace

std::vector<Span> names_in(std::string_view text, Span part) {
  std::vector<Span> names;
  for (uint32_t at = part.begin; at < part.end; ++at) {
    const uint32_t begin = at;
    while (at < part.end && is_name_char(text[at])) ++at;
    if (at > begin && !is_digit(text[begin])) names.push_back({begin, at});
  }
  return names;
}

std::vector<Span> items_from(std::string_view masked, uint32_t at) {
  std::vector<Span> items;
  int depth = 0;
  const auto limit = static_cast<uint32_t>(std::min<size_t>(masked.size(), at + kLongestHeader));
  for (uint32_t begin = at; at < limit; ++at) {
    depth += contains("([{", masked.substr(at, 1)) ? 1 : contains(")]}", masked.substr(at, 1)) ? -1 : 0;
    if (depth > 0 || (depth == 0 && masked[at] != ',')) continue;
    items.push_back(trimmed(masked, {std::exchange(begin, at + 1), at}));
    if (depth < 0) return items;
  }
  return {};
}

std::vector<std::string> CppFunction::tensor_parameters() const {
  const std::string list = mask_cpp(file->text(parameters)) + ")";
  std::vector<std::string> found;
  for (const Span item : items_from(list, 0)) {
    const std::string_view text = std::string_view(list).substr(item.begin, item.size());
    const std::vector<Span> names = names_in(list, item);
    const bool tensor = names.size() > 1 && list.substr(names.end()[-2].begin, names.end()[-2].size()) == "Tensor" &&
                        !contains(text, "<") && !contains(text, "*");
    found.push_back(tensor ? list.substr(names.back().begin, names.back().size()) : "");
  }
  return found;
}

CppOutline outline_of(const SourceFile& file) {
  CppOutline outline{mask_cpp(file.text())};
  const std::string text = without_directives(outline.masked, outline);
  std::optional<CppFunction> open;
  int depth = 0;  // inside that function
  for (uint32_t at = 0, start = 0; at < text.size(); ++at) {
    if (text[at] != '{' && text[at] != '}' && text[at] != ';') continue;
    if (!open && text[at] == '{' && (open = function_in(text, {start, at}, file))) open->body.begin = at + 1;
    start = at + 1;
    if (!open || text[at] == ';' || (depth += text[at] == '{' ? 1 : -1) > 0) continue;
    open->body.end = at;
    for (const Span name : names_in(text, open->body)) open->words.emplace(file.text(name));
    read_launches(text, *open);
    outline.functions.push_back(*std::exchange(open, std::nullopt));
  }
  read_bindings(text, file, outline);
  return outline;
}

}  // namespace castlint
