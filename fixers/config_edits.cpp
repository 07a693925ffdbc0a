#include "fixers/config_edits.h"

#include "analyzer/source/language.h"
#include "base/text.h"

namespace castlint {
namespace {

std::shared_ptr<Fix> fix_of(std::vector<Edit> edits) {
  return std::make_shared<Fix>(Fix{.edits = std::move(edits), .no_numbers = "a config key"});
}

// The comma that follows `offset` on its line, or 0.
uint32_t comma_after(const SourceFile& file, uint32_t offset) {
  const size_t next = file.text().find_first_not_of(" \t", offset);
  return next != std::string_view::npos && file.text()[next] == ',' ? static_cast<uint32_t>(next) : 0;
}

}  // namespace

std::shared_ptr<Fix> replace_value(const ConfigNode& entry, std::string text) {
  return entry.editable ? fix_of({{entry.at.span, std::move(text)}}) : nullptr;
}

std::shared_ptr<Fix> replace_with_bool(const ConfigNode& entry, bool value) {
  if (!entry.editable) return nullptr;
  const bool python = is_python(language_of(entry.at.file->path()));
  return replace_value(entry, python ? (value ? "True" : "False") : (value ? "true" : "false"));
}

std::shared_ptr<Fix> remove_entry(const ConfigNode& entry) {
  if (!entry.editable) return nullptr;
  const SourceFile& file = *entry.at.file;
  Span span = entry.entry().span;
  if (contains(file.text(span), "#")) return nullptr;
  const uint32_t own = entry.in_braces ? comma_after(file, span.end) : 0;
  if (own) span.end = own + 1;
  const uint32_t before = entry.previous_end > 0 ? comma_after(file, entry.previous_end) : 0;
  if (const std::optional<Edit> line = delete_statement(file, span)) {
    // JSON allows no comma after its last entry.
    return entry.in_braces && !own && before ? fix_of({{{before, before + 1}, ""}, *line}) : fix_of({*line});
  }
  if (!entry.in_braces) return nullptr;
  if (own) return fix_of({{{span.begin, static_cast<uint32_t>(file.text().find_first_not_of(' ', span.end))}, ""}});
  if (!before) return fix_of({{span, ""}});
  const bool adjacent = trim(file.text({before + 1, span.begin})).empty();
  return adjacent ? fix_of({{{before, span.end}, ""}}) : fix_of({{{before, before + 1}, ""}, {span, ""}});
}

}  // namespace castlint
