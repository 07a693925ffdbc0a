#include "rules/typecheck/dtype_test.h"

#include <fmt/core.h>

#include <set>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "fixers/torch_name.h"

namespace castlint {
namespace {

using K = NodeKind;

std::string dtype_tuple(const std::vector<Dtype>& dtypes) {
  std::vector<std::string> names;
  names.reserve(dtypes.size());
  for (const Dtype dtype : dtypes) names.push_back(dtype_source(dtype));
  return fmt::format("({}{})", join(names, ", "), names.size() == 1 ? "," : "");
}

// Adds a class, factory or dtype to `accepted`, and returns it as a template; empty when it is something else.
std::string add_member(const Value& member, Accepted& accepted) {
  std::string source;
  for (ValueRef option : member.options()) {
    ValueRef bound = option->is(Kind::Partial) && option->inner->is_external("torch.tensor")
                         ? option->origin->event->arguments.value("dtype")
                         : nullptr;
    const Value& typed = bound != nullptr ? *bound : *option;
    if (option->is(Kind::Unknown) && member.is(Kind::Union)) continue;  // a factory for other hardware
    if (!one_of(typed.kind, {Kind::LegacyType, Kind::Dtype}) || typed.facts.dtype == Dtype::Unknown ||
        typed.facts.sparse)
      return {};
    accepted.add(typed.facts.dtype, typed.facts.device);
    const std::string dtype = dtype_source(typed.facts.dtype);
    if (bound != nullptr) source = fmt::format("functools.partial(torch.tensor, dtype={})", dtype);
    if (source.empty()) source = typed.is(Kind::Dtype) ? dtype : typed.legacy().path();
  }
  return source;
}

class IsinstancePlan {
 public:
  IsinstancePlan(const Event& call, const Context& context)
      : call_(call), module_(*call.site.module), context_(context) {}

  std::optional<Proposal> run() {
    const Argument& subject = call_.arguments[0];
    Rewrite& rewrite = proposal_.rewrite = {&call_.node()};
    const bool tensor = subject.value->all(Kind::Tensor) && subject.value->proved();
    const std::string value = hole(rewrite, call_.site, *subject.node, tensor ? "any-tensor" : "anything");
    const std::string types = collect(*call_.arguments[1].node, *call_.arguments[1].value);
    if (types.empty() || !is_pure(*subject.node)) return std::nullopt;
    if (!written_.dtypes.empty() && !variables_.empty()) variables_.push_back(dtype_tuple(written_.dtypes));
    const std::string test = accepted_.test(value, false, join(variables_, " + "));
    rewrite.before = call_source("isinstance", {value, types});
    rewrite.after = as_condition(tensor ? test : fmt::format("torch.is_tensor({}) and {}", value, test), call_.node());
    rewrite.reference = accepted_.reference(value, false);
    return std::move(proposal_);
  }

 private:
  std::string collect(const Node& node, const Value& value) {
    if (value.is(Kind::Tuple) && node.is(K::Name)) return collect_variable(node, value);
    if (!value.is(Kind::Tuple)) {
      // A variable that holds one class is shared with constructor calls, which cannot change with this test.
      if (node.is(K::Name) && imported_path(module_, node).empty()) return {};
      add_member(value, written_);
      return add_member(value, accepted_);
    }
    if (!node.is(K::Tuple) || !value.known || node.size != value.items.size() || node.size == 0) return {};
    std::string source = "(";
    for (size_t i = 0; i < node.size; ++i) {
      const std::string member = collect(node[i], *value.items[i]);
      if (member.empty()) return {};
      source += member + ", ";
    }
    return source + ")";
  }

  std::string collect_variable(const Node& name, const Value& value) {
    const std::optional<References> references = find_references(module_, name);
    if (!references || references->bindings.size() != 1 || !value.known) return {};
    const Node& statement = *references->bindings[0]->parent();
    const Project& project = context_.world().project;
    const bool shared = project.audience().sees(module_, name) ||
                        (name.index == Node::kNotLocal && project.may_be_rebound(module_, name.text()));
    if (shared || !statement.is(K::Assign) || statement.size != 2 || !statement[1].is(K::Tuple)) return {};
    const std::optional<TorchSpelling> torch = spell_torch(module_, statement[1]);
    if (!torch || contains(module_.source().text(statement[1].span), "#")) return {};
    Accepted own;
    std::string before = "(";
    for (ValueRef member : value.items) {
      if (add_member(*member, own).empty()) return {};
      before += add_member(*member, accepted_) + ", ";
    }
    auto group = std::make_shared<Group>(Group{.definition = statement.span.begin});
    for (const Node* use : references->uses) group->uses.push_back(use->span.begin);
    group->edits.push_back({statement[1].span, replace_all(dtype_tuple(own.dtypes), "torch.", torch->name + ".")});
    if (torch->import) group->edits.push_back(*torch->import);
    proposal_.memberships.push_back({group, name.span.begin});
    variables_.push_back(
        proposal_.rewrite.hole(name, {.pure = true, .meanings = {{before + ")", dtype_tuple(own.dtypes)}}}));
    return variables_.back();
  }

  const Event& call_;
  const Module& module_;
  const Context& context_;
  Proposal proposal_;
  Accepted accepted_;
  Accepted written_;  // in the call itself, not in a variable
  std::vector<std::string> variables_;
};

}  // namespace

void Accepted::add(Dtype dtype, DeviceKind on) {
  device = dtypes.empty() || device == on ? std::optional(on) : std::nullopt;
  if (on == DeviceKind::Unknown) device.reset();
  if (std::find(dtypes.begin(), dtypes.end(), dtype) == dtypes.end()) dtypes.push_back(dtype);
}

std::string Accepted::test(const std::string& tensor, bool negated, const std::string& among) const {
  const bool single = among.empty() && dtypes.size() == 1;
  const char* relation = single ? (negated ? "!=" : "==") : negated ? "not in" : "in";
  std::string dtype = fmt::format("{}.dtype {} {}", tensor, relation,
                                  single          ? dtype_source(dtypes[0])
                                  : among.empty() ? dtype_tuple(dtypes)
                                                  : among);
  if (!device) return dtype;
  const std::string place = device == DeviceKind::Cuda
                                ? fmt::format("{}{}.is_cuda", negated ? "not " : "", tensor)
                                : fmt::format("{}.device.type {} \"cpu\"", tensor, negated ? "!=" : "==");
  return fmt::format("{} {} {}", dtype, negated ? "or" : "and", place);
}

std::string Accepted::reference(const std::string& tensor, bool negated) const {
  return fmt::format("{}is_tensor_of({}, {}, {})", negated ? "not " : "", tensor, dtype_tuple(dtypes),
                     device ? fmt::format("\"{}\"", device_name(*device)) : "None");
}

OnlyOn where_it_misses(const Event& test, const std::vector<std::string>& names) {
  std::set<std::string_view> on_cpu;
  std::set<std::string_view> on_cuda;
  for (const std::string& name : names) (contains(name, "cuda") ? on_cuda : on_cpu).insert(last_component(name));
  // Code that raises for whatever passes no test for CUDA says that it is not meant for the CPU.
  const Node& user = *test.node().parent();
  const auto is_for_cuda = [&](const Node& part) {
    return part.is(NodeKind::Block) || contains(test.site.at(part).text(), "cuda");
  };
  const bool refuses_the_rest = user.is(NodeKind::If) && user.size % 2 == 1 && user.back().size > 0 &&
                                user.back().back().is(NodeKind::Raise) &&
                                std::ranges::all_of(user.children(), is_for_cuda);
  const bool insists = on_cpu.empty() && !one_of(test.comparison, {Op::NotEqual, Op::NotIn}) &&
                       (user.is(NodeKind::Assert) || refuses_the_rest);
  return !on_cuda.empty() && (insists || on_cpu == on_cuda) ? OnlyOn::OtherAccelerator : OnlyOn::Any;
}

std::optional<Proposal> rewrite_isinstance(const Event& call, const Context& context) {
  return call.calls("builtins.isinstance") ? IsinstancePlan(call, context).run() : std::nullopt;
}

std::optional<Proposal> rewrite_type_comparison(const Event& comparison, const Node& tensor, std::string_view before,
                                                bool may_be_anything) {
  const Node& node = comparison.node();
  const Argument& other = comparison.arguments[1];
  const Op op = comparison.comparison;
  if (!node.is(K::Compare) || !is_pure(tensor) || !node[0].span.contains(tensor.span)) return std::nullopt;
  const bool among = op == Op::In || op == Op::NotIn;
  if (among != one_of(other.node->kind, {K::Tuple, K::List, K::Set}) || (among && other.node->size == 0))
    return std::nullopt;
  Accepted accepted;
  std::vector<std::string> members;
  for (const Node& member : among ? other.node->children() : std::span(other.node, 1)) {
    const std::string path =
        member.is(K::String) ? std::string(member.text()) : imported_path(*comparison.site.module, member);
    const std::optional<LegacyClass> legacy = legacy_class(replace_all(path, ".cpu.", "."));
    if (!legacy || legacy->is_base() || legacy->sparse) return std::nullopt;
    accepted.add(legacy->dtype, legacy->device);
    members.push_back(member.is(K::String) ? fmt::format("\"{}\"", path) : path);
  }
  const bool negated = one_of(op, {Op::NotEqual, Op::IsNot, Op::NotIn});
  Proposal proposal{{&node}};
  Rewrite& rewrite = proposal.rewrite;
  const std::string value = hole(rewrite, comparison.site, tensor, may_be_anything ? "anything" : "any-tensor");
  rewrite.before = fmt::format("{} {} [{}]", fmt::format(fmt::runtime(before), value), negated ? "not in" : "in",
                               join(members, ", "));
  const std::string guard =
      !may_be_anything
          ? ""
          : fmt::format(fmt::runtime(negated ? "not torch.is_tensor({}) or " : "torch.is_tensor({}) and "), value);
  rewrite.after = as_condition(guard + accepted.test(value, negated), node);
  rewrite.reference = accepted.reference(value, negated);
  return proposal;
}

}  // namespace castlint
