#include <nlohmann/json.hpp>

#include "report/interchange.h"

namespace castlint {
namespace {

Json cell_json(const SourceFile& file, uint32_t offset) {
  return file.is_notebook() ? Json(file.shown_position(offset).cell) : Json();
}

Json position_json(const SourceFile& file, uint32_t offset) {
  const Position at = file.shown_position(offset);
  return {{"row", at.row}, {"column", at.column}};
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// `carrier` is the fingerprint of the finding that lists the edits, if that is another.
Json fix_json(const Entry& entry, const std::string& carrier) {
  const Finding& finding = *entry.finding;
  if (!finding.fix) return nullptr;
  const Fix& fix = *finding.fix;
  const SourceFile& file = *finding.location.file;
  Json listed = Json::array();
  for (const Edit& edit : carrier.empty() ? edits_of(entry) : std::vector<Edit>()) {
    listed.push_back({{"content", edit.text},
                      {"location", position_json(file, edit.span.begin)},
                      {"end_location", position_json(file, edit.span.end)}});
    if (file.is_notebook()) listed.back()["cell"] = cell_json(file, edit.span.begin);
  }
  Json validation;
  if (const std::optional<Verdict>& verdict = fix.validation) {
    validation = {{"status", status_name(verdict->status)},  {"device", or_null(verdict->device)},
                  {"torch", or_null(verdict->torch)},        {"detail", verdict->detail},
                  {"withheld", verdict->forbids_fix()},      {"trials", verdict->trials},
                  {"elements", verdict->elements},           {"operands", verdict->operands},
                  {"largest_error", verdict->largest_error}, {"largest_ulp", verdict->largest_ulp},
                  {"program", or_null(verdict->program)},    {"in_program", or_null(entry.in_program)}};
  }
  return {{"applicability", fix.safe ? "safe" : "unsafe"},
          {"message", finding.help},
          {"edits", listed},
          {"edits_at", or_null(carrier)},
          {"validation", validation}};
}

}  // namespace

void print_json(Entries entries, Console& console) {
  const std::vector<std::string> known_by = fingerprints(entries);
  const std::vector<size_t> carrier = carriers(entries);
  Json all = Json::array();
  for (const Entry& entry : entries) {
    const Finding& finding = *entry.finding;
    const SourceFile& file = *finding.location.file;
    Json related = Json::array();
    for (const Note& note : finding.related) {
      related.push_back({{"filename", note.location.file->path()},
                         {"location", position_json(*note.location.file, note.location.span.begin)},
                         {"message", note.message}});
      if (note.location.file->is_notebook())
        related.back()["cell"] = cell_json(*note.location.file, note.location.span.begin);
    }
    all.push_back({
        {"code", finding.rule->code},
        {"name", finding.rule->name},
        {"severity", severity_name(finding.severity)},
        {"message", finding.message},
        {"filename", file.path()},
        {"location", position_json(file, finding.location.span.begin)},
        {"end_location", position_json(file, finding.location.span.end)},
        {"cell", cell_json(file, finding.location.span.begin)},
        {"file_row", file.stored_row(finding.location.span.begin)},
        {"fingerprint", known_by[all.size()]},
        {"related", related},
        {"fix", fix_json(entry, carrier[all.size()] == all.size() ? "" : known_by[carrier[all.size()]])},
    });
  }
  print_document(all, console);
}

}  // namespace castlint
