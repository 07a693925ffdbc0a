#include "analyzer/torch/factories.h"

#include <span>
#include <unordered_map>

#include "base/text.h"

namespace castlint {
namespace {

using D = DtypeFrom;
using R = RankFrom;

// A row may name several functions.
constexpr Factory kTorch[] = {
    {"torch.zeros torch.ones torch.empty torch.rand torch.randn", "", D::Default, R::Sizes},
    {"torch.full", "size fill_value", D::Fill, R::SizeArgument},
    {"torch.tensor torch.asarray torch.from_numpy", "data", D::Data, R::Data},
    {"torch.as_tensor", "data dtype device", D::Data, R::Data},
    {"torch.arange", "", D::Arguments, R::One},
    {"torch.linspace torch.logspace torch.range torch.hann_window torch.hamming_window torch.blackman_window "
     "torch.bartlett_window torch.kaiser_window torch.fft.fftfreq torch.fft.rfftfreq",
     "", D::Default, R::One},
    {"torch.eye", "", D::Default, R::Two},
    {"torch.randperm", "", D::Int64, R::One},
    {"torch.randint", "low high size", D::Int64, R::SizeArgument},
    {"torch.tril_indices torch.triu_indices", "", D::Int64, R::Two},
};

constexpr Factory kNumpy[] = {
    {"zeros ones empty", "shape dtype", D::Default, R::SizeArgument},
    {"full", "shape fill_value dtype", D::Fill, R::SizeArgument},
    {"array asarray asanyarray", "object dtype", D::Data, R::Data},
    {"ascontiguousarray", "a dtype", D::Data, R::Dimensioned},
    {"zeros_like ones_like empty_like", "a dtype", D::Data, R::Data},
    {"arange", "", D::Arguments, R::One},
    {"linspace logspace geomspace hanning hamming blackman", "", D::Default, R::Dimensioned},
    {"eye identity tri", "", D::Default, R::Two},
    {"frombuffer fromfile fromstring fromiter", "buffer dtype", D::Default, R::One},
    {"random.rand random.randn", "", D::Default, R::Sizes},
    {"random.random random.random_sample random.standard_normal", "size", D::Default, R::SizeArgument},
    {"random.normal random.uniform random.beta random.gamma", "a b size", D::Default, R::SizeArgument},
    {"random.randint random.binomial", "low high size dtype", D::Int64, R::SizeArgument},
    {"random.choice", "a size", D::Unknown, R::SizeArgument},
    {"random.permutation unique diff digitize histogram_bin_edges", "", D::Unknown, R::Dimensioned},
    {"cumsum cumprod", "a axis dtype", D::Accumulated, R::Dimensioned},
    {"bincount", "x weights", D::Int64, R::One},
    {"memmap", "filename dtype", D::Unknown, R::Dimensioned},
    {"argsort flatnonzero argwhere", "", D::Int64, R::Dimensioned},
    {"concatenate stack vstack hstack dstack column_stack", "arrays", D::Data, R::Dimensioned},
    {"expand_dims tile repeat pad flatten ravel reshape sort triu tril delete swapaxes moveaxis rot90 atleast_1d "
     "atleast_2d",
     "a", D::Operand, R::Dimensioned},
    {"append insert outer", "", D::Unknown, R::Dimensioned},
    {"abs absolute copy flip fliplr flipud negative roll transpose nan_to_num", "a", D::Operand, R::Elementwise},
    {"sqrt exp log log2 log10 log1p expm1 sin cos tan tanh arcsin arccos arctan deg2rad rad2deg", "a", D::ToFloat,
     R::Elementwise},
    {"clip round floor ceil sign square", "a", D::Unknown, R::Elementwise},
    {"mean std var median", "a axis dtype", D::ToFloat, R::Reduction},
    {"max min amax amin", "a axis", D::Operand, R::Reduction},
};

using Index = std::unordered_map<std::string_view, Factory>;

Index index_of(std::span<const Factory> rows) {
  Index index;
  for (const Factory& row : rows) {
    for (const std::string_view name : words(row.name)) index[name] = {name, row.parameters, row.dtype, row.rank};
  }
  return index;
}

const Factory* find(const Index& index, std::string_view name) {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : &found->second;
}

}  // namespace

const Factory* torch_factory(std::string_view path) {
  static const Index index = index_of(kTorch);
  return find(index, path);
}

const Factory* numpy_function(std::string_view path) {
  static const Index index = index_of(kNumpy);
  return find(index, path);
}

}  // namespace castlint
