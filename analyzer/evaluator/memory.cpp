#include "analyzer/evaluator/memory.h"

namespace castlint {

ValueRef Memory::recall(const Question& question, FunctionRef<ValueRef()> make, ValueRef meanwhile) {
  if (const auto [known, fresh] = answers_.try_emplace(question, {meanwhile}); !fresh) {
    if (known.asked != nullptr) running_.add(*known.asked);
    return known.value;
  }
  Inquiries outer = std::exchange(running_, {});
  Answer answer{make()};
  if (running_ != Inquiries()) outer.add(*(answer.asked = &inquiries_.emplace_back(running_)));
  running_ = std::move(outer);
  return (answers_[question] = answer).value;
}

}  // namespace castlint
