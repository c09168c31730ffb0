#include "compiler/emit/printer.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "compiler/emit/template_uses.hpp"
#include "compiler/ir/names.hpp"

namespace tulle::emit {
namespace {

using ir::Expr;
using ir::Op;
using ir::Stmt;
using notation::Spelling;
using Kind = ir::ExprNode::Kind;

std::string print_real(const Scalar& value) {
  const auto number = value.as<double>();
  const std::string_view type = to_string(value.type());
  if (std::isnan(number)) return fmt::format("not_a_number<{}>", type);
  if (std::isinf(number)) return fmt::format("{}infinity<{}>", number < 0 ? "-" : "", type);
  std::string text = value.type() == f32 ? fmt::format("{}", value.as<float>()) : fmt::format("{}", number);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return value.type() == f32 ? text + "f" : text;
}

/// A constant of the value's own type.
std::string print_constant(const Scalar& value) {
  const Type type = value.type();
  if (type == boolean) return value.as<bool>() ? "true" : "false";
  if (type == f64 || type == f32) return print_real(value);
  if (is_real(type)) return fmt::format("convert<{}>({})", to_string(type), print_real(value.cast(f32)));
  if (is_complex(type)) {
    const auto [re, im] = value.as<kernel::c128>();
    const Type part = type == c64 ? f32 : f64;
    return fmt::format("{}{{{}, {}}}", to_string(type), print_real(Scalar(re).cast(part)),
                       print_real(Scalar(im).cast(part)));
  }
  if (type == i64 && value.as<std::int64_t>() == kernel::lowest<kernel::i64>) return "lowest<i64>";
  return fmt::format("{}{{{}{}}}", to_string(type), to_string(value), type == u64 ? "U" : "");
}

/// Integer values wrap, which C++'s own operators do not promise.
bool wraps(Op op, Type type) {
  return is_integer(type) && notation::describe(op).family == notation::Family::arithmetic;
}

bool uses_builtin(const ir::Block& block, std::string_view name) {
  return any_expression(block,
                        [&](const Expr& part) { return part->kind == Kind::builtin && part->name.starts_with(name); });
}

constexpr std::string_view kernel_template = R"(
{}__global__ void __launch_bounds__(threads_per_block, blocks_per_processor)
{}(const __grid_constant__ LaunchWith<{}> launch) {{
  run_task<{}, {}, {}>(launch, [](Task& task, auto warp, void* result) {{ {}(task, warp, result); }});
}}
)";

std::string kernel_name(const ir::Function& function) { return "run_" + function.name; }

/// Reserves what a function takes from the templates and from its signature, so that no variable hides it.
ir::Names names_within(const ir::Block& body) {
  ir::Names names;
  names.reserve("task warp result convert infinity not_a_number lowest");
  for (int type = 0; type <= static_cast<int>(c64); ++type) names.reserve(to_string(static_cast<Type>(type)));
  for (const notation::Operator& info : notation::operators()) names.reserve(info.function);
  names.reserve(template_uses(body));
  return names;
}

class Printer {
 public:
  std::string function(const ir::Function& function, std::string_view linkage) && {
    is_cuda_ = function.warp.has_value();
    identifiers_ = names_within(function.body);
    block(function.body);
    const auto parameter = [&](const char* name) {
      return uses_builtin(function.body, name) ? fmt::format(" {}", name) : "";
    };
    const std::string warp = is_cuda_ ? fmt::format("Warp<{}>{}, ", function.warp->lanes, parameter("warp")) : "";
    text_ = fmt::format("// {}\n{}void {}(Task&{}, {}void*{}{}) {{\n{}}}\n", function.comment,
                        is_cuda_ ? "TULLE_DEVICE " : linkage, function.name, parameter("task"), warp,
                        function.owns_result ? " __restrict" : "", parameter("result"), text_);
    if (!is_cuda_) return text_;
    return text_ + fmt::format(kernel_template, linkage, kernel_name(function), std::max(function.warp->arguments, 1),
                               function.warp->lanes, function.warp->levels, function.warp->cuts_fibers, function.name);
  }

 private:
  Spelling spell(const Expr& expr) const {
    std::vector<Spelling> parts;
    for (const Expr& operand : expr->operands) parts.push_back(spell(operand));
    switch (expr->kind) {
      case Kind::constant:
        return notation::spell_number(expr->is_index ? to_string(expr->value) : print_constant(expr->value));
      case Kind::variable: return {names_.at(expr.node())};
      case Kind::builtin: return {expr->name};
      case Kind::element: return {fmt::format("{}[{}]", parts[0].text, parts[1].text)};
      case Kind::address: return {"&" + parts[0].text, notation::unary_precedence};
      case Kind::call: return notation::spell_call(expr->name, parts);
      case Kind::method: return notation::spell_call(parts[0].text + "." + expr->name, std::span(parts).subspan(1));
      case Kind::apply: break;
    }
    return spell_application(expr, std::move(parts));
  }

  static Spelling spell_application(const Expr& expr, std::vector<Spelling> parts) {
    if (expr->op == Op::cast) {
      const bool is_plain =
          is_integer(expr->type) && !is_real(expr->operands[0]->type) && !is_complex(expr->operands[0]->type);
      return notation::spell_call(fmt::format(fmt::runtime(is_plain ? "{}" : "convert<{}>"), to_string(expr->type)),
                                  parts);
    }
    if (expr->op == Op::select) {
      return {fmt::format("{} ? {} : {}", parts[0].within(1), parts[1].within(1), parts[2].within(1)),
              notation::lowest_precedence};
    }
    if (expr->is_index || !wraps(expr->op, expr->type)) return notation::spell(expr->op, parts);
    // The type is named because C++ promotes the branches of a selection between small integers.
    return notation::spell_call(fmt::format("{}<{}>", notation::describe(expr->op).function, to_string(expr->type)),
                                parts);
  }

  std::string print(const Expr& expr) const { return spell(expr).text; }

  std::string assignment(const Stmt& stmt) const {
    const std::string target = print(stmt.target);
    if (stmt.op == Op::logical_or || stmt.op == Op::logical_and) {
      return fmt::format("{} {}= {};", target, stmt.op == Op::logical_or ? '|' : '&', print(stmt.value));
    }
    const Expr value = stmt.op ? ir::apply(*stmt.op, {stmt.target, stmt.value}) : stmt.value;
    const bool is_compound = (value->applies(Op::add) || value->applies(Op::multiply)) &&
                             (value->is_index || !is_integer(value->type)) && !is_complex(value->type) &&
                             ir::same(value->operands[0], stmt.target);
    if (!is_compound) return fmt::format("{} = {};", target, print(value));
    if (value->is_index && value->op == Op::add && value->operands[1].is_true()) return fmt::format("++{};", target);
    return fmt::format("{} {}= {};", target, notation::describe(value->op).symbol, print(value->operands[1]));
  }

  void statement(const Stmt& stmt) {
    const std::string value = stmt.kind == Stmt::Kind::assign || !stmt.value ? "" : print(stmt.value);
    switch (stmt.kind) {
      case Stmt::Kind::declare: {
        const std::string plain =
            fmt::format("{}{}", stmt.target->is_mutable ? "" : "const ", to_string(stmt.target->type));
        return line(
            fmt::format("{} {} = {};", stmt.type_name.empty() ? plain : stmt.type_name, declare(stmt.target), value));
      }
      case Stmt::Kind::assign: return line(assignment(stmt));
      case Stmt::Kind::evaluate: return line(value + ";");
      case Stmt::Kind::repeat: return nested(stmt, [&] { return fmt::format("while ({})", value); });
      case Stmt::Kind::branch: return nested(stmt, [&] { return fmt::format("if ({})", value); });
      case Stmt::Kind::choice:
        for (const Stmt& branch : stmt.body) {
          nested(branch, [&] {
            return fmt::format("{}if ({})", &branch == stmt.body.data() ? "" : "else ", print(branch.value));
          });
        }
        return;
      case Stmt::Kind::count:
        if (stmt.schedule.unroll > 1)
          text_ += fmt::format("#pragma {}unroll {}\n", is_cuda_ ? "" : "GCC ", stmt.schedule.unroll);
        else if (stmt.schedule.fiber.is_short && !is_cuda_) line("TULLE_SHORT_LOOP");
        return nested(stmt, [&] {
          return fmt::format("for (i64 {0} = {1}; {0} < {2}; ++{0})", declare(stmt.target), value, print(stmt.end));
        });
      case Stmt::Kind::callback: {
        const std::string call = value.substr(0, value.size() - 1) + (value.ends_with("()") ? "" : ", ");
        return nested(stmt, [&] { return call + lambda_header(stmt); }, "});");
      }
      case Stmt::Kind::closure: {
        const std::string name = declare(stmt.target);
        return nested(stmt, [&] { return fmt::format("const auto {} = {}", name, lambda_header(stmt)); }, "};");
      }
    }
  }

  std::string lambda_header(const Stmt& stmt) {
    std::vector<std::string> parameters;
    for (const Expr& parameter : stmt.parameters) {
      const std::string_view type = parameters.empty() ? "i64" : (parameter->is_mutable ? "auto&" : "auto");
      parameters.push_back(fmt::format("{}{}", type, mentions(stmt.body, parameter) ? " " + declare(parameter) : ""));
    }
    return fmt::format("[&]({}) TULLE_LAMBDA", fmt::join(parameters, ", "));
  }

  template <class Header>
  void nested(const Stmt& stmt, const Header& header, std::string_view closing = "}") {
    const std::size_t outer = in_scope_.size();
    line(header() + " {");
    block(stmt.body);
    line(closing);
    for (; in_scope_.size() > outer; in_scope_.pop_back()) identifiers_.release(in_scope_.back());
  }

  void block(const ir::Block& body) {
    ++depth_;
    for (const Stmt& stmt : body) statement(stmt);
    --depth_;
  }

  void line(std::string_view content) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, content); }

  std::string declare(const Expr& variable) {
    in_scope_.push_back(identifiers_.claim(variable->name));
    return names_[variable.node()] = in_scope_.back();
  }

  std::string text_;
  bool is_cuda_ = false;
  int depth_ = 0;
  ir::Names identifiers_;
  std::vector<std::string> in_scope_;
  std::unordered_map<const ir::ExprNode*, std::string> names_;
};

}  // namespace

std::string print_functions(const lower::Lowered& lowered, std::string_view linkage) {
  std::string text;
  if (lowered.is_for_gpu) {
    text = fmt::format("{}__global__ void chores(const __grid_constant__ Chore chore) {{ do_chore(chore); }}\n\n",
                       linkage);
  }
  for (const ir::Function& function : lowered.functions) text += Printer().function(function, linkage) + "\n";
  return text;
}

std::vector<std::string> kernel_names(const lower::Lowered& lowered) {
  std::vector<std::string> names = {"chores"};
  std::ranges::transform(lowered.functions, std::back_inserter(names), kernel_name);
  return names;
}

}  // namespace tulle::emit
