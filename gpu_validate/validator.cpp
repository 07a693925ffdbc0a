#include "gpu_validate/validator.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "analyzer/source/error.h"
#include "analyzer/source/text.h"
#include "gpu_validate/interpreters.h"

namespace castlint {

extern const std::string_view kWorkerFiles;  // embedded by the build: "\f", a name, a line break, the file, and so on

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

std::string job_of(const Rewrite& rewrite) {
  json holes = json::object();
  for (const Hole& hole : rewrite.holes) {
    const OperandSpec& spec = hole.spec;
    holes[hole.name] = {{"kinds", spec.kinds},
                        {"dtype", spec.dtype},
                        {"literal", spec.literal},
                        {"pure", spec.pure},
                        {"meanings", spec.meanings}};
  }
  const json job{{"before", rewrite.before},       {"after", rewrite.after},
                 {"reference", rewrite.reference}, {"holes", holes},
                 {"assumes", rewrite.assumes},     {"unwritten", rewrite.unwritten},
                 {"context", rewrite.context},     {"statement", rewrite.statement}};
  return job.dump(-1, ' ', true, json::error_handler_t::replace);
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

Validator::~Validator() {
  worker_.reset();
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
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
  worker_ = std::make_unique<Process>(std::vector<std::string>{python, "-c", bootstrap, options_.device},
                                      worker_environment(options_.project), folder_);
  const json hello = next_answer(*worker_, options_.start_patience);
  if (!hello.contains("torch")) throw Error(hello.value("error", "it did not start"));
  torch_ = hello.value("torch", "");
  cuda_ = hello.value("cuda", false);
  options_.python = python;
}

void Validator::start() {
  std::string cause = "no Python was found";
  const bool named = !options_.python.empty();
  const std::string given = contains(options_.python, "/") ? fs::absolute(options_.python).string() : options_.python;
  for (const std::string& python : named ? std::vector{given} : candidate_pythons(options_.project)) {
    try {
      if (folder_.empty()) unpack_worker();
      return start_with(python);
    } catch (const Error& error) {
      worker_.reset();
      const bool lacks_torch = contains(error.what(), "No module named 'torch'");
      cause = lacks_torch && !named ? "no Python with PyTorch was found; name one with --python"
                                    : fmt::format("{}: {}", python, error.what());
    }
  }
  unavailable_ = cause;
}

Verdict Validator::run(const std::string& job) {
  if (!worker_ && unavailable_.empty()) start();
  if (options_.device == "cuda" && !cuda_) {
    throw Error(fmt::format("--device cuda needs a GPU, but {}",
                            worker_ ? fmt::format("PyTorch {} sees none", torch_) : unavailable_));
  }
  if (!worker_) return {.detail = unavailable_};
  try {
    worker_->send(job);
    const json answer = next_answer(*worker_, options_.job_patience);
    Verdict verdict{Status::NotRun, answer.value("device", ""), torch_, answer.value("detail", "")};
    for (const Status status : {Status::Confirmed, Status::CpuTwin, Status::Refuted}) {
      if (status_name(status) == answer.value("status", "")) verdict.status = status;
    }
    return verdict;
  } catch (const Error& error) {
    worker_.reset();  // the next job gets a new one
    return {.torch = torch_, .detail = fmt::format("the worker failed: {}", error.what())};
  }
}

const Verdict& Validator::validate(const Rewrite& rewrite) {
  const std::string job = job_of(rewrite);
  const auto known = verdicts_.find(job);
  return known != verdicts_.end() ? known->second : verdicts_.emplace(job, run(job)).first->second;
}

void Validator::validate(Fix& fix) {
  if (!fix.no_numbers.empty()) fix.validation = Verdict{.detail = "no numbers to run: the fix is " + fix.no_numbers};
  for (const Rewrite& rewrite : fix.rewrites) {
    const Verdict& verdict = validate(rewrite);
    if (!fix.validation || verdict.status > fix.validation->status) fix.validation = verdict;
  }
}

}  // namespace castlint
