#include "analyzer/python/digest.h"

#include "analyzer/source/hash.h"

namespace castlint {

Digest Digest::of(const Outline& outline, std::string_view text) {
  Digest digest{hash_of(text), outline.imports};
  std::vector<uint32_t> binds;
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
    if (unit.binds.has(list_name)) std::ranges::copy(unit.mentions.hashes(), std::back_inserter(listed));
  }
  std::vector<uint32_t> mentions;
  digest.mentions = NameTable(outline.mentions.hashes(), mentions);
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
