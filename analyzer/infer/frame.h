#pragma once

#include <vector>

#include "analyzer/infer/event.h"
#include "analyzer/infer/store.h"
#include "analyzer/torch/libraries.h"

namespace castlint {

// The ways out of a function or loop that have been met so far.
struct Exits {
  Mark mark;
  std::vector<Outcome> outcomes{};
};

struct Loop {
  Exits breaks;
  Exits continues;
  size_t branch_depth = 0;
  bool unrolled = false;
};

// One running piece of code: a call, a statement of a module, or a statement of a class.
struct Frame {
  const Module* module = nullptr;
  const Tree* tree = nullptr;
  int32_t scope = 0;
  Cell locals = kNoCell;
  Frame* parent = nullptr;  // the frame whose variables it closes over
  const Closure* function = nullptr;
  ValueRef receiver = nullptr;

  // Outside a function: the object whose fields are the names that it binds, and the unit that it stands in.
  uint32_t names = 0;
  const Unit* unit = nullptr;
  const Class* cls = nullptr;
  size_t member = 0;

  bool general = false;
  bool relies_on_assumption = false;  // it took a branch because of something that is not proved
  Exits* returns = nullptr;
  Loop* loop = nullptr;
  ValueRef yielded = nullptr;
  const Ambient* at_yield = nullptr;  // in a generator that makes a context
};

enum class Flavour : uint8_t { Plain, Property, Static, ClassMethod };

// A `def` or lambda that has been executed.
struct Closure {
  Site site;
  const Tree* tree = nullptr;
  Frame* frame = nullptr;
  const Class* owner = nullptr;
  std::span<const ValueRef> defaults{};  // one for each parameter, null where there is none
  std::span<const ValueRef> contexts{};  // decorators that run it inside a context, such as autocast
  Flavour flavour = Flavour::Plain;
  bool makes_context = false;  // it is a generator under `contextmanager`
};

struct Class {
  // A statement of the body: a unit that is parsed on demand, or a node of the class's own tree.
  struct Member {
    const Unit* unit = nullptr;
    const Node* node = nullptr;
  };

  Site site;
  const Tree* tree = nullptr;
  Frame* frame = nullptr;
  const Unit* unit = nullptr;
  std::vector<Member> members{};
  std::vector<const Class*> order{};  // itself and its bases in the project, as methods are looked up
  std::string_view library_base{};    // the first base that a modelled library supplies
  bool has_unknown_base = false;
  bool dataclass = false;
  bool skipped = false;  // a decorator keeps its tests off this machine
  ValueRef value = nullptr;
  const Body* body = nullptr;  // when its members are units
  size_t first_member = 0;     // among those of all classes

  std::string_view name() const { return site.node->text(); }
  bool derives_from(const Class* base) const { return std::find(order.begin(), order.end(), base) != order.end(); }
};

// The row of an object of a library's class, or of a subclass.
inline LibraryRow row_of(const Value& value) {
  if (!value.is(Kind::Instance)) return {};
  return library_row(value.cls != nullptr ? value.cls->library_base : value.text);
}

}  // namespace castlint
