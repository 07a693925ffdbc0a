#include "analyzer/python/digest.h"

#include "analyzer/python/body.h"
#include "base/hash.h"

namespace castlint {
namespace {

template <typename T>
std::string_view bytes_of(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

uint64_t shape_of(const Outline& outline) {
  std::vector<uint32_t> shape{outline.uses_globals, outline.mentions.has("__main__")};
  shape.reserve(outline.units.size() * 16);
  const auto add = [&](const NameSet& names) {
    shape.push_back(names.hashes().size());
    shape.insert(shape.end(), names.hashes().begin(), names.hashes().end());
  };
  add(outline.declared_global);
  add(outline.foreign_stores);
  add(NameSet(outline.star_imports));
  for (const ImportedName& import : outline.imports) {
    if (import.name == "*") shape.push_back(NameSet::hash(import.module));
  }
  for (const Unit& unit : outline.units) {
    shape.insert(shape.end(), {static_cast<uint32_t>(unit.kind), static_cast<uint32_t>(unit.parent), unit.has_members,
                               static_cast<bool>(unit.problem), NameSet::hash(unit.name)});
    add(unit.binds);
    add(unit.stores);
    add(Body::builds(unit) ? unit.mentions : NameSet());
  }
  return hash_of(bytes_of(shape));
}

// With its indentation, against which its later lines are read.
uint64_t content_of(const Unit& unit, std::string_view text) {
  const size_t begin = text.substr(0, unit.span.begin).find_last_not_of(" \t\f") + 1;
  return hash_of(text.substr(begin, unit.span.end - begin));
}

}  // namespace

Digest Digest::of(const Outline& outline, std::string_view text) {
  std::vector<uint64_t> contents;
  contents.reserve(outline.units.size());
  for (const Unit& unit : outline.units) contents.push_back(content_of(unit, text));
  Digest digest{hash_of(text), shape_of(outline), bytes_of(contents), outline.imports};
  std::vector<uint32_t> binds;
  std::vector<uint32_t> defines;
  std::vector<uint32_t> listed;
  const std::vector<Unit>& units = outline.units;
  const uint32_t list_name = NameSet::hash("__all__");
  for (uint32_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    if (unit.kind == UnitKind::Class) {
      uint32_t end = index + 1;
      while (end < units.size() && units[end].parent >= static_cast<int32_t>(index)) ++end;
      digest.classes.push_back({index, end, NameSet::hash(unit.name), unit.mentions});
    }
    if (unit.parent >= 0) continue;
    std::ranges::copy(unit.binds.hashes(), std::back_inserter(binds));
    if (!unit.name.empty()) defines.push_back(NameSet::hash(unit.name));
    if (unit.binds.has(list_name)) std::ranges::copy(unit.mentions.hashes(), std::back_inserter(listed));
  }
  std::vector<uint32_t> mentions;
  digest.mentions = NameTable(outline.mentions.hashes(), mentions);
  std::vector<uint32_t> quoted;
  digest.quoted = NameTable(outline.quoted.hashes(), quoted);
  digest.defines = NameSet(defines);
  digest.binds = NameSet(binds);
  digest.listed = NameSet(listed);
  digest.declared_global = outline.declared_global;
  digest.foreign_stores = outline.foreign_stores;
  digest.uses_globals = outline.uses_globals;
  digest.has_star_import = !outline.star_imports.empty();
  Packer packer;
  packer(digest);
  const auto storage = std::make_shared<const std::string>(packer.take());
  return unpack(*storage, storage);
}

Digest Digest::unpack(std::string_view bytes, std::shared_ptr<const std::string> storage) {
  Digest digest;
  Unpacker{bytes}(digest);
  digest.storage = std::move(storage);
  digest.bytes = bytes;
  return digest;
}

}  // namespace castlint
