#pragma once

#include "analyzer/models/models.h"
#include "analyzer/torch/libraries.h"

// What the models of data, modules and frameworks offer each other and the table of libraries.
namespace castlint::models {

// objects.cpp
// An instance of the library's class that `call` names.
ValueRef library_object(Interpreter& ev, const Call& call);
// What an object keeps under `name`; null when it is missing or None.
ValueRef kept(Interpreter& ev, ValueRef object, std::string_view name);
void keep(Interpreter& ev, ValueRef object, std::string_view name, ValueRef value);
// Calls `visit` with each tensor in `value` or its lists, tuples and dicts, and says whether it is a witness.
void for_each_tensor(Interpreter& ev, ValueRef value, FunctionRef<void(ValueRef, Certainty)> visit,
                     Certainty certainty = Certainty::Proved, int depth = 0);
// `value`, with `change` made to those tensors and to batches.
ValueRef map_tensors(Interpreter& ev, ValueRef value, FunctionRef<ValueRef(ValueRef)> change, int depth = 0);
// Tells the rules that a library refuses what it is given.
Event& refuse(Interpreter& ev, Site site, std::string_view name, Refusal why, ValueRef culprit,
              ValueRef partner = nullptr, Certainty certainty = Certainty::Proved);
ValueRef device_value(Interpreter& ev, DeviceKind kind, const Origin* origin);
ValueRef dtype_value(Interpreter& ev, Dtype dtype, const Origin* origin);

// data.cpp
ValueRef make_loader(Interpreter& ev, const Call& call);
// A loader like this one, whose batches are moved to `device`.
ValueRef moving_loader(Interpreter& ev, ValueRef loader, ValueRef device);
ValueRef make_dataset(Interpreter& ev, const Call& call, LibraryRow row);
ValueRef collate(Interpreter& ev, ValueRef sample, const Origin* here, int depth = 0);
// Tensors of which only the device is known, alone or in any lists and dicts.
ValueRef unseen_batch(Interpreter& ev, const Origin* here);

// media.cpp
ValueRef make_image(Interpreter& ev, const Origin* origin);
ValueRef image_sample(Interpreter& ev, ValueRef dataset, Site site);
ValueRef apply_transform(Interpreter& ev, const Call& call, ValueRef transform);
ValueRef image_method(Interpreter& ev, const Call& call, ValueRef image, std::string_view name);
ValueRef tokenize(Interpreter& ev, const Call& call, std::string_view method);

// pretrained.cpp
ValueRef make_opaque_model(Interpreter& ev, const Call& call);
bool is_part_of_image_model(const Value& module);
ValueRef call_part_of_model(Interpreter& ev, const Call& call, ValueRef model);
ValueRef call_opaque_model(Interpreter& ev, const Call& call, ValueRef model);

// host.cpp
void require_host(Interpreter& ev, const Call& call, std::string_view name, bool numpy = true);
ValueRef require_one_device(Interpreter& ev, const Call& call, bool gives_tensor);
ValueRef make_generator(Interpreter& ev, const Call& call, bool is_default);
ValueRef make_distribution(Interpreter& ev, const Call& call);
ValueRef distribution_method(Interpreter& ev, const Call& call, ValueRef distribution, std::string_view name);

inline constexpr std::string_view kSource = "<source>";  // of a dataset: a sample, or the dataset that it is a part of

// optimizers.cpp
inline constexpr std::string_view kTrained = "<trained>";  // of an optimizer: a module whose parameters it has
inline constexpr std::string_view kEnabled = "<enabled>";  // of a scaler
inline constexpr std::string_view kScaler = "<scaler>";    // of a framework's object, and of what it has prepared
ValueRef make_optimizer(Interpreter& ev, const Call& call, std::string_view detail);
ValueRef optimizer_method(Interpreter& ev, const Call& call, ValueRef optimizer, std::string_view name);
ValueRef make_scaler(Interpreter& ev, const Call& call);
ValueRef scaler_method(Interpreter& ev, const Call& call, ValueRef scaler, std::string_view name);
// Gives a framework's object the scaler that it uses whenever `enabled` is true.
void add_scaler(Interpreter& ev, ValueRef owner, ValueRef enabled, const Origin* cause);
// The framework uses that scaler for this optimizer or module.
void share_scaler(Interpreter& ev, ValueRef framework, ValueRef user);
// Reports the weights of a module or an optimizer whose gradients a scaler cannot unscale.
void unscale(Interpreter& ev, ValueRef owner, Site site, const Origin* cause);

// wrappers.cpp
// What a framework does around a module's `forward`. A null part is left as it is, and each may be a union.
struct Wrapping {
  ValueRef input_device = nullptr;
  ValueRef input_dtype = nullptr;
  ValueRef context = nullptr;
  ValueRef output_dtype = nullptr;
};
void wrap_forward(Interpreter& ev, ValueRef module, const Wrapping& wrapping);
Wrapping wrapping_of(Interpreter& ev, ValueRef module);
ValueRef call_wrapped(Interpreter& ev, const Call& call, const Wrapping& wrapping,
                      FunctionRef<ValueRef(Arguments)> forward);
// Moves the tensors in `value` and casts those that are floats. Either may be null.
ValueRef convert(Interpreter& ev, ValueRef value, ValueRef device, ValueRef dtype, const Origin* here);
// Likewise for a module's weights.
void convert_module(Interpreter& ev, ValueRef module, ValueRef device, ValueRef dtype, const Origin* here);
void wrap_for_parallel(Interpreter& ev, const Call& call, ValueRef wrapper, std::string_view name);
ValueRef shard(Interpreter& ev, const Call& call, bool in_place);
ValueRef start_engine(Interpreter& ev, const Call& call);

// settings_files.cpp
// What the project's JSON or YAML file of this name holds, in the scenario of the default settings; else null.
ValueRef settings_file(Interpreter& ev, ValueRef name, const Origin* here);
ValueRef load_settings(Interpreter& ev, const Call& call);
// How a shell script starts the module whose roots are being evaluated; else null.
const Launch* own_launch(Interpreter& ev);
// What it gives the option that these arguments of `add_argument` declare; null when it leaves that out.
ValueRef launched_option(Interpreter& ev, Arguments declaration);

// accelerate.cpp
ValueRef make_accelerator(Interpreter& ev, const Call& call);
ValueRef accelerator_method(Interpreter& ev, const Call& call, ValueRef accelerator, std::string_view name);
ValueRef transformers_trainer_method(Interpreter& ev, const Call& call, ValueRef trainer, std::string_view name);

// lightning.cpp
// A `Trainer` or a `Fabric`.
ValueRef make_lightning(Interpreter& ev, const Call& call);
ValueRef fabric_method(Interpreter& ev, const Call& call, ValueRef fabric, std::string_view name);
ValueRef lightning_trainer_method(Interpreter& ev, const Call& call, ValueRef trainer, std::string_view name);

// hardware.cpp
// The GPU where there is one, and else the CPU.
ValueRef best_device(Interpreter& ev, const Origin* here);
// The autocast that a framework enters on a GPU. What it does without one is not known.
ValueRef gpu_autocast(Interpreter& ev, Dtype dtype, const Origin* cause);

// contexts.cpp
ValueRef make_autocast(Interpreter& ev, const Call& call);
ValueRef make_grad_mode(Interpreter& ev, const Call& call, std::string_view detail);
// A context that sets what `ambient` has set, and leaves the rest.
ValueRef setting_context(Interpreter& ev, const Ambient& ambient);

// layers.cpp
// Gives a layer of the class `path` its weights and buffers.
void build_layer(Interpreter& ev, const Call& call, ValueRef module, std::string_view path);
ValueRef run_layer(Interpreter& ev, const Call& call, ValueRef module, std::string_view path);

// parts.cpp
// One module stands for all the parts of `whole`. What changes it makes the weights of the whole unknown.
ValueRef any_part(Interpreter& ev, ValueRef whole);
// `apply`, and the methods that walk a module's parts or weights.
ValueRef walking_method(Interpreter& ev, const Call& call, ValueRef module, std::string_view name);

}  // namespace castlint::models
