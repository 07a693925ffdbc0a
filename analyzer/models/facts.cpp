// Which values can lead to a finding: those that the tables say something about.

#include "analyzer/models/training/training.h"
#include "analyzer/torch/backends.h"
#include "base/text.h"

namespace castlint::models {

bool is_fact(const Value& value) {
  const Facts& facts = value.facts;
  switch (value.kind) {
    case Kind::Unknown:
    case Kind::Tensor:
    case Kind::Array:
    case Kind::Dtype:
    case Kind::NumpyDtype:
    case Kind::Device:
      return facts.dtype != Dtype::Unknown || facts.device != DeviceKind::Unknown ||
             facts.source == DtypeSource::Checkpoint || facts.storage != 0 || value.loaded;
    case Kind::Bool:
    case Kind::Int: return value.hardware != 0;
    case Kind::Str:
      return value.text.size() > 2 && value.text.size() < 32 &&
             (device_kind(value.text) != DeviceKind::Unknown || torch_dtype(value.text) != Dtype::Unknown ||
              legacy_class(value.text) || one_of(value.text, {"fp16", "bf16"}) ||
              serving_backend(value.text, DeviceKind::Cpu).value_or("?") != "?");
    case Kind::LegacyType:
    case Kind::TypeName: return true;
    case Kind::Partial: return is_fact(*value.inner) || value.inner->is(Kind::Class);
    case Kind::External:
      return facts.factory || find_op(value.text) != nullptr || legacy_amp(value.text) != nullptr ||
             value.text.ends_with(".Variable") || value.text.ends_with(".is_available") ||
             library_row(value.text).behaviour > Behaviour::NeutralContext;
    case Kind::Instance:
      return value.ambient != nullptr ||
             (value.cls == nullptr && !is_module(value) &&
              (value.text.starts_with("torch.") || row_of(value).behaviour > Behaviour::NeutralContext));
    default: return false;
  }
}

bool heeds_constants(const Event& event) {
  if (event.kind == EventKind::Collective) return true;
  if (event.kind != EventKind::Call) return false;
  const auto placed = [](const Value& option) {
    return option.facts.device != DeviceKind::Unknown && !option.is(Kind::Instance);
  };
  return event.result->find(placed) != nullptr || event.callee->find(Kind::LegacyType) != nullptr ||
         event.name == "new" || event.calls("torch.autograd.Variable") || event.calls("torch.device") ||
         event.calls("torch.autocast");
}

}  // namespace castlint::models
