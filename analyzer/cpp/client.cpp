#include "analyzer/cpp/client.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/process.h"

namespace castlint {
namespace {

using Kind = CppFact::Kind;

bool is_member_site(const CppFact& fact) {
  return fact.kind == Kind::TypeCall || fact.kind == Kind::DataCall || fact.kind == Kind::Foreign ||
         fact.kind == Kind::Unseen;
}

// A place in a macro, template or header is seen many times. The best evidence speaks for it, and says whether the
// rest agrees.
void reconcile(std::span<CppFact> visits, std::vector<CppFact>& kept) {
  const auto weight = [](const CppFact& fact) {
    return std::tuple(is_member_site(fact), fact.kind != Kind::Unseen, fact.proved, fact.kind != Kind::Foreign,
                      fact.use == CppFact::Use::Dispatch);
  };
  CppFact best = *std::ranges::max_element(visits, {}, weight);
  bool foreign = false;
  for (const CppFact& visit : visits) {
    foreign = foreign || visit.kind == Kind::Foreign;
    if (is_member_site(visit) && visit.proved && visit.kind != Kind::Unseen &&
        (visit.kind != best.kind || visit.use != best.use))
      best.unanimous = false;
  }
  if (is_member_site(best)) kept.push_back(best);
  for (CppFact& visit : visits) {
    if (is_member_site(visit)) continue;
    visit.unanimous = !foreign && std::ranges::all_of(visits, [&](const CppFact& other) {
      return other.kind != visit.kind ||
             (other.use == visit.use && (other.element == visit.element || visit.kind == Kind::Access));
    });
    kept.push_back(visit);
  }
}

}  // namespace

std::string find_clang_helper() {
  const char* named = std::getenv("CASTLINT_CLANG");
  const std::string path = named != nullptr ? named : own_folder() + "/castlint-clang";
  return access(path.c_str(), X_OK) == 0 ? path : "";
}

CppResult read_cpp(const std::string& helper, const CppProject& project, const std::vector<CppRequest>& requests,
                   std::chrono::seconds patience, std::map<uint64_t, std::string>& known) {
  std::vector<std::vector<CppFact>> answers(requests.size());
  std::vector<std::string> failures(requests.size());
  std::vector<std::pair<uint64_t, std::string>> fresh(requests.size());
  std::error_code ignored;
  const uint64_t build = hash_of(helper, std::filesystem::last_write_time(helper, ignored).time_since_epoch().count());
  parallel_for(requests.size(), default_thread_count(), [&](size_t index) {
    try {
      const std::string request = serialise(requests[index]);
      uint64_t key = hash_of(request, build);
      for (const std::string& path : requests[index].files)
        key = hash_of(project.source(path) != nullptr ? project.source(path)->text() : "", key);
      std::string answer = known.contains(key) ? known.at(key) : "";
      if (answer.empty()) {
        Process process({helper}, {}, ".");
        process.send(request);
        answer = process.receive(patience);
      }
      answers[index] = read_facts(answer, [&](const std::string& path) { return project.source(path); });
      // The real headers may change unseen.
      if (requests[index].build_folder.empty() && !known.contains(key)) fresh[index] = {key, std::move(answer)};
    } catch (const Error& error) {
      failures[index] = std::string("castlint-clang failed: ") + error.what();
    }
  });
  CppResult result;
  std::erase_if(fresh, [](const auto& entry) { return entry.second.empty(); });
  result.news = !fresh.empty();
  if (known.size() + fresh.size() > 4 * project.size()) known.clear();  // most are then of older texts
  known.insert(fresh.begin(), fresh.end());
  std::vector<CppFact> all;
  for (size_t index = 0; index < requests.size(); ++index) {
    if (!failures[index].empty()) result.failures[requests[index].path] = failures[index];
    std::ranges::move(answers[index], std::back_inserter(all));
  }
  const auto place = [](const CppFact& fact) {
    return std::pair(std::string_view(fact.place.file->path()), fact.place.span.begin);
  };
  std::ranges::stable_sort(all, {}, place);
  for (auto first = all.begin(); first != all.end();) {
    const auto last = std::find_if(first, all.end(), [&](const CppFact& fact) { return place(fact) != place(*first); });
    reconcile({first, last}, result.facts);
    first = last;
  }
  // A file that failed may use a header's macros in ways that were not seen.
  for (size_t index = 0; index < requests.size(); ++index) {
    for (CppFact& fact : failures[index].empty() ? std::span<CppFact>() : result.facts) {
      if (std::ranges::count(requests[index].files, fact.place.file->path()) > 0) fact.unanimous = false;
    }
  }
  return result;
}

}  // namespace castlint
