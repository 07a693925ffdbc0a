#include "analyzer/cpp/clang/files.h"

#include <filesystem>

#include "analyzer/cpp/clang/model.h"
#include "analyzer/cpp/text_scan.h"
#include "base/error.h"

namespace castlint {
namespace {

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> base_for(const CppRequest& request) {
  if (request.build_folder.empty()) return new llvm::vfs::InMemoryFileSystem;
  return llvm::vfs::createPhysicalFileSystem().release();
}

}  // namespace

Files::Files(const CppRequest& request) : OverlayFileSystem(base_for(request)) {
  const llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> memory(new llvm::vfs::InMemoryFileSystem);
  std::vector<std::string_view> all;
  for (const std::string& path : request.files) {
    Text text;
    try {
      const auto edited = request.edited.find(path);
      text.source =
          edited != request.edited.end() ? std::make_shared<SourceFile>(path, edited->second) : SourceFile::load(path);
    } catch (const Error&) {
      continue;  // the main executable reports it
    }
    std::string shown(text.source->text());
    text.masked = mask_cpp(shown);
    text.launch_ends = blank_launches(shown, text.masked);
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(shown));
    all.push_back((texts_[path] = std::move(text)).masked);
  }
  if (request.build_folder.empty())
    memory->addFile(kModelPath, 0, llvm::MemoryBuffer::getMemBufferCopy(model_for(all)));
  pushOverlay(memory);
}

const Files::Text* Files::text_at(const clang::SourceManager& sources, clang::SourceLocation place) const {
  if (place.isInvalid()) return nullptr;
  const auto [known, fresh] = by_id_.try_emplace(sources.getFileID(place), nullptr);
  if (!fresh) return known->second;
  llvm::SmallString<256> path = sources.getFilename(place);
  std::ignore = makeAbsolute(path);
  const auto found = texts_.find(std::filesystem::path(path.str().str()).lexically_normal());
  return known->second = found == texts_.end() ? nullptr : &found->second;
}

}  // namespace castlint
