#include "compiler/emit/executable_source.hpp"

#include <array>

#include <fmt/format.h>

#include "compiler/emit/printer.hpp"
#include "compiler/plan/explain.hpp"

namespace tulle::emit {
namespace {

using Step = Executable::Step;

constexpr std::string_view finder_template = R"(  executable.find_kernel = [](int number) -> void* {{
    void* const kernels[] = {};
    cudaFunction_t function = nullptr;
    return cudaGetFuncBySymbol(&function, kernels[number]) == cudaSuccess ? function : nullptr;
  }};
)";

std::string literal(const std::string& text) {
  std::string escaped;
  for (const unsigned char c : text)
    escaped += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  return '"' + escaped + '"';
}

std::string literal(Type type) { return type == boolean ? "boolean" : std::string(to_string(type)); }

std::string literal(const Format& format) {
  return fmt::format("Format({}).for_order({})", literal(plan::short_name(format)), format.order());
}

template <class Item, class Print>
std::string list(const std::vector<Item>& items, const Print& print, std::string_view separator = ", ") {
  std::vector<std::string> printed;
  for (const Item& item : items) printed.push_back(print(item));
  return fmt::format("{{{}}}", fmt::join(printed, separator));
}

std::string print_rules(const Executable& executable) {
  const ShapeRules& rules = executable.rules;
  return fmt::format(
      "  executable.rules.notation = {};\n  executable.rules.tensors = {};\n  executable.rules.indices = {};\n"
      "  executable.rules.subscripts = {};\n  executable.stated_extents = {};\n",
      literal(rules.notation),
      list(rules.tensors,
           [](const auto& each) { return fmt::format("{{{}, {}, {}}}", literal(each.name), each.order, each.offset); }),
      list(rules.indices, [](const auto& each) { return fmt::format("{{{}, {}}}", literal(each.name), each.offset); }),
      list(rules.subscripts,
           [](const auto& each) {
             return fmt::format("{{{}, {}, {}, {}}}", each.tensor, each.dimension, each.index, each.offset);
           }),
      list(executable.stated_extents,
           [](const auto& each) { return fmt::format("{{{}, {}}}", literal(each.first), each.second); }));
}

std::string print_slot(const Executable::Slot& slot) {
  const Layout& layout = slot.layout;
  // Unless the inner type is named, GCC 12 warns of an uninitialised member.
  return fmt::format("  executable.slots.push_back({{{}, Layout{{{}, {}, {}, {}, {}, {}}}, {{{}}}}});\n",
                     literal(slot.name), literal(layout.format), literal(layout.type), layout.strided_positions,
                     layout.strided_coordinates, layout.strided_values, layout.unit_last_stride,
                     fmt::join(slot.indices, ", "));
}

std::string print_source(const Executable::Source& source) {
  constexpr std::array kinds = {"extent",       "positions",       "coordinates",
                                "values",       "position_stride", "coordinate_stride",
                                "value_stride", "level_size",      "coordinate_count"};
  return fmt::format("{{Executable::Source::Kind::{}, {}, {}}}", kinds[static_cast<int>(source.kind)], source.slot,
                     source.level);
}

std::string print_step(const Step& step, std::size_t number, const std::vector<lower::Link>& links) {
  constexpr std::array kinds = {"located", "shared", "assembled", "repacked", "digested"};
  constexpr std::array rules = {"sum", "product", "min", "max", "last", "error"};
  std::string text = "  {\n    Executable::Step& step = executable.steps.emplace_back();\n";
  const auto set = [&](std::string_view field, const auto& value) {
    text += fmt::format("    step.{} = {};\n", field, value);
  };
  set("kind", fmt::format("Executable::Step::Kind::{}", kinds[static_cast<int>(step.kind)]));
  set("result", step.result);
  if (step.source >= 0) set("source", step.source);
  if (step.source_level > 0) set("source_level", step.source_level);
  for (const lower::Link& link : links) {
    const char* const job = link.job == &Step::count ? "count" : (link.job == &Step::combine ? "combine" : "compute");
    if (link.step == number) set(job, "kernel::" + link.function);
  }
  set("arguments", list(step.arguments, print_source, fmt::format(",\n{:22}", "")));
  if (const auto& value = step.background) {
    set("background", fmt::format("Scalar::parse({}).cast({})", literal(to_string(*value)), literal(value->type())));
  }
  if (const auto& split = step.split) {
    set("split",
        fmt::format("Executable::Split{{{}, {}, {}, {}, {}, {}, {}}}", split->index, split->block, split->reduces,
                    split->guide_slot, split->guide_level, split->by_position, split->repeats_outer_loops));
  }
  if (const auto& warps = step.warps) {
    set("warps", fmt::format("Executable::Warps{{{}, {}, {}, {:.3e}, {}, {}, {}}}", warps->count, warps->compute,
                             warps->lanes, std::min(warps->work_per_task, 1e30), warps->has_workspace,
                             warps->cuts_fibers, warps->paints_only_if_cut));
  }
  set("work_per_entry", fmt::format("{:.3g}", std::min(step.work_per_entry, 1e30)));
  if (step.source_format) set("source_format", literal(*step.source_format));
  if (step.duplicates != Duplicates::sum) {
    set("duplicates", fmt::format("Duplicates::{}", rules[static_cast<int>(step.duplicates)]));
  }
  if (!step.overwritable.empty()) set("overwritable", fmt::format("{{{}}}", fmt::join(step.overwritable, ", ")));
  if (step.may_divide_by_zero) set("may_divide_by_zero", true);
  if (step.stores_every_cell) set("stores_every_cell", true);
  if (step.counts_an_upper_bound) set("counts_an_upper_bound", true);
  if (step.delimits_every_fiber) set("delimits_every_fiber", true);
  return text + "  }\n";
}

std::string print_ports(std::string_view field, const std::vector<Executable::Port>& ports) {
  std::string text;
  for (const auto& [tensor, slot, format] : ports) {
    text += fmt::format("  executable.{}.push_back({{{}, {}, {}}});\n", field, tensor, slot, literal(format));
  }
  return text;
}

}  // namespace

std::string print_executable(const lower::Lowered& lowered) {
  const Executable& executable = lowered.executable;
  std::string text = print_rules(executable);
  for (const Executable::Slot& slot : executable.slots) text += print_slot(slot);
  text += print_ports("inputs", executable.inputs) + print_ports("outputs", executable.outputs);
  for (std::size_t number = 0; number < executable.steps.size(); ++number) {
    text += print_step(executable.steps[number], number, lowered.links);
  }
  if (!lowered.is_for_gpu) return text;
  const auto address = [](const std::string& name) { return fmt::format("reinterpret_cast<void*>(kernel::{})", name); };
  return text + fmt::format(finder_template, list(kernel_names(lowered), address, fmt::format(",\n{:29}", "")));
}

}  // namespace tulle::emit
