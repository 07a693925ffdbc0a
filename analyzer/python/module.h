#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "analyzer/python/body.h"
#include "analyzer/python/digest.h"
#include "analyzer/python/footprint.h"
#include "analyzer/python/outline.h"
#include "analyzer/python/syntax.h"
#include "analyzer/source/source_file.h"

namespace castlint {

// A Python file: its outline, and each unit's tree from the moment that it is first asked for. Safe to share.
class Module {
 public:
  explicit Module(std::shared_ptr<const SourceFile> source);

  // For a file that the cache knows. It is read when more than its digest is needed.
  Module(std::string path, Digest digest) : path_(std::move(path)), digest_(std::move(digest)) {}

  const std::string& path() const { return path_; }
  bool is_test() const { return std::string_view(path_).substr(path_.rfind('/') + 1).starts_with("test_"); }
  const Digest& digest() const { return digest_; }
  // Both throw Stale when the file is no longer the one of the digest.
  const SourceFile& source() const;
  const Outline& outline() const {
    note_glance();
    if (!scanned_.load(std::memory_order_acquire)) scan();
    return outline_;
  }
  struct Stale : std::exception {};

  const std::vector<Unit>& units() const { return outline().units; }
  const Tree& tree(const Unit& unit) const;
  // For a reader that looks at what a unit mentions, and not at its tree.
  const Unit& read(const Unit& unit) const;
  const Unit* unit_at(uint32_t offset) const;
  // The tree that holds `node`.
  const Tree& tree_of(const Node& node) const;
  // Every Name of the same variable, in source order; null when code that may hold one does not parse.
  const std::vector<const Node*>* occurrences(const Node& name) const;
  // The Names that bind `name` in the scope of a Function or Lambda, or of a unit when given its root.
  std::span<const Node* const> bindings_in(const Node& scope, std::string_view name) const;

  bool mentions(std::string_view name) const;
  // Of a class with members, or of the module for null.
  const Body& body(const Unit* owner = nullptr) const;

  // The keys, as a footprint has them, of the parts that differ from an earlier version. The parts are the whole text,
  // the shape, each unit, and whether each name is mentioned.
  std::vector<uint32_t> changes_since(const Digest& earlier) const;

 private:
  static constexpr uint32_t kWhole = ~0U;
  static constexpr uint32_t kShape = ~1U;

  // Something that is made when it is first asked for. Of threads that race to make it, the first has its way.
  template <typename T>
  struct Lazy {
    std::atomic<T*> ready = nullptr;

    ~Lazy() { delete ready; }
    template <typename Make>
    const T& get(const Make& make) {
      T* known = ready.load(std::memory_order_acquire);
      if (known != nullptr) return *known;
      auto made = std::make_unique<T>(make());
      return ready.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
    }
  };
  struct Slot {
    Lazy<Tree> tree;
    Lazy<Body> body;
  };

  void scan() const;
  uint32_t key_of(uint32_t part) const { return (path_hash_ + part * 0x9E3779B1) | 1U << 31; }
  void note(uint32_t part) const { Footprint::read(key_of(part), digest_.content); }
  void note_glance() const { note(Footprint::by_unit() ? kShape : kWhole); }

  std::string path_;
  uint32_t path_hash_ = NameSet::hash(path_);
  Digest digest_;
  mutable std::mutex loading_;
  mutable std::mutex searching_;
  mutable std::map<std::tuple<const Unit*, int32_t, std::string_view>, std::optional<std::vector<const Node*>>>
      occurrences_;
  mutable std::map<const Node*, std::vector<const Node*>> bindings_;  // of each scope, sorted by name
  mutable std::atomic<bool> loaded_ = false;
  mutable std::atomic<bool> scanned_ = false;
  mutable std::shared_ptr<const SourceFile> source_;
  mutable Outline outline_;
  mutable std::unique_ptr<Slot[]> slots_;
  mutable Lazy<Body> body_;
};

}  // namespace castlint
