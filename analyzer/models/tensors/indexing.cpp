// Reading and assigning through `x[...]`, for tensors and arrays.
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

std::span<const ValueRef> parts_of(const ValueRef& index) {
  return index->is_constant(Kind::Tuple) ? index->items : std::span(&index, 1);
}

// A list or a tensor with dimensions, which selects by a scatter instead of a view.
bool is_advanced(const Value& part) {
  if (part.is(Kind::List)) return true;
  return (part.is(Kind::Tensor) || part.is(Kind::Array)) &&
         (part.facts.rank.dimensioned() || part.facts.dtype == Dtype::Bool);
}

}  // namespace

ValueRef index(Interpreter& ev, ValueRef tensor, ValueRef index) {
  if (tensor->facts.maybe_module || index->is(Kind::Str)) return ev.values().unknown();
  Rank rank = tensor->facts.rank;
  size_t kept = 0;  // dimensions that the index itself shows the result to have
  bool vague = false;
  for (ValueRef part : parts_of(index)) {
    if (part->all(Kind::Int)) {
      rank = rank.plus(-1);
    } else if (part->is(Kind::None)) {
      rank = rank.plus(1);
      ++kept;
    } else if (part->is(Kind::Slice)) {
      kept += part->text.empty() ? 1 : 0;
    } else {
      vague = true;
      if (is_advanced(*part) && kept == 0) kept = 1;
    }
  }
  Facts facts = tensor->facts;
  facts.rank = vague ? Rank::at_least(kept) : Rank{std::max(rank.least, Rank::of(kept).least), rank.exact};
  facts.role = Role::Plain;
  facts.fresh = false;
  facts.rank_certainty = evidence_if(facts.rank_guessed() && kept == 0);
  // Part of an object array, or of a structured one, can be anything.
  if (tensor->is(Kind::Array) && facts.dtype == Dtype::Unknown && !facts.rank.dimensioned())
    return ev.values().unknown();
  return ev.values().make({.kind = tensor->kind,
                           .certainty = tensor->certainty,
                           .loaded = tensor->loaded,
                           .facts = facts,
                           .origin = tensor->origin});
}

void assign_index(Interpreter& ev, ValueRef tensor, const Argument& index, const Argument& value, Site site) {
  const std::span<const ValueRef> parts = parts_of(index.value);
  const bool scatters = std::any_of(parts.begin(), parts.end(), [](ValueRef part) { return is_advanced(*part); });
  const Argument target{tensor, site.node->is(NodeKind::Subscript) ? &(*site.node)[0] : nullptr};
  const std::vector<Argument> arguments = scatters ? std::vector{target, index, value} : std::vector{target, value};
  apply_op(ev, *find_method(scatters ? "index_put_" : "copy_"), Arguments(ev.values().arena().copy(arguments)), site,
           nullptr);
}

}  // namespace castlint::models
