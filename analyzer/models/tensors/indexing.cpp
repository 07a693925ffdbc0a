// Reading and assigning through `x[...]`, for tensors and arrays.
#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

std::span<const ValueRef> parts_of(const ValueRef& index) {
  return index->is_constant(Kind::Tuple) ? index->items : std::span(&index, 1);
}

// A list or a tensor with dimensions, which selects by a scatter instead of a view.
bool is_advanced(const Value& part) {
  if (part.is(Kind::List)) return true;
  if (part.is(Kind::Union)) return part.all(is_advanced);
  return (part.is(Kind::Tensor) || part.is(Kind::Array)) &&
         (part.facts.rank.dimensioned() || part.facts.dtype == Dtype::Bool);
}

// A tensor without dimensions is read as a number, from any device.
ValueRef unless_scalar(Interpreter& ev, ValueRef value) {
  const auto loose = [](const Value& option) { return option.is(Kind::Tensor) && !option.facts.rank.dimensioned(); };
  return value->find(loose) == nullptr ? value : ev.values().edit(value, [&](Value& option) {
    if (loose(option)) copy_device(option.facts, {});
  });
}

// What the parts of an index show before any row is applied.
void inspect_index(Interpreter& ev, const Value& tensor, ValueRef index, Site site) {
  for (ValueRef part : parts_of(index)) {
    if (tensor.facts.device == DeviceKind::Cpu && one_of(part->kind, {Kind::Unknown, Kind::Tensor}) &&
        part->facts.device == DeviceKind::Unknown)
      ev.machine().mixes_unknown = true;
    for (ValueRef bound : part->is(Kind::Slice) ? part->items : std::span<const ValueRef>()) {
      const Argument given{bound};
      require_integers(ev, Arguments(std::span(&given, 1)), "the bound of a slice", site);
    }
  }
}

// The tensors among the parts of an index.
std::vector<Argument> tensors_in(Interpreter& ev, ValueRef index, Site site) {
  const std::span<const ValueRef> parts = parts_of(index);
  const Node* written = site.node->is(NodeKind::Subscript) && site.node->size == 2 ? &(*site.node)[1] : nullptr;
  const bool listed = written != nullptr && written->is(NodeKind::Tuple) && written->size == parts.size();
  std::vector<Argument> tensors;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i]->find(Kind::Tensor) == nullptr) continue;
    tensors.push_back({unless_scalar(ev, parts[i]), listed                   ? &(*written)[i]
                                                    : index->is(Kind::Tuple) ? nullptr
                                                                             : written});
  }
  return tensors;
}

Argument indexed(ValueRef tensor, Site site) {
  return {tensor, site.node->is(NodeKind::Subscript) ? &(*site.node)[0] : nullptr};
}

// Checks each index against the tensor, and says whether one is refused on every path.
bool is_refused(Interpreter& ev, ValueRef tensor, ValueRef index, Site site) {
  inspect_index(ev, *tensor, index, site);
  const std::vector<Argument> tensors = tensors_in(ev, index, site);
  // Reading a part is no read of memory that nothing has written.
  ValueRef whole = tensors.empty() ? tensor : ev.values().edit(tensor, [](Value& one) { one.facts.storage = 0; });
  return std::ranges::any_of(tensors, [&](const Argument& part) {
    const Arguments arguments(ev.values().arena().copy(std::vector{indexed(whole, site), part}));
    return apply_op(ev, *find_method("__getitem__"), arguments, site, nullptr)->all([](const Value& option) {
      return option.certainty == Certainty::Lost;
    });
  });
}

}  // namespace

void require_integers(Interpreter& ev, Arguments given, std::string_view what, Site site) {
  const auto is_fraction = [](const Value& one) {
    return one.is(Kind::Tensor) && is_float(one.facts.dtype) && !one.facts.maybe_module &&
           one.certainty != Certainty::Lost;
  };
  for (const Argument& one : given) {
    if (one.value->is_number() || !one.keyword.empty()) continue;
    for (ValueRef size : ev.items(one.value).value_or(std::span(&one.value, 1))) {
      if (size->all(is_fraction)) refuse(ev, site, what, Refusal::Fraction, size->options()[0]);
    }
  }
}

ValueRef index(Interpreter& ev, ValueRef tensor, ValueRef index, Site site) {
  const bool refused = site.node != nullptr && tensor->is(Kind::Tensor) && is_refused(ev, tensor, index, site);
  if (tensor->facts.maybe_module || index->is(Kind::Str)) return ev.values().unknown();
  // Before PyTorch 0.4, `loss.data[0]` gave a number. It now raises.
  const bool of_data = site.node != nullptr && site.node->is(NodeKind::Subscript) && (*site.node)[0].text() == "data" &&
                       (*site.node)[0].is(NodeKind::Attribute);
  if (of_data && index->number() == 0.0 && tensor->is(Kind::Tensor) && tensor->facts.rank.least < 2)
    return ev.values().unknown();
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
                           .certainty = weakest(tensor->certainty, lost_if(refused)),
                           .loaded = tensor->loaded,
                           .facts = facts,
                           .origin = tensor->origin});
}

ValueRef common_tensor(Interpreter& ev, const Value& options) {
  const Value& first = *options.items[0];
  Value common{
      .kind = Kind::Tensor, .facts = {.dtype = first.facts.dtype, .rank = first.facts.rank}, .origin = first.origin};
  copy_device(common.facts, first.facts);
  for (ValueRef option : options.items) {
    const Facts& facts = option->facts;
    if (!option->is(Kind::Tensor) || facts.maybe_module || facts.dtype != first.facts.dtype ||
        facts.device != first.facts.device || facts.gpu != first.facts.gpu ||
        facts.device_certainty != first.facts.device_certainty)
      return nullptr;
    if (facts.rank != common.facts.rank)
      common.facts.rank = Rank::at_least(std::min(facts.rank.least, common.facts.rank.least));
    common.certainty = weakest(common.certainty, option->certainty);
    common.facts.dtype_certainty = weakest(common.facts.dtype_certainty, facts.dtype_certainty);
    common.facts.rank_certainty = weakest(common.facts.rank_certainty, facts.rank_certainty);
  }
  return ev.values().make(common);
}

void assign_index(Interpreter& ev, ValueRef tensor, const Argument& index, const Argument& value, Site site) {
  const std::span<const ValueRef> parts = parts_of(index.value);
  // A list of slices is read as a tuple.
  ValueRef listed = index.value->is(Kind::List) ? ev.element(index.value) : nullptr;
  const bool scatters = std::any_of(parts.begin(), parts.end(), [](ValueRef part) { return is_advanced(*part); }) &&
                        (listed == nullptr || listed->find(Kind::Slice) == nullptr);
  const Argument target = indexed(tensor, site);
  const auto apply = [&](std::string_view method, const std::vector<Argument>& arguments) {
    apply_op(ev, *find_method(method), Arguments(ev.values().arena().copy(arguments)), site, nullptr);
  };
  inspect_index(ev, *tensor, index.value, site);
  if (!scatters) return apply("copy_", {target, value});
  const std::vector<Argument> tensors = tensors_in(ev, index.value, site);
  const auto no_index = std::ranges::find_if(tensors, [&](const Argument& one) {
    return is_float(one.value->facts.dtype) ||
           (tensor->facts.device == DeviceKind::Cpu && are_apart(tensor->facts, one.value->facts));
  });
  const Argument chosen = tensors.empty()             ? Argument{ev.values().none()}
                          : no_index != tensors.end() ? *no_index
                                                      : tensors[0];
  apply("__setitem__", {target, chosen, {unless_scalar(ev, value.value), value.node}});
}

}  // namespace castlint::models
