#include <set>

#include "analyzer/cpp/clang/legacy_sites.h"
#include "analyzer/cpp/text_scan.h"
#include "base/text.h"

namespace castlint {
namespace {

using Kind = CppFact::Kind;

std::string_view trim_end(std::string_view text) { return text.substr(0, text.find_last_not_of(" \t\r\n\\") + 1); }

std::string_view take_last_name(std::string_view& text) {
  text = trim_end(text);
  size_t begin = text.size();
  while (begin > 0 && is_name_char(text[begin - 1])) --begin;
  const std::string_view name = text.substr(begin);
  text = trim_end(text.substr(0, begin));
  return name;
}

// What `before` ends with, read backwards: `name`, `name[...]`, and either after `.contiguous()`.
struct Receiver {
  std::string name;
  int subscripts = 0;
  std::string_view rest{};
};
Receiver receiver_of(std::string_view before) {
  Receiver receiver;
  before = trim_end(before);
  if (before.ends_with(".contiguous()")) before = trim_end(before.substr(0, before.size() - 13));
  for (; before.ends_with(']') && contains(before, "["); ++receiver.subscripts)
    before = trim_end(before.substr(0, before.rfind('[')));
  receiver.name = take_last_name(before);
  if (before.ends_with('.') || before.ends_with("->") || before.ends_with("::")) receiver.name.clear();
  receiver.rest = before;
  return receiver;
}

// Nothing when the enclosing function does not declare it.
std::optional<bool> is_declared_tensor(const Receiver& receiver, Location place,
                                       const std::vector<FunctionScope>& functions) {
  std::optional<bool> tensor;
  for (const FunctionScope& function : functions) {
    if (function.extent.file != place.file || !function.extent.span.contains(place.span)) continue;
    const auto [first, last] = function.variables.equal_range(receiver.name);
    for (auto variable = first; variable != last; ++variable) {
      clang::QualType type = variable->second.getNonReferenceType();
      for (int level = 0; level < receiver.subscripts && !is_tensor(type); ++level) {
        const auto* holder = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsTagDecl());
        if (holder != nullptr && holder->getTemplateArgs().size() > 0 &&
            holder->getTemplateArgs()[0].getKind() == clang::TemplateArgument::Type)
          type = holder->getTemplateArgs()[0].getAsType();
      }
      if (type->isDependentType() || type->isUndeducedType()) return std::nullopt;
      tensor = tensor.value_or(true) && is_tensor(type);
    }
  }
  return tensor;
}

// Whether a call that starts here is an argument of a dispatch macro, and comes before its body.
bool opens_dispatch(std::string_view before) {
  const size_t open = before.find_last_of("([{;");
  if (open == std::string_view::npos || before[open] != '(') return false;
  before = before.substr(0, open);
  return take_last_name(before).starts_with("AT_DISPATCH_");
}

}  // namespace

void find_unparsed_sites(CppUnit& unit, const Files::Text& text, const std::vector<FunctionScope>& functions) {
  std::set<uint32_t> seen;
  std::set<uint32_t> undecided;
  for (const CppFact& fact : unit.facts) {
    if (fact.place.file == text.source.get())
      (fact.kind == Kind::Unseen ? undecided : seen).insert(fact.place.span.begin);
  }
  const std::string_view masked = text.masked;
  for (size_t dot = masked.find('.'); dot != std::string_view::npos; dot = masked.find('.', dot + 1)) {
    Location place{text.source.get(), member_after(masked, static_cast<uint32_t>(dot))};
    const std::string_view name = masked.substr(place.span.begin, place.span.size());
    const uint32_t call_end = name == "type" ? skip_empty_call(masked, place.span.end) : 0;
    const Span element = name == "data" ? template_argument_after(masked, place.span.end) : Span();
    const uint32_t closer = element.size() > 0 ? skip_token(masked, element.end, ">") : 0;
    if ((call_end == 0 && (closer == 0 || skip_empty_call(masked, closer) == 0)) || seen.contains(place.span.begin))
      continue;
    if (trim_end(masked.substr(0, dot)).ends_with("device()")) continue;
    const Receiver receiver = receiver_of(masked.substr(0, dot));
    const std::optional<bool> declared = is_declared_tensor(receiver, place, functions);
    if (declared == false) continue;
    // Only ATen's `type()` is followed by these, or handed to a dispatch macro.
    const Span member = call_end != 0 ? member_after(masked, call_end) : Span();
    const bool dispatch = call_end != 0 && skip_token(masked, call_end, ",") != 0 && opens_dispatch(receiver.rest);
    const bool evident =
        dispatch || one_of(masked.substr(member.begin, member.size()), {"is_cuda", "scalarType", "toScalarType"});
    place.span.end = std::max(place.span.end, call_end);
    if (declared || evident) {
      unit.add({.kind = call_end != 0 ? Kind::TypeCall : Kind::DataCall,
                .place = place,
                .use = dispatch ? CppFact::Use::Dispatch : CppFact::Use::Other,
                .proved = declared.has_value()});
    } else if (!undecided.contains(place.span.begin)) {
      unit.add({Kind::Unseen, place});
    }
  }
}

}  // namespace castlint
