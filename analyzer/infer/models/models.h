#pragma once

#include <vector>

#include "analyzer/infer/evaluator.h"
#include "analyzer/torch/factories.h"

// What Python's built-ins and the modelled libraries do. A function that returns null has nothing to say.
namespace castlint::models {

// dispatch.cpp
enum class Library : uint8_t { No, UnlessInProject, Always };
Library library(std::string_view module);
ValueRef constant(Evaluator& ev, std::string_view path);
// What `from module import *` gives for `name`.
ValueRef exported(Evaluator& ev, std::string_view module, std::string_view name, Site site);
ValueRef attribute(Evaluator& ev, ValueRef owner, std::string_view name, Site site);
ValueRef call(Evaluator& ev, const Call& call);
ValueRef bound_method(Evaluator& ev, ValueRef owner, std::string_view name);

// builtins.cpp
ValueRef builtin(Evaluator& ev, std::string_view name, Site site);
ValueRef call_builtin(Evaluator& ev, const Call& call, std::string_view name);
ValueRef call_standard_library(Evaluator& ev, const Call& call, std::string_view path);

// collections.cpp
ValueRef call_collection_builtin(Evaluator& ev, const Call& call, std::string_view name);
ValueRef collection_method(Evaluator& ev, const Call& call, ValueRef owner, std::string_view name);
void update_dict(Evaluator& ev, ValueRef dict, ValueRef source, Site site);

// strings.cpp
ValueRef concatenate(Evaluator& ev, const std::vector<ValueRef>& pieces, Site site);
ValueRef percent_format(Evaluator& ev, ValueRef pattern, ValueRef arguments, Site site);
ValueRef slice_string(Evaluator& ev, ValueRef text, ValueRef index);
ValueRef string_method(Evaluator& ev, const Call& call, ValueRef text, std::string_view name);

// unknowns.cpp
ValueRef unknown_method(Evaluator& ev, const Call& call, ValueRef owner, std::string_view name);
// The unknown object, taken for a tensor.
ValueRef as_tensor(Evaluator& ev, const Value& unknown, bool maybe_module);

// numpy.cpp
ValueRef call_numpy(Evaluator& ev, const Call& call, std::string_view name, Arguments arguments);
ValueRef array_attribute(Evaluator& ev, ValueRef array, std::string_view name);
ValueRef array_method(Evaluator& ev, const Call& call, ValueRef array, std::string_view name);
ValueRef array_operator(Evaluator& ev, Op op, ValueRef left, ValueRef right, Site site);

// placement.cpp
// The dtype, or the device, that a value names, as a tensor's facts and the origin of that dtype.
struct Placement {
  Facts facts;
  const Origin* origin = nullptr;
};
Placement default_dtype(Evaluator& ev, const Origin* made);
void place_dtype(Placement& placement, const Value& dtype, const Origin* here);
void place_device(Facts& facts, const Value& device, const Origin* here);
void place_on_default_device(Evaluator& ev, Facts& facts, const Origin* here);
// Applies the `dtype=` and `device=` of a call, for each thing that they may be.
ValueRef with_placement(Evaluator& ev, ValueRef dtype, ValueRef device, const Placement& base, const Origin* here,
                        FunctionRef<ValueRef(const Placement&)> make);
ValueRef dtype_of(Evaluator& ev, const Value& tensor);
ValueRef device_of(Evaluator& ev, const Value& tensor);
// The dtype and rank that nested data has; a Python float gives `Default` as the source and no dtype.
Placement describe_data(Evaluator& ev, ValueRef data, int depth = 0);
Rank rank_of_sizes(Evaluator& ev, Arguments sizes);

// torch_functions.cpp
ValueRef call_torch(Evaluator& ev, const Call& call, std::string_view path);

// factories.cpp
ValueRef call_factory(Evaluator& ev, const Call& call, const Factory& factory, ValueRef like = nullptr);
// `torch.FloatTensor(...)`, or `prototype.new(...)`.
ValueRef call_legacy_constructor(Evaluator& ev, const Call& call, const Value& prototype);

// tensors.cpp
ValueRef tensor_attribute(Evaluator& ev, ValueRef tensor, std::string_view name);
ValueRef tensor_method(Evaluator& ev, const Call& call, ValueRef tensor, std::string_view name);
bool is_cast(std::string_view method);
// Runs `apply` with the placement that `to`, `half`, `cuda` and their kin ask for, starting from `base`.
ValueRef with_cast(Evaluator& ev, const Call& call, std::string_view method, const Placement& base,
                   FunctionRef<ValueRef(const Placement&)> apply);
void mark_written(Evaluator& ev, ValueRef value);

// ops.cpp
// `arguments` line up with the op's parameters, so a method's start with its receiver.
ValueRef apply_op(Evaluator& ev, const OpInfo& op, Arguments arguments, Site site, const Event* call);
ValueRef tensor_operator(Evaluator& ev, Op op, const std::vector<Argument>& operands, Site site, bool in_place);
Arguments prepend(Evaluator& ev, const Argument& first, Arguments rest);

// indexing.cpp
ValueRef index(Evaluator& ev, ValueRef tensor, ValueRef index);
void assign_index(Evaluator& ev, ValueRef tensor, const Argument& index, const Argument& value, Site site);

// modules.cpp
bool is_module(const Value& value);
ValueRef construct_module(Evaluator& ev, const Call& call, std::string_view path);
void construct_base(Evaluator& ev, const Call& call, ValueRef instance);
ValueRef call_module(Evaluator& ev, const Call& call, ValueRef module);
ValueRef module_attribute(Evaluator& ev, ValueRef module, std::string_view name);
ValueRef module_method(Evaluator& ev, const Call& call, ValueRef module, std::string_view name);
ValueRef like_container(Evaluator& ev, ValueRef original, ValueRef content);

// weights.cpp
// A tensor that stands for the parameters of a module.
ValueRef weights_of(Evaluator& ev, ValueRef module);
void set_weights(Evaluator& ev, ValueRef module, const Placement& placement);
// Applies `change` to the facts of every parameter and buffer under `module`.
void change_weights(Evaluator& ev, ValueRef module, FunctionRef<void(Value&)> change);
void visit_weights(Evaluator& ev, ValueRef module, FunctionRef<void(ValueRef)> visit);
// Forgets what other code may have changed: by default, all but a cast or a move to the GPU.
void forget_weights(Evaluator& ev, ValueRef module, bool casts_too = false);
// A method that is not followed may move the module, unless its name rules that out.
void forget_devices(Evaluator& ev, ValueRef module, std::string_view method);
// What an attribute holds after `value` is assigned over `previous`: a buffer stays one.
ValueRef keep_role(Evaluator& ev, ValueRef previous, ValueRef value);

// half_evidence.cpp
// Under `assume-half`: the methods of an object that users call in half precision, and what a parameter then holds.
std::string_view half_entry_points(const Value& object);
ValueRef assumed_activation(Evaluator& ev, Site parameter, ValueRef declared, Dtype half);
void assume_weights(Evaluator& ev, ValueRef module, Dtype half, Site cause);
ValueRef from_pretrained(Evaluator& ev, const Call& call, ValueRef owner);
ValueRef call_pretrained(Evaluator& ev, ValueRef model);

// checkpoints.cpp
ValueRef checkpoint_method(Evaluator& ev, const Call& call, ValueRef owner, std::string_view name);
void add_to_checkpoint(Evaluator& ev, ValueRef value);
// Lists what a save writes as the operands of its event.
ValueRef save(Evaluator& ev, const Call& call);

// hardware.cpp
ValueRef call_cuda(Evaluator& ev, const Call& call, std::string_view path);
// `pytest.mark.*` and `unittest.skip*`.
ValueRef call_mark(Evaluator& ev, const Call& call, std::string_view path);
// Whether a mark keeps a test off this machine, when that is known.
std::optional<bool> mark_skips(Evaluator& ev, const Value& mark);

// distributed.cpp
inline constexpr std::string_view kDefaultBackend = "<backend>";
ValueRef call_distributed(Evaluator& ev, const Call& call, std::string_view path);
ValueRef group_method(Evaluator& ev, ValueRef owner, std::string_view name);
void choose_device_type(Evaluator& ev, ValueRef type, Site target);
void wrap_for_ddp(Evaluator& ev, const Call& call, ValueRef module);

// command_line.cpp
inline constexpr std::string_view kParsedArguments = "<arguments>";
ValueRef parser_method(Evaluator& ev, const Call& call, std::string_view name);

// precision_flags.cpp
void construct_with_flags(Evaluator& ev, const Event& call);
void report_flags(Evaluator& ev, const Argument& owner, Site site);

// contexts.cpp
// The `enabled` argument of an autocast.
ValueRef autocast_switch(const Value& context);
bool may_change_autocast(const Value& context);
ValueRef enter_context(Evaluator& ev, const Argument& context);

}  // namespace castlint::models
