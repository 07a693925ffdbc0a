#include "analyzer/infer/special.h"

#include <bitset>

#include "analyzer/infer/event.h"
#include "analyzer/torch/factories.h"
#include "base/text.h"

namespace castlint {
namespace {

bool is_rare(Dtype dtype) { return is_half(dtype) || dtype == Dtype::Float64 || category(dtype) == Category::Complex; }

class Words {
 public:
  explicit Words(std::string_view names, const Words* also = nullptr) {
    if (also != nullptr) *this = *also;
    for (const std::string_view name : words(names))
      slots_.set(hashes_.emplace_back(NameSet::hash(name)) % slots_.size());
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

const Words kPrecision("half float16 bfloat16 autocast from_numpy HalfTensor double float64");
const Words kSpecial(
    "FloatTensor DoubleTensor BFloat16Tensor ByteTensor CharTensor ShortTensor IntTensor LongTensor BoolTensor new "
    "Variable cuda nccl gloo GradScaler init_process_group init_distributed new_group DeviceMesh init_device_mesh "
    "DistributedDataParallel DDP save save_file load_file np numpy fp16 bf16",
    &kPrecision);
const Words kPlacement("float float32 to type_as dtype device cpu Tensor tensor is_tensor", &kSpecial);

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

bool speaks_of_special(const Unit& unit) { return kSpecial.any_in(unit); }

bool speaks_of_placement(const Unit& unit) { return kPlacement.any_in(unit); }

bool probes_installation(const Unit& unit) {
  return unit.kind == UnitKind::Function && unit.name.starts_with("is_") && unit.name.ends_with("_available") &&
         !contains(unit.name, "gpu") && !contains(unit.name, "cuda") && !speaks_of_special(unit);
}

bool only_logs(const Node& call) {
  if (!call.is(NodeKind::Call)) return false;
  const Node& callee = call[0];
  if (callee.is(NodeKind::Name)) return callee.text() == "print";
  return callee.is(NodeKind::Attribute) && one_of(callee[0].text(), {"logger", "logging", "log", "warnings"});
}

bool makes_logger(const Node& call) {
  const std::string_view name = call[0].text();
  return name.ends_with("_logger") || name.ends_with("etLogger");
}

}  // namespace castlint
