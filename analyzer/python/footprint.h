#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace castlint {

class Module;

// While it lives, it records all that its thread reads of a project. That says when a result can be used again.
class Footprint {
 public:
  // Something that the project's index was asked, whose answer an edit to any file may change.
  struct Question {
    enum Kind : uint32_t { Rebound, StarSource, Subclasses };
    Kind kind;
    uint32_t module;
    uint32_t name;
    uint32_t answer;
    auto operator<=>(const Question&) const = default;
  };

  Footprint() : outer_(std::exchange(current_, this)) {}
  Footprint(const Footprint&) = delete;
  Footprint& operator=(const Footprint&) = delete;
  ~Footprint() { current_ = outer_; }

  static void read(const Module* module) {
    if (current_ != nullptr && std::exchange(current_->last_, module) != module &&
        std::ranges::find(current_->modules, module) == current_->modules.end())
      current_->modules.push_back(module);
  }
  static void asked(const Question& question) {
    if (current_ != nullptr) current_->questions.push_back(question);
  }
  // For what is too rare to be worth tracking: the result is then never used again.
  static void lose_track() {
    if (current_ != nullptr) current_->complete = false;
  }

  std::vector<const Module*> modules;
  std::vector<Question> questions;
  bool complete = true;

 private:
  static inline thread_local Footprint* current_ = nullptr;
  Footprint* outer_;
  const Module* last_ = nullptr;
};

}  // namespace castlint
