#include "compiler/plan/writing.hpp"

#include <algorithm>
#include <functional>

#include "compiler/plan/formats.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::plan {
namespace {

/// A workspace holds blocks of up to this many cells.
constexpr std::int64_t max_gathered_block = 1024;

bool is_offset(const Variable& variable) { return variable.part == Variable::Part::mod; }

bool is_appendable(const Format& format) {
  const auto can_append = [](const Level& level) {
    return traits(level.kind).appendable && (level.soa || !traits(level.kind).shares_parent);
  };
  return follows_dimensions(format) && !format.explicit_value() && std::ranges::all_of(format.levels(), can_append);
}

/// The format under which the result would have exactly one operand's pattern, or the upper levels of it.
std::optional<Format> pattern_format(const Assignment& assignment) {
  const Support& support = *assignment.value->support;
  if (support.access) return format_under_pattern(*support.access, support.access->sparse_depth, assignment.indices);
  if (support.kind != Support::Kind::reduced || !support.parts[0]->access) return std::nullopt;
  // A sum along the lower levels is present at every position above them, if no fiber is empty.
  const Access& access = *support.parts[0]->access;
  const int depth = static_cast<int>(support.indices.size());
  const auto is_whole = [](const Variable& variable) { return variable.is_whole(); };
  const bool is_prefix = depth > 0 && std::ranges::all_of(access.variables, is_whole) &&
                         without(indices_of(std::span(access.variables).first(depth)), support.indices).empty();
  if (!is_prefix || !access.operand->has_no_empty_fibers || access.kind(depth - 1).full ||
      !access.level(depth - 1).unique)
    return std::nullopt;
  return format_under_pattern(access, depth, assignment.indices);
}

class Chooser {
 public:
  Chooser(const Assignment& assignment, const Arrangement& arrangement, const Profile& profile)
      : assignment_(assignment),
        arrangement_(arrangement),
        profile_(profile),
        entries_(
            profile.entries(*assignment.value->support, without(indices_of(arrangement.loops), reduced_indices()))) {}

  std::optional<Writing> located() const {
    if (assignment_.format ? !is_array(*assignment_.format) : !assignment_.is_dense) return std::nullopt;
    return direct(Write::located, assignment_.format ? *assignment_.format : array_format());
  }

  std::optional<Writing> shared() const {
    const AccessPtr pattern = shared_pattern(assignment_);
    const auto is_pattern = [&](const AccessPtr& access) { return access->key == pattern->key; };
    if (!pattern || std::ranges::none_of(required_accesses(*arrangement_.body->support), is_pattern)) {
      return std::nullopt;
    }
    const Layout& source = pattern->operand->layout;
    const Format format = assignment_.format ? *assignment_.format : *pattern_format(assignment_);
    Operand result = *temporary(assignment_.name, format);
    result.layout = {format.with_implicit_value(implicit_value())
                         .with_widths(source.format.position_width(), source.format.coordinate_width()),
                     assignment_.value->type, source.strided_positions, source.strided_coordinates};
    result.pattern_owner = pattern->path_to(0);
    const OperandPtr operand = std::make_shared<const Operand>(std::move(result));
    return Writing{Write::shared, operand, operand, pattern};
  }

  std::optional<Writing> appended() const {
    if (assignment_.format && is_appendable(*assignment_.format)) {
      if (const std::optional<Write> write = way_to_append(*assignment_.format)) {
        return direct(*write, *assignment_.format);
      }
    }
    if (has_repeats(assignment_.indices) || assignment_.indices.empty()) return std::nullopt;
    for (const auto format : {&Chooser::sparse_format, &Chooser::block_format}) {
      const Format natural = (this->*format)();
      const std::optional<Write> write = way_to_append(natural);
      if (write) return assignment_.format ? repacked(*write, natural) : direct(*write, natural);
    }
    return std::nullopt;
  }

  std::optional<Writing> collected() const {
    if (assignment_.indices.empty() || (!assignment_.format && assignment_.is_dense)) return std::nullopt;
    if (assignment_.format && is_array(*assignment_.format)) return std::nullopt;
    return repacked(Write::collected, entry_list_format(static_cast<int>(assignment_.indices.size())));
  }

 private:
  Indices reduced_indices() const { return without(indices_of(arrangement_.loops), assignment_.indices); }
  Scalar implicit_value() const { return assignment_.background().value_or(assignment_.value->fill); }

  OperandPtr temporary(std::string name, const Format& format) const {
    return make_temporary(std::move(name), assignment_.indices, format, assignment_.value->type, entries_, profile_);
  }
  Writing direct(Write write, const Format& format) const {
    const OperandPtr result = temporary(assignment_.name, format);
    return {write, result, result};
  }
  Writing repacked(Write write, const Format& format) const {
    return {write, temporary(assignment_.name + ".entries", format.with_implicit_value(implicit_value())),
            temporary(assignment_.name, assignment_.format ? *assignment_.format : sparse_format())};
  }

  /// The result's loops in order: those that the support depends on, then the others, which can then be tiled.
  std::pair<Variables, int> natural_levels(bool keep_blocks) const {
    const Indices& deciding = assignment_.value->support->indices;
    Variables levels;
    for (const Variable& variable : arrangement_.loops) {
      keep_blocks &= contains(assignment_.indices, variable.index);
      if (!contains(deciding, variable.index) || !contains(assignment_.indices, variable.index)) continue;
      const bool is_split =
          contains(indices_of(levels), variable.index) ? !contains(levels, Variable{variable.index}) : keep_blocks;
      extend(levels, {is_split ? variable : Variable{variable.index}});
    }
    const int sparse_depth = static_cast<int>(levels.size());
    for (const Index& index : without(without(indices_of(arrangement_.loops), reduced_indices()), deciding)) {
      levels.push_back({index});
    }
    return {levels, sparse_depth};
  }

  Format array_format() const { return exact_format(assignment_.indices, natural_levels(false).first, 0, 0, profile_); }

  Format sparse_format() const {
    const auto [levels, sparse_depth] = natural_levels(true);
    return exact_format(assignment_.indices, levels, std::max(sparse_depth, 1), entries_, profile_)
        .with_implicit_value(implicit_value());
  }

  /// With all the places in blocks last, if the loops reach whole blocks.
  Format block_format() const {
    Variables levels = arrangement_.loops;
    std::erase_if(levels, [&](const Variable& variable) { return !contains(assignment_.indices, variable.index); });
    const auto depth = std::ranges::stable_partition(levels, std::not_fn(is_offset)).begin() - levels.begin();
    if (depth == 0 || depth == std::ssize(levels) || !reaches_whole_blocks(levels[depth - 1])) return sparse_format();
    return exact_format(assignment_.indices, levels, static_cast<int>(depth), entries_, profile_)
        .with_implicit_value(implicit_value());
  }

  /// Whether only places in blocks are left after the loop over `variable`, and decide nothing.
  bool reaches_whole_blocks(const Variable& variable) const {
    const Variables& loops = arrangement_.loops;
    const auto own = std::ranges::find(loops, variable);
    const auto is_settled = [&](const AccessPtr& access) {
      return std::ranges::all_of(std::span(access->variables).first(access->sparse_depth),
                                 [&](const Variable& level) { return !is_offset(level) && contains(loops, level); });
    };
    return !profile_.is_for_gpu && own != loops.end() && std::all_of(own + 1, loops.end(), is_offset) &&
           is_product(*arrangement_.body->support) &&
           std::ranges::all_of(required_accesses(*arrangement_.body->support), is_settled);
  }

  /// The outer loops must be the result's levels, down to the last sparse one; a workspace can stand in for that.
  std::optional<Write> way_to_append(const Format& format) const {
    const AccessPtr result = access_in(format, assignment_.indices);
    const auto matched = std::ranges::mismatch(result->variables, arrangement_.loops).in1 - result->variables.begin();
    if (result->sparse_depth > 0 && matched >= result->sparse_depth) return Write::assembled;
    if (matched + 1 != result->sparse_depth || !arrangement_.accumulator || has_repeats(assignment_.indices))
      return std::nullopt;
    const std::int64_t cells = block_cells(*result);
    const bool can_gather =
        result->sparse_depth == result->level_count() ||
        (cells > 0 && cells <= max_gathered_block && reaches_whole_blocks(result->variables[matched]));
    return can_gather ? std::optional(Write::workspace) : std::nullopt;
  }

  const Assignment& assignment_;
  const Arrangement& arrangement_;
  const Profile& profile_;
  double entries_;
};

}  // namespace

std::optional<Scalar> Assignment::background() const {
  if (!format || (is_array(*format) && !is_padded(*format) && !has_repeats(indices))) return std::nullopt;
  return format->implicit_value().cast(value->type);
}

AccessPtr shared_pattern(const Assignment& assignment) {
  const std::optional<Format> own = assignment.is_dense ? std::nullopt : pattern_format(assignment);
  if (!own) return nullptr;
  const bool fits = !assignment.format || (std::ranges::equal(own->levels(), assignment.format->levels()) &&
                                           !assignment.format->explicit_value());
  return fits ? required_accesses(*assignment.value->support)[0] : nullptr;
}

std::optional<Scalar> background_of(const Nest& nest, const Assignment& assignment) {
  const Format& format = nest.result->operand->format();
  bool writes_all = !nest.accumulator && !is_padded(format) && !has_repeats(assignment.indices);
  if (nest.write == Write::located) {
    writes_all &= std::ranges::none_of(nest.loops, &Loop::is_driven);
  } else if (nest.write == Write::shared) {
    const auto has_no_gaps = [](const Level& level) { return traits(level.kind).appendable; };
    writes_all &=
        std::ranges::all_of(format.levels(), has_no_gaps) && nest.body->support->key == assignment.value->support->key;
  } else if (nest.write == Write::workspace || nest.result->sparse_depth == nest.result->level_count()) {
    writes_all = true;
  } else {
    writes_all &= without(nest.body->support->indices, nest.result->pattern_indices).empty();
  }
  if (writes_all) return std::nullopt;
  if (nest.accumulator) return notation::identity(*nest.accumulator, nest.body->type);
  return assignment.background().value_or(nest.body->fill);
}

bool can_paint_rows(const Nest& nest, const Profile& profile) {
  if (nest.write != Write::located || !nest.background || nest.loops.empty() || nest.result->indices.empty())
    return false;
  const Loop& first = nest.loops[0];
  if (nest.result->variables[0] != Variable{first.variable.index} || first.tile || first.scanned_visit() != nullptr ||
      (nest.parallel && nest.parallel->variable != first.variable)) {
    return false;
  }
  if (nest.panel || first.twins.most > 1) return false;
  const bool has_long_rows = nest.result->level_count() > 1 || !first.variable.is_whole();
  return !first.is_driven() || (has_long_rows && 2 * trips_of(first, profile) >= profile.size(first.variable));
}

Writing choose_writing(const Assignment& assignment, const Arrangement& arrangement, std::optional<Write> wanted,
                       const Profile& profile) {
  const Chooser chooser(assignment, arrangement, profile);
  std::string possible;
  for (const auto way : {&Chooser::located, &Chooser::shared, &Chooser::appended, &Chooser::collected}) {
    const std::optional<Writing> writing = (chooser.*way)();
    if (!writing) continue;
    if (writing->write == wanted.value_or(writing->write)) return *writing;
    possible += fmt::format("{}'{}'", possible.empty() ? "" : " or ", to_string(writing->write));
  }
  ensure(wanted.has_value(), "every result can be written");
  fail("with these loops, write can be {}, but not '{}'", possible, to_string(*wanted));
}

}  // namespace tulle::plan
