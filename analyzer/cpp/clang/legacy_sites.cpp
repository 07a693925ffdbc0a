#include "analyzer/cpp/clang/legacy_sites.h"

#include <set>

#include "analyzer/cpp/text_scan.h"
#include "analyzer/torch/factories.h"
#include "base/text.h"

namespace castlint {

using namespace clang;

namespace {

using Kind = CppFact::Kind;
using Use = CppFact::Use;

bool is_type_call(const CppCall& call) {
  return call.name == "type" && call.receiver != nullptr && call.arguments.empty() &&
         is_tensor(call.receiver->getType());
}
bool is_backend_call(const CppCall& call) {
  return call.of_torch && one_of(call.name, {"CUDA", "CPU"}) && call.arguments.size() == 1;
}
bool is_legacy_type(const Expr* expression) { return torch_type(expression) == "DeprecatedTypeProperties"; }

class Finder {
 public:
  explicit Finder(CppUnit& unit) : unit_(unit) {}

  void visit(const Stmt* code) {
    if (code == nullptr) return;
    if (const auto* declaration = dyn_cast<DeclStmt>(code); declaration != nullptr && declaration->isSingleDecl()) {
      // Every dispatch macro starts so.
      const auto* variable = dyn_cast<VarDecl>(declaration->getSingleDecl());
      if (variable != nullptr && variable->hasInit() && variable->getNameAsString() == "the_type" &&
          variable->getLocation().isMacroID())
        uses_[written(variable->getInit())] = Use::Dispatch;
    }
    if (const CppCall call = call_of(code)) {
      if (one_of(call.name, {"==", "!="}) && call.arguments.size() == 2) comparison(call);
      give_options(call);
      if (call.receiver != nullptr && one_of(call.name, {"type", "data"})) member(call);
      if (is_backend_call(call)) {
        const Location place = unit_.place(call.expression);
        unit_.add({.kind = Kind::BackendCall,
                   .place = place,
                   .use = uses_[call.expression],
                   .name = call.name,
                   .first = unit_.piece(call.arguments[0], place.file)});
      }
    }
    for (const Stmt* child : code->children()) visit(child);
  }

 private:
  // The member's name, with its empty brackets when they are written beside it.
  Location name_and_brackets(const CppCall& call) const {
    Location place = unit_.token(call.name_at);
    if (place.file != nullptr)
      place.span.end = std::max(place.span.end, skip_empty_call(place.file->text(), place.span.end));
    return place;
  }

  void member(const CppCall& call) {
    const QualType type = call.receiver->getType();
    const bool typed = call.name == "data" && !call.type_argument.isNull();
    if (type.isNull() || (!typed && call.name != "type")) return;
    if (!is_tensor(type)) {
      const bool known = !type->isDependentType() && !call.receiver->containsErrors();
      return unit_.add({known ? Kind::Foreign : Kind::Unseen, unit_.token(call.name_at), Use::Covered});
    }
    if (typed) return unit_.add({Kind::DataCall, unit_.token(call.name_at)});
    if (!call.arguments.empty() || done_.contains(call.expression)) return;
    unit_.add({Kind::TypeCall, name_and_brackets(call), uses_[call.expression]});
  }

  // A legacy type among the arguments of a PyTorch function stands for options.
  void give_options(const CppCall& call) {
    const bool takes_options = (call.of_torch && !is_backend_call(call) && call.name != "toString") ||
                               (call.receiver != nullptr && is_tensor(call.receiver->getType()));
    if (call.name == "toScalarType" && call.receiver != nullptr && uses_[call.expression] == Use::Options)
      uses_[call.receiver] = Use::Options;
    for (const Expr* argument : takes_options ? call.arguments : std::vector<const Expr*>()) {
      if (is_legacy_type(argument)) uses_[argument] = Use::Options;
    }
    if (!call.of_torch || call.arguments.size() < 2 || !is_legacy_type(call.arguments[0]) ||
        torch_factory("torch." + call.name) == nullptr)
      return;
    const CppCall type = call_of(call.arguments[0]);
    const Location place = unit_.place(call.expression);
    uses_[call.arguments[0]] = Use::Covered;
    unit_.add({.kind = Kind::TypeFirst,
               .place = place,
               .name = call.name,
               .whole = unit_.piece(call.arguments.back(), place.file),
               .first = unit_.piece(call.arguments[0], place.file),
               .second = is_backend_call(type) ? unit_.piece(type.arguments[0], place.file) : Span()});
  }

  void comparison(const CppCall& call) {
    const CppCall left = call_of(call.arguments[0]);
    const CppCall right = call_of(call.arguments[1]);
    if (is_type_call(left) && is_type_call(right)) return two_types(call, left, right);
    for (const bool flipped : {false, true}) {
      const CppCall& subject = flipped ? right : left;
      const CppCall& other = flipped ? left : right;
      const auto* text = dyn_cast<StringLiteral>(call.arguments[flipped ? 0 : 1]);
      const bool shown = subject.name == "toString" && subject.receiver != nullptr &&
                         (is_tensor(subject.receiver->getType()) || is_legacy_type(subject.receiver));
      if (!(is_type_call(subject) && is_backend_call(other)) && !(shown && text != nullptr && text->isOrdinary()))
        continue;
      const CppCall inner = shown && is_type_call(call_of(subject.receiver)) ? call_of(subject.receiver) : subject;
      const Location start = unit_.token(inner.name_at);
      const Location end = name_and_brackets(subject);
      const bool editable =
          is_tensor(inner.receiver->getType()) && start.file == end.file && start.span.begin <= end.span.begin;
      uses_[inner.expression] = uses_[other.expression] = Use::Covered;
      unit_.add({.kind = Kind::TypeComparison,
                 .place = unit_.token(call.name_at),
                 .name = shown ? text->getString().str() : other.name,
                 .whole = unit_.piece(call.arguments[flipped ? 0 : 1], start.file),
                 .first = editable && start.file == unit_.token(call.name_at).file
                              ? Span{start.span.begin, end.span.end}
                              : Span(),
                 .second = shown ? Span() : unit_.piece(other.arguments[0], start.file)});
    }
  }

  void two_types(const CppCall& call, const CppCall& left, const CppCall& right) {
    // C++20 may rewrite `a != b` into a negated `==`, which is then met again inside it.
    if (!done_.insert(left.expression).second || !done_.insert(right.expression).second) return;
    const Location first = name_and_brackets(left);
    const Location second = name_and_brackets(right);
    for (const Location& place : {first, second}) {
      unit_.add({.kind = Kind::TypeCall,
                 .place = place,
                 .use = first.file == second.file ? Use::Compared : Use::Other,
                 .name = call.name,
                 .whole = unit_.piece(call.expression, place.file),
                 .first = first.span,
                 .second = second.span});
    }
  }

  CppUnit& unit_;
  std::map<const Expr*, Use> uses_;
  std::set<const Expr*> done_;
};

}  // namespace

void find_legacy_sites(CppUnit& unit, const Stmt* code) { Finder(unit).visit(code); }

}  // namespace castlint
