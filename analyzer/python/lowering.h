#pragma once

#include <tree_sitter/api.h>

#include <string_view>
#include <vector>

#include "analyzer/python/blanking.h"
#include "analyzer/python/syntax.h"

namespace castlint {

// Turns tree-sitter's tree into a compact one, and repairs what the grammar groups wrongly.
class Lowering {
 public:
  Lowering(std::string_view source, const BlankedText& blanked) : source_(source), blanked_(blanked) {}

  Tree run(TSNode root);

 private:
  // A node before it has its place in the array.
  struct Draft {
    NodeKind kind = NodeKind::Absent;
    Span span{};
    std::vector<Draft> children{};
    Op op = Op::Plain;
    std::string_view text{};
    Span outer = span;

    bool bare(NodeKind other) const { return kind == other && outer == span; }
  };

  // A tree-sitter node with what is asked of it most.
  struct Part {
    TSNode node;
    std::string_view type;
    Span span;
    bool named;
  };
  using Parts = std::vector<Part>;

  // Counts one level of nesting while it lives.
  class Nesting {
   public:
    explicit Nesting(int& depth) : depth_(++depth) {}
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    int& depth_;
  };

  template <typename... Drafts>
  static Draft make(NodeKind kind, Span span, Drafts&&... children) {
    Draft draft{kind, span};
    draft.children.reserve(sizeof...(children));
    (draft.children.push_back(std::forward<Drafts>(children)), ...);
    return draft;
  }
  static Draft tagged(Draft draft, Op op, std::string_view text = {});

  Span span_of(TSNode node) const;
  Parts parts(const Part& whole, bool named_only = false);
  Parts named(const Part& whole) { return parts(whole, true); }
  std::string_view text(Span span) const { return source_.substr(span.begin, span.size()); }
  std::string_view keep(std::string text);
  Draft leaf(NodeKind kind, Span span) const { return tagged({kind, span}, Op::Plain, text(span)); }
  Draft refuse(Span span, std::string_view why);
  void place(Draft& draft, size_t index);

  // lower_expressions.cpp
  Draft expression(const Part& part);
  Draft dispatch(const Part& part);
  Draft item(const Part& part);
  const BlankedText::Star* star_before(Span span) const;
  Draft sequence(NodeKind kind, Span span, const Parts& items, size_t first = 0);
  Draft number(const Part& part);
  Draft string(const Part& part);
  void string_pieces(const Part& part, Draft& whole);
  Draft field(const Part& part);
  Draft call(const Part& part);
  Draft subscript(const Part& part);
  Draft slice(const Part& part);
  Draft binary(const Part& part);
  static Draft combine(Op op, Draft left, Draft right);
  Draft compare(const Part& part);
  Draft conditional(const Part& part);
  Draft comprehension(const Part& part, Op op);
  Draft group(const Part& part);

  // lower_statements.cpp
  Draft block(const Part& part);
  Draft statement(const Part& part);
  Draft expression_statement(const Part& part);
  Draft assignment(const Part& part);
  Draft import(const Part& part);
  Draft branches(const Part& part);
  Draft loop(const Part& part);
  Draft attempt(const Part& part);
  Draft with(const Part& part);
  static Draft lift_alias(Draft& value);
  Draft match(const Part& part);
  void captures(const Part& pattern, Draft& names);
  Draft definition(const Part& part, Draft decorators);
  Draft parameters(const Part& part);

  static constexpr int kMaxDepth = 500;

  std::string_view source_;
  const BlankedText& blanked_;
  TSTreeCursor cursor_{};
  Tree tree_;
  int depth_ = 0;
};

}  // namespace castlint
