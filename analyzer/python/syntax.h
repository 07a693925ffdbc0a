#pragma once

#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/python/outline.h"
#include "analyzer/source/span.h"

namespace castlint {

// Each comment lists the node's children; `?` marks one that may be Absent.
enum class NodeKind : uint8_t {
  Absent,
  Opaque,  // an expression that is not looked into
  Name,
  Integer,
  Float,
  String,  // its text is the value
  Bytes,
  FormatString,  // String or Field...
  Field,         // value; Op::Plain without conversion or specifier, Op::Echo for `{x=}`
  True,
  False,
  None,
  Ellipsis,
  Attribute,      // value
  Subscript,      // value, index
  Slice,          // lower?, upper?, step?
  Call,           // callee, argument...
  Keyword,        // value
  Starred,        // value
  DoubleStarred,  // value
  Unary,          // operand
  Binary,         // left, right
  Logical,        // left, right
  Compare,        // left, Comparison...
  Comparison,     // right
  Conditional,    // body, test, otherwise
  Walrus,         // target, value
  Await,          // value
  Yield,          // value?; Op::From for `yield from`
  Tuple,
  List,
  Set,
  Dict,           // Pair or DoubleStarred...
  Pair,           // key, value
  Comprehension,  // element, ForClause or IfClause...
  ForClause,      // target, iterable
  IfClause,       // test
  Lambda,         // as Function, with an expression for a body
  Block,
  Expression,  // value
  Assign,      // target..., value
  Annotated,   // target, annotation, value?
  Augmented,   // target, value
  Return,      // value?
  Raise,       // value...
  Assert,      // test, message...
  Delete,      // target...
  Pass,
  Break,
  Continue,
  Global,      // Name...
  Nonlocal,    // Name...
  Import,      // Alias...
  ImportFrom,  // Alias...; its text is the module, with leading dots
  Alias,       // the Name that it binds?; its text is what is imported, and Op::As says that it is renamed
  If,          // (test, Block)..., Block?
  For,         // target, iterable, Block, Block?
  While,       // test, Block, Block?
  Try,         // Block, Handler..., Block?, Block?
  Handler,     // type?, Name?, Block
  With,        // WithItem..., Block
  WithItem,    // context, target?
  Match,       // subject, Case...
  Case,        // Tuple of captured Names, guard?, Block
  Function,    // Name?, Tuple of decorators, Tuple of Parameters, return annotation?, Block
  Parameter,   // Name, annotation?, default?
  Class,       // Name, Tuple of decorators, Tuple of bases, Block
};

// clang-format off
enum class Op : uint8_t {
  Plain,
  Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power, MatMul, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight,
  Negate, Positive, Invert, Not, And, Or,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Is, IsNot, In, NotIn,
  ToList, ToSet, ToDict, ToGenerator,
  KeywordOnly, Variadic, VariadicKeywords,
  Formatted, Echo, From, As,
  Store,  // on a Name that is bound here
};
// clang-format on

// One node of a tree. A node's children lie side by side in the same array, and are reached by relative index.
struct Node {
  static constexpr int32_t kNotLocal = -1;

  NodeKind kind = NodeKind::Absent;
  Op op = Op::Plain;
  bool binds = false;  // it is, or holds, a Name that is bound
  // For a Name: its index in Tree::variables, or kNotLocal. For a Function or Lambda: its index in Tree::scopes.
  int32_t index = kNotLocal;
  Span span;
  Span outer;  // with the parentheses around it
  int32_t first_child = 0;
  uint32_t size = 0;
  int32_t to_parent = 0;
  uint32_t text_size = 0;
  const char* text_data = nullptr;

  explicit operator bool() const { return kind != NodeKind::Absent; }
  bool is(NodeKind other) const { return kind == other; }
  std::string_view text() const { return {text_data, text_size}; }
  std::span<const Node> children() const { return {this + first_child, size}; }
  const Node& operator[](size_t child) const { return this[first_child + static_cast<ptrdiff_t>(child)]; }
  const Node& back() const { return (*this)[size - 1]; }
  const Node* parent() const { return to_parent == 0 ? nullptr : this + to_parent; }
  bool parenthesised() const { return outer != span; }

  // Of a Function, Lambda or Class.
  std::span<const Node> decorators() const { return (*this)[1].children(); }
  std::span<const Node> parameters() const { return (*this)[2].children(); }
  std::span<const Node> bases() const { return (*this)[2].children(); }
  const Node& body() const { return back(); }
};

// A local variable of a function or comprehension.
struct Variable {
  std::string_view name;
  int32_t scope = 0;
  uint32_t slot = 0;
  uint32_t bindings = 0;
  bool temporary = false;      // of a comprehension
  bool set_elsewhere = false;  // by `nonlocal`
};

// Scope 0 is the unit itself, whose only variables are those of its comprehensions.
struct Scope {
  uint32_t slots = 0;
  uint32_t size = 0;  // in nodes
  bool generator = false;
  bool encloses = false;  // it defines functions or classes, which may outlive a call
};

// The syntax of one unit. Its first node is a Block, which is empty when there is a problem.
struct Tree {
  std::vector<Node> nodes;
  std::vector<Scope> scopes{};
  std::vector<Variable> variables{};
  std::forward_list<std::string> strings{};
  SyntaxProblem problem{};

  const Node& root() const { return nodes.front(); }
};

// Calls `visit` on `node` and everything under it, in source order. Depth is bounded by the lowering.
template <typename Visit>
void walk(const Node& node, const Visit& visit) {
  visit(node);
  for (const Node& child : node.children()) walk(child, visit);
}

}  // namespace castlint
