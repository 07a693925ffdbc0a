// Strings are followed as far as the names of types, devices and backends need.
#include <string>

#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr size_t kMaxLength = 200;

ValueRef text_value(Interpreter& ev, std::string_view text, const Origin* origin, bool assumed = false,
                    bool known = true) {
  Values& values = ev.values();
  return values.make({.kind = Kind::Str,
                      .known = known && text.size() <= kMaxLength,
                      .certainty = evidence_if(assumed),
                      .text = values.arena().keep(text.substr(0, kMaxLength)),
                      .origin = origin});
}

// What `str` gives for a constant.
std::optional<std::string> shown(const Value& value) {
  if (value.known && one_of(value.kind, {Kind::Str, Kind::Device})) return std::string(value.text);
  if (value.is_constant(Kind::Int)) return std::to_string(value.integer);
  if (value.is(Kind::Dtype) && value.facts.dtype != Dtype::Unknown)
    return "torch." + std::string(info(value.facts.dtype).name);
  return std::nullopt;
}

ValueRef append_pieces(Interpreter& ev, const std::string& start, std::span<const ValueRef> pieces,
                       const Origin* origin, bool assumed, int unions) {
  if (pieces.empty()) return text_value(ev, start, origin, assumed);
  if (pieces[0]->is(Kind::Union) && ++unions > 2) return text_value(ev, start, origin, assumed, false);
  return ev.each(pieces[0], [&](ValueRef piece) {
    const std::optional<std::string> text = shown(*piece);
    if (text && start.size() <= kMaxLength)
      return append_pieces(ev, start + *text, pieces.subspan(1), origin, assumed || piece->assumed(), unions);
    return text_value(ev, start + std::string(piece->is(Kind::Str) ? piece->text : ""), origin, assumed, false);
  });
}

ValueRef format(Interpreter& ev, const Call& call, std::string_view pattern) {
  Values& values = ev.values();
  std::vector<ValueRef> pieces;
  size_t next = 0;
  for (size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    const size_t close = std::min(pattern.find('}', open), pattern.size());
    const std::string_view field = pattern.substr(open + 1, close - open - 1);
    const bool numbered = field.size() == 1 && is_digit(field[0]);
    ValueRef value = field.empty() ? call.arguments.value(next++)
                     : numbered    ? call.arguments.value(field[0] - '0')
                                   : call.arguments.value(field);
    pieces.insert(pieces.end(), {values.string(pattern.substr(0, open)), value != nullptr ? value : values.unknown()});
    pattern.remove_prefix(std::min(close + 1, pattern.size()));
  }
  pieces.push_back(values.string(pattern));
  return concatenate(ev, pieces, call.site());
}

ValueRef split_string(Interpreter& ev, const Value& text, ValueRef separator, size_t arguments) {
  Values& values = ev.values();
  const bool simple =
      arguments == 1 && separator != nullptr && separator->is_constant(Kind::Str) && separator->text.size() == 1;
  // The pieces of a known start are known, all but the last.
  if (!simple || (!text.known && !contains(text.text, separator->text))) {
    return ev.container(Kind::List, values.sequence(Kind::Tuple, values.make(Kind::Str)));
  }
  std::vector<ValueRef> parts;
  for (const std::string_view part : split(text.text, separator->text[0]))
    parts.push_back(text_value(ev, part, text.origin, text.assumed()));
  if (!text.known) parts.back() = values.make(Kind::Str);
  return ev.container(Kind::List, values.tuple(parts));
}

}  // namespace

ValueRef concatenate(Interpreter& ev, const std::vector<ValueRef>& pieces, Site site) {
  ValueRef whole = append_pieces(ev, "", pieces, ev.values().origin(site), false, 0);
  for (ValueRef piece : pieces) whole = ev.computed_from(whole, {piece});
  return whole;
}

ValueRef percent_format(Interpreter& ev, ValueRef pattern, ValueRef arguments, Site site) {
  Values& values = ev.values();
  const std::span<const ValueRef> given =
      arguments->is_constant(Kind::Tuple) ? arguments->items : std::span(&arguments, 1);
  std::vector<ValueRef> pieces;
  std::string_view rest = pattern->text;
  for (size_t at = rest.find('%'); at != std::string_view::npos; at = rest.find('%')) {
    const bool plain = one_of(rest.substr(at, 2), {"%s", "%d"}) && pieces.size() / 2 < given.size();
    pieces.insert(pieces.end(),
                  {values.string(rest.substr(0, at)), plain ? given[pieces.size() / 2] : values.unknown()});
    rest.remove_prefix(std::min(at + 2, rest.size()));
  }
  pieces.push_back(values.string(rest));
  return concatenate(ev, pieces, site);
}

ValueRef slice_string(Interpreter& ev, ValueRef text, ValueRef index) {
  const bool start = index->is(Kind::Slice) && index->items.size() == 3 && index->items[0]->is(Kind::None) &&
                     index->items[1]->is_constant(Kind::Int) && index->items[2]->is(Kind::None);
  const auto length = start ? static_cast<size_t>(index->items[1]->integer) : std::string_view::npos;
  if (length > kMaxLength || (!text->known && length > text->text.size())) return ev.values().make(Kind::Str);
  return text_value(ev, text->text.substr(0, length), text->origin, text->assumed());
}

ValueRef string_method(Interpreter& ev, const Call& call, ValueRef text, std::string_view name) {
  Values& values = ev.values();
  ValueRef first = call.arguments.value(0);
  if (name == "format" && text->known) return format(ev, call, text->text);
  if (name == "lower" && text->known) return text_value(ev, lowercase(text->text), text->origin, text->assumed());
  if (name == "split") return split_string(ev, *text, first, call.arguments.size());
  if (one_of(name, {"startswith", "endswith"})) {
    if (first == nullptr || !first->is_constant(Kind::Str) || call.arguments.size() > 1) return values.make(Kind::Bool);
    const bool start = name == "startswith";
    if (!text->known && !(start && text->text.size() >= first->text.size()))
      return ev.flag(text->id, first->text, start ? 5 : 6);
    ValueRef answer = values.boolean(start ? text->text.starts_with(first->text) : text->text.ends_with(first->text));
    return text->assumed() ? values.assume(answer) : answer;
  }
  const bool gives_text =
      one_of(name, {"format", "lower", "upper", "strip", "lstrip", "rstrip", "replace", "join", "capitalize", "title"});
  return gives_text ? values.make(Kind::Str) : values.unknown();
}

}  // namespace castlint::models
