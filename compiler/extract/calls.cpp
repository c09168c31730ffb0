#include "compiler/extract/calls.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecursiveASTVisitor.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/api/offline.hpp"
#include "compiler/extract/constants.hpp"
#include "runtime/kernel/request_digest.hpp"

namespace tulle::extract {
namespace {

constexpr std::string_view embedded_reason =
    "the formats in a C++ expression are known only at run time; pass the notation to tulle::compile as text";
constexpr std::string_view compiler_reason = "this needs tulle::compiler at run time";

/// Why a use of each function cannot be extracted. Direct calls of `compile` with text never come here.
const std::map<std::string, std::string_view> refusals = {
    {"tulle::compile", "only a direct call of tulle::compile, with the notation as text, can be followed"},
    {"tulle_compile", "list the kernels of the C API in a manifest"},
    {"tulle::Access::operator=", embedded_reason},
    {"tulle::Access::operator+=", embedded_reason},
    {"tulle::Access::operator-=", embedded_reason},
    {"tulle::evaluate", embedded_reason},
    {"tulle::differentiate", compiler_reason},
    {"tulle::tune", compiler_reason},
    {"tulle::Kernel::plan", compiler_reason},
    {"tulle::Kernel::source", compiler_reason},
    {"tulle::Kernel::emit", compiler_reason}};

class CallFinder : public clang::RecursiveASTVisitor<CallFinder> {
 public:
  CallFinder(clang::ASTContext& unit, Extraction& extraction) : unit_(unit), extraction_(extraction) {}

  static bool shouldVisitTemplateInstantiations() { return true; }
  /// The instantiations of a generic lambda count as implicit.
  static bool shouldVisitImplicitCode() { return true; }

  bool TraverseDecl(clang::Decl* declaration) {
    if (declaration == nullptr) return true;
    // A template's own body never runs, and Tulle's headers only pass their callers' statements on.
    if (llvm::isa<clang::DeclaratorDecl>(declaration) && declaration->isTemplated()) return true;
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function != nullptr && refusals.contains(function->getQualifiedNameAsString())) return true;
    const llvm::SaveAndRestore inside(function_, function != nullptr ? function : function_);
    return RecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitCallExpr(clang::CallExpr* call) {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (call->getNumArgs() != 3 || callee == nullptr || callee->getQualifiedNameAsString() != "tulle::compile") {
      return true;
    }
    followed_.insert(call->getCallee()->IgnoreParenImpCasts());
    try {
      add_kernel(*call);
    } catch (const Mistake& mistake) {
      report(mistake);
    }
    return true;
  }

  bool VisitDeclRefExpr(clang::DeclRefExpr* use) { return followed_.contains(use) || check(*use, *use->getDecl()); }
  bool VisitMemberExpr(clang::MemberExpr* use) { return check(*use, *use->getMemberDecl()); }

 private:
  void add_kernel(const clang::CallExpr& call) {
    const auto [notation, declarations, options] = evaluate_request(unit_, call);
    const std::string request = request_digest(notation.value, declarations, options);
    if (extraction_.programs.contains(request)) return;
    try {
      extraction_.programs[request] = api::compile_offline_for_any_outputs({notation.value, declarations, options});
    } catch (const Error& error) {
      throw mistake_in(unit_, notation, error, call.getExprLoc());
    }
  }

  bool check(const clang::Expr& use, const clang::ValueDecl& used) {
    if (!llvm::isa<clang::FunctionDecl>(used)) return true;
    if (const auto refusal = refusals.find(used.getQualifiedNameAsString()); refusal != refusals.end()) {
      report({use.getExprLoc(), std::string("cannot extract this kernel: ").append(refusal->second)});
    }
    return true;
  }

  void report(const Mistake& mistake) {
    if (!reported_.emplace(mistake.place, mistake.message).second) return;
    clang::DiagnosticsEngine& diagnostics = unit_.getDiagnostics();
    diagnostics.Report(mistake.place, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
        << mistake.message;
    if (function_ == nullptr || !function_->isTemplateInstantiation()) return;
    diagnostics.Report(function_->getPointOfInstantiation(),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Note, "in the instantiation of %0"))
        << function_;
  }

  clang::ASTContext& unit_;
  Extraction& extraction_;
  const clang::FunctionDecl* function_ = nullptr;
  std::set<const clang::Expr*> followed_;
  std::set<std::pair<clang::SourceLocation, std::string>> reported_;
};

}  // namespace

void compile_calls(clang::ASTContext& unit, Extraction& extraction) { CallFinder(unit, extraction).TraverseAST(unit); }

}  // namespace tulle::extract
