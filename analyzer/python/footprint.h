#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace castlint {

// While it lives, it records all that its thread reads of a project. That says when a result can be used again.
class Footprint {
 public:
  // A part of a module, known by a hash: see `Module::changes_since`.
  struct Part {
    uint32_t key;
    uint64_t content;  // of its module
    auto operator<=>(const Part&) const = default;
  };

  // Something that the project's index was asked, whose answer an edit to any file may change.
  struct Question {
    enum Kind : uint32_t { Rebound, StarSource, Subclasses, Settings };  // the last is for `ConfigFiles`
    Kind kind;
    uint32_t module;
    uint32_t name;
    uint32_t answer;
    auto operator<=>(const Question&) const = default;
  };

  struct Record {
    std::vector<Part> parts;
    std::vector<Question> questions;
    bool complete = true;
    std::vector<const Record*> included{};
  };

  // While it lives, the reader promises to use no position in a file, and nothing of a unit but what the module's shape
  // holds, unless it asks the module for that unit. Any other reader depends on the whole of each file that it touches.
  class ByUnit {
   public:
    explicit ByUnit(bool promised = true) : outer_(std::exchange(by_unit_, promised)) {}
    ByUnit(const ByUnit&) = delete;
    ByUnit& operator=(const ByUnit&) = delete;
    ~ByUnit() { by_unit_ = outer_; }

   private:
    bool outer_;
  };

  Footprint() : outer_(std::exchange(current_, this)) {}
  Footprint(const Footprint&) = delete;
  Footprint& operator=(const Footprint&) = delete;
  ~Footprint() { current_ = outer_; }

  static bool is_kept() { return current_ != nullptr; }
  static bool by_unit() { return by_unit_; }
  static void read(uint32_t key, uint64_t content) {
    if (current_ != nullptr && std::exchange(current_->recent_[key % kRecent], key) != key)
      current_->record_.parts.push_back({key, content});
  }
  static void asked(const Question& question) {
    if (current_ != nullptr) current_->record_.questions.push_back(question);
  }
  // For what is too rare to be worth tracking: the result is then never used again.
  static void lose_track() {
    if (current_ != nullptr) current_->record_.complete = false;
  }
  // For a result that was worked out earlier, and is used here. It must outlive what is taken.
  static void include(const Record& other) {
    if (current_ != nullptr) current_->record_.included.push_back(&other);
  }

  // Sorted, and with nothing twice.
  Record take();
  // Likewise, with all that it includes written out.
  Record take_whole();

 private:
  static constexpr size_t kRecent = 512;
  static inline thread_local Footprint* current_ = nullptr;
  static inline thread_local bool by_unit_ = false;

  Footprint* outer_;
  Record record_;
  std::array<uint32_t, kRecent> recent_{};  // no key is 0
};

}  // namespace castlint
