#include "analyzer/cpp/clang/tensors.h"

#include "analyzer/torch/factories.h"
#include "analyzer/torch/ops.h"
#include "base/text.h"

namespace castlint {

using namespace clang;

namespace {

void take_dtype(TensorState& state, const TensorState& from) {
  std::tie(state.dtype, state.by_default, state.dtype_of, state.typed) =
      std::tie(from.dtype, from.by_default, from.dtype_of, from.typed);
  state.has_dtype = true;
  state.widening = nullptr;
}

void take_device(TensorState& state, DeviceKind device) {
  state.device = device;
  state.has_device = true;
}

TensorState on_device(DeviceKind device) {
  TensorState state;
  take_device(state, device);
  return state;
}

TensorState of_dtype(Dtype dtype, Location place) {
  TensorState state;
  take_dtype(state, {{.dtype = dtype, .typed = place}});
  return state;
}

TensorState anything() {
  TensorState state = on_device(DeviceKind::Unknown);
  state.has_dtype = true;
  return state;
}

constexpr std::pair<std::string_view, std::string_view> kOperators[] = {
    {"+", "add"}, {"-", "sub"}, {"*", "mul"}, {"/", "div"}, {"<", "lt"},
    {">", "gt"},  {"<=", "le"}, {">=", "ge"}, {"==", "eq"}, {"!=", "ne"}};

}  // namespace

const ValueDecl* variable_of(const Expr* expression) {
  const auto* name = dyn_cast_or_null<DeclRefExpr>(expression);
  return name != nullptr && isa<VarDecl>(name->getDecl()) ? name->getDecl() : nullptr;
}

bool is_access(const CppCall& call) {
  return call.receiver != nullptr && is_tensor(call.receiver->getType()) &&
         (call.name.ends_with("data_ptr") || contains(call.name, "accessor") ||
          (call.name == "data" && !call.type_argument.isNull()));
}

TensorState TensorReader::with_options(TensorState base, llvm::ArrayRef<const Expr*> arguments) const {
  for (const Expr* argument : arguments) {
    const QualType type = argument->getType();
    const std::string kind = torch_type(type);
    const bool unclear = type.isNull() || type->isDependentType() || argument->containsErrors() ||
                         contains(type.getAsString(), "optional");
    const bool options =
        one_of(kind, {"TensorOptions", "ScalarType", "TypeMeta", "Device", "DeviceType", "DeprecatedTypeProperties"}) ||
        isa<StringLiteral>(argument);
    if (!unclear && !options) continue;
    const TensorState given = unclear ? anything() : read(argument);
    if (given.has_dtype && !kind.starts_with("Device")) take_dtype(base, given);
    if (given.has_device && !one_of(kind, {"ScalarType", "TypeMeta"})) take_device(base, given.device);
  }
  return base;
}

// A call that builds options, or asks a tensor for some.
TensorState TensorReader::options_of(const CppCall& call) const {
  if (call.receiver == nullptr && one_of(call.name, {"CUDA", "CPU"}))
    return with_options(on_device(device_kind(lowercase(call.name))), call.arguments);
  TensorState state = call.receiver != nullptr ? read(call.receiver) : TensorState();
  if (call.receiver != nullptr && is_tensor(call.receiver->getType())) state.has_dtype = state.has_device = true;
  state.widening = nullptr;
  if (call.name == "pinned_memory") return take_device(state, DeviceKind::Unknown), state;
  if (call.name == "dtype" && !call.type_argument.isNull())
    take_dtype(state, of_dtype(element_dtype(call.type_argument), unit_.place(call.expression)));
  if (call.name == "device" && !call.arguments.empty()) take_device(state, read(call.arguments[0]).device);
  if (one_of(call.name, {"dtype", "toScalarType"}) && !call.arguments.empty())
    take_dtype(state, read(call.arguments[0]));
  const bool known = one_of(call.name, {"options", "dtype", "device", "scalar_type", "type", "scalarType",
                                        "toScalarType", "layout", "requires_grad", "memory_format"});
  return known && (call.of_torch || call.receiver != nullptr) ? state : anything();
}

TensorState TensorReader::factory(const CppCall& call) const {
  const Factory* row = torch_factory("torch." + call.name);
  const bool like = call.name.ends_with("_like");
  if ((row == nullptr && !like) || call.arguments.empty()) return op(call, call.arguments, call.name);
  TensorState made = like ? read(call.arguments[0]) : on_device(DeviceKind::Cpu);
  if (!like && row->dtype == DtypeFrom::Default) take_dtype(made, {{.dtype = Dtype::Float32, .by_default = true}});
  made.widening = nullptr;
  made.dimensioned =
      like ? made.dimensioned
           : !isa<InitListExpr>(call.arguments[0]) || cast<InitListExpr>(call.arguments[0])->getNumInits() > 0;
  if (const auto* sizes = dyn_cast<CXXConstructExpr>(call.arguments[0]); sizes != nullptr && sizes->getNumArgs() == 0)
    made.dimensioned = false;
  made.made = unit_.place(call.expression);
  const bool type_first = torch_type(call.arguments[0]) == "DeprecatedTypeProperties";
  const llvm::ArrayRef<const Expr*> rest = llvm::ArrayRef(call.arguments).drop_front(type_first ? 0 : 1);
  // Options in braces are not looked into.
  const bool braced = !type_first && call.name != "randint" && std::ranges::any_of(rest, [](const Expr* one) {
    return isa<InitListExpr>(one) ||
           (isa<CXXConstructExpr>(one) && cast<CXXConstructExpr>(one)->isListInitialization());
  });
  return braced ? TensorState() : with_options(made, rest);
}

TensorState TensorReader::op(const CppCall& call, const std::vector<const Expr*>& operands,
                             std::string_view name) const {
  const OpInfo* row = find_method(name);
  if (row == nullptr) row = find_op("torch." + std::string(name));
  const auto typed = [](const Expr* one) {
    return one_of(torch_type(one), {"ScalarType", "TypeMeta", "TensorOptions"}) || one->containsErrors() ||
           one->isTypeDependent();
  };
  std::vector<TensorState> tensors;
  bool fraction = false;
  for (const Expr* operand : operands) {
    if (is_tensor(operand->getType())) tensors.push_back(read(operand));
    fraction = fraction ||
               (!is_tensor(operand->getType()) && !operand->getType().isNull() && !operand->getType()->isIntegerType());
  }
  if (row == nullptr || tensors.empty() || std::ranges::any_of(operands, typed)) return {};
  TensorState result = tensors[0];
  if (row->returns == Returns::Self || row->returns == Returns::View) return result;
  if (row->returns == Returns::Tensor) {
    // Masks and indices have their dtype whatever is given, and reductions of one tensor follow from its own.
    const bool reduces = tensors.size() == 1 && row->shaping == Shaping::Reduce && !fraction;
    const Dtype dtype = row->result(reduces ? result.dtype : Dtype::Unknown, Dtype::Unknown);
    if (dtype != Dtype::Unknown) return of_dtype(dtype, unit_.place(call.expression));
  }
  if (row->returns != Returns::Tensor || row->combine != Combine::Promote) {
    const bool kept = row->returns == Returns::Tensor &&
                      row->result(Dtype::Float16, Dtype::Float32) == Dtype::Float16 && is_float(result.dtype) &&
                      tensors.size() == 1;
    if (!kept || row->shaping == Shaping::Reduce || row->shaping == Shaping::Loss) return {};
    return result;
  }
  result.dtype_of = nullptr;
  result.made = {};
  for (const TensorState& other : llvm::ArrayRef(tensors).drop_front()) {
    const TensorState& half = is_half(result.dtype) ? result : other;
    const TensorState& wide = is_half(result.dtype) ? other : result;
    if (is_half(half.dtype) && wide.by_default && wide.dimensioned && wide.made.file != nullptr) {
      result.widening = std::make_shared<CppFact>(CppFact{.kind = CppFact::Kind::Widening,
                                                          .place = wide.made,
                                                          .tensor = half,
                                                          .element = half.dtype,
                                                          .other = unit_.place(call.expression)});
    }
    if (result.widening == nullptr) result.widening = other.widening;
    result.dtype =
        result.dtype == other.dtype || result.widening != nullptr ? promote(result.dtype, other.dtype) : Dtype::Unknown;
    if (result.device != other.device) result.device = DeviceKind::Unknown;
    result.by_default = false;
  }
  if (tensors.size() == 1) result.made = tensors[0].made;
  result.dtype = fraction && !is_float(result.dtype) ? Dtype::Unknown : row->result(result.dtype, Dtype::Float32);
  if (!is_float(result.dtype)) result.widening = nullptr;
  return result;
}

TensorState TensorReader::method(const CppCall& call) const {
  TensorState state = read(call.receiver);
  if (is_access(call) || one_of(call.name, {"clone", "contiguous", "detach"})) return state;
  if (one_of(call.name, {"cpu", "cuda"})) {
    take_device(state, device_kind(call.name));
    state.made = state.by_default ? state.made : unit_.place(call.expression);
    return state;
  }
  if (call.name == "pin_memory") return take_device(state, DeviceKind::Unknown), state;
  if (one_of(call.name, {"to", "toType", "type_as"}) || call.name.starts_with("new_")) {
    const bool fresh = call.name.starts_with("new_");
    if (!fresh && !call.arguments.empty() && is_tensor(call.arguments[0]->getType())) return {};
    state = with_options(state, llvm::ArrayRef(call.arguments).drop_front(fresh && !call.arguments.empty() ? 1 : 0));
    if (!state.by_default) state.made = unit_.place(call.expression);
    return state;
  }
  std::vector<const Expr*> operands{call.receiver};
  operands.insert(operands.end(), call.arguments.begin(), call.arguments.end());
  return op(call, operands, call.name);
}

TensorState TensorReader::read(const Expr* expression) const {
  expression = written(expression);
  const std::string kind = torch_type(expression);
  if (const Dtype named = dtype_constant(expression, unit_.context); named != Dtype::Unknown)
    return of_dtype(named, unit_.place(expression));
  if (const auto* text = dyn_cast<StringLiteral>(expression); text != nullptr && text->isOrdinary())
    return on_device(device_kind(text->getString().str()));
  if (const auto* name = dyn_cast<DeclRefExpr>(expression)) {
    if (const auto known = variables.find(name->getDecl()); known != variables.end()) return known->second;
    const std::string word = lowercase(name->getDecl()->getNameAsString());
    if (kind == "DeviceType" && name->getDecl()->getDeclContext()->getEnclosingNamespaceContext()->isNamespace() &&
        !isa<ParmVarDecl>(name->getDecl()))
      return on_device(device_kind(word.substr(word.starts_with('k') ? 1 : 0)));
    TensorState state = anything();
    state.dtype_of = variable_of(name);
    return state;
  }
  if (const auto* cast = dyn_cast<ExplicitCastExpr>(expression)) return read(cast->getSubExpr());
  if (const auto* made = dyn_cast<CXXConstructExpr>(expression);
      made != nullptr && (kind == "TensorOptions" || kind == "Device")) {
    std::vector<const Expr*> given;
    if (made->getNumArgs() > 0) given.push_back(written(made->getArg(0)));
    return kind == "Device" && !given.empty() ? on_device(read(given[0]).device) : with_options({}, given);
  }
  const CppCall call = call_of(expression);
  if (!call) return anything();
  if (call.name == "[]" && is_tensor(call.arguments[0]->getType())) {
    TensorState part = read(call.arguments[0]);
    part.dimensioned = false;
    return part;
  }
  // An offset from a pointer still points into the tensor.
  if (call.name == "+" && !expression->getType().isNull() && expression->getType()->isPointerType())
    return read(call.arguments[0]);
  for (const auto& [symbol, name] : kOperators) {
    if (call.name == symbol && call.arguments.size() == 2) return op(call, call.arguments, name);
  }
  if (!kind.empty() && !is_tensor(expression->getType()) && !is_access(call)) return options_of(call);
  if (call.receiver != nullptr) return is_tensor(call.receiver->getType()) ? method(call) : anything();
  return call.of_torch ? factory(call) : anything();
}

}  // namespace castlint
