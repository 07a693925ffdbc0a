#include "rules/report.h"

#include "base/text.h"

namespace castlint {

Report& Report::note(Site site, std::string message) {
  return site.node == nullptr ? *this : note(site.location(), std::move(message));
}

Report& Report::note(Location place, std::string message) {
  if (place.file == nullptr) return *this;
  const bool repeats = (place.file == finding.location.file && finding.location.span.contains(place.span)) ||
                       std::any_of(finding.related.begin(), finding.related.end(),
                                   [&](const Note& known) { return known.location == place; });
  if (!repeats) finding.related.push_back({place, std::move(message)});
  return *this;
}

Report& Report::note(const Origin* origin, std::string message) {
  return origin == nullptr ? *this : note(origin->site, std::move(message));
}

Report& Report::help(std::string text) {
  finding.help = std::move(text);
  return *this;
}

Report& Report::propose(std::optional<Proposal> suggestion) {
  proposal = std::move(suggestion);
  return *this;
}

Report& Report::fix(std::shared_ptr<Fix> edits) {
  finding.fix = std::move(edits);
  return *this;
}

Report& Report::as_warning() {
  finding.severity = Severity::Warning;
  return *this;
}

Report& Reporter::report(Location place, std::string message) {
  return reports_.emplace_back(Report{{rule_, rule_->severity, place, std::move(message)}});
}

bool Context::used(ValueRef value, Use use) const {
  return used(value->id, use) || value->find([&](const Value& option) { return used(option.id, use); }) != nullptr;
}

Report& Context::report(Site site, std::string message) {
  Location location = site.location();
  // At the end of a chain that runs over several lines, the finding starts at its own method.
  const Node& node = *site.node;
  if (node.is(NodeKind::Call) && node[0].is(NodeKind::Attribute) && node[0][0].is(NodeKind::Call) &&
      contains(location.file->text(node[0].span), "\n")) {
    location.span.begin = node[0].span.end - static_cast<uint32_t>(node[0].text().size());
  }
  Report& made = report(location, std::move(message));
  made.module = site.module;
  made.general = event_.general && site.module == event_.site.module;
  return made;
}

std::string quoted(Site site) {
  constexpr size_t kLongest = 48;
  std::string text;
  for (const std::string_view word : words(site.text())) text.append(text.empty() ? "" : " ").append(word);
  if (text.size() > kLongest) {
    size_t cut = kLongest - 3;
    while ((text[cut] & 0xC0) == 0x80) --cut;
    text.replace(cut, std::string::npos, "...");
  }
  return "`" + text + "`";
}

}  // namespace castlint
