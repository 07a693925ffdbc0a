// Running a library's function as its users would: on another device, and perhaps in half precision.
#include "analyzer/evaluator/evaluator.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

bool is_called_in(const Module& module, const Unit& function) {
  return std::ranges::any_of(module.units(), [&](const Unit& unit) {
    return &unit != &function && unit.mentions.has(function.name) &&
           std::ranges::any_of(module.tree(unit).nodes, [&](const Node& node) {
             return node.is(NodeKind::Call) && node[0].text() == function.name;
           });
  });
}

// Such a method is a layer's, with or without weights.
bool multiplies_matrices(const Module& module, const Unit& method) {
  return std::ranges::any_of(module.tree(method).nodes, [](const Node& node) {
    const OpInfo* op =
        node.is(NodeKind::Call) && node[0].is(NodeKind::Attribute) ? find_method(node[0].text()) : nullptr;
    return (op != nullptr && op->on_cuda == Autocasts::Lower) || (node.is(NodeKind::Binary) && node.op == Op::MatMul);
  });
}

}  // namespace

bool Evaluator::is_given_half(const Unit& unit, ValueRef receiver) {
  const Module& module = world_.module;
  const bool of_module = receiver != nullptr && models::is_module(*receiver);
  const bool cast = of_module && models::has_weights(*this, constructed(*receiver->cls));
  if (of_module && multiplies_matrices(module, unit)) return true;
  if (unit.name == "forward") return cast;
  // A helper gets what its callers in the file give it, which they may have widened.
  const bool beside_layers = receiver == nullptr && module.mentions("forward");
  return (cast || beside_layers || unit.mentions.has("dtype")) && !is_called_in(module, unit);
}

void Evaluator::run_with_stand_ins(const Unit& unit) {
  static_cast<Inquiries&>(machine_) = {};
  const Module& module = world_.module;
  const Unit& outer = unit.parent >= 0 ? module.units()[unit.parent] : unit;
  ValueRef entry = bound_by(module, outer, outer.name);
  const Class* cls = entry != nullptr && entry->is(Kind::Class) ? entry->cls : nullptr;
  if (cls != nullptr) entry = own_member(*cls, unit.name, cls->members.size());
  if (entry == nullptr || !entry->is(Kind::Function) || unit.name.starts_with("test")) return;
  // What a decorator wraps is run, not the wrapper: only its parameters show which are tensors.
  const Closure& function = entry->wrapped != nullptr ? *entry->wrapped : *entry->closure;
  // Modules are built, and samples are loaded, on the CPU.
  const auto has = [&](std::string_view member) { return cls != nullptr && class_member(*cls, member) != nullptr; };
  const bool loads = contains(lowercase(outer.name), "collat") || (has("__getitem__") && !has("forward") && !has("to"));
  // A private helper gets what its callers give it, unless it asks for tensors and they put none on the CPU.
  const bool helps =
      unit.name.starts_with('_') && (assumes_half() || !unit.mentions.has("Tensor") || module.mentions("cpu"));
  const bool builds = unit.name == "__init__" || (helps && is_called_in(module, unit));
  if (function.site.unit() != &unit || function.site.module != &module || builds || loads) return;
  run_root([&] {
    ValueRef receiver = receiver_for(function);
    const bool of_module = receiver != nullptr && receiver->is(Kind::Instance) && models::is_module(*receiver);
    if (receiver != nullptr && receiver->is(Kind::Instance)) root_receiver_ = receiver;
    const bool for_cpu = (!module.mentions("device") && world_.is_application()) ||
                         (unit.mentions.has("numpy") && !unit.mentions.has("cpu"));
    const bool wanted = assumes_half() ? is_given_half(unit, root_receiver_) : of_module || !for_cpu;
    if (!wanted && !world_.settings.inspecting) return;
    std::vector<ValueRef> parameters = unknown_parameters(function, receiver);
    for (size_t index = receiver != nullptr ? 1 : 0; index < parameters.size(); ++index) {
      const Site site = function.site.at(function.site.node->parameters()[index]);
      parameters[index] = models::stand_in(*this, site, parameters[index], index == 1 && unit.name == "forward");
    }
    invoke(function, parameters, false);
  });
}

}  // namespace castlint
