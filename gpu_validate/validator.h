#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/process.h"
#include "fixers/fix.h"
#include "gpu_validate/program_run.h"

namespace castlint {

struct ValidatorOptions {
  std::string python{};         // empty to look for one
  bool python_by_flag = false;  // only then may it be a file that git tracks
  std::string device = "auto";  // or "cuda", or "cpu"
  std::string project{};        // nothing under this folder is imported, installed packages aside
  std::chrono::seconds start_patience{180};
  std::chrono::seconds job_patience{60};
  std::string cache{};  // a folder for the results of C++ rewrites; empty for none
  bool exhaustive = false;
  std::function<void(std::string_view)> progress = [](std::string_view) {};  // given "" when the work is done
  std::function<void(std::string_view)> warn = [](std::string_view) {};
};

// Runs rewrites on real tensors, in one worker that is started on first use. Equal rewrites are run once.
class Validator {
 public:
  explicit Validator(ValidatorOptions options) : options_(std::move(options)) {}
  Validator(const Validator&) = delete;
  Validator& operator=(const Validator&) = delete;
  ~Validator() { stop(); }

  // Throws Error when a GPU was asked for and there is none. Otherwise the worker starts when it is needed.
  void require_device();
  const Verdict& validate(const Rewrite& rewrite);
  // Sets each fix's verdict to the worst of its rewrites'. All C++ among them is compiled in one batch.
  void validate(std::span<Fix* const> fixes);
  // Throws ProgramError when the unchanged program fails. The worker is gone afterwards.
  ProgramResult run_program(const ProgramJob& job);
  // Why no worker could be started; empty when one was, or none was needed.
  const std::string& unavailable() const { return unavailable_; }
  // Whether some Python had a PyTorch, even one that did not start.
  bool found_torch() const { return found_torch_; }

 private:
  void unpack_worker();
  std::vector<std::string> pythons() const;
  void start();
  void stop();
  void start_with(const std::string& python);
  bool ready();
  void compile(const std::vector<std::string>& jobs);
  Verdict run(const std::string& job, std::chrono::seconds patience);

  ValidatorOptions options_;
  std::string folder_;
  std::unique_ptr<Process> worker_;
  std::string torch_;
  bool cuda_ = false;
  std::string gpu_problem_;  // why a GPU that is there cannot be used
  bool found_torch_ = false;
  std::string started_;  // the Python that has started a worker
  std::string unavailable_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace castlint
