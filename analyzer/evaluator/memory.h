#pragma once

#include <deque>

#include "analyzer/infer/machine.h"
#include "base/flat_map.h"
#include "base/function_ref.h"

namespace castlint {

// Answers that an evaluator works out once, for all the roots of its module: imported names, classes, what
// constructors leave behind, and the flags that stand for tests. An answer brings along what was asked of the machine
// on the way to it, so a root learns the same whether or not it was the first to ask.
class Memory {
 public:
  struct Question {
    uint32_t subject;
    uint64_t detail;
    std::string_view text;

    bool operator==(const Question&) const = default;
    struct Hash {
      size_t operator()(const Question& key) const noexcept {
        return (key.detail * 31 + key.subject) * 1000003 + NameSet::hash(key.text);
      }
    };
  };

  explicit Memory(Inquiries& running) : running_(running) {}

  // The question's text must outlive the evaluator. While `make` runs, the answer is `meanwhile`.
  ValueRef recall(const Question& question, FunctionRef<ValueRef()> make, ValueRef meanwhile = nullptr);
  bool knows(const Question& question) const { return answers_.find(question) != nullptr; }

 private:
  struct Answer {
    ValueRef value = nullptr;
    const Inquiries* asked = nullptr;
  };

  Inquiries& running_;
  FlatMap<Question, Answer, Question::Hash> answers_{256};
  std::deque<Inquiries> inquiries_;
};

}  // namespace castlint
