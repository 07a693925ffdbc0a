// Which calls are worth following, and how far.

#include "analyzer/infer/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/infer/models/models.h"
#include "analyzer/infer/special.h"

namespace castlint {
namespace {

bool is_decorator(const Node& node) {
  const Node* holder = node.parent()->parent();
  return holder != nullptr && holder->is(NodeKind::Function) && node.parent() == &(*holder)[1];
}

// The callee is given a tensor, and calls something beside it that speaks of something special.
bool hands_on_tensor(const Call& call) {
  const auto tensor = [](const Argument& given) {
    return given.value->is(Kind::Tensor) || (given.producer != nullptr && find_method(given.producer->name) != nullptr);
  };
  if (std::ranges::none_of(call.arguments, tensor)) return false;
  const Site& callee = call.callee->closure->site;
  const Unit& own = *callee.unit();
  const std::vector<Unit>& units = callee.module->units();
  return std::ranges::any_of(callee.module->body(own.parent >= 0 ? &units[own.parent] : nullptr).units(),
                             [&](const Unit* other) {
                               return other->kind == UnitKind::Function && own.mentions.has(other->name) &&
                                      speaks_of_special(callee.module->read(*other));
                             });
}

}  // namespace

bool Evaluator::is_given_special(const Call& call) {
  const auto special = [&](ValueRef value) { return is_special(*content(value)); };
  if (ambient_.autocast.on == true || std::ranges::any_of(call.arguments, special, &Argument::value)) return true;
  // A model is built before it is cast, and run afterwards.
  ValueRef receiver = call.callee->inner;
  return receiver != nullptr && (precise_ || scenario_.concrete()) && models::is_module(*receiver);
}

int64_t Evaluator::allowance_for(const Call& call) {
  const Site& callee = call.callee->closure->site;
  const Unit& unit = *callee.unit();
  // Only one attribute is wanted from this constructor, and a call whose result is dropped does not set it.
  if (purpose_ == Purpose::Skim && call.event.node().parent()->is(NodeKind::Expression) && !speaks_of_precision(unit))
    return 0;
  if (asides_ > 0 && is_decorator(call.event.node()) && !speaks_of_placement(unit) &&
      !callee.module->mentions("init_process_group"))
    return 0;
  // What is taken from the result says that it matters, as in `accelerator().FloatTensor`.
  const bool wanted =
      call.event.node().parent()->text().ends_with("Tensor") && call.event.node().parent()->is(NodeKind::Attribute);
  const bool continues = callee.node->text() == "__init__" && frame_->receiver == call.callee->inner;
  const bool grouped = asides_ == 0 && store_.read(process_, models::kDefaultBackend) != nullptr;
  const bool informed = !call.arguments.empty() || call.callee->inner != nullptr || callee.node->span.size() < 2000;
  const bool lead = wanted || continues || grouped || (informed && speaks_of_special(unit)) ||
                    (stack_ == nullptr && asides_ == 0 && hands_on_tensor(call));
  const bool building = purpose_ >= Purpose::Build && !scenario_.concrete() && !continues;
  const limits::Allowances& all = building ? limits::kInConstructors : limits::kElsewhere;
  const limits::Allowance& allowance = is_given_special(call) || scenario_.concrete() ? all.special
                                       : lead                                         ? all.leads
                                                                                      : all.plain;
  // A root is often one because of what it calls.
  if (lead && stack_ == nullptr && asides_ == 0 && followed_ < all.special.per_root)
    return call_start_ = steps_, all.special.per_call;
  const int64_t left = std::min(allowance.per_call, allowance.per_root - followed_);
  if (stack_ == nullptr) call_start_ = steps_;
  const int64_t spent = steps_ - call_start_;  // on the root's present call
  return std::min(left,
                  std::min(allowance.per_root - followed_, std::max(allowance.per_call, all.leads.per_call)) - spent);
}

}  // namespace castlint
