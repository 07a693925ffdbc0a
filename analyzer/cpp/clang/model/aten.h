// ATen and c10d, with the names that the real headers give to types, so that one reader serves both.
namespace c10 {
enum class ScalarType : int8_t {
  Byte,
  Char,
  Short,
  Int,
  Long,
  Half,
  Float,
  Double,
  ComplexHalf,
  ComplexFloat,
  ComplexDouble,
  Bool,
  BFloat16,
  Float8_e5m2,
  Float8_e4m3fn,
  Undefined
};
constexpr ScalarType kByte = ScalarType::Byte, kChar = ScalarType::Char, kShort = ScalarType::Short,
                     kInt = ScalarType::Int, kLong = ScalarType::Long, kHalf = ScalarType::Half,
                     kFloat = ScalarType::Float, kDouble = ScalarType::Double, kBool = ScalarType::Bool,
                     kBFloat16 = ScalarType::BFloat16, kComplexFloat = ScalarType::ComplexFloat,
                     kComplexDouble = ScalarType::ComplexDouble, kFloat8_e5m2 = ScalarType::Float8_e5m2,
                     kFloat8_e4m3fn = ScalarType::Float8_e4m3fn;
enum class DeviceType : int8_t { CPU, CUDA, Meta };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kMeta = DeviceType::Meta;
enum class Backend { CPU, CUDA };
enum class Layout : int8_t { Strided, Sparse };
constexpr Layout kStrided = Layout::Strided, kSparse = Layout::Sparse;
enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };
enum class TypeKind { IntType, TensorType };
struct Half {
  Half(float = 0);
  operator float() const;
};
struct BFloat16 {
  BFloat16(float = 0);
  operator float() const;
};
template <class T>
struct complex;
struct Scalar {
  Scalar(double = 0);
  template <class T>
  T to() const;
};
template <class T>
struct ArrayRef : std::CastlintSequence<T> {
  ArrayRef();
  template <class U>
  ArrayRef(const U&);
  ArrayRef(std::initializer_list<T>);
  std::vector<T> vec() const;
};
template <class T>
bool operator==(ArrayRef<T>, CastlintAny);
using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;
using DeviceIndex = int8_t;
using std::nullopt, std::optional;
template <class T>
struct intrusive_ptr : optional<T> {
  using optional<T>::optional;
};
template <class T>
intrusive_ptr<T> make_intrusive(CASTLINT_ANY);
struct Device {
  Device(DeviceType, int = -1);
  Device(const char*);
  Device(const std::string&);
  DeviceType type() const;
  DeviceIndex index() const;
  bool is_cuda() const;
  bool is_cpu() const;
  bool operator==(const Device&) const;
};
struct DeviceGuard {
  DeviceGuard(CastlintAny);
};
using OptionalDeviceGuard = DeviceGuard;
struct Type {
  TypeKind kind() const;
};
const char* toString(ScalarType);
ArrayRef<int64_t> irange(int64_t, int64_t = 0);
namespace cuda {
struct CUDAStream {
  operator cudaStream_t() const;
  cudaStream_t stream() const;
};
CUDAStream getCurrentCUDAStream(int = -1), getDefaultCUDAStream(int = -1);
using CUDAGuard = DeviceGuard;
using OptionalCUDAGuard = DeviceGuard;
int current_device();
}  // namespace cuda
}  // namespace c10
namespace caffe2 {
struct TypeMeta {
  bool operator==(const TypeMeta&) const;
  bool operator==(c10::ScalarType) const;
  c10::ScalarType toScalarType() const;
};
}  // namespace caffe2
namespace c10 {
struct TensorOptions {
  TensorOptions();
  template <class T>
  TensorOptions(const T&);
  TensorOptions dtype(CastlintAny) const;
  template <class T>
  TensorOptions dtype() const;
  TensorOptions device(CastlintAny, CastlintAny = {}) const;
  TensorOptions layout(CastlintAny) const;
  TensorOptions device_index(int) const;
  TensorOptions requires_grad(bool) const;
  TensorOptions pinned_memory(bool) const;
  TensorOptions memory_format(CastlintAny) const;
  caffe2::TypeMeta dtype() const;
  Device device() const;
  Backend backend() const;
  bool type_equal(const TensorOptions&) const;
};
TensorOptions dtype(CastlintAny), device(CastlintAny), layout(CastlintAny), requires_grad(bool = true);
template <class T>
TensorOptions dtype();
}  // namespace c10

namespace at {
using namespace c10;
class Tensor;
using TensorList = ArrayRef<Tensor>;
using Tensors = std::vector<Tensor>;
struct DeprecatedTypeProperties {
  Backend backend() const;
  Layout layout() const;
  DeviceType device_type() const;
  ScalarType scalarType() const;
  caffe2::TypeMeta typeMeta() const;
  TensorOptions options(int = -1) const;
  DeprecatedTypeProperties &toScalarType(ScalarType) const, &toBackend(Backend) const, &cpu() const, &cuda() const;
  bool is_cuda() const, is_sparse() const;
  bool operator==(const DeprecatedTypeProperties&) const;
  bool operator!=(const DeprecatedTypeProperties&) const;
  std::string toString() const;
};
DeprecatedTypeProperties &CPU(ScalarType), &CUDA(ScalarType);
template <class T>
struct RestrictPtrTraits;
template <class T>
struct DefaultPtrTraits;
template <class T, size_t N, template <class> class = DefaultPtrTraits, class = int64_t>
struct TensorAccessor {
  auto& operator[](int64_t) const {
    if constexpr (N == 1) {
      return *data();
    } else {
      return *static_cast<TensorAccessor<T, N - 1>*>(nullptr);
    }
  }
  T* data() const;
  int64_t size(int64_t) const;
};
template <class T, size_t N, template <class> class P = DefaultPtrTraits, class I = int64_t>
using PackedTensorAccessor = TensorAccessor<T, N>;
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
using PackedTensorAccessor32 = TensorAccessor<T, N>;
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
using PackedTensorAccessor64 = TensorAccessor<T, N>;

class Tensor {
 public:
  DeprecatedTypeProperties& type() const;
  ScalarType scalar_type() const;
  caffe2::TypeMeta dtype() const;
  Device device() const;
  Layout layout() const;
  MemoryFormat suggest_memory_format() const;
  TensorOptions options() const;
  std::string toString() const;
  IntArrayRef sizes() const, strides() const;
  int64_t size(int64_t) const, stride(int64_t) const, dim() const, ndimension() const, numel() const,
      element_size() const, nbytes() const, get_device() const;
  bool defined() const, is_cuda() const, is_cpu() const, is_sparse() const, is_contiguous(CASTLINT_ANY) const,
      is_floating_point() const, requires_grad() const;
  void *data_ptr() const, *mutable_data_ptr() const;
  const void* const_data_ptr() const;
  template <class T>
  T* data_ptr() const;
  template <class T>
  T* mutable_data_ptr() const;
  template <class T>
  const T* const_data_ptr() const;
  template <class T>
  T* data() const;
  Tensor data() const;
  template <class T>
  T item() const;
  Scalar item() const;
  template <class T, size_t N>
  TensorAccessor<T, N> accessor() const;
  template <class T, size_t N, template <class> class = DefaultPtrTraits, class = int64_t>
  TensorAccessor<T, N> packed_accessor() const;
  template <class T, size_t N, template <class> class = DefaultPtrTraits>
  TensorAccessor<T, N> packed_accessor32() const;
  template <class T, size_t N, template <class> class = DefaultPtrTraits>
  TensorAccessor<T, N> packed_accessor64() const;
  Tensor operator[](CastlintAny) const, operator-() const, operator~() const;
  Tensor& operator+=(CastlintAny), &operator-=(CastlintAny), &operator*=(CastlintAny), &operator/=(CastlintAny);
  CASTLINT_METHODS
};
#define CASTLINT_OPERATOR(op)                                                           \
  Tensor operator op(const Tensor&, const Tensor&), operator op(const Tensor&, double), \
                                                    operator op(double, const Tensor&);
CASTLINT_OPERATOR(+)
CASTLINT_OPERATOR(-)
CASTLINT_OPERATOR(*)
CASTLINT_OPERATOR(/)
CASTLINT_OPERATOR(<)
CASTLINT_OPERATOR(>)
CASTLINT_OPERATOR(<=)
CASTLINT_OPERATOR(>=)
CASTLINT_OPERATOR(==)
CASTLINT_OPERATOR(!=)
CASTLINT_OPERATOR(&) CASTLINT_OPERATOR(|) CASTLINT_FUNCTIONS Tensor from_blob(CASTLINT_ANY), tensor(CASTLINT_ANY);
Device device_of(const Tensor&);
template <class T, bool>
using acc_type = T;
template <class T>
using opmath_type = T;
namespace cuda {
using namespace c10::cuda;
cudaDeviceProp* getCurrentDeviceProperties();
cublasHandle_t getCurrentCUDABlasHandle();
template <class T>
T ATenCeilDiv(T, T);
}  // namespace cuda
}  // namespace at
namespace std {
// A function that gives several tensors is declared as giving one.
template <size_t>
at::Tensor get(const at::Tensor&);
}  // namespace std
namespace c10 {
struct IValue {
  IValue(CASTLINT_ANY);
  Type* type() const;
  at::Tensor toTensor() const;
};
}  // namespace c10
namespace torch {
using namespace at;
using Dtype = ScalarType;
constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong, kFloat16 = kHalf,
                kFloat32 = kFloat, kFloat64 = kDouble, kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt,
                kI64 = kLong, kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;
struct NoGradGuard {};
namespace autograd {
using Variable = Tensor;
using variable_list = Tensors;
using tensor_list = Tensors;
struct AutogradContext {
  void save_for_backward(variable_list);
  variable_list get_saved_variables() const;
  std::map<std::string, IValue> saved_data;
};
template <class>
struct Function {};
}  // namespace autograd
namespace nn {
struct Module {
  Tensor &register_parameter(CASTLINT_ANY), &register_buffer(CASTLINT_ANY);
};
}  // namespace nn
}  // namespace torch
namespace c10d {
struct Work {
  void wait();
};
#define CASTLINT_COLLECTIVE(name) c10::intrusive_ptr<Work> name(CASTLINT_ANY);
struct Backend {
  Backend(CASTLINT_ANY);
  int getSize() const, getRank() const;
  CASTLINT_COLLECTIVE(allreduce)
  CASTLINT_COLLECTIVE(broadcast)
  CASTLINT_COLLECTIVE(reduce)
  CASTLINT_COLLECTIVE(allgather)
  CASTLINT_COLLECTIVE(_allgather_base)
  CASTLINT_COLLECTIVE(gather)
  CASTLINT_COLLECTIVE(scatter)
  CASTLINT_COLLECTIVE(reduce_scatter)
  CASTLINT_COLLECTIVE(alltoall)
  CASTLINT_COLLECTIVE(alltoall_base)
  CASTLINT_COLLECTIVE(send)
  CASTLINT_COLLECTIVE(recv) CASTLINT_COLLECTIVE(allreduce_coalesced) CASTLINT_COLLECTIVE(barrier)
};
struct ProcessGroup : Backend {
  using Backend::Backend;
};
struct ProcessGroupGloo : Backend {
  using Backend::Backend;
};
struct ProcessGroupNCCL : Backend {
  using Backend::Backend;
};
struct AllreduceOptions {};
struct BroadcastOptions {
  int64_t rootRank;
};
}  // namespace c10d

// The message is evaluated, for the calls in it, and a failed check ends the path.
template <class... T>
[[noreturn]] void castlint_refuse(const T&...);
#define TORCH_CHECK(condition, ...) \
  if (!(condition)) {               \
    castlint_refuse(__VA_ARGS__);   \
  }
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_CHECK TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define AT_ERROR(...) castlint_refuse(__VA_ARGS__)
#define AT_CUDA_CHECK(...) (__VA_ARGS__)
#define C10_CUDA_CHECK AT_CUDA_CHECK
#define TORCH_API
#define C10_HOST_DEVICE __device__
#define PYBIND11_MODULE(name, variable) \
  template <class Module>               \
  static void castlint_module(Module& variable)
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 13

// The body is read once. What depends on `scalar_t` is recognised by that name, never by this type.
#define AT_DISPATCH_CASE(TYPE, ...) \
  {                                 \
    using scalar_t = float;         \
    using index_t = int64_t;        \
    using underlying_t = float;     \
    return __VA_ARGS__();           \
  }
#define AT_DISPATCH_SWITCH(TYPE, NAME, ...) \
  [&] {                                     \
    const auto& the_type = TYPE;            \
    __VA_ARGS__                             \
  }()
#define CASTLINT_DISPATCH(TYPE, ...) AT_DISPATCH_SWITCH(TYPE, "", AT_DISPATCH_CASE(0, __VA_ARGS__))
#define AT_WRAP(...) __VA_ARGS__
#define AT_DISPATCH_V2(TYPE, NAME, BODY, ...) CASTLINT_DISPATCH(TYPE, BODY)
