// Gives each row of the table of libraries its behaviour.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

ValueRef make_record(Interpreter& ev, const Call& call, std::string_view parameters = "") {
  ValueRef record = library_object(ev, call);
  const std::vector<std::string_view> names = words(parameters);
  for (size_t position = 0; position < call.arguments.size(); ++position) {
    const Argument& given = call.arguments[position];
    const std::string_view name = given.positional() && position < names.size() ? names[position] : given.keyword;
    mark_written(ev, given.value);
    if (!name.empty()) ev.store().field(record->id, name, given.value);
  }
  return call.arguments.spread() ? ev.values().edit(record, [](Value& open) { open.known = false; }) : record;
}

ValueRef spawn(Interpreter& ev, const Call& call) {
  ValueRef function = call.arguments.value(0, "fn");
  ValueRef rest = call.arguments.value(1, "args");
  const auto given = rest != nullptr ? ev.items(rest) : std::span<const ValueRef>();
  if (function == nullptr || !given) return nullptr;
  std::vector<ValueRef> arguments{ev.values().make(Kind::Int)};
  arguments.insert(arguments.end(), given->begin(), given->end());
  ev.store().write(ev.store().field(ev.process(), kSpawned), ev.values().none());
  ev.call_indirectly(call.site(), function, arguments);
  return ev.values().unknown();
}

ValueRef call_argument(Interpreter& ev, const Call& call) {
  std::vector<Argument> rest;
  for (const Argument& given : call.arguments.after(1)) {
    if (!one_of(given.keyword, {"use_reentrant", "preserve_rng_state", "determinism_check", "debug"}))
      rest.push_back(given);
  }
  return call.arguments.named("context_fn") != nullptr
             ? nullptr
             : ev.call(call.event, call.arguments[0].value, Arguments(ev.values().arena().copy(rest)));
}

ValueRef chain(Interpreter& ev, const Call& call, size_t count) {
  ValueRef any = nullptr;
  for (size_t index = 0; index < count; ++index)
    any = ev.values().join(any, ev.element(iterated(ev, call.arguments[index].value, call.site())));
  // Chains that are zipped go through their parts in step.
  if (count > 1 && any != nullptr && any->is(Kind::Union) && common_tensor(ev, *any) == nullptr)
    any = ev.values().doubt(any);
  return ev.values().sequence(Kind::Iterator, any);
}

ValueRef array_of(Interpreter& ev, const Call& call, Dtype dtype) {
  const bool chosen = call.arguments.named("dtype") != nullptr || call.arguments.spread() ||
                      (call.arguments.positional() > 1 && !call.callee->text.starts_with("sklearn."));
  return ev.values().make({.kind = Kind::Array,
                           .facts = {.dtype = chosen ? Dtype::Unknown : dtype,
                                     .source = DtypeSource::Numpy,
                                     .rank = Rank::at_least(dtype == Dtype::UInt8 ? 2 : 1)},
                           .origin = ev.values().origin(call.site(), &call.event)});
}

}  // namespace

ValueRef call_library(Interpreter& ev, const Call& call) {
  const std::string_view path = call.callee->text;
  const LibraryRow row = library_row(path);
  ValueRef first = call.arguments.value(0);
  switch (row.behaviour) {
    case Behaviour::ReturnsArgument:
      if (row.detail == "decorator" && first != nullptr && first->find(Kind::Function) == nullptr)
        return first->opaque() ? nullptr : call.callee;
      return first != nullptr                              ? first
             : call.arguments.value("iterable") != nullptr ? call.arguments.value("iterable")
                                                           : call.callee;
    case Behaviour::Iterates: return first != nullptr ? chain(ev, call, 1) : nullptr;
    case Behaviour::Chains: return call.arguments.spread() ? nullptr : chain(ev, call, call.arguments.positional());
    case Behaviour::Copies: return first != nullptr ? copy_of(ev, first, row.detail == "deep") : nullptr;
    case Behaviour::CallsArgument: return first != nullptr ? call_argument(ev, call) : nullptr;
    case Behaviour::Spawns: return spawn(ev, call);
    case Behaviour::Tracing: return ev.values().assume(ev.values().boolean(false));
    case Behaviour::Reads:
      return call.callee->text.ends_with("grad_norm_") ? ev.values().tensor() : ev.values().unknown();
    case Behaviour::Record:
    case Behaviour::ImageDataset: return make_record(ev, call);
    case Behaviour::RecordType: return make_record(ev, call, "typename field_names");
    case Behaviour::LoadsSettings: return load_settings(ev, call);
    case Behaviour::Transform: return make_record(ev, call, "<first>");
    case Behaviour::TransformersTrainer: return make_record(ev, call, "model args");
    case Behaviour::NeutralContext:
    case Behaviour::Table:
    case Behaviour::Scheduler:
    case Behaviour::Tokenizer: return library_object(ev, call);
    case Behaviour::GradMode: return make_grad_mode(ev, call, row.detail);
    case Behaviour::Autocast: return make_autocast(ev, call);
    case Behaviour::HostOnly: return require_host(ev, call, path), nullptr;
    case Behaviour::Together: return require_one_device(ev, call, row.detail == "tensor");
    case Behaviour::FloatArray: return array_of(ev, call, Dtype::Float64);
    case Behaviour::Pixels: return array_of(ev, call, Dtype::UInt8);
    case Behaviour::Image: return make_image(ev, ev.values().origin(call.site(), &call.event));
    case Behaviour::Loader: return make_loader(ev, call);
    case Behaviour::Collates:
      return first != nullptr
                 ? collate(ev, ev.or_unknown(ev.element(first)), ev.values().origin(call.site(), &call.event))
                 : nullptr;
    case Behaviour::TensorDataset:
    case Behaviour::PartOfDataset: return make_dataset(ev, call, row);
    case Behaviour::Model:
    case Behaviour::Metric:
      return contains(path, ".detection.") || contains(path, "_Weights") ? nullptr : make_opaque_model(ev, call);
    case Behaviour::Generator: return make_generator(ev, call, row.detail == "default");
    case Behaviour::SetsGeneratorState: return require_host(ev, call, path, false), ev.values().none();
    case Behaviour::Distribution: return make_distribution(ev, call);
    case Behaviour::Optimizer: return make_optimizer(ev, call, row.detail);
    case Behaviour::Scaler: return make_scaler(ev, call);
    case Behaviour::Sharded: return shard(ev, call, row.detail == "in-place");
    case Behaviour::Engine: return start_engine(ev, call);
    case Behaviour::Accelerator: return make_accelerator(ev, call);
    case Behaviour::Fabric:
    case Behaviour::LightningTrainer: return make_lightning(ev, call);
    default: return nullptr;
  }
}

ValueRef call_library_object(Interpreter& ev, const Call& call, ValueRef object) {
  switch (row_of(*object).behaviour) {
    case Behaviour::Transform: return apply_transform(ev, call, object);
    case Behaviour::Tokenizer: return tokenize(ev, call, "");
    case Behaviour::RecordType: return make_named_tuple(ev, call, kept(ev, object, "field_names"));
    default: return nullptr;
  }
}

ValueRef library_attribute(Interpreter& ev, ValueRef object, std::string_view name) {
  if (row_of(*object).behaviour != Behaviour::Table) return nullptr;
  // Which dtype a table's columns have is up to its file.
  if (name == "values")
    return ev.values().make({.kind = Kind::Array,
                             .certainty = Certainty::Evidence,
                             .facts = {.source = DtypeSource::Numpy, .rank = Rank::at_least(1)},
                             .origin = object->origin});
  return name == "iloc" || name == "loc" ? object : nullptr;
}

ValueRef library_method(Interpreter& ev, const Call& call, ValueRef object, std::string_view name) {
  if (name == "__enter__") return enter_context(ev, {object}, call.site());
  if (name == "enter_context" && call.arguments.size() == 1) return enter_context(ev, call.arguments[0], call.site());
  switch (row_of(*object).behaviour) {
    case Behaviour::Table:
      if (name == "to_numpy" && call.arguments.empty()) return library_attribute(ev, object, "values");
      return one_of(name, {"drop", "dropna", "fillna", "copy", "sample", "reset_index", "head"}) ? object : nullptr;
    case Behaviour::Image: return image_method(ev, call, object, name);
    case Behaviour::Tokenizer: return tokenize(ev, call, name);
    case Behaviour::Generator:
      return name == "manual_seed" ? object
             : name == "set_state" ? (require_host(ev, call, name, false), object)
                                   : nullptr;
    case Behaviour::Distribution: return distribution_method(ev, call, object, name);
    case Behaviour::Optimizer: return optimizer_method(ev, call, object, name);
    case Behaviour::Scaler: return scaler_method(ev, call, object, name);
    case Behaviour::Accelerator: return accelerator_method(ev, call, object, name);
    case Behaviour::TransformersTrainer: return transformers_trainer_method(ev, call, object, name);
    case Behaviour::Fabric: return fabric_method(ev, call, object, name);
    case Behaviour::LightningTrainer: return lightning_trainer_method(ev, call, object, name);
    case Behaviour::Pretrained:
      return name == "generate" ? (call_opaque_model(ev, call, object), ev.values().unknown()) : nullptr;
    case Behaviour::Metric: return name == "update" ? call_opaque_model(ev, call, object) : nullptr;
    case Behaviour::LightningModule:
      return one_of(name, {"log", "log_dict", "save_hyperparameters", "optimizers", "manual_backward",
                           "toggle_optimizer", "untoggle_optimizer", "print"})
                 ? ev.values().unknown()
                 : nullptr;
    default: return group_method(ev, object, name);
  }
}

bool is_modelled_base(std::string_view path) {
  return path.starts_with("torch.") ||
         one_of(library_row(path).behaviour, {Behaviour::LightningModule, Behaviour::PlainBase});
}

}  // namespace castlint::models
