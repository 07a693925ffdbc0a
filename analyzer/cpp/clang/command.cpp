#include "analyzer/cpp/clang/command.h"

#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <glob.h>
#include <llvm/Support/CommandLine.h>

#include <filesystem>

#include "analyzer/cpp/clang/files.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

// With the content of each response file: `@FILE`, or for nvcc `--options-file FILE,...`.
std::vector<std::string> expanded(const clang::tooling::CompileCommand& command) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> flags;
  bool names_files = false;
  for (const std::string& flag : command.CommandLine) {
    const bool joined = flag.starts_with("--options-file=") || flag.starts_with("-optf=");
    if (std::exchange(names_files, one_of(flag, {"--options-file", "-optf"})) || joined) {
      for (const std::string_view file : split(std::string_view(flag).substr(joined ? flag.find('=') + 1 : 0), ','))
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the saver ends its strings
        flags.push_back(saver.save("@" + std::string(file)).data());
    } else {
      flags.push_back(flag.c_str());
    }
  }
  llvm::cl::ExpansionContext context(memory, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = context.setCurrentDir(command.Directory).expandResponseFiles(flags))
    throw Error(toString(std::move(error)));
  for (const std::string_view flag : flags) {
    if (flag.starts_with('@')) throw Error("its response file " + std::string(flag.substr(1)) + " is missing");
  }
  return {flags.begin(), flags.end()};
}

// Only what decides which text is read: the rest may be meant for nvcc or GCC.
void add_preprocessor_flags(const std::vector<std::string>& given, std::vector<std::string>& arguments) {
  for (size_t i = 1; i < given.size(); ++i) {
    const std::string& flag = given[i];
    if (one_of(flag, {"-I", "-D", "-U", "-isystem", "-iquote", "-include"}) && i + 1 < given.size()) {
      arguments.insert(arguments.end(), {flag, given[++i]});
    } else if (flag.starts_with("-isystem")) {
      arguments.insert(arguments.end(), {"-isystem", flag.substr(flag.starts_with("-isystem=") ? 9 : 8)});
    } else if (flag.starts_with("-I") || flag.starts_with("-D") || flag.starts_with("-U")) {
      arguments.push_back(flag);
    }
  }
}

// `stddef.h` and its kin come with a compiler: Clang's own where it is installed, else GCC's.
void add_builtin_headers(std::vector<std::string>& arguments) {
  std::error_code ignored;
  if (std::filesystem::is_directory(CASTLINT_CLANG_RESOURCES "/include", ignored))
    return arguments.push_back("-resource-dir=" CASTLINT_CLANG_RESOURCES);
  glob_t found{};
  if (glob("/usr/lib/gcc/*/*/include", 0, nullptr, &found) == 0)
    arguments.insert(arguments.end(), {"-idirafter", found.gl_pathv[found.gl_pathc - 1]});
  globfree(&found);
}

}  // namespace

ClangCommand command_for(const CppRequest& request) {
  ClangCommand command{
      {"clang++", "-fsyntax-only", "-std=c++20", "-w", "-ferror-limit=0", "-fno-spell-checking", "-xc++"}};
  std::vector<std::string>& arguments = command.arguments;
  const bool cuda = contains(lowercase(last_component(request.path)), "cu");
  if (request.build_folder.empty()) {
    arguments.insert(arguments.end(), {"-nostdinc", "-include", Files::kModelPath, "-DWITH_CUDA"});
    if (cuda) arguments.emplace_back("-D__CUDACC__");
  } else {
    using namespace clang::tooling;
    std::string problem;
    std::unique_ptr<CompilationDatabase> database = JSONCompilationDatabase::loadFromFile(
        request.build_folder + "/compile_commands.json", problem, JSONCommandLineSyntax::AutoDetect);
    if (!database) throw Error(problem);
    const std::vector<CompileCommand> found =
        inferMissingCompileCommands(std::move(database))->getCompileCommands(request.path);
    if (found.empty()) throw Error("the compile database is empty");
    add_preprocessor_flags(expanded(found[0]), arguments);
    add_builtin_headers(arguments);
    // Kernels are read as plain functions.
    if (cuda) arguments.insert(arguments.end(), {"-D__global__=", "-D__device__=", "-D__host__="});
    command.folder = found[0].Directory;
  }
  for (const std::string& folder : request.include_folders) arguments.push_back("-I" + folder);
  arguments.push_back(request.path);
  return command;
}

}  // namespace castlint
