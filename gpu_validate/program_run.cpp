#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/signals.h"
#include "gpu_validate/validator.h"

namespace castlint {
namespace {

using nlohmann::json;

json files_of(const ProgramJob& job) {
  json files = json::array();
  size_t count = 0;
  for (const ProgramFile& file : job.files) {
    json sites = json::array();
    for (const ProgramSite& site : file.sites)
      sites.push_back({{"id", count++},
                       {"begin", site.span.begin},
                       {"end", site.span.end},
                       {"valued", site.valued},
                       {"unwritten", site.unwritten}});
    json& one = files.emplace_back(json{{"path", file.before->path()}, {"sites", sites}});
    if (const std::string bytes = file.after->bytes(); file.sites.empty()) {
      one["bytes"] = std::vector<uint8_t>(bytes.begin(), bytes.end());
    } else {
      one.update({{"before", file.before->text()}, {"after", file.after->text()}});
    }
  }
  return files;
}

std::optional<ProgramResult::Difference> difference_of(const json& found) {
  if (found.is_null()) return std::nullopt;
  return {{found["site"].is_number() ? std::optional(found["site"].get<size_t>()) : std::nullopt, found["step"],
           found["detail"]}};
}

}  // namespace

ProgramResult Validator::run_program(const ProgramJob& job) {
  require_device();
  if (!ready()) throw Error(fmt::format("nothing was run: {}", unavailable_));
  const json request{{"command", job.command},
                     {"steps", job.steps},
                     {"folder", job.folder},
                     {"ignored", job.ignored},
                     {"files", files_of(job)},
                     {"project", options_.project},
                     {"device", options_.device},
                     {"environment", own_environment()},
                     {"python_first", !options_.python.empty()}};
  const DeferredSignals deferred;
  json answer;
  try {
    worker_->send(request.dump(-1, ' ', true, json::error_handler_t::replace));
    while (!DeferredSignals::waiting() &&
           (answer = json::parse(worker_->receive(std::chrono::hours(1)))).contains("progress"))
      options_.progress(answer["progress"].get<std::string>());
  } catch (const Error& error) {
    answer = {{"detail", fmt::format("the worker failed: {}", error.what())}};
  }
  options_.progress("");
  // Once its input ends, the worker ends the program and removes the copies.
  worker_->finish();
  stop();
  if (!answer.contains("states")) throw ProgramError(answer.is_object() ? answer.value("detail", "") : "");
  return {answer["states"], answer["steps"], difference_of(answer["difference"]), difference_of(answer["noise"]),
          answer["failure"]};
}

}  // namespace castlint
