#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analyzer/source/source_file.h"
#include "analyzer/torch/dtype.h"

// What castlint-clang is asked, and what it answers. None of it needs Clang, so the rules run in the main executable.
namespace castlint {

struct CppTensor {
  Dtype dtype = Dtype::Unknown;
  bool by_default = false;  // nothing chose its dtype
  bool dispatched = false;  // it has the dtype that the enclosing dispatch is on
  DeviceKind device = DeviceKind::Unknown;
  Location made{};   // when the function itself makes it
  Location typed{};  // the cast or check that shows its dtype
};

struct CppFact {
  enum class Kind : uint8_t {
    TypeCall,        // `type()`; under Use::Compared, `first` and `second` are the two calls
    DataCall,        // the name of `data<T>()`
    BackendCall,     // `at::CUDA(k)`; `first` is `k`
    TypeFirst,       // a factory; `first` is the type and `second` the sizes
    TypeComparison,  // `first` is the `type()` or `toString()`, and `second` the dtype or the string beside it
    Access,          // the name of `data_ptr<T>` or its kin
    FromBlob,        // `first` is its dtype, when that is a lone constant
    Launch,          // a kernel's argument that points into `tensor`
    Collective,      // a call on an NCCL group that is given `tensor`
    Widening,        // `tensor` widens one of dtype `element` at `other`, and the result is returned
    Unseen,          // text like `type()` or `data<T>()` whose receiver is not known
    Foreign,         // such a call on something that is no tensor
  };
  enum class Use : uint8_t { Other, Dispatch, Options, Compared, Covered };  // the last: another fact speaks for it

  Kind kind = Kind::Unseen;
  Location place{};  // where it is spelt, which for a macro's body is the definition
  Use use = Use::Other;
  std::string name{};
  // In the same file; empty where that part is not written in one piece.
  Span whole{};
  Span first{};
  Span second{};
  bool proved = true;     // the receiver is declared as a tensor
  bool unanimous = true;  // every expansion and instantiation of the place agrees
  CppTensor tensor{};
  Dtype element = Dtype::Unknown;  // that a fixed C++ type stands for
  bool as_dispatched = false;      // the type is a dispatch's `scalar_t`
  bool tested = false;             // it stands under a test of some dtype
  Location other{};
};

struct CppRequest {
  std::string path;
  std::vector<std::string> files{};  // it, and the project's headers that it includes
  std::vector<std::string> include_folders{};
  std::map<std::string, std::string> edited{};  // text to read in place of what is on disk
  std::string build_folder{};                   // with a compile database; empty to use the model
};

// Each is one line. The readers throw Error for anything else.
std::string serialise(const CppRequest& request);
CppRequest read_request(std::string_view line);
std::string serialise(const std::vector<CppFact>& facts, const std::string& error = "");
// Facts in a file for which `find` gives null are left out.
std::vector<CppFact> read_facts(std::string_view line,
                                const std::function<const SourceFile*(const std::string&)>& find);

}  // namespace castlint
