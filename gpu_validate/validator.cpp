#include "gpu_validate/validator.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "gpu_validate/interpreters.h"
#include "gpu_validate/tracked.h"

namespace castlint {

extern const std::string_view kWorkerFiles;  // embedded by the build: "\f", a name, a line break, the file, and so on

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::chrono::seconds kLongPatience{3600};  // for a compiler, or for every float32

std::string line_of(const json& message) { return message.dump(-1, ' ', true, json::error_handler_t::replace); }

std::string job_of(const Rewrite& rewrite, bool exhaustive) {
  json holes = json::object();
  for (const Hole& hole : rewrite.holes) {
    const OperandSpec& spec = hole.spec;
    holes[hole.name] = {{"kinds", spec.kinds},
                        {"dtype", spec.dtype},
                        {"literal", spec.literal},
                        {"pure", spec.pure},
                        {"meanings", spec.meanings}};
  }
  return line_of({{"before", rewrite.before},
                  {"after", rewrite.after},
                  {"reference", rewrite.reference},
                  {"holes", holes},
                  {"assumes", rewrite.assumes},
                  {"unwritten", rewrite.unwritten},
                  {"context", rewrite.context},
                  {"statement", rewrite.statement},
                  {"cpp", rewrite.cpp.has_value()},
                  {"training", rewrite.training.has_value()},
                  {"exhaustive", exhaustive}});
}

Verdict verdict_of(const json& answer, const std::string& torch) {
  Verdict verdict{Status::NotRun,
                  answer.value("device", ""),
                  torch,
                  answer.value("detail", ""),
                  answer.value("trials", uint64_t{0}),
                  answer.value("elements", uint64_t{0}),
                  answer.value("operands", ""),
                  answer.value("largest_error", 0.0),
                  answer.value("largest_ulp", uint64_t{0}),
                  false,
                  answer.value("program", "")};
  for (const Status status : {Status::Confirmed, Status::CpuTwin, Status::Refuted}) {
    if (status_name(status) == answer.value("status", "")) verdict.status = status;
  }
  verdict.failed = verdict.status == Status::NotRun;
  return verdict;
}

// Start-up scripts of the interpreter may print before the worker can stop them.
json next_answer(Process& worker, std::chrono::seconds patience) {
  for (int skipped = 0; skipped < 1000; ++skipped) {
    json answer = json::parse(worker.receive(patience), nullptr, false);
    if (answer.is_object()) return answer;
  }
  throw Error("it prints something other than answers");
}

}  // namespace

void Validator::stop() {
  worker_.reset();
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(std::exchange(folder_, {}), ignored);
}

void Validator::unpack_worker() {
  std::error_code error;
  std::string pattern = fs::temp_directory_path(error) / "castlint-XXXXXX";
  if (error || mkdtemp(pattern.data()) == nullptr) throw Error("no temporary folder could be made");
  folder_ = pattern;
  const fs::path package = fs::path(folder_) / "castlint_worker";
  fs::create_directory(package, error);
  for (const std::string_view file : split(kWorkerFiles.substr(1), '\f')) {
    const size_t name = file.find('\n');
    if (!(std::ofstream(package / file.substr(0, name)) << file.substr(name + 1) << std::flush))
      throw Error("the temporary folder cannot be written");
  }
}

void Validator::start_with(const std::string& python) {
  // Named outright, the folder is on the path even where Python is told to leave the working directory off it.
  const std::string bootstrap =
      "import sys, runpy; sys.path.insert(0, '.'); runpy.run_module('castlint_worker', run_name='__main__')";
  const json given{{"device", options_.device},
                   {"project", options_.project},
                   {"folder", folder_},
                   {"cache", options_.cache},
                   {"kernels", own_folder() + "/../lib/castlint/libcastlint_kernels.so"}};
  worker_ = std::make_unique<Process>(std::vector<std::string>{python, "-c", bootstrap, line_of(given)},
                                      worker_environment(options_.project), folder_);
  json hello = next_answer(*worker_, options_.start_patience);
  // The worker says so before it imports PyTorch, which may crash or hang.
  found_torch_ = found_torch_ || hello.contains("found") || hello.contains("torch");
  if (hello.contains("found")) hello = next_answer(*worker_, options_.start_patience);
  if (!hello.contains("torch")) throw Error(hello.value("error", "it did not start"));
  torch_ = hello.value("torch", "");
  cuda_ = hello.value("cuda", false);
  gpu_problem_ = hello.value("gpu_problem", "");
  if (started_.empty() && !gpu_problem_.empty() && options_.device == "auto")
    options_.warn(fmt::format("the GPU cannot be used, so rewrites run on the CPU: {}", gpu_problem_));
  started_ = python;
}

std::vector<std::string> Validator::pythons() const {
  if (!started_.empty()) return {started_};
  if (options_.python.empty()) return candidate_pythons(options_.project);
  return {program_path(options_.python)};
}

void Validator::start() {
  const bool named = !options_.python.empty();
  std::string cause = "no Python with PyTorch was found; name one with --python";
  for (const std::string& python : pythons()) {
    const bool found_before = found_torch_;
    try {
      if (!options_.python_by_flag && (named || shares_repository(python, options_.project))) refuse_tracked(python);
      unpack_worker();
      return start_with(python);
    } catch (const Error& error) {
      stop();
      // What is wrong with the first PyTorch says more than that other Pythons have none.
      const bool lacks_torch = contains(error.what(), "No module named 'torch'");
      if (named || !started_.empty() || (!found_before && !lacks_torch))
        cause = fmt::format("{}: {}", python, error.what());
    }
  }
  unavailable_ = cause;
}

bool Validator::ready() {
  if (!worker_ && unavailable_.empty()) {
    options_.progress("Starting PyTorch");
    start();
    options_.progress("");
  }
  return worker_ != nullptr;
}

void Validator::require_device() {
  if (options_.device != "cuda" || (ready() && cuda_)) return;
  const std::string seen = gpu_problem_.empty() ? "sees none" : "cannot use it: " + gpu_problem_;
  throw Error(fmt::format("--device cuda needs a GPU, but {}",
                          worker_ ? fmt::format("PyTorch {} {}", torch_, seen) : unavailable_));
}

Verdict Validator::run(const std::string& job, std::chrono::seconds patience) {
  require_device();
  if (!ready()) return {.detail = unavailable_, .failed = found_torch_};
  try {
    worker_->send(job);
    const json answer = next_answer(*worker_, patience);
    if (answer.value("restart", false)) stop();
    return verdict_of(answer, torch_);
  } catch (const Error& error) {
    stop();  // the next job gets a new one
    const bool killed = contains(error.what(), "signal 9");
    return {.torch = torch_,
            .detail = fmt::format("the worker failed: {}{}", error.what(), killed ? ", as when memory runs out" : ""),
            .failed = true};
  }
}

void Validator::compile(const std::vector<std::string>& jobs) {
  if (jobs.empty() || !ready()) return;
  options_.progress(fmt::format("Compiling {} C++ rewrites against libtorch", jobs.size()));
  run(fmt::format(R"({{"compile": [{}]}})", join(jobs, ", ")), kLongPatience);
}

const Verdict& Validator::validate(const Rewrite& rewrite) {
  const std::string job = job_of(rewrite, options_.exhaustive);
  if (const auto known = verdicts_.find(job); known != verdicts_.end()) return known->second;
  return verdicts_[job] = run(job, rewrite.cpp || options_.exhaustive ? kLongPatience : options_.job_patience);
}

void Validator::validate(std::span<Fix* const> fixes) {
  std::map<std::string, const Rewrite*> fresh;
  std::vector<std::string> cpp;
  for (const Fix* fix : fixes) {
    for (const Rewrite& rewrite : fix->rewrites) {
      const std::string job = job_of(rewrite, options_.exhaustive);
      if (!verdicts_.contains(job) && fresh.emplace(job, &rewrite).second && rewrite.cpp) cpp.push_back(job);
    }
  }
  compile(cpp);
  size_t done = 0;
  for (const auto& [job, rewrite] : fresh) {
    if (ready()) options_.progress(fmt::format("Validating rewrite {} of {}", ++done, fresh.size()));
    validate(*rewrite);
  }
  options_.progress("");
  for (Fix* fix : fixes) {
    if (!fix->no_numbers.empty())
      fix->validation = Verdict{.detail = "no numbers to run: the fix is " + fix->no_numbers};
    for (const Rewrite& rewrite : fix->rewrites) {
      const Verdict& verdict = validate(rewrite);
      const auto badness = [](const Verdict& one) { return std::pair(one.status, one.failed); };
      if (!fix->validation || badness(verdict) > badness(*fix->validation)) fix->validation = verdict;
    }
  }
}

}  // namespace castlint
