#include "analyzer/config/releases.h"

#include <regex>

#include "base/text.h"

namespace castlint {
namespace {

constexpr size_t kLongestSpecifier = 400;  // bounds the recursion of std::regex

// A version as it is written in a specifier.
struct Bound {
  std::vector<int> parts;
  bool early = false;  // a pre-release or development release
  bool late = false;   // a post-release, or one with a fourth number
  bool wild = false;

  Version release() const { return prefix(3, 0); }
  // The first release that does not begin with its first `count` numbers.
  Version after(size_t count) const { return prefix(std::min<size_t>(count, 3), 1); }
  Version lowest() const {
    const Version own = release();
    if (!early) return own;
    if (own.patch > 0) return {own.major, own.minor, own.patch - 1};
    return own.minor > 0 ? Version{own.major, own.minor - 1} : Version{std::max(own.major - 1, 0)};
  }
  Version end() const { return after(wild ? parts.size() : 3); }

  Version prefix(size_t count, int step) const {
    std::vector<int> kept = parts;
    kept.resize(count);
    kept.back() += step;
    kept.resize(3);
    return {kept[0], kept[1], kept[2]};
  }
};

std::optional<Bound> read_bound(const std::string& text) {
  static const std::regex kVersion(
      R"(v?(\d{1,8}(?:\.\d{1,8})*)(?:(\.?\*)|([-_.]?(?:a|b|c|rc|alpha|beta|pre|preview)[-_.]?\d*)?)"
      R"((-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+[a-z0-9._-]+)?))");
  std::smatch found;
  if (!std::regex_match(text, found, kVersion)) return std::nullopt;
  Bound bound{{}, found[3].matched || (found[5].matched && !found[4].matched), found[4].matched, found[2].matched};
  const std::string numbers = found[1];
  for (const std::string_view part : split(numbers, '.')) bound.parts.push_back(std::stoi(std::string(part)));
  bound.late = bound.late || bound.parts.size() > 3;
  return bound;
}

// The releases that compare so. `=` is conda's, and `~` and `^` are Poetry's.
std::optional<Releases> compared(std::string_view comparison, const Bound& bound) {
  const auto range = [](std::optional<Version> lowest, std::optional<Version> below) {
    return Releases({lowest, below});
  };
  const size_t count = bound.parts.size();
  const bool between = bound.early || bound.late;
  if (one_of(comparison, {"==", "==="})) return range(bound.lowest(), bound.end());
  if (comparison == "!=") return between ? Releases() : range({}, bound.release()) | range(bound.end(), {});
  if (comparison == ">=") return range(bound.lowest(), {});
  if (comparison == ">") return range(between || bound.wild ? bound.lowest() : bound.end(), {});
  if (comparison == "<=") return range({}, bound.end());
  if (comparison == "<") return range({}, bound.late ? bound.end() : bound.release());
  if (comparison == "~=" && count > 1) return range(bound.lowest(), bound.after(count - 1));
  if (comparison == "=") return range(bound.lowest(), bound.after(count));
  if (comparison == "~") return range(bound.lowest(), bound.after(std::min<size_t>(count, 2)));
  if (comparison != "^") return std::nullopt;
  const size_t zeros = std::ranges::find_if(bound.parts, [](int part) { return part != 0; }) - bound.parts.begin();
  return range(bound.lowest(), bound.after(std::min(zeros + 1, count)));
}

// Reads comparisons that must all hold. `exact` are those that mean `==`, and `own` those that PEP 440 lacks.
std::optional<Releases> all_comparisons(std::string_view written, std::initializer_list<std::string_view> exact,
                                        std::initializer_list<std::string_view> own) {
  static const std::regex kComparison(R"(\s*([<>=!~^]*)\s*([^\s,<>=!~^]+)\s*,?\s*)");
  if (written.size() > kLongestSpecifier) return std::nullopt;
  Releases all;
  std::smatch found;
  for (std::string rest = lowercase(trim(written)); !rest.empty(); rest = found.suffix().str()) {
    if (!std::regex_search(rest, found, kComparison, std::regex_constants::match_continuous)) return std::nullopt;
    const std::string comparison = one_of(found.str(1), exact) ? "==" : found.str(1);
    if (!one_of(comparison, {"==", "===", "!=", ">=", ">", "<=", "<", "~="}) && !one_of(comparison, own))
      return std::nullopt;
    if (found.str(2) == "*") continue;
    const std::optional<Bound> bound = read_bound(found.str(2));
    const std::optional<Releases> one = bound ? compared(comparison, *bound) : std::nullopt;
    if (!one) return std::nullopt;
    all = all & *one;
  }
  return all;
}

std::optional<Releases> any_alternative(std::string_view text, std::initializer_list<std::string_view> exact,
                                        std::initializer_list<std::string_view> own) {
  std::optional<Releases> any;
  const std::string single = replace_all(text, "||", "|");
  for (const std::string_view alternative : split(single, '|')) {
    const std::optional<Releases> one = all_comparisons(alternative, exact, own);
    if (!one) return std::nullopt;
    any = any ? *any | *one : *one;
  }
  return any;
}

// A missing bound is none at all.
VersionRange spanning(const VersionRange& a, const VersionRange& b) {
  return {std::min(a.lowest, b.lowest), a.below && b.below ? std::max(a.below, b.below) : std::nullopt};
}

}  // namespace

std::optional<Releases> Releases::of_pep440(std::string_view text) { return all_comparisons(text, {}, {}); }

std::optional<Releases> Releases::of_poetry(std::string_view text) {
  return any_alternative(text, {"", "="}, {"~", "^"});
}

std::optional<Releases> Releases::of_conda(std::string_view text) { return any_alternative(text, {""}, {"="}); }

Releases Releases::operator&(const Releases& other) const {
  Releases both;
  both.ranges_.clear();
  for (const VersionRange& a : ranges_) {
    for (const VersionRange& b : other.ranges_) {
      const VersionRange range{std::max(a.lowest, b.lowest),
                               a.below && b.below ? std::min(a.below, b.below) : std::max(a.below, b.below)};
      if (!range.below || range.lowest < range.below) both.ranges_.push_back(range);
    }
  }
  return both;
}

Releases Releases::operator|(const Releases& other) const {
  std::vector<VersionRange> all = ranges_;
  all.insert(all.end(), other.ranges_.begin(), other.ranges_.end());
  std::ranges::sort(all, {}, &VersionRange::lowest);
  Releases either;
  std::vector<VersionRange>& apart = either.ranges_ = {};
  for (const VersionRange& range : all) {
    if (apart.empty() || (apart.back().below && apart.back().below <= range.lowest)) {
      apart.push_back(range);
    } else {
      apart.back() = spanning(apart.back(), range);
    }
  }
  return either;
}

bool Releases::has(Version release) const {
  return std::ranges::any_of(
      ranges_, [&](const VersionRange& range) { return range.lowest <= release && !range.all_before(release); });
}

VersionRange Releases::hull() const {
  VersionRange all = ranges_.front();
  for (const VersionRange& range : ranges_) all = spanning(all, range);
  // `!=2.1` and `<2 || >=2.2` have no bound, yet speak of old releases.
  return all.known() || ranges_.size() == 1 ? all : kAnyRelease;
}

VersionRange widened(const VersionRange& a, const VersionRange& b) {
  if (!a.known() && !b.known()) return {};
  const VersionRange all = a.known() && b.known() ? spanning(a, b) : VersionRange{std::max(a.lowest, b.lowest), {}};
  return all.known() ? all : kAnyRelease;
}

}  // namespace castlint
