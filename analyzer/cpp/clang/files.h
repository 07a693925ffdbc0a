#pragma once

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <map>

#include "analyzer/cpp/facts.h"

namespace castlint {

// Shows Clang the project's files as castlint reads them, so that offsets agree: decoded, edited, and with kernel
// launches turned into calls. With the model it shows nothing else.
class Files : public llvm::vfs::OverlayFileSystem {
 public:
  struct Text {
    std::shared_ptr<const SourceFile> source;
    std::string masked;
    std::vector<uint32_t> launch_ends;
  };

  explicit Files(const CppRequest& request);

  static constexpr const char* kModelPath = "/castlint-model.h";
  // Null for a place outside the project. `place` must be in a file, not in a macro.
  const Text* text_at(const clang::SourceManager& sources, clang::SourceLocation place) const;

 private:
  std::map<std::string, Text> texts_;
  mutable std::map<clang::FileID, const Text*> by_id_;
};

}  // namespace castlint
