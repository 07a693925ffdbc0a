#include "analyzer/cpp/clang/parse.h"

#include <clang/ASTMatchers/ASTMatchFinder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>

#include "analyzer/cpp/clang/command.h"
#include "analyzer/cpp/clang/legacy_sites.h"
#include "analyzer/cpp/clang/tracking.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {

using namespace clang;

namespace {

// A missing header is otherwise fatal, and quietly spoils the rest of the file.
struct MissingHeaders : PPCallbacks {
  bool FileNotFound(StringRef /*name*/) override { return true; }
};

void list_variables(const Stmt* code, FunctionScope& scope) {
  if (code == nullptr) return;
  if (const auto* declarations = dyn_cast<DeclStmt>(code)) {
    for (const Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      if (variable != nullptr && !variable->isInvalidDecl())
        scope.variables.emplace(variable->getNameAsString(), variable->getType());
    }
  }
  for (const Stmt* child : code->children()) list_variables(child, scope);
}

class Reader : public ASTConsumer {
 public:
  Reader(const Files& files, const SourceManager& sources, std::string& answer)
      : files_(files), sources_(sources), answer_(answer) {}

  // Neither a library's code nor a kernel can hold a finding.
  bool shouldSkipFunctionBody(Decl* function) override {
    return text_of(function) == nullptr || function->hasAttr<AnnotateAttr>();
  }

  void HandleTranslationUnit(ASTContext& context) override {
    using namespace ast_matchers;
    std::vector<Decl*> own;
    std::ranges::copy_if(context.getTranslationUnitDecl()->decls(), std::back_inserter(own),
                         [this](const Decl* one) { return text_of(one) != nullptr; });
    context.setTraversalScope(own);
    CppUnit unit(context, files_);
    std::vector<FunctionScope> scopes;
    const auto code = decl(anyOf(functionDecl(isDefinition(), unless(isImplicit())),
                                 varDecl(hasGlobalStorage(), hasInitializer(expr()))))
                          .bind("code");
    for (const BoundNodes& found : match(code, context)) {
      if (const auto* variable = found.getNodeAs<VarDecl>("code")) find_legacy_sites(unit, variable->getInit());
      const auto* function = found.getNodeAs<FunctionDecl>("code");
      if (function != nullptr && function->getBody() != nullptr) read_function(*function, unit, scopes);
    }
    for (auto file = sources_.fileinfo_begin(); file != sources_.fileinfo_end(); ++file) {
      const Files::Text* text =
          files_.text_at(sources_, sources_.getLocForStartOfFile(sources_.translateFile(file->first)));
      if (text != nullptr) find_unparsed_sites(unit, *text, scopes);
    }
    answer_ = serialise(unit.facts);
  }

 private:
  const Files::Text* text_of(const Decl* declaration) const {
    return files_.text_at(sources_, sources_.getExpansionLoc(declaration->getLocation()));
  }

  void read_function(const FunctionDecl& function, CppUnit& unit, std::vector<FunctionScope>& scopes) const {
    // A lambda is read with the function that holds it.
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    const bool lambda = method != nullptr && method->getParent()->isLambda();
    if (lambda && !function.isTemplateInstantiation()) return;
    find_legacy_sites(unit, function.getBody());
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function)) {
      for (const CXXCtorInitializer* member : constructor->inits()) find_legacy_sites(unit, member->getInit());
    }
    // Which instantiations exist depends on a dispatch that is read only once, so only the pattern is followed.
    if (function.isTemplateInstantiation()) return;
    track_function(unit, function.getBody());
    const Location first = unit.token(sources_.getExpansionLoc(function.getBeginLoc()));
    FunctionScope& scope = scopes.emplace_back(FunctionScope{
        {first.file, {first.span.begin, unit.token(sources_.getExpansionLoc(function.getEndLoc())).span.end}}});
    for (const ParmVarDecl* parameter : function.parameters()) {
      if (!parameter->isInvalidDecl()) scope.variables.emplace(parameter->getNameAsString(), parameter->getType());
    }
    list_variables(function.getBody(), scope);
  }

  const Files& files_;
  const SourceManager& sources_;
  std::string& answer_;
};

class Action : public ASTFrontendAction {
 public:
  Action(const Files& files, std::string& answer) : files_(files), answer_(answer) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<MissingHeaders>());
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    compiler.getFrontendOpts().DisableFree = true;
    return std::make_unique<Reader>(files_, compiler.getSourceManager(), answer_);
  }

 private:
  const Files& files_;
  std::string& answer_;
};

}  // namespace

void parse_file(const CppRequest& request, std::ostream& out) {
  const ClangCommand command = command_for(request);
  const llvm::IntrusiveRefCntPtr<Files> files(new Files(request));
  std::ignore = files->setCurrentWorkingDirectory(command.folder);
  const llvm::IntrusiveRefCntPtr<FileManager> manager(new FileManager({}, files));
  std::string answer;
  tooling::ToolInvocation invocation(command.arguments, std::make_unique<Action>(*files, answer), manager.get());
  // Code that does not compile is what is being looked for. Clang's complaints help only in work on the model.
  IgnoringDiagConsumer silence;
  if (std::getenv("CASTLINT_CLANG_ERRORS") == nullptr) invocation.setDiagnosticConsumer(&silence);
  invocation.run();
  if (answer.empty()) throw Error("Clang did not read the file");
  out << answer << '\n' << std::flush;
}

}  // namespace castlint
