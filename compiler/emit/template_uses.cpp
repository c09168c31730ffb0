#include "compiler/emit/template_uses.hpp"

#include <array>

#include <fmt/core.h>

namespace tulle::emit {

std::string template_uses(const ir::Block& body) {
  using Kind = ir::ExprNode::Kind;
  std::string uses;
  for_each_stmt(body, [&](const ir::Stmt& stmt) {
    uses += " " + stmt.type_name;
    if (stmt.schedule.fiber.is_short) uses += " TULLE_SHORT_LOOP";
  });
  any_expression(body, [&](const ir::Expr& part) {
    if (part->kind == Kind::call) uses += fmt::format(" {}(", part->name);
    if (part->kind == Kind::apply) uses += fmt::format(" {}(", notation::describe(part->op).function);
    if (part->kind == Kind::builtin) uses += " " + part->name;
    return false;
  });
  return uses;
}

std::string template_uses(const lower::Lowered& lowered) {
  std::string uses = lowered.is_for_gpu ? " do_chore(" : "";
  for (const ir::Function& function : lowered.functions) {
    uses += template_uses(function.body) + (function.warp ? " run_task<" : "");
  }
  return uses;
}

std::string print_includes(std::string_view uses) {
  struct Need {
    std::string_view use;
    std::string_view header;
  };
  // Each header costs compile time, so a kernel gets only those that it uses.
  constexpr auto needs = std::to_array<Need>({{"", "arithmetic"},
                                              {"do_chore(", "chores"},
                                              {"_tiles<c", "complex_tile"},
                                              {"exp(", "elementary"},
                                              {"log(", "elementary"},
                                              {"tanh(", "elementary"},
                                              {"FiberBits(", "fiber_bits"},
                                              {"FiberSet(", "fiber_set"},
                                              {"interleaved<", "interleave"},
                                              {"lane_sums", "lane_sums"},
                                              {"TULLE_SHORT_LOOP", "loops"},
                                              {"paint(", "loops"},
                                              {"usually(", "loops"},
                                              {"repeated<", "loops"},
                                              {"prefetch(", "loops"},
                                              {"panel_of(", "panel"},
                                              {"skim(", "panel"},
                                              {"RunEnds(", "run_ends"},
                                              {"scattered<", "scatter"},
                                              {"search(", "search"},
                                              {"run_end(", "search"},
                                              {"seek(", "search"},
                                              {"FiberTable(", "search"},
                                              {"skipped(", "skipped"},
                                              {"", "task"},
                                              {" for_tiles<", "tile"},
                                              {" for_exact_tiles<", "tile"},
                                              {"for_twins<", "twins"},
                                              {"count_union(", "unite"},
                                              {"run_task<", "warp"},
                                              {"Overflow<", "workspace"}});
  std::string text;
  for (const auto& [use, header] : needs) {
    const std::string include = fmt::format("#include <tulle/kernel/{}.hpp>\n", header);
    if (uses.find(use) != std::string_view::npos && !text.ends_with(include)) text += include;
  }
  return text;
}

}  // namespace tulle::emit
