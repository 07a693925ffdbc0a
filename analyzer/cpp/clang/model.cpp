#include "analyzer/cpp/clang/model.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"

namespace castlint {

extern const std::string_view kStdModel;
extern const std::string_view kAtenModel;
extern const std::string_view kAtenNames;  // lines of a scope, a result and a name

namespace {

std::set<std::string_view> names_in(const std::vector<std::string_view>& texts) {
  std::set<std::string_view> names;
  for (const std::string_view text : texts) {
    for (size_t at = 0; at < text.size(); ++at) {
      const size_t begin = at;
      while (at < text.size() && is_name_char(text[at])) ++at;
      if (at > begin) names.insert(text.substr(begin, at - begin));
    }
  }
  return names;
}

// `_ANDn` takes n leading arguments, but `_AND_HALF` and `_AND_COMPLEX` take none.
std::string dispatch_macro(std::string_view name) {
  const int leading = name.ends_with("_AND") ? 1 : is_digit(name.back()) ? name.back() - '0' : 0;
  std::string parameters;
  for (int i = 0; i < leading; ++i) parameters += fmt::format("EXTRA{}, ", i);
  if (name.starts_with("AT_DISPATCH_CASE"))
    return fmt::format("#define {}({}...) AT_DISPATCH_CASE(0, __VA_ARGS__)\n", name, parameters);
  return fmt::format("#define {}({}TYPE, NAME, ...) CASTLINT_DISPATCH(TYPE, __VA_ARGS__)\n", name, parameters);
}

}  // namespace

std::string model_for(const std::vector<std::string_view>& texts) {
  const std::set<std::string_view> used = names_in(texts);
  std::string methods;
  std::string functions;
  for (const std::string_view line : split(kAtenNames, '\n')) {
    if (line.empty() || !used.contains(line.substr(line.rfind(' ') + 1))) continue;
    const std::vector<std::string_view> row = words(line);
    const bool method = row[0] == "method";
    (method ? methods : functions) += fmt::format("{} {}(CASTLINT_ANY){}; ", row[1], row[2], method ? " const" : "");
  }
  std::string model = fmt::format("#define CASTLINT_METHODS {}\n#define CASTLINT_FUNCTIONS {}\n", methods, functions);
  for (auto name = used.lower_bound("AT_DISPATCH_"); name != used.end() && name->starts_with("AT_DISPATCH_"); ++name) {
    if (contains(*name, "_TYPES")) model += dispatch_macro(*name);
  }
  return model.append(kStdModel).append(kAtenModel);
}

}  // namespace castlint
