#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/python/syntax.h"

namespace castlint {

// What is known of the expression in a hole, which decides the operands that the validator tries.
struct OperandSpec {
  std::vector<std::string> kinds{};  // as named in gpu_validate/worker/operands.py
  std::string dtype{};               // of a tensor or array, when it is known
  std::string literal{};             // the user's own literal, which reaches the validator as data
  bool pure = false;                 // it may be evaluated any number of times
  // For a variable whose definition is rewritten too: what it holds before and after, as pairs of templates.
  std::vector<std::pair<std::string, std::string>> meanings{};

  auto operator<=>(const OperandSpec&) const = default;
};

struct Hole {
  std::string name;
  OperandSpec spec;
  const Node* node = nullptr;  // the expression that stays as it is written
  std::string text{};          // or else what is written for it afterwards
};

// One change to one expression. The edit and the validation job are both made from it, so what ran is what is written.
// Templates are Python in which `$name` is a hole and `torch` is the module, however the file spells it.
struct Rewrite {
  const Node* node = nullptr;
  std::string before{};
  std::string after{};
  std::vector<Hole> holes{};
  // An exact rewrite changes nothing observable. A corrective one repairs a fault, and has this to say what was meant.
  std::string reference{};
  // For the validator alone: code in which `$it` stands for each side, when the fault shows only in its use.
  std::string context{};
  bool statement = false;  // the sides are statements, and what counts is the first hole afterwards
  bool unwritten = false;  // the result is uninitialised memory, so its elements are not compared
  // What an unsafe rewrite takes to be at its default, so the validator does not vary it: "dtype", "device" or
  // "autocast", or "gpu" when its operands lie on the current one.
  std::vector<std::string> assumes{};
  // For a rewrite of C++, which has no node: where it stands. Its templates use the tensor `x`, and have no holes.
  std::optional<Span> cpp{};
  // Likewise for a repair of a training loop. Its templates are whole programs, which show that kind of fault.
  std::optional<Span> training{};

  // A hole includes its parentheses, and so does an expression that is its own hole.
  Span span() const {
    if (cpp) return *cpp;
    if (training) return *training;
    return std::ranges::find(holes, node, &Hole::node) != holes.end() ? node->outer : node->span;
  }

  // Adds a hole for `expression` and returns its placeholder.
  std::string hole(const Node& expression, OperandSpec spec) {
    holes.push_back({std::string(1, static_cast<char>('a' + holes.size() % 26)) + std::string(holes.size() / 26, 'z'),
                     std::move(spec), &expression});
    return "$" + holes.back().name;
  }
};

}  // namespace castlint
