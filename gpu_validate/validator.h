#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/source/process.h"
#include "fixers/fix.h"

namespace castlint {

struct ValidatorOptions {
  std::string python{};         // empty to look for one
  std::string device = "auto";  // or "cuda", or "cpu"
  std::string project{};        // nothing under this folder is imported, installed packages aside
  std::chrono::seconds start_patience{180};
  std::chrono::seconds job_patience{60};
};

// Runs rewrites on real tensors, in one worker that is started on first use. Equal rewrites are run once.
class Validator {
 public:
  explicit Validator(ValidatorOptions options) : options_(std::move(options)) {}
  Validator(const Validator&) = delete;
  Validator& operator=(const Validator&) = delete;
  ~Validator();

  // Throws Error only when a GPU was asked for and there is none.
  const Verdict& validate(const Rewrite& rewrite);
  // Sets the fix's verdict to the worst of its rewrites'.
  void validate(Fix& fix);
  // Why no worker could be started; empty when one was, or none was needed.
  const std::string& unavailable() const { return unavailable_; }

 private:
  void unpack_worker();
  void start();
  void start_with(const std::string& python);
  Verdict run(const std::string& job);

  ValidatorOptions options_;
  std::string folder_;
  std::unique_ptr<Process> worker_;
  std::string torch_;
  bool cuda_ = false;
  std::string unavailable_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace castlint
