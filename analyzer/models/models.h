#pragma once

#include <vector>

#include "analyzer/infer/interpreter.h"
#include "analyzer/torch/factories.h"

// What Python's built-ins and the modelled libraries do. A function that returns null has nothing to say.
namespace castlint::models {

// dispatch.cpp
enum class Library : uint8_t { No, UnlessInProject, Always };
Library library(std::string_view module);
ValueRef constant(Interpreter& ev, std::string_view path);
// What `from module import *` gives for `name`.
ValueRef exported(Interpreter& ev, std::string_view module, std::string_view name, Site site);
ValueRef attribute(Interpreter& ev, ValueRef owner, std::string_view name, Site site);
ValueRef call(Interpreter& ev, const Call& call);
ValueRef bound_method(Interpreter& ev, ValueRef owner, std::string_view name);

// facts.cpp
// Whether a finding can come of this value itself, whatever it holds.
bool is_fact(const Value& value);
// Whether a plain number or string in the place of an unknown argument could make a finding of this event.
bool heeds_constants(const Event& event);

// libraries.cpp
ValueRef call_library(Interpreter& ev, const Call& call);
ValueRef call_library_object(Interpreter& ev, const Call& call, ValueRef object);
ValueRef library_attribute(Interpreter& ev, ValueRef object, std::string_view name);
ValueRef library_method(Interpreter& ev, const Call& call, ValueRef object, std::string_view name);
// Whether all that matters is known of a library's class, so that a subclass holds no surprises.
bool is_modelled_base(std::string_view path);

// records.cpp
ValueRef copy_of(Interpreter& ev, ValueRef value, bool deep);
ValueRef make_named_tuple(Interpreter& ev, const Call& call, ValueRef field_names);

// builtins.cpp
ValueRef builtin(Interpreter& ev, std::string_view name, Site site);
ValueRef call_builtin(Interpreter& ev, const Call& call, std::string_view name);
ValueRef call_standard_library(Interpreter& ev, const Call& call, std::string_view path);

// collections.cpp
ValueRef call_collection_builtin(Interpreter& ev, const Call& call, std::string_view name);
ValueRef collection_method(Interpreter& ev, const Call& call, ValueRef owner, std::string_view name);
// An iterator over something that is laid out as a Tuple.
ValueRef iterator_over(Interpreter& ev, ValueRef listed);
void update_dict(Interpreter& ev, ValueRef dict, ValueRef source, Site site);

// strings.cpp
ValueRef concatenate(Interpreter& ev, const std::vector<ValueRef>& pieces, Site site);
ValueRef percent_format(Interpreter& ev, ValueRef pattern, ValueRef arguments, Site site);
ValueRef slice_string(Interpreter& ev, ValueRef text, ValueRef index);
ValueRef string_method(Interpreter& ev, const Call& call, ValueRef text, std::string_view name);

// unknowns.cpp
ValueRef unknown_method(Interpreter& ev, const Call& call, ValueRef owner, std::string_view name);
bool only_tensors_have(std::string_view name);
// The unknown object, taken for a tensor.
ValueRef as_tensor(Interpreter& ev, const Value& unknown, bool maybe_module);

// numpy.cpp
ValueRef call_numpy(Interpreter& ev, const Call& call, std::string_view name, Arguments arguments);
ValueRef array_attribute(Interpreter& ev, ValueRef array, std::string_view name);
ValueRef array_method(Interpreter& ev, const Call& call, ValueRef array, std::string_view name);
ValueRef array_operator(Interpreter& ev, Op op, ValueRef left, ValueRef right, Site site);

// placement.cpp
// The dtype, or the device, that a value names, as a tensor's facts and the origin of that dtype.
struct Placement {
  Facts facts;
  const Origin* origin = nullptr;
};
Placement default_dtype(Interpreter& ev, const Origin* made);
void place_dtype(Placement& placement, const Value& dtype, const Origin* here);
void place_device(Facts& facts, const Value& device, const Origin* here);
void place_on_default_device(Interpreter& ev, Facts& facts, const Origin* here);
// Applies the `dtype=` and `device=` of a call, for each thing that they may be.
ValueRef with_placement(Interpreter& ev, ValueRef dtype, ValueRef device, const Placement& base, const Origin* here,
                        FunctionRef<ValueRef(const Placement&)> make);
ValueRef dtype_of(Interpreter& ev, const Value& tensor);
ValueRef device_of(Interpreter& ev, const Value& tensor);
// The dtype and rank that nested data has; a Python float gives `Default` as the source and no dtype.
Placement describe_data(Interpreter& ev, ValueRef data, int depth = 0);
Rank rank_of_sizes(Interpreter& ev, Arguments sizes);

// devices.cpp
// A field of a batch that is not known: code may have replaced its parts.
inline constexpr std::string_view kChanged = "<changed>";
// Whether tensors with these facts are known to lie on different devices.
bool are_apart(const Facts& a, const Facts& b);
void copy_device(Facts& to, const Facts& from);
bool is_placed_tensor(Interpreter& ev, const Value& unknown);
// `value`, with what is not known but has a device taken for a tensor.
ValueRef placed_tensor(Interpreter& ev, ValueRef value);

// data.cpp
inline constexpr std::string_view kSpawned = "<spawned>";  // a field of a process that was not forked
// What a loop over `iterable` runs through: for a loader, a dataset or an object with `__iter__`, an iterator.
ValueRef iterated(Interpreter& ev, ValueRef iterable, Site site);
ValueRef library_item(Interpreter& ev, ValueRef owner, ValueRef index, Site site);

// media.cpp
Placement describe_image(Interpreter& ev, ValueRef image);

// host.cpp
// Checks that the `generator=` of a call lies where its result does.
void check_generator(Interpreter& ev, const Call& call, ValueRef result);

// torch_functions.cpp
ValueRef call_torch(Interpreter& ev, const Call& call, std::string_view path);

// factories.cpp
ValueRef call_factory(Interpreter& ev, const Call& call, const Factory& factory, ValueRef like = nullptr);
// `torch.FloatTensor(...)`, or `prototype.new(...)`.
ValueRef call_legacy_constructor(Interpreter& ev, const Call& call, const Value& prototype);

// tensors.cpp
ValueRef tensor_attribute(Interpreter& ev, ValueRef tensor, std::string_view name);
ValueRef tensor_method(Interpreter& ev, const Call& call, ValueRef tensor, std::string_view name);
bool is_cast(std::string_view method);
// Runs `apply` with the placement that `to`, `half`, `cuda` and their kin ask for, starting from `base`.
ValueRef with_cast(Interpreter& ev, const Call& call, std::string_view method, const Placement& base,
                   FunctionRef<ValueRef(const Placement&)> apply);
void mark_written(Interpreter& ev, ValueRef value);

// op_calls.cpp
// `arguments` line up with the op's parameters, so a method's start with its receiver.
ValueRef apply_op(Interpreter& ev, const OpInfo& op, Arguments arguments, Site site, const Event* call);
ValueRef tensor_operator(Interpreter& ev, Op op, const std::vector<Argument>& operands, Site site, bool in_place);
Arguments prepend(Interpreter& ev, const Argument& first, Arguments rest);

// indexing.cpp
// Refuses the float tensors among sizes or the bounds of a slice, which PyTorch reads as Python's integers.
void require_integers(Interpreter& ev, Arguments given, std::string_view what, Site site);
ValueRef index(Interpreter& ev, ValueRef tensor, ValueRef index, Site site = {});
// One tensor for all options of a union, when they agree in dtype and device; else null.
ValueRef common_tensor(Interpreter& ev, const Value& options);
void assign_index(Interpreter& ev, ValueRef tensor, const Argument& index, const Argument& value, Site site);

// modules.cpp
inline constexpr std::string_view kEngine = "torch.nn.engine";           // DeepSpeed's wrapper
inline constexpr std::string_view kPlacedModel = "torch.nn.pretrained";  // a model that moves its own inputs
inline constexpr std::string_view kFirstGpu = "<first GPU>";             // where a DataParallel needs its module
bool is_module(const Value& value);
// What a container of parameters makes of an item.
ValueRef as_parameter(Interpreter& ev, ValueRef item);
ValueRef construct_module(Interpreter& ev, const Call& call, std::string_view path);
void construct_base(Interpreter& ev, const Call& call, ValueRef instance);
ValueRef call_module(Interpreter& ev, const Call& call, ValueRef module);
ValueRef module_attribute(Interpreter& ev, ValueRef module, std::string_view name);
ValueRef module_method(Interpreter& ev, const Call& call, ValueRef module, std::string_view name);
ValueRef like_container(Interpreter& ev, ValueRef original, ValueRef content);

// weights.cpp
inline constexpr std::string_view kWeights = "<weights>";
// A tensor that stands for the parameters of a module.
ValueRef weights_of(Interpreter& ev, ValueRef module);
void set_weights(Interpreter& ev, ValueRef module, const Placement& placement);
// Applies `change` to the facts of every parameter and buffer under `module`.
void change_weights(Interpreter& ev, ValueRef module, FunctionRef<void(Value&)> change);
void visit_weights(Interpreter& ev, ValueRef module, FunctionRef<void(ValueRef)> visit);
// Whether code has cast the module or moved it to a GPU.
bool has_chosen_weights(Interpreter& ev, ValueRef module);
// Whether the program built the module, and has not moved it from the CPU.
bool stays_on_host(Interpreter& ev, ValueRef module);
void freeze(Interpreter& ev, ValueRef module);
// Sets `training` in the module and its parts.
void set_training(Interpreter& ev, ValueRef module, ValueRef training);
// Forgets the plain tensors that the module and its parts hold under this name, or with an empty one under any.
void forget_attributes(Interpreter& ev, ValueRef module, std::string_view name);
// After `model.body.layers[0].to(device)`, what is moved may be all that a call of a library's model uses.
void note_part(Interpreter& ev, ValueRef whole, Site part);
// What setting an attribute does to the object that has it, or to the module of which that is a part.
void note_store(Interpreter& ev, ValueRef owner, std::string_view name, ValueRef value);
// A parameter of a module, and a witness only where all of them are alike.
ValueRef any_parameter(Interpreter& ev, ValueRef module);
// Casts and moves the weights, or those of one role, as far as `to` has an origin for either.
void place_weights(Interpreter& ev, ValueRef module, const Placement& to, std::optional<Role> role = std::nullopt,
                   bool integers_too = false);
// `by_default`: the module is built while that dtype is the default, so a buffer that asks for float32 keeps it.
void cast_weights(Interpreter& ev, ValueRef module, Dtype dtype, const Origin* origin, bool by_default);
// What code that is not followed may have changed: everything, or all but a cast to half precision or a move to a GPU.
enum class Forget : uint8_t { All, Defaults };
void forget_weights(Interpreter& ev, ValueRef module, Forget what);
// Of the weights under every attribute whose name contains `name`.
void forget_dtypes(Interpreter& ev, ValueRef module, std::string_view name);
// Puts the weights whose device is not known on the stand-in for the one that a library's users choose.
void assume_device(Interpreter& ev, ValueRef module, Site cause);
// A method that is not followed may move the module, unless its name rules that out.
void forget_devices(Interpreter& ev, ValueRef module, std::string_view method);
// What an attribute holds after `value` is assigned over `previous`: a buffer stays one.
ValueRef keep_role(Interpreter& ev, ValueRef previous, ValueRef value);

// stand_ins.cpp
bool is_on_stand_in(const Value& value);
// What a parameter holds in the place of `declared`. The input is the first one of a module's `forward`.
ValueRef stand_in(Interpreter& ev, Site parameter, ValueRef declared, bool is_input);
// Something unknown that is made from stand-ins lies where they do, if it turns out to be a tensor.
ValueRef made_from(Interpreter& ev, ValueRef result, std::span<const ValueRef> sources);
// Likewise for what is known to be tensors, alone or in a tuple.
ValueRef tensors_from(Interpreter& ev, ValueRef source);
// What a gate that is not known makes of its one input, if that is wider than the assumed precision; else null.
ValueRef kept_wide(Interpreter& ev, const Call& call);
// The parameter whose assumed half precision a tensor has, or null.
const Origin* assumed_parameter(const Value& tensor);
bool has_weights(Interpreter& ev, ValueRef module);
void assume_half(Interpreter& ev, ValueRef module, Site cause);
// Adds a place to the history of what is wider than the assumed precision, for the derivation.
ValueRef passed_through(Interpreter& ev, ValueRef value, Site site);

// pretrained.cpp
ValueRef from_pretrained(Interpreter& ev, const Call& call, ValueRef owner);

// checkpoints.cpp
ValueRef checkpoint_method(Interpreter& ev, const Call& call, ValueRef owner, std::string_view name);
ValueRef load(Interpreter& ev, const Call& call);
void add_to_checkpoint(Interpreter& ev, const Value& checkpoint, ValueRef value);
// Lists what a save writes as the operands of its event.
ValueRef save(Interpreter& ev, const Call& call);

// hardware.cpp
ValueRef call_cuda(Interpreter& ev, const Call& call, std::string_view path);
// `pytest.mark.*` and `unittest.skip*`.
ValueRef call_mark(Interpreter& ev, const Call& call, std::string_view path);
// Whether a mark keeps a test off this machine, when that is known.
std::optional<bool> mark_skips(Interpreter& ev, const Value& mark);

// distributed.cpp
inline constexpr std::string_view kDefaultBackend = "<backend>";
inline constexpr std::string_view kDeviceType = "<device type>";
ValueRef call_distributed(Interpreter& ev, const Call& call, std::string_view path);
ValueRef group_method(Interpreter& ev, ValueRef owner, std::string_view name);
void choose_device_type(Interpreter& ev, ValueRef type, Site target);
void wrap_for_ddp(Interpreter& ev, const Call& call, ValueRef module);

// command_line.cpp
inline constexpr std::string_view kParsedArguments = "<arguments>";
ValueRef parser_method(Interpreter& ev, const Call& call, std::string_view name);

// precision_flags.cpp
void construct_with_flags(Interpreter& ev, const Event& call);
void report_flags(Interpreter& ev, const Argument& owner, Site site);

// steps.cpp
// Records a call that is a step of training, and says whether it is one.
bool record_training(Interpreter& ev, const Event& call);
// Records what a call hands to code that is not followed.
void record_escapes(Interpreter& ev, const Event& call);
// Notes whether the call's result comes of a block that may be an autocast.
void trace_autocast(Interpreter& ev, const Event& call, bool inside);

// contexts.cpp
inline constexpr std::string_view kGradSwitched = "<grad switched>";  // a field of the process
// Whether autograd is known to record.
bool records_grad(Interpreter& ev);
// Whether it switches autocast on.
bool is_autocast(const Value& context);
// Whether it may be an autocast, even a disabled one.
bool may_be_autocast(const Value& context);
// The decorator that may be one, or else the first.
ValueRef casting_context(std::span<const ValueRef> decorators);
// What a generator under `contextmanager` gives, once it has been run up to its `yield`.
ValueRef own_context(Interpreter& ev, ValueRef yielded, const Ambient& ambient);
bool is_own_context(const Value& context);
bool swallows_errors(const Value& context);
bool decorates_as_context(const Argument& decorator);
// Changes the ambient state, and returns what `as` binds.
ValueRef enter_context(Interpreter& ev, const Argument& context, Site site);
void leave_context(Interpreter& ev, ValueRef context, Site site);

}  // namespace castlint::models
