#include "rules/legacy/class_target.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "fixers/render.h"
#include "fixers/torch_name.h"

namespace castlint {
namespace {

using K = NodeKind;

struct Leaf {
  const Node* node;
  LegacyClass legacy;
};

std::optional<LegacyClass> written_class(Site site) {
  const std::optional<LegacyClass> legacy =
      legacy_class(site.node->is(K::String) ? std::string(site.node->text()) : imported_path(*site.module, *site.node));
  return legacy && !legacy->sparse ? legacy : std::nullopt;
}

// The classes of `A if a else B`; false when it holds anything else.
bool collect_leaves(Site site, std::vector<Leaf>& leaves) {
  const Node& node = *site.node;
  if (node.is(K::Conditional))
    return collect_leaves(site.at(node[0]), leaves) && collect_leaves(site.at(node[2]), leaves);
  const std::optional<LegacyClass> legacy = written_class(site);
  if (legacy) leaves.push_back({&node, *legacy});
  return legacy.has_value();
}

std::string device_source(const LegacyClass& legacy) { return fmt::format("\"{}\"", device_name(legacy.device)); }

ClassTarget fixed_target(const LegacyClass& legacy, const Context& context, Proposal& proposal) {
  ClassTarget target{legacy.path(), legacy.is_base() ? "" : dtype_source(legacy.dtype), device_source(legacy),
                     legacy.device == DeviceKind::Cuda, legacy.dtype};
  if (legacy.is_base() && context.world().defaults.cuda_tensor_type()) {
    // The modern factories follow that default as well, but they also follow `set_default_device`.
    target.device = "";
    proposal.safe = false;
    proposal.rewrite.assumes.emplace_back("device");
  }
  return target;
}

// Rewrites the variable that holds a class into one that holds what varies: the device, or the dtype.
class AliasPlan {
 public:
  AliasPlan(Site name, const Context& context) : site_(name), module_(*name.module), context_(context) {}

  std::optional<ClassTarget> run(Proposal& proposal) {
    const std::optional<References> references = find_references(module_, *site_.node);
    if (!references || references->bindings.empty()) return std::nullopt;
    for (const Node* binding : references->bindings) {
      const Node& statement = *binding->parent();
      if (!statement.is(K::Assign) || statement.size != 2 || !collect_leaves(site_.at(statement[1]), leaves_))
        return std::nullopt;
    }
    bindings_ = references->bindings;
    const Project& project = context_.world().project;
    const bool global = site_.node->index == Node::kNotLocal;
    const bool shared = project.audience().sees(module_, *site_.node);
    if (global && (project.may_be_rebound(module_, site_.node->text()) || has_name(module_, "exec")))
      return std::nullopt;
    group_.definition = bindings_[0]->span.begin;
    for (const Node* use : references->uses) group_.uses.push_back(use->span.begin);

    std::optional<ClassTarget> target;
    if (all([&](const LegacyClass& legacy) { return legacy == leaves_[0].legacy; })) {
      target = fixed_target(leaves_[0].legacy, context_, proposal);
      group_.optional = true;
      if (shared || leaves_.size() > 1 || !delete_definition()) return target;
    } else if (!shared) {
      target = varying_target(proposal);
    }
    if (target) proposal.memberships.push_back({std::make_shared<Group>(std::move(group_)), site_.node->span.begin});
    return target;
  }

 private:
  template <typename Test>
  bool all(const Test& test) const {
    return std::all_of(leaves_.begin(), leaves_.end(), [&](const Leaf& leaf) { return test(leaf.legacy); });
  }

  bool delete_definition() {
    const Node& statement = *bindings_[0]->parent();
    const bool alone = statement.parent()->size == 1 && statement.parent()->parent() != nullptr;
    const std::optional<Edit> edit = alone ? std::nullopt : delete_statement(module_.source(), statement.span);
    if (edit) group_.edits = {*edit};
    return edit.has_value();
  }

  std::optional<ClassTarget> varying_target(Proposal& proposal) {
    const auto dtype_of = [](const LegacyClass& legacy) { return legacy.is_base() ? Dtype::Float32 : legacy.dtype; };
    const bool one_dtype =
        all([&](const LegacyClass& legacy) { return dtype_of(legacy) == dtype_of(leaves_[0].legacy); });
    const bool one_device = all([&](const LegacyClass& legacy) { return legacy.device == leaves_[0].legacy.device; });
    const std::optional<TorchSpelling> torch = spell_torch(module_, *leaves_[0].node);
    if (one_dtype == one_device || (one_device && (!torch || torch->import))) return std::nullopt;
    if (!all([](const LegacyClass& legacy) { return !legacy.is_base(); })) {
      if (context_.world().defaults.cuda_tensor_type()) return std::nullopt;
      proposal.safe = false;
      proposal.rewrite.assumes.emplace_back("dtype");
    }
    OperandSpec spec{.pure = true};
    for (const Leaf& leaf : leaves_) {
      const std::string meaning = one_dtype ? device_source(leaf.legacy) : dtype_source(dtype_of(leaf.legacy));
      spec.meanings.emplace_back(leaf.legacy.path(), meaning);
      group_.edits.push_back({leaf.node->span, one_dtype ? with_quotes_of(module_, *leaf.node, meaning)
                                                         : torch->name + meaning.substr(5)});
    }
    const std::string name = choose_name(one_dtype ? "device" : "dtype");
    if (name.empty()) return std::nullopt;
    proposal.rewrite.holes.push_back({"alias", std::move(spec), nullptr, name});
    const bool cuda = !all([](const LegacyClass& legacy) { return legacy.device == DeviceKind::Cpu; });
    const LegacyClass& first = leaves_[0].legacy;
    if (one_dtype) return ClassTarget{"$alias", dtype_source(dtype_of(first)), "$alias", cuda, dtype_of(first)};
    return ClassTarget{"$alias", "$alias", device_source(first), cuda};
  }

  // The statement just before the definition, when it already binds `name` to the very same choice.
  bool repeats_previous_statement(const std::string& name) const {
    const Node& statement = *bindings_[0]->parent();
    const std::vector<const Node*> existing = bindings_visible_at(module_, statement, name);
    if (bindings_.size() != 1 || existing.size() != 1 || !existing[0]->parent()->is(K::Assign)) return false;
    const Node& other = *existing[0]->parent();
    const SourceFile& source = module_.source();
    if (other.span.end > statement.span.begin || !trim(source.text({other.span.end, statement.span.begin})).empty() ||
        source.indentation_at(other.span.begin) != source.indentation_at(statement.span.begin) ||
        context_.world().project.may_be_rebound(module_, name)) {
      return false;
    }
    const bool wrapped =
        other.back().is(K::Call) && other.back().size == 2 && imported_path(module_, other.back()[0]) == "torch.device";
    const Span value = statement[1].span;
    const Node& test = statement[1].is(K::Conditional) ? statement[1][1] : statement[1];
    const bool repeatable =
        is_pure(test) || (test.is(K::Call) && imported_path(module_, test[0]) == "torch.cuda.is_available");
    return repeatable && replace_all(source.text((wrapped ? other.back()[1] : other.back()).span), "'", "\"") ==
                             replace_all(apply_edits(source.text(value), group_.edits, value.begin), "'", "\"");
  }

  std::string choose_name(const std::string& role) {
    const std::string own(site_.node->text());
    for (const std::string& name : {role, "tensor_" + role, lowercase(own) + "_" + role}) {
      if (name != own && !bindings_visible_at(module_, *site_.node, name).empty() && repeats_previous_statement(name) &&
          visible_at_every_use(name) && delete_definition())
        return name;
      if (name != own && taken(name)) continue;
      for (const Node* binding : bindings_) {
        if (name != own) group_.edits.push_back({binding->span, name});
      }
      group_.claims.push_back(name);
      return name;
    }
    return {};
  }

  bool visible_at_every_use(const std::string& name) const {
    const std::vector<const Node*> wanted = bindings_visible_at(module_, *bindings_[0], name);
    const std::vector<const Node*> uses = find_references(module_, *site_.node).value_or(References()).uses;
    return std::all_of(uses.begin(), uses.end(),
                       [&](const Node* use) { return bindings_visible_at(module_, *use, name) == wanted; });
  }

  bool taken(const std::string& name) const {
    // A star import would carry the new name into a module that has its own.
    if (site_.node->index == Node::kNotLocal)
      return has_name(module_, name) || context_.world().project.audience().sees(module_, name);
    const std::vector<Node>& nodes = module_.tree_of(*site_.node).nodes;
    return std::any_of(nodes.begin(), nodes.end(),
                       [&](const Node& node) { return node.is(K::Name) && node.text() == name; });
  }

  Site site_;
  const Module& module_;
  const Context& context_;
  std::vector<Leaf> leaves_;
  std::vector<const Node*> bindings_;
  Group group_;
};

}  // namespace

ValueRef legacy_option(ValueRef value) { return value->find(Kind::LegacyType); }

std::string class_description(Site expression, const Value& legacy) {
  const std::string path = legacy.legacy().path();
  return expression.text() == path ? quoted(expression) : fmt::format("{} (`{}`)", quoted(expression), path);
}

std::optional<ClassTarget> class_target(Site expression, ValueRef value, const Context& context, Proposal& proposal) {
  if (const std::optional<LegacyClass> legacy = written_class(expression)) {
    // Text that is run may bind an imported name anew.
    if (expression.node->is(K::Name) && has_name(*expression.module, "exec")) proposal.safe = false;
    // So may a star import.
    const auto differs = [&](const Value& option) {
      return option.is(Kind::LegacyType) && !(option.legacy() == *legacy);
    };
    if (value->find(differs) != nullptr) return std::nullopt;
    if (value->is(Kind::Union)) proposal.safe = false;
    return fixed_target(*legacy, context, proposal);
  }
  const Node& node = *expression.node;
  // A name that comes from another module of the project, or through a star import.
  const Node* first = &node;
  while (first->is(K::Attribute)) first = &(*first)[0];
  const bool foreign = first->is(K::Name) && (!imported_path(*expression.module, *first).empty() ||
                                              bindings_visible_at(*expression.module, node, first->text()).empty());
  if (foreign && value->is(Kind::LegacyType) && !value->facts.sparse && !value->assumed()) {
    // Its definition is elsewhere, and may be swapped from there.
    if (value->origin == nullptr || value->origin->site.module != expression.module)
      proposal.safe = proposal.safe && first != &node && first->text() == "torch";
    return fixed_target(value->legacy(), context, proposal);
  }
  return node.is(K::Name) ? AliasPlan(expression, context).run(proposal) : std::nullopt;
}

}  // namespace castlint
