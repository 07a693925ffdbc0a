#include "analyzer/cpp/clang/syntax.h"

#include <clang/Lex/Lexer.h>

#include "base/text.h"

namespace castlint {

using namespace clang;

namespace {

bool in_torch(const Decl* declaration) {
  std::string outermost;
  for (const DeclContext* scope = declaration->getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) outermost = space->getName();
  }
  return one_of(outermost, {"at", "c10", "torch", "caffe2", "c10d"});
}

template <typename Callee>
void name_call(CppCall& call, const Callee& callee, const DeclarationNameInfo& name) {
  call.name = name.getAsString();
  call.name_at = name.getLoc();
  if (!callee.template_arguments().empty() &&
      callee.template_arguments()[0].getArgument().getKind() == TemplateArgument::Type)
    call.type_argument = callee.template_arguments()[0].getArgument().getAsType();
}

void read_callee(CppCall& call, const Expr* callee) {
  if (const auto* member = dyn_cast<MemberExpr>(callee)) {
    name_call(call, *member, member->getMemberNameInfo());
    call.receiver = member->getBase();
  } else if (const auto* overloaded = dyn_cast<UnresolvedMemberExpr>(callee)) {
    name_call(call, *overloaded, overloaded->getMemberNameInfo());
    if (!overloaded->isImplicitAccess()) call.receiver = overloaded->getBase();
  } else if (const auto* deferred = dyn_cast<CXXDependentScopeMemberExpr>(callee)) {
    name_call(call, *deferred, deferred->getMemberNameInfo());
    if (!deferred->isImplicitAccess()) call.receiver = deferred->getBase();
  } else if (const auto* function = dyn_cast<DeclRefExpr>(callee)) {
    name_call(call, *function, function->getNameInfo());
    call.of_torch = in_torch(function->getDecl());
  } else if (const auto* lookup = dyn_cast<UnresolvedLookupExpr>(callee)) {
    name_call(call, *lookup, lookup->getNameInfo());
    call.of_torch = lookup->getNumDecls() > 0 && std::all_of(lookup->decls_begin(), lookup->decls_end(), in_torch);
  }
  if (call.receiver != nullptr) call.receiver = written(call.receiver);
}

}  // namespace

const Expr* written(const Expr* expression) {
  for (const Expr* last = nullptr; expression != last;) {
    last = expression;
    expression = expression->IgnoreUnlessSpelledInSource()->IgnoreParens();
    if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(expression)) expression = list->getSubExpr();
    // A conversion through a constructor that has default arguments.
    const auto* made = dyn_cast<CXXConstructExpr>(expression);
    if (made != nullptr && !isa<CXXTemporaryObjectExpr>(made) && made->getParenOrBraceRange().isInvalid() &&
        made->getNumArgs() > 0 && !made->getArg(0)->isDefaultArgument())
      expression = made->getArg(0);
  }
  return expression;
}

CppCall call_of(const Stmt* code) {
  CppCall call;
  llvm::ArrayRef<const Expr*> arguments;
  if (const auto* operation = dyn_cast_or_null<CXXOperatorCallExpr>(code)) {
    call = {.expression = operation,
            .name = getOperatorSpelling(operation->getOperator()),
            .name_at = operation->getOperatorLoc()};
    arguments = {operation->getArgs(), operation->getNumArgs()};
  } else if (const auto* binary = dyn_cast_or_null<BinaryOperator>(code)) {
    return {binary,
            binary->getOpcodeStr().str(),
            nullptr,
            {written(binary->getLHS()), written(binary->getRHS())},
            binary->getOperatorLoc()};
  } else if (const auto* rewritten = dyn_cast_or_null<CXXRewrittenBinaryOperator>(code)) {
    return {rewritten,
            rewritten->getOpcodeStr().str(),
            nullptr,
            {written(rewritten->getLHS()), written(rewritten->getRHS())},
            rewritten->getOperatorLoc()};
  } else if (const auto* plain = dyn_cast_or_null<CallExpr>(code)) {
    call.expression = plain;
    read_callee(call, plain->getCallee()->IgnoreParenImpCasts());
    arguments = {plain->getArgs(), plain->getNumArgs()};
  } else if (const auto* broken = dyn_cast_or_null<RecoveryExpr>(code);
             broken != nullptr && !broken->subExpressions().empty()) {
    call.expression = broken;
    read_callee(call, broken->subExpressions()[0]->IgnoreParenImpCasts());
    arguments = broken->subExpressions().drop_front();
  }
  for (const Expr* argument : arguments) {
    if (argument != nullptr && !argument->isDefaultArgument()) call.arguments.push_back(written(argument));
  }
  return call;
}

std::string torch_type(QualType type) {
  if (type.isNull()) return {};
  type = type.getNonReferenceType();
  const TagDecl* declaration = (type->isPointerType() ? type->getPointeeType() : type)->getAsTagDecl();
  return declaration != nullptr && in_torch(declaration) ? declaration->getNameAsString() : "";
}

Dtype element_dtype(QualType type, bool through_aliases) {
  if (type.isNull() || type->isDependentType()) return Dtype::Unknown;
  if (!through_aliases) {
    const auto* alias = type->getAs<TypedefType>();
    const auto* used = type->getAs<UsingType>();
    const std::string name = alias != nullptr  ? alias->getDecl()->getNameAsString()
                             : used != nullptr ? used->getFoundDecl()->getNameAsString()
                                               : "";
    const bool standard = name.empty() ||
                          (contains(name, "int") && name.ends_with("_t") && is_digit(name[name.size() - 3])) ||
                          one_of(name, {"Half", "BFloat16"});
    if (!standard || type->getAs<SubstTemplateTypeParmType>() != nullptr || type->getAs<DecltypeType>() != nullptr)
      return Dtype::Unknown;
  }
  if (!type->isPointerType() && torch_type(type) == "Half") return Dtype::Float16;
  if (!type->isPointerType() && torch_type(type) == "BFloat16") return Dtype::BFloat16;
  const auto* builtin = type->getAs<BuiltinType>();
  switch (builtin != nullptr ? builtin->getKind() : BuiltinType::Void) {
    case BuiltinType::Bool: return Dtype::Bool;
    case BuiltinType::UChar: return Dtype::UInt8;
    case BuiltinType::SChar: return Dtype::Int8;
    case BuiltinType::Short: return Dtype::Int16;
    case BuiltinType::Int: return Dtype::Int32;
    case BuiltinType::Long:
    case BuiltinType::LongLong: return Dtype::Int64;
    case BuiltinType::Float: return Dtype::Float32;
    case BuiltinType::Double: return Dtype::Float64;
    default: return Dtype::Unknown;
  }
}

Dtype dtype_constant(const Expr* expression, const ASTContext& context) {
  Expr::EvalResult result;
  if (torch_type(expression) != "ScalarType" || expression->isValueDependent() || !isa<DeclRefExpr>(expression) ||
      !expression->EvaluateAsInt(result, context))
    return Dtype::Unknown;
  for (const EnumConstantDecl* constant : cast<EnumDecl>(expression->getType()->getAsTagDecl())->enumerators()) {
    if (llvm::APSInt::isSameValue(constant->getInitVal(), result.Val.getInt()))
      return find_dtype(&DtypeInfo::legacy, constant->getNameAsString() + "Tensor");
  }
  return Dtype::Unknown;
}

Location CppUnit::token(SourceLocation at) const {
  at = sources.getSpellingLoc(at);
  const Files::Text* text = files.text_at(sources, at);
  if (text == nullptr) return {};
  const uint32_t begin = sources.getFileOffset(at);
  return {text->source.get(), {begin, begin + Lexer::MeasureTokenLength(at, sources, context.getLangOpts())}};
}

Span CppUnit::piece(const Expr* expression, const SourceFile* file) const {
  const SourceLocation begin = expression->getBeginLoc();
  const SourceLocation end = expression->getEndLoc();
  const Location first = token(begin);
  const Location last = token(end);
  // Both ends must have come through the same macro argument or body, or through none.
  const auto source_of = [&](SourceLocation at) {
    return at.isMacroID() ? sources.getImmediateExpansionRange(at).getBegin() : SourceLocation();
  };
  const bool together = file != nullptr && first.file == file && last.file == file &&
                        first.span.begin <= last.span.begin && source_of(begin) == source_of(end);
  return together ? Span{first.span.begin, last.span.end} : Span();
}

Location CppUnit::place(const Expr* expression) const {
  const Location first = token(expression->getBeginLoc());
  const Span whole = piece(expression, first.file);
  return whole.size() > 0 ? Location{first.file, whole} : first;
}

}  // namespace castlint
