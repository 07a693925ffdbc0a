// Images and text on their way to tensors: PIL, torchvision's datasets and transforms, and tokenizers.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kImage = "PIL.Image.new";
constexpr std::string_view kEightBit = "<8 bits>";

ValueRef host_tensor(Interpreter& ev, Dtype dtype, Rank rank, const Origin* here) {
  return ev.values().tensor(
      {.dtype = dtype, .source = DtypeSource::Default, .device = DeviceKind::Cpu, .rank = rank, .device_origin = here},
      here);
}

// `ToTensor` scales only bytes, and keeps any other dtype.
ValueRef to_tensor(Interpreter& ev, ValueRef input, Dtype of_bytes, const Origin* here) {
  return ev.each(input, [&](ValueRef option) {
    const bool bytes =
        option->facts.dtype == Dtype::UInt8 || (option->is(Kind::Instance) && kept(ev, option, kEightBit) != nullptr);
    if (bytes || !option->is(Kind::Array)) return host_tensor(ev, bytes ? of_bytes : Dtype::Unknown, Rank::of(3), here);
    return ev.values().edit(host_tensor(ev, option->facts.dtype, Rank::of(3), here), [&](Value& tensor) {
      tensor.facts.source = option->facts.source;
      tensor.origin = ev.values().origin(here->site, here->event, option->origin);
    });
  });
}

}  // namespace

ValueRef make_image(Interpreter& ev, const Origin* origin) {
  return ev.values().make({.kind = Kind::Instance, .known = true, .text = kImage, .origin = origin});
}

ValueRef image_method(Interpreter& ev, const Call& call, ValueRef image, std::string_view name) {
  if (one_of(name, {"resize", "crop", "rotate", "transpose", "copy", "filter"})) return image;
  ValueRef mode = name == "convert" ? call.arguments.value(0, "mode") : nullptr;
  if (mode == nullptr) return nullptr;
  ValueRef converted = make_image(ev, ev.values().origin(call.site(), &call.event));
  if (mode->known && one_of(mode->text, {"RGB", "RGBA", "L"}))
    ev.store().field(converted->id, kEightBit, ev.values().boolean(true));
  return converted;
}

Placement describe_image(Interpreter& ev, ValueRef image) {
  if (image->text != kImage) return {};
  const Dtype dtype = kept(ev, image, kEightBit) != nullptr ? Dtype::UInt8 : Dtype::Unknown;
  return {{.dtype = dtype, .source = DtypeSource::Numpy, .rank = Rank::at_least(2)}, image->origin};
}

ValueRef image_sample(Interpreter& ev, ValueRef dataset, Site site) {
  Values& values = ev.values();
  const Arguments& arguments = dataset->origin->event->arguments;
  // These classes differ in the order of their parameters, so what is not given by name is not known.
  const auto through = [&](std::string_view name, ValueRef raw) {
    ValueRef transform = kept(ev, dataset, name);
    if (transform == nullptr)
      return arguments.positional() > (name == "transform" ? 1 : 2) || arguments.spread() ? values.unknown() : raw;
    return ev.each(transform, [&](ValueRef option) {
      return option->is(Kind::None) ? raw : ev.call_indirectly(site, option, {raw});
    });
  };
  ValueRef image = make_image(ev, dataset->origin);
  ev.store().field(image->id, kEightBit, values.boolean(true));
  if (kept(ev, dataset, "loader") != nullptr) image = values.unknown();
  if (kept(ev, dataset, "transforms") != nullptr) return values.tuple({values.unknown(), values.unknown()});
  return values.tuple(
      {through("transform", image),
       through("target_transform", row_of(*dataset).detail == "labelled" ? values.make(Kind::Int) : values.unknown())});
}

ValueRef apply_transform(Interpreter& ev, const Call& call, ValueRef transform) {
  ValueRef input = call.arguments.value(0);
  if (call.arguments.size() != 1 || input == nullptr || transform->cls != nullptr) return nullptr;
  const std::string_view detail = row_of(*transform).detail;
  const Origin* here = transform->origin;
  if (detail == "keeps") return input;
  if (const Dtype dtype = torch_dtype(detail); dtype != Dtype::Unknown) return to_tensor(ev, input, dtype, here);
  ValueRef given = kept(ev, transform, "<first>");
  if (given == nullptr) return nullptr;
  if (detail == "casts")
    return ev.each(input, [&](ValueRef option) {
      if (!option->is(Kind::Tensor)) return ev.values().unknown();
      return with_placement(ev, given, nullptr, {option->facts, option->origin}, here,
                            [&](const Placement& made) { return ev.values().tensor(made.facts, made.origin); });
    });
  if (detail == "calls") return ev.call_indirectly(call.site(), given, {input});
  const auto steps = ev.items(given);
  if (!steps) return nullptr;
  for (ValueRef step : *steps) input = ev.call_indirectly(call.site(), step, {input});
  return input;
}

ValueRef tokenize(Interpreter& ev, const Call& call, std::string_view method) {
  ValueRef kind = call.arguments.value("return_tensors");
  if (kind == nullptr || !kind->is_constant(Kind::Str) || kind->text != "pt") return nullptr;
  const Origin* here = ev.values().origin(call.site(), &call.event);
  if (method == "encode") return host_tensor(ev, Dtype::Int64, Rank::of(2), here);
  if (!one_of(method, {"", "encode_plus", "batch_encode_plus", "pad", "apply_chat_template"})) return nullptr;
  ValueRef encoding = unseen_batch(ev, here);
  for (const std::string_view name : {"input_ids", "attention_mask", "token_type_ids"})
    ev.store().field(encoding->id, name, host_tensor(ev, Dtype::Int64, Rank::of(2), here));
  return encoding;
}

}  // namespace castlint::models
