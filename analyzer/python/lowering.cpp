#include "analyzer/python/lowering.h"

namespace castlint {

Tree Lowering::run(TSNode root) {
  cursor_ = ts_tree_cursor_new(root);
  Draft draft = block({root, "module", span_of(root), true});
  ts_tree_cursor_delete(&cursor_);
  tree_.nodes.emplace_back();
  place(draft, 0);
  tree_.nodes.shrink_to_fit();
  return std::move(tree_);
}

Lowering::Draft Lowering::tagged(Draft draft, Op op, std::string_view text) {
  draft.op = op;
  draft.text = text;
  return draft;
}

// The grammar is given a last line break, or a stand-in body for a class header, that may lie past the source's end.
Span Lowering::span_of(TSNode node) const {
  const auto clamp = [&](uint32_t byte) { return std::min<uint32_t>(blanked_.offset + byte, source_.size()); };
  return {clamp(ts_node_start_byte(node)), clamp(ts_node_end_byte(node))};
}

Lowering::Parts Lowering::parts(const Part& whole, bool named_only) {
  static const std::vector<std::string_view> types = [&] {
    const TSLanguage* language = ts_node_language(whole.node);
    std::vector<std::string_view> names;
    for (uint32_t symbol = 0; symbol < ts_language_symbol_count(language); ++symbol) {
      names.emplace_back(ts_language_symbol_name(language, static_cast<TSSymbol>(symbol)));
    }
    return names;
  }();
  Parts found;
  found.reserve(named_only ? ts_node_named_child_count(whole.node) : ts_node_child_count(whole.node));
  ts_tree_cursor_reset(&cursor_, whole.node);
  for (bool more = ts_tree_cursor_goto_first_child(&cursor_); more; more = ts_tree_cursor_goto_next_sibling(&cursor_)) {
    const TSNode node = ts_tree_cursor_current_node(&cursor_);
    const bool is_named = ts_node_is_named(node);
    if (named_only && !is_named) continue;
    found.push_back({node, types[ts_node_symbol(node)], span_of(node), is_named});
  }
  return found;
}

std::string_view Lowering::keep(std::string text) { return tree_.strings.emplace_front(std::move(text)); }

Lowering::Draft Lowering::refuse(Span span, std::string_view why) {
  if (!tree_.problem) tree_.problem = {span.begin, why};
  return {NodeKind::Opaque, span};
}

void Lowering::place(Draft& draft, size_t index) {
  const size_t first = tree_.nodes.size();
  tree_.nodes.resize(first + draft.children.size());
  Node& node = tree_.nodes[index];
  node.kind = draft.kind;
  node.op = draft.op;
  node.span = draft.span;
  node.outer = draft.outer;
  node.first_child = static_cast<int32_t>(first - index);
  node.size = static_cast<uint32_t>(draft.children.size());
  node.text_data = draft.text.data();
  node.text_size = static_cast<uint32_t>(draft.text.size());
  for (size_t i = 0; i < draft.children.size(); ++i) {
    tree_.nodes[first + i].to_parent = -static_cast<int32_t>(first + i - index);
    place(draft.children[i], first + i);
  }
}

}  // namespace castlint
