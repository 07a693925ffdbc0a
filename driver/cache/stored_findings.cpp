#include "driver/cache/stored_findings.h"

#include "rules/registry.h"

namespace castlint {
namespace {

struct StoredNote {
  uint32_t module = 0;
  Span span;
  std::string_view text;
  CASTLINT_PACKED(module, span, text)
};

struct StoredFix {
  bool safe = false;
  uint32_t rewrites = 0;
  std::vector<StoredNote> edits;
  std::string_view no_numbers;
  CASTLINT_PACKED(safe, rewrites, edits, no_numbers)
};

struct StoredFinding {
  std::string_view code;
  Severity severity = Severity::Warning;
  std::vector<StoredNote> notes;  // the first is the finding itself
  std::string_view help;
  OnlyOn only_on = OnlyOn::Any;
  int32_t fix = -1;  // findings may share one
  CASTLINT_PACKED(code, severity, notes, help, only_on, fix)
};

}  // namespace

std::optional<std::string> pack_findings(std::span<const Finding> findings, const Project& project) {
  std::vector<StoredFinding> stored;
  std::vector<StoredFix> fixes;
  std::map<const Fix*, int32_t> numbers;
  bool whole = true;
  for (const Finding& finding : findings) {
    StoredFinding& one =
        stored.emplace_back(StoredFinding{finding.rule->code, finding.severity, {}, finding.help, finding.only_on});
    const auto add = [&](const Location& place, std::string_view text) {
      const Module* module = project.find(place.file->path());
      whole = whole && module != nullptr;
      if (whole) one.notes.push_back({project.index_of(*module), place.span, text});
    };
    add(finding.location, finding.message);
    for (const Note& note : finding.related) add(note.location, note.message);
    if (!finding.fix) continue;
    const Fix& fix = *finding.fix;
    one.fix = numbers.try_emplace(&fix, fixes.size()).first->second;
    if (static_cast<size_t>(one.fix) < fixes.size()) continue;
    fixes.push_back({fix.safe, static_cast<uint32_t>(fix.rewrites.size()), {}, fix.no_numbers});
    for (const Edit& edit : fix.edits) fixes.back().edits.push_back({0, edit.span, edit.text});
  }
  Packer packer;
  packer(stored, fixes);
  return whole ? std::optional(packer.take()) : std::nullopt;
}

std::vector<Finding> unpack_findings(std::string_view bytes, const Project& project) {
  std::vector<StoredFinding> stored;
  std::vector<StoredFix> stored_fixes;
  Unpacker{bytes}(stored, stored_fixes);
  std::vector<std::shared_ptr<Fix>> fixes;
  for (const StoredFix& one : stored_fixes) {
    Fix& fix = *fixes.emplace_back(std::make_shared<Fix>(Fix{
        .safe = one.safe, .rewrites = std::vector<Rewrite>(one.rewrites), .no_numbers = std::string(one.no_numbers)}));
    for (const StoredNote& edit : one.edits) fix.edits.push_back({edit.span, std::string(edit.text)});
  }
  std::vector<Finding> findings;
  for (const StoredFinding& one : stored) {
    std::vector<Note> notes;
    for (const StoredNote& note : one.notes)
      notes.push_back({{&project.modules()[note.module]->source(), note.span}, std::string(note.text)});
    findings.push_back({find_rule(one.code),
                        one.severity,
                        notes[0].location,
                        notes[0].message,
                        {notes.begin() + 1, notes.end()},
                        std::string(one.help),
                        one.fix >= 0 ? fixes[one.fix] : nullptr,
                        one.only_on});
  }
  return findings;
}

}  // namespace castlint
