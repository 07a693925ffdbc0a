#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "analyzer/python/outline.h"
#include "analyzer/python/syntax.h"
#include "analyzer/source/source_file.h"

namespace castlint {

// A Python file: its outline, and each unit's tree from the moment that it is first asked for. Safe to share.
class Module {
 public:
  explicit Module(std::shared_ptr<const SourceFile> source);

  const SourceFile& source() const { return *source_; }
  const Outline& outline() const { return outline_; }
  const std::vector<Unit>& units() const { return outline_.units; }
  const Tree& tree(const Unit& unit) const;
  // Only while no other thread uses the module.
  bool is_parsed(const Unit& unit) const { return slots_[&unit - units().data()].tree != nullptr; }
  const Unit* unit_at(uint32_t offset) const;
  // The tree that holds `node`.
  const Tree& tree_of(const Node& node) const;

  bool mentions(std::string_view name) const;
  // The statements of the module itself that may bind `name`, in order.
  std::vector<const Unit*> binders(std::string_view name) const;
  // The units of a class's body, or of the module for null.
  std::vector<const Unit*> members(const Unit* owner) const;

 private:
  struct Slot {
    std::once_flag once;
    std::unique_ptr<Tree> tree;
  };

  std::shared_ptr<const SourceFile> source_;
  Outline outline_;
  std::unique_ptr<Slot[]> slots_;
  std::vector<std::pair<uint32_t, uint32_t>> binders_;  // name hash and unit, sorted
};

}  // namespace castlint
