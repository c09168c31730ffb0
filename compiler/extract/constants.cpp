#include "compiler/extract/constants.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "runtime/support/caret.hpp"

namespace tulle::extract {
namespace {

using clang::Expr;
using llvm::dyn_cast;
using Exprs = std::vector<const Expr*>;

/// Ends a definition that refers to itself.
constexpr int most_definitions = 4096;

bool is_a(const Expr* expr, llvm::StringRef class_name) {
  const clang::CXXRecordDecl* record = expr->getType()->getAsCXXRecordDecl();
  return record != nullptr && record->getName() == class_name;
}

std::string name_of(const clang::CallExpr& call) {
  return call.getDirectCallee() != nullptr ? call.getDirectCallee()->getQualifiedNameAsString() : "";
}

const Expr* initialiser_of(const clang::ValueDecl* declaration) {
  const auto* variable = dyn_cast<clang::VarDecl>(declaration);
  if (variable == nullptr || llvm::isa<clang::ParmVarDecl>(variable)) return nullptr;
  const bool is_constant = variable->getType().getNonReferenceType().isConstant(variable->getASTContext());
  return is_constant ? variable->getAnyInitializer() : nullptr;
}

const Expr* value_returned_by(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (callee == nullptr || call.getNumArgs() > 0 || llvm::isa<clang::CXXMemberCallExpr>(call)) return nullptr;
  const auto* body = llvm::dyn_cast_or_null<clang::CompoundStmt>(callee->getBody());
  const auto* first = body != nullptr ? llvm::dyn_cast_or_null<clang::ReturnStmt>(body->body_front()) : nullptr;
  return first != nullptr ? first->getRetValue() : nullptr;
}

class Evaluator {
 public:
  explicit Evaluator(const clang::ASTContext& unit) : unit_(unit) {}

  Request request(const clang::CallExpr& call) {
    Request request{.notation = text(call.getArg(0))};
    for (const Expr* element : elements(call.getArg(1))) request.declarations.push_back(declaration(element));
    request.options = options(call.getArg(2));
    return request;
  }

 private:
  [[noreturn]] static void refuse(const Expr* expr) {
    const auto* use = dyn_cast<clang::DeclRefExpr>(expr);
    throw Mistake{expr->getExprLoc(),
                  fmt::format("cannot extract this kernel: {} is not a literal, nor const and initialised from one",
                              use != nullptr ? "'" + use->getDecl()->getNameAsString() + "'" : "this")};
  }

  /// An expression with the same value and less around it, or null.
  const Expr* unwrapped(const Expr* expr) {
    if (const Expr* inner = expr->IgnoreImplicit()->IgnoreParens(); inner != expr) return inner;
    if (const auto* given = dyn_cast<clang::CXXDefaultArgExpr>(expr)) return given->getExpr();
    if (const auto* given = dyn_cast<clang::CXXDefaultInitExpr>(expr)) return given->getExpr();
    if (const auto* given = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(expr)) return given->getReplacement();
    if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(expr)) return list->getSubExpr();
    if (const auto* list = dyn_cast<clang::InitListExpr>(expr))
      return list->isTransparent() ? list->getInit(0) : nullptr;
    if (const auto* cast = dyn_cast<clang::ExplicitCastExpr>(expr)) {
      return cast->getType()->isRecordType() ? cast->getSubExpr() : nullptr;
    }
    if (const auto* copy = dyn_cast<clang::CXXConstructExpr>(expr)) {
      return copy->getConstructor()->isCopyOrMoveConstructor() ? copy->getArg(0) : nullptr;
    }
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
      bool holds = false;
      if (!choice->getCond()->EvaluateAsBooleanCondition(holds, unit_)) refuse(choice->getCond()->IgnoreImplicit());
      return holds ? choice->getTrueExpr() : choice->getFalseExpr();
    }
    if (++definitions_ > most_definitions) refuse(expr);
    if (const auto* use = dyn_cast<clang::DeclRefExpr>(expr)) return initialiser_of(use->getDecl());
    if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return value_returned_by(*call);
    return nullptr;
  }

  const Expr* core(const Expr* expr) {
    while (const Expr* inner = unwrapped(expr)) expr = inner;
    return expr;
  }

  /// The arguments that are written in a call of a constructor.
  Exprs constructed(const Expr* expr, std::size_t fewest, std::size_t most) {
    expr = core(expr);
    const auto* construction = dyn_cast<clang::CXXConstructExpr>(expr);
    if (construction == nullptr) refuse(expr);
    Exprs arguments(construction->arg_begin(), construction->arg_end());
    std::erase_if(arguments, [](const Expr* argument) { return argument->isDefaultArgument(); });
    if (arguments.size() < fewest || arguments.size() > most) refuse(expr);
    return arguments;
  }

  Exprs elements(const Expr* vector) {
    const Exprs arguments = constructed(vector, 0, 1);
    if (arguments.empty()) return {};
    const auto* list = dyn_cast<clang::InitListExpr>(core(arguments[0]));
    if (list == nullptr) refuse(arguments[0]);
    return {list->inits().begin(), list->inits().end()};
  }

  /// What an `optional` holds, or null. Any other expression holds itself.
  const Expr* contents(const Expr* expr) {
    if (!is_a(expr, "optional")) return is_a(expr, "nullopt_t") ? nullptr : expr;
    const Exprs arguments = constructed(expr, 0, 1);
    return arguments.empty() ? nullptr : contents(arguments[0]);
  }

  Scalar number(const Expr* expr) {
    Expr::EvalResult result;
    if (!expr->EvaluateAsRValue(result, unit_) && !core(expr)->EvaluateAsRValue(result, unit_)) refuse(core(expr));
    if (result.Val.isFloat()) {
      const Scalar real = result.Val.getFloat().convertToDouble();
      return expr->getType()->isSpecificBuiltinType(clang::BuiltinType::Float) ? real.cast(f32) : real;
    }
    if (!result.Val.isInt()) refuse(expr);
    const llvm::APSInt& integer = result.Val.getInt();
    if (expr->getType()->isBooleanType()) return integer.getBoolValue();
    return integer.isSigned() ? Scalar(integer.getSExtValue()) : Scalar(integer.getZExtValue());
  }

  std::int64_t integer(const Expr* expr) { return number(expr).as<std::int64_t>(); }

  Text text(const Expr* expr) {
    expr = core(expr);
    if (const auto* literal = dyn_cast<clang::StringLiteral>(expr)) return {literal->getBytes().str(), literal};
    if (!is_a(expr, "basic_string") && !is_a(expr, "basic_string_view")) refuse(expr);
    if (const auto* call = dyn_cast<clang::CallExpr>(expr); call != nullptr && name_of(*call).starts_with("std::")) {
      if (call->getDirectCallee()->getLiteralIdentifier() != nullptr) return text(call->getArg(0));
    }
    if (const auto* call = dyn_cast<clang::CXXMemberCallExpr>(expr)) {
      if (llvm::isa_and_present<clang::CXXConversionDecl>(call->getMethodDecl())) {
        return text(call->getImplicitObjectArgument());
      }
    }
    const Exprs arguments = constructed(expr, 0, 1);
    return arguments.empty() ? Text() : text(arguments[0]);
  }

  Format parsed_format(const Expr* expr) {
    const Text encoding = text(expr);
    try {
      return encoding.value;
    } catch (const Error& error) {
      throw mistake_in(unit_, encoding, error, core(expr)->getExprLoc());
    }
  }

  Format returned_format(const clang::CallExpr& call) {
    const std::string name = name_of(call);
    const auto size = [&](int argument) { return integer(call.getArg(argument)); };
    const auto small = [&](int argument) { return static_cast<int>(size(argument)); };
    const auto base = [&] { return format(llvm::cast<clang::CXXMemberCallExpr>(call).getImplicitObjectArgument()); };
    const auto value = [&]() -> std::optional<Scalar> {
      const Expr* held = contents(call.getArg(0));
      if (held == nullptr) return std::nullopt;
      return number(is_a(held, "Scalar") ? constructed(held, 1, 1)[0] : held);
    };
    if (name == "tulle::bsr") return bsr(size(0), size(1));
    if (name == "tulle::bsc") return bsc(size(0), size(1));
    if (name == "tulle::nm") return nm(small(0), small(1));
    if (name == "tulle::sell" && call.getNumArgs() == 1) return sell(size(0));
    if (name == "tulle::Format::for_order") return base().for_order(small(0));
    if (name == "tulle::Format::with_widths") return base().with_widths(small(0), small(1));
    if (name == "tulle::Format::with_explicit_value") return base().with_explicit_value(value());
    if (name == "tulle::Format::with_implicit_value") return base().with_implicit_value(*value());
    refuse(&call);
  }

  Format format(const Expr* expr) {
    expr = core(expr);
    if (!is_a(expr, "Format")) return parsed_format(expr);
    if (const auto* call = dyn_cast<clang::CallExpr>(expr)) {
      try {
        return returned_format(*call);
      } catch (const Error& error) {
        const auto* in_text = dynamic_cast<const ErrorInText*>(&error);
        throw Mistake{call->getExprLoc(), in_text != nullptr ? in_text->cause : error.what()};
      }
    }
    const Exprs arguments = constructed(expr, 0, 1);
    return arguments.empty() ? Format() : parsed_format(arguments[0]);
  }

  Declaration declaration(const Expr* expr) {
    const Exprs arguments = constructed(expr, 2, 3);
    Declaration declaration(text(arguments[0]).value, std::nullopt);
    for (const Expr* argument : std::span(arguments).subspan(1)) {
      const Expr* held = contents(argument);
      if (held == nullptr) continue;
      if (held->getType()->isEnumeralType()) declaration.type = static_cast<Type>(integer(held));
      else declaration.format = format(held);
    }
    return declaration;
  }

  Options options(const Expr* expr) {
    Options options;
    const auto* fields = dyn_cast<clang::InitListExpr>(core(expr));
    if (fields == nullptr) {
      constructed(expr, 0, 0);
      return options;
    }
    for (const clang::FieldDecl* field : fields->getType()->getAsRecordDecl()->fields()) {
      const Expr* value = fields->getInit(field->getFieldIndex());
      if (field->getName() == "target") options.target = static_cast<Target>(integer(value));
      if (field->getName() == "plan") options.plan = text(value).value;
      for (const Expr* name : field->getName() == "outputs" ? elements(value) : Exprs()) {
        options.outputs.push_back(text(name).value);
      }
      for (const Expr* pair : field->getName() == "extents" ? elements(value) : Exprs()) {
        const Exprs both = constructed(pair, 2, 2);
        options.extents.emplace_back(text(both[0]).value, integer(both[1]));
      }
    }
    return options;
  }

  const clang::ASTContext& unit_;
  int definitions_ = 0;
};

}  // namespace

Request evaluate_request(const clang::ASTContext& unit, const clang::CallExpr& call) {
  return Evaluator(unit).request(call);
}

Mistake mistake_in(const clang::ASTContext& unit, const Text& text, const Error& error,
                   clang::SourceLocation elsewhere) {
  const auto* in_text = dynamic_cast<const ErrorInText*>(&error);
  if (in_text == nullptr || in_text->text != text.value || text.literal == nullptr) return {elsewhere, error.what()};
  const auto byte = static_cast<unsigned>(std::min(in_text->offset, text.value.size()));
  return {text.literal->getLocationOfByte(byte, unit.getSourceManager(), unit.getLangOpts(), unit.getTargetInfo()),
          in_text->cause};
}

}  // namespace tulle::extract
