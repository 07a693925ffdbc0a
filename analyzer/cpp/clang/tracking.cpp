#include "analyzer/cpp/clang/tracking.h"

#include <clang/AST/StmtCXX.h>

#include "analyzer/cpp/clang/tensors.h"
#include "base/text.h"

namespace castlint {

using namespace clang;

namespace {

using Kind = CppFact::Kind;

bool any_under(const Stmt* code, llvm::function_ref<bool(const Stmt*)> test) {
  return code != nullptr && (test(code) || std::ranges::any_of(code->children(), [&](const Stmt* child) {
                               return any_under(child, test);
                             }));
}

// Any condition on types counts, and so does one that did not parse or that a variable holds.
bool may_test_dtype(const Expr* condition) {
  return any_under(condition, [](const Stmt* code) {
    const auto* expression = dyn_cast<Expr>(code);
    if (expression == nullptr) return false;
    const auto* name = dyn_cast<DeclRefExpr>(code);
    const bool flag = name != nullptr && name->getType()->isBooleanType();
    return flag || expression->containsErrors() || expression->isValueDependent() ||
           isa<UnaryExprOrTypeTraitExpr>(code) || call_of(code).name == "element_size" ||
           one_of(torch_type(expression), {"ScalarType", "TypeMeta", "DeprecatedTypeProperties"});
  });
}

bool never_completes(const Stmt* code) {
  if (const auto* block = dyn_cast_or_null<CompoundStmt>(code))
    return !block->body_empty() && never_completes(block->body_back());
  if (const auto* once = dyn_cast_or_null<DoStmt>(code)) return never_completes(once->getBody());
  const auto* expression = dyn_cast_or_null<Expr>(code);
  const auto* call = expression != nullptr ? dyn_cast<CallExpr>(expression->IgnoreImplicit()) : nullptr;
  return isa_and_nonnull<ReturnStmt, ContinueStmt>(code) ||
         (expression != nullptr && isa<CXXThrowExpr>(expression->IgnoreImplicit())) ||
         (call != nullptr && call->getDirectCallee() != nullptr && call->getDirectCallee()->isNoReturn());
}

// The element type of a buffer. A struct counts when all of its fields are alike.
Dtype buffer_dtype(const Expr* pointer) {
  while (isa<ExplicitCastExpr>(pointer) && pointer->getType()->isVoidPointerType())
    pointer = written(cast<ExplicitCastExpr>(pointer)->getSubExpr());
  if (pointer->getType().isNull() || (!pointer->getType()->isPointerType() && !pointer->getType()->isArrayType()))
    return Dtype::Unknown;
  const Type* element = pointer->getType()->getPointeeOrArrayElementType()->getBaseElementTypeUnsafe();
  const Dtype own = element_dtype(QualType(element, 0), true);
  const RecordDecl* record = element->getAsRecordDecl();
  if (own != Dtype::Unknown || record == nullptr || record->field_empty()) return own;
  const Dtype first = element_dtype(record->field_begin()->getType(), true);
  return std::ranges::all_of(record->fields(),
                             [&](const FieldDecl* field) { return element_dtype(field->getType(), true) == first; })
             ? first
             : Dtype::Unknown;
}

class Tracker {
 public:
  explicit Tracker(CppUnit& unit) : unit_(unit), reader_(unit) {}

  void visit(const Stmt* code) {
    if (code == nullptr) return;
    if (const auto* choice = dyn_cast<IfStmt>(code))
      return branches(choice->getCond(), choice->getThen(), choice->getElse(), choice);
    if (const auto* choice = dyn_cast<ConditionalOperator>(code))
      return branches(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr(), nullptr);
    if (const auto* declarations = dyn_cast<DeclStmt>(code)) return declare(*declarations);
    const auto* once = dyn_cast<DoStmt>(code);
    const bool plain_block = once != nullptr && once->getDoLoc().isMacroID();
    if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt, SwitchStmt, CXXTryStmt, LambdaExpr>(code) && !plain_block)
      return region(code);
    for (const Stmt* child : code->children()) visit(child);
    if (const CppCall call = call_of(code)) after_call(call);
    const auto* exit = dyn_cast<ReturnStmt>(code);
    if (exit == nullptr || exit->getRetValue() == nullptr) return;
    if (const TensorState result = reader_.read(exit->getRetValue());
        result.widening != nullptr && is_tensor(exit->getRetValue()->getType()))
      unit_.add(*result.widening);
  }

 private:
  struct Dispatch {
    TensorState on;
    Location place;
  };

  void declare(const DeclStmt& declarations) {
    for (const Decl* declaration : declarations.decls()) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      if (variable == nullptr || !variable->hasInit() || variable->isStaticLocal()) continue;
      const Expr* value = written(variable->getInit());
      visit(variable->getInit());
      if (variable->getNameAsString() == "the_type") dispatch_ = Dispatch{reader_.read(value), unit_.place(value)};
      const bool list = !variable->getType()->isPointerType() && torch_type(variable->getType()).empty() &&
                        contains(variable->getType().getCanonicalType().getAsString(), "at::Tensor");
      TensorState state = list ? host_member(value) : reader_.read(value);
      if (state.dtype == Dtype::Unknown && state.dtype_of == nullptr) state.dtype_of = variable;
      // A reference to a tensor that can be assigned is that tensor under another name.
      if (variable->getType()->isLValueReferenceType() &&
          !variable->getType().getNonReferenceType().isConstQualified() && variable_of(value) != nullptr) {
        forget(variable_of(value));
      } else if (list || variable->getType()->isPointerType() || !torch_type(variable->getType()).empty()) {
        reader_.variables[variable] = state;
      }
    }
  }

  // A tensor on the CPU that a list, or a list of lists, is made of.
  TensorState host_member(const Expr* list) const {
    list = written(list);
    if (!isa<InitListExpr, CXXConstructExpr, CXXFunctionalCastExpr>(list) || is_tensor(list->getType()))
      return reader_.read(list);
    for (const Stmt* child : list->children()) {
      TensorState member = isa_and_nonnull<Expr>(child) ? host_member(cast<Expr>(child)) : TensorState();
      if (member.device == DeviceKind::Cpu) return member;
    }
    return {};
  }

  void forget(const ValueDecl* variable) {
    if (variable == nullptr) return;
    std::erase_if(reader_.variables, [&](const auto& entry) { return entry.second.dtype_of == variable; });
    reader_.variables[variable] = {};
    reader_.variables[variable].has_dtype = reader_.variables[variable].has_device = true;
  }

  // The variables that a call may bind to something else.
  static std::vector<const ValueDecl*> rebound_by(const Stmt* code) {
    if (const auto* address = dyn_cast<UnaryOperator>(code); address != nullptr && address->getOpcode() == UO_AddrOf)
      return {variable_of(written(address->getSubExpr()))};
    const CppCall call = call_of(code);
    if (call.name == "=") {
      const CppCall element = call_of(call.arguments[0]);
      const bool listed = element.name == "[]" && !is_tensor(element.arguments[0]->getType());
      return {variable_of(listed ? element.arguments[0] : call.arguments[0])};
    }
    if (call.receiver != nullptr && one_of(call.name, {"set_data", "set_", "swap", "clear", "reset"}))
      return {variable_of(call.receiver)};
    const auto* plain = dyn_cast<CallExpr>(code);
    const FunctionDecl* callee =
        plain != nullptr && !isa<CXXOperatorCallExpr>(plain) ? plain->getDirectCallee() : nullptr;
    std::vector<const ValueDecl*> rebound;
    for (size_t i = 0;
         callee != nullptr && !call.of_torch && i < std::min<size_t>(callee->getNumParams(), call.arguments.size());
         ++i) {
      const QualType type = callee->getParamDecl(i)->getType();
      if (type->isLValueReferenceType() && !type.getNonReferenceType().isConstQualified())
        rebound.push_back(variable_of(call.arguments[i]));
    }
    return rebound;
  }

  void forget_assigned(const Stmt* code) {
    any_under(code, [this](const Stmt* part) {
      for (const ValueDecl* variable : rebound_by(part)) forget(variable);
      return false;
    });
  }

  // Code that runs any number of times.
  void region(const Stmt* code) {
    forget_assigned(code);
    const auto outer = std::tuple(reader_.variables, dispatch_, tested_);
    const auto* cases = dyn_cast<SwitchStmt>(code);
    // The real dispatch macros switch on their own variable.
    const bool own = cases != nullptr && unit_.sources.isInSystemMacro(cases->getSwitchLoc());
    tested_ = tested_ || (cases != nullptr && !own);
    for (const Stmt* child : code->children()) visit(child);
    std::tie(reader_.variables, dispatch_, tested_) = outer;
  }

  void branches(const Expr* condition, const Stmt* yes, const Stmt* no, const IfStmt* statement) {
    if (statement != nullptr) visit(statement->getInit());
    visit(condition);
    const auto before = reader_.variables;
    const bool was_tested = tested_;
    const bool tests =
        condition == nullptr || may_test_dtype(condition) || (statement != nullptr && statement->isConstexpr());
    for (const bool side : {true, false}) {
      tested_ = was_tested || tests;
      if (condition != nullptr) learn(condition, side);
      visit(side ? yes : no);
      reader_.variables = before;
    }
    forget_assigned(yes);
    forget_assigned(no);
    const bool leaves = statement != nullptr && never_completes(yes);
    if (leaves && condition != nullptr) learn(condition, false);
    // After an early return, the rest of the function stands under the test. A failed check rules nothing else out.
    tested_ = was_tested || (tests && leaves && any_under(yes, [](const Stmt* part) { return isa<ReturnStmt>(part); }));
  }

  void learn(const Expr* condition, bool holds) {
    condition = written(condition);
    if (const auto* negation = dyn_cast<UnaryOperator>(condition);
        negation != nullptr && negation->getOpcode() == UO_LNot)
      return learn(negation->getSubExpr(), !holds);
    if (const auto* cast = dyn_cast<ExplicitCastExpr>(condition)) return learn(cast->getSubExpr(), holds);
    const CppCall call = call_of(condition);
    if (call.name == "__builtin_expect") return learn(call.arguments[0], holds);
    if (call.name == (holds ? "&&" : "||")) return learn(call.arguments[0], holds), learn(call.arguments[1], holds);
    if (call.name != (holds ? "==" : "!=") || call.arguments.size() != 2) return;
    for (size_t side = 0; side < 2; ++side) {
      CppCall subject = call_of(call.arguments[side]);
      if (subject.name == "scalarType") subject = call_of(subject.receiver);
      const ValueDecl* tensor =
          one_of(subject.name, {"scalar_type", "dtype", "type"}) ? variable_of(subject.receiver) : nullptr;
      const Dtype dtype = dtype_constant(call.arguments[1 - side], unit_.context);
      if (tensor == nullptr || dtype == Dtype::Unknown || !is_tensor(tensor->getType())) continue;
      TensorState state = reader_.read(subject.receiver);
      state.dtype = dtype;
      state.by_default = false;
      state.made = {};
      state.typed = unit_.place(condition);
      reader_.variables[tensor] = state;
    }
  }

  void access(const CppCall& call) {
    TensorState tensor = reader_.read(call.receiver);
    tensor.dispatched = dispatch_ && tensor.dtype_of != nullptr && tensor.dtype_of == dispatch_->on.dtype_of &&
                        dispatch_->on.dtype == Dtype::Unknown;
    const auto* alias = call.type_argument->getAs<TypedefType>();
    const bool varies = dispatch_ && dispatch_->on.dtype == Dtype::Unknown && dispatch_->on.dtype_of != nullptr;
    unit_.add({.kind = Kind::Access,
               .place = unit_.token(call.name_at),
               .name = call.name,
               .tensor = tensor,
               .element = element_dtype(call.type_argument),
               .as_dispatched = varies && alias != nullptr && alias->getDecl()->getName() == "scalar_t" &&
                                unit_.sources.isInSystemMacro(alias->getDecl()->getBeginLoc()),
               .tested = tested_,
               .other = dispatch_ ? dispatch_->place : Location()});
  }

  void from_blob(const CppCall& call) {
    const Location place = unit_.place(call.expression);
    const Expr* last = call.arguments.back();
    const bool lone = dtype_constant(last, unit_.context) != Dtype::Unknown;
    const TensorState tensor = reader_.with_options({{.dtype = Dtype::Float32, .by_default = true}},
                                                    llvm::ArrayRef(call.arguments).drop_front(2));
    unit_.add({.kind = Kind::FromBlob,
               .place = place,
               .whole = call.arguments.size() == 2 ? unit_.piece(call.expression, place.file) : Span(),
               .first = lone ? unit_.piece(last, place.file) : Span(),
               .tensor = tensor,
               .element = buffer_dtype(call.arguments[0]),
               .tested = tested_});
  }

  bool is_launch(const CppCall& call) const {
    const SourceLocation end = unit_.sources.getSpellingLoc(call.expression->getEndLoc());
    const Files::Text* text = unit_.files.text_at(unit_.sources, end);
    return text != nullptr && std::ranges::count(text->launch_ends, unit_.sources.getFileOffset(end)) > 0;
  }

  void after_call(const CppCall& call) {
    const bool item = call.name == "item" && call.receiver != nullptr && is_tensor(call.receiver->getType());
    if ((is_access(call) || item) && !call.type_argument.isNull()) access(call);
    if (call.of_torch && call.name == "from_blob" && call.arguments.size() >= 2) from_blob(call);
    const bool launch = is_launch(call);
    const bool nccl = call.receiver != nullptr && torch_type(call.receiver) == "ProcessGroupNCCL";
    for (const Expr* argument : launch || nccl ? call.arguments : std::vector<const Expr*>()) {
      const bool memory = (!argument->getType().isNull() && argument->getType()->isPointerType()) ||
                          is_access(call_of(argument)) || contains(torch_type(argument), "Accessor");
      const TensorState tensor = host_member(argument);
      if (tensor.device != DeviceKind::Cpu || (launch && (!memory || isa<StringLiteral>(argument)))) continue;
      unit_.add({.kind = launch ? Kind::Launch : Kind::Collective,
                 .place = unit_.place(launch ? argument : call.expression),
                 .name = call.name,
                 .tensor = tensor});
    }
    const ValueDecl* target = call.name == "=" ? variable_of(call.arguments[0]) : nullptr;
    const TensorState assigned = target != nullptr ? reader_.read(call.arguments[1]) : TensorState();
    for (const ValueDecl* variable : rebound_by(call.expression)) forget(variable);
    if (target != nullptr && assigned.dtype_of != target && !torch_type(target->getType()).empty())
      reader_.variables[target] = assigned;
    if (call.name == "push_back" && variable_of(call.receiver) != nullptr && call.arguments.size() == 1 &&
        is_tensor(call.arguments[0]->getType())) {
      if (const TensorState added = reader_.read(call.arguments[0]); added.device == DeviceKind::Cpu)
        reader_.variables[variable_of(call.receiver)] = added;
    }
  }

  CppUnit& unit_;
  TensorReader reader_;
  std::optional<Dispatch> dispatch_;
  bool tested_ = false;
};

}  // namespace

void track_function(CppUnit& unit, const Stmt* body) { Tracker(unit).visit(body); }

}  // namespace castlint
