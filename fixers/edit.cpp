#include "fixers/edit.h"

#include <algorithm>

#include "base/text.h"

namespace castlint {

bool collide(const Edit& a, const Edit& b) {
  if (a == b) return false;
  // Two insertions at one place have no order.
  return a.span == b.span || (a.span.begin < b.span.end && b.span.begin < a.span.end);
}

bool collides(const std::vector<Edit>& edits, const Edit& edit) {
  auto at = std::ranges::lower_bound(edits, edit.span.begin, {}, [](const Edit& one) { return one.span.end; });
  for (; at != edits.end() && at->span.begin <= edit.span.end; ++at) {
    if (collide(*at, edit)) return true;
  }
  return false;
}

const Edit* covering(const std::vector<Edit>& edits, Span span) {
  const auto at = std::ranges::lower_bound(edits, span.end, {}, [](const Edit& one) { return one.span.end; });
  return at != edits.end() && at->span.contains(span) ? &*at : nullptr;
}

std::vector<const Unit*> units_of(const Module& module, const std::vector<Edit>& edits) {
  std::vector<const Unit*> units;
  for (const Edit& edit : edits) {
    const Unit* unit = module.unit_at(std::max(edit.span.begin + 1, edit.span.end) - 1);
    if (unit != nullptr && (units.empty() || units.back() != unit)) units.push_back(unit);
  }
  return units;
}

void normalise(std::vector<Edit>& edits) {
  std::sort(edits.begin(), edits.end());
  edits.erase(std::unique(edits.begin(), edits.end()), edits.end());
}

std::string apply_edits(std::string_view text, std::vector<Edit> edits, uint32_t offset) {
  normalise(edits);
  std::string result;
  uint32_t at = 0;
  for (const Edit& edit : edits) {
    result.append(text.substr(at, edit.span.begin - offset - at)).append(edit.text);
    at = edit.span.end - offset;
  }
  return result.append(text.substr(at));
}

std::optional<Edit> delete_statement(const SourceFile& source, Span statement) {
  const Span first = source.line_around(statement.begin);
  const uint32_t last_row = source.position(statement.end).row;
  const std::string_view after = trim(source.text({statement.end, source.line(last_row).end}));
  if (!trim(source.text({first.begin, statement.begin})).empty()) return std::nullopt;
  if (after.empty()) return Edit{{first.begin, source.full_line(last_row).end}, ""};
  if (!after.starts_with('#') && !after.starts_with("//")) return std::nullopt;
  return Edit{{statement.begin, static_cast<uint32_t>(after.data() - source.text().data())}, ""};
}

}  // namespace castlint
