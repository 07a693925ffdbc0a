// As much of the standard library and of CUDA as it takes to keep the types of tensors. Never compiled to code.
#pragma clang system_header

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t, ssize_t, intptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef __INT64_TYPE__ int64_t;
typedef unsigned char uint8_t, uchar;
typedef unsigned short uint16_t, ushort;
typedef unsigned uint32_t, uint;
typedef __UINT64_TYPE__ uint64_t, uintptr_t;
#define NULL nullptr
#define INT_MAX __INT_MAX__
#define FLT_MAX __FLT_MAX__
#define INFINITY __builtin_inff()
[[noreturn]] void castlint_fail(...);
#define assert(...)                      \
  do {                                   \
    if (!(__VA_ARGS__)) castlint_fail(); \
  } while (0)

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::size_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
template <class T>
class initializer_list {
  const T* first;
  size_t count;

 public:
  const T* begin() const;
  const T* end() const;
};
}  // namespace std

// A parameter that takes whatever it is given, braces included.
struct CastlintAny {
  CastlintAny();
  template <class T>
  CastlintAny(const T&);
  CastlintAny(std::initializer_list<CastlintAny>);
};
#define CASTLINT_ANY \
  CastlintAny = {}, CastlintAny = {}, CastlintAny = {}, CastlintAny = {}, CastlintAny = {}, CastlintAny = {}, ...

namespace std {
template <class T>
struct CastlintSequence {
  using value_type = T;
  using iterator = T*;
  T& operator[](size_t) const;
  T& at(size_t) const;
  T& front() const;
  T& back() const;
  T* data() const;
  T* begin() const;
  T* end() const;
  size_t size() const;
  bool empty() const;
  void push_back(const T&);
  void emplace_back(CASTLINT_ANY);
  void insert(CASTLINT_ANY);
  void resize(CASTLINT_ANY);
  void reserve(size_t);
  void clear();
};
template <class T, class...>
struct vector : CastlintSequence<T> {
  vector();
  explicit vector(size_t);
  vector(size_t, const T&);
  vector(const T*, const T*);
  vector(initializer_list<T>);
};
template <class T, size_t>
struct array : CastlintSequence<T> {
  array();
  array(initializer_list<T>);
};
struct string : CastlintSequence<char> {
  string();
  string(const char*);
  const char* c_str() const;
};
using string_view = string;
bool operator==(const string&, const string&);
string operator+(const string&, const string&);
string to_string(CastlintAny);
template <class T>
struct CastlintHolder {
  CastlintHolder(CASTLINT_ANY);
  T& operator*() const;
  T* operator->() const;
  T* get() const;
  T& value() const;
  T value_or(CastlintAny) const;
  bool has_value() const;
  explicit operator bool() const;
};
template <class T>
struct optional : CastlintHolder<T> {
  optional();
  template <class U>
  optional(const U&);
};
template <class T, class...>
struct unique_ptr : optional<T> {
  using optional<T>::optional;
};
template <class T>
struct shared_ptr : optional<T> {
  using optional<T>::optional;
};
template <class T>
shared_ptr<T> make_shared(CASTLINT_ANY);
template <class T>
unique_ptr<T> make_unique(CASTLINT_ANY);
constexpr struct nullopt_t {
} nullopt;
template <class A, class B>
struct pair {
  A first;
  B second;
};
template <class K, class V, class...>
struct map : CastlintSequence<pair<K, V>> {
  V& operator[](const K&) const;
  V& at(const K&) const;
  size_t count(const K&) const;
};
template <class K, class V, class...>
using unordered_map = map<K, V>;
template <class... T>
struct tuple {
  template <class... U>
  tuple(const U&...);
};
template <class... T>
tuple<T...> make_tuple(T...);
template <class... T>
tuple<T...> tie(T&...);
template <size_t I, class... T>
__type_pack_element<I, T...>& get(const tuple<T...>&);
template <class>
struct function {
  function(CASTLINT_ANY);
};
struct type_info {
  bool operator==(const type_info&) const;
};
struct any {
  const type_info& type() const;
};
template <class T, T V>
struct integral_constant {
  static constexpr T value = V;
};
template <class A, class B>
struct is_same : integral_constant<bool, __is_same(A, B)> {};
template <class A, class B>
constexpr bool is_same_v = __is_same(A, B);
template <class T>
struct numeric_limits {
  static T max();
  static T min();
  static T lowest();
  static T infinity();
  static T epsilon();
};
template <class T>
T&& move(T& value);
template <class T, class U>
T min(T, U);
template <class T, class U>
T max(T, U);
template <class T>
T abs(T);
double ceil(double), floor(double), sqrt(double), pow(double, double), log(double), exp(double);
struct ostream {
  ostream& operator<<(CastlintAny);
};
using stringstream = ostream;
extern ostream cout, cerr;
extern int endl;
struct runtime_error {
  runtime_error(CastlintAny);
};
using invalid_argument = runtime_error;
}  // namespace std
using std::ceil, std::floor, std::max, std::min, std::pow, std::sqrt;
int printf(const char*, ...);
void *malloc(size_t), *memset(void*, int, size_t), *memcpy(void*, const void*, size_t);

#define __global__ __attribute__((annotate("device")))
#define __device__ __attribute__((annotate("device")))
#define __host__
#define __shared__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(...)
struct dim3 {
  dim3(CASTLINT_ANY);
  unsigned x, y, z;
};
typedef struct CUstream_st* cudaStream_t;
typedef struct cublasContext* cublasHandle_t;
typedef struct __half {
  unsigned short bits;
} half;
typedef struct __nv_bfloat16 {
  unsigned short bits;
} nv_bfloat16;
struct cudaDeviceProp {
  int major, minor, multiProcessorCount, maxThreadsPerBlock, maxGridSize[3], warpSize;
};
enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
cudaError_t cudaGetLastError();
