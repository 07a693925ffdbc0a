#include "analyzer/infer/special.h"

#include <bitset>
#include "analyzer/infer/event.h"
#include "analyzer/source/text.h"
#include "analyzer/torch/factories.h"

namespace castlint {
namespace {

bool is_rare(Dtype dtype) { return is_half(dtype) || dtype == Dtype::Float64 || category(dtype) == Category::Complex; }

class Words {
 public:
  Words(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) slots_.set(hashes_.emplace_back(NameSet::hash(name)) % slots_.size());
  }

  bool any_in(const Unit& unit) const {
    return std::ranges::any_of(unit.mentions.hashes(), [&](uint32_t word) {
      return slots_[word % slots_.size()] && std::ranges::count(hashes_, word) > 0;
    });
  }

 private:
  std::vector<uint32_t> hashes_;
  std::bitset<4096> slots_;
};

const Words kPrecision{"half", "float16", "bfloat16", "autocast", "from_numpy", "HalfTensor", "double", "float64"};
const Words kOthers{"FloatTensor",
                    "DoubleTensor",
                    "BFloat16Tensor",
                    "ByteTensor",
                    "CharTensor",
                    "ShortTensor",
                    "IntTensor",
                    "LongTensor",
                    "BoolTensor",
                    "new",
                    "Variable",
                    "cuda",
                    "nccl",
                    "gloo",
                    "GradScaler",
                    "init_process_group",
                    "init_distributed",
                    "new_group",
                    "DeviceMesh",
                    "init_device_mesh",
                    "DistributedDataParallel",
                    "DDP",
                    "save",
                    "save_file",
                    "load_file",
                    "np",
                    "numpy",
                    "fp16",
                    "bf16"};

}  // namespace

bool is_special(const Value& value, int depth) {
  const Facts& facts = value.facts;
  switch (value.kind) {
    case Kind::LegacyType:
    case Kind::TypeName: return true;
    case Kind::Unknown:
    case Kind::Tensor:
      return is_rare(facts.dtype) || facts.device == DeviceKind::Cuda || facts.storage != 0 ||
             facts.source == DtypeSource::Checkpoint;
    case Kind::Array: return facts.dtype == Dtype::Float64;
    case Kind::Dtype: return is_rare(facts.dtype);
    case Kind::Device: return facts.device == DeviceKind::Cuda;
    case Kind::Str:
      return device_kind(value.text) == DeviceKind::Cuda || contains(value.text, "nccl") ||
             contains(value.text, "gloo") || value.text.ends_with("Tensor");
    case Kind::Int:
      return value.origin != nullptr && value.origin->event != nullptr &&
             value.origin->event->calls("torch.cuda.current_device");
    case Kind::External:
      return torch_factory(value.text) != nullptr || legacy_amp(value.text) != nullptr ||
             value.text == "torch.autocast" || value.text.ends_with(".Variable");
    case Kind::Instance:
      return value.text.starts_with("torch.distributed.") || value.text.ends_with(".autocast") ||
             value.text.ends_with(".GradScaler");
    case Kind::Partial: return is_special(*value.inner, depth);
    case Kind::Union:
    case Kind::Tuple:
    case Kind::List:
    case Kind::Set:
    case Kind::Dict:
    case Kind::Iterator:
      return depth < 3 && ((value.inner != nullptr && is_special(*value.inner, depth + 1)) ||
                           std::ranges::any_of(
                               value.items,
                               [&](ValueRef item) {
                                 return is_special(*item, depth + 1) ||
                                        (value.is(Kind::Dict) && one_of(item->text, {"fp16", "bf16"}));
                               }));
    default: return false;
  }
}

bool speaks_of_precision(const Unit& unit) { return kPrecision.any_in(unit); }

bool speaks_of_special(const Unit& unit) { return speaks_of_precision(unit) || kOthers.any_in(unit); }

}  // namespace castlint
