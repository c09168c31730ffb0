#include "compiler/plan/unions.hpp"

#include <algorithm>
#include <cmath>

namespace tulle::plan {
namespace {

constexpr int min_vector_bytes = 32;
/// Where coordinates come in runs, a plain merge has few mispredictions, and only the widest vectors beat it.
constexpr int min_vector_bytes_for_runs = 64;
constexpr std::size_t max_operands = 8;
/// Of a key's 32 bits, the rest number the fibers of a batch.
constexpr int max_bits_for_flags_and_coordinates = 27;
/// A plain merge compiles in a third of the time.
constexpr double min_entries = 10'000;
constexpr double max_fibers_per_entry = 2;

bool is_listed(const Level& level) { return level.kind == LevelKind::compressed; }

/// Whether its last level has sorted fibers with no gaps, under full levels or under one that lists those with entries.
bool lists_fibers(const Access& access) {
  const Layout& layout = access.operand->layout;
  const std::span levels = layout.format.levels();
  if (levels.size() < 2 || !levels.back().unique || access.is_scanned || access.operand->stored) return false;
  const auto is_full = [](const Level& level) { return traits(level.kind).full; };
  const bool is_under_full = std::ranges::all_of(levels.first(levels.size() - 1), is_full) && is_listed(levels.back());
  const bool is_under_list = levels.size() == 2 && is_listed(levels[0]) &&
                             (levels[0].unique ? is_listed(levels[1]) : access.kind(1).shares_parent);
  return (is_under_full || is_under_list) && std::ranges::all_of(access.variables, &Variable::is_whole) &&
         !layout.strided_positions && !layout.strided_coordinates && !layout.strided_values;
}

bool depends_only_on(const TermPtr& body, const std::vector<Visit>& visits) {
  bool depends_on_more = false;
  for_each_term(body, [&](const TermPtr& term) {
    const auto is_it = [&](const Visit& visit) { return visit.access->key == term->access->key; };
    depends_on_more |= term->kind == Term::Kind::index || term->kind == Term::Kind::reduce ||
                       (term->access && term->access->level_count() > 0 && std::ranges::none_of(visits, is_it));
  });
  return !depends_on_more;
}

}  // namespace

bool should_unite(const Nest& nest, const Profile& profile) {
  if (!profile.is_measured || profile.vector_bytes < min_vector_bytes || nest.write != Write::assembled ||
      nest.accumulator || !lists_fibers(*nest.result))
    return false;
  const Loop& last = nest.loops.back();
  double entries = 0;
  for (const Visit& visit : last.visits) {
    const Access& access = *visit.access;
    if (visit.how != Visit::How::drives || access.variables != nest.result->variables || !lists_fibers(access))
      return false;
    if (profile.vector_bytes < min_vector_bytes_for_runs && contains(access.operand->locality.in_runs, visit.level))
      return false;
    entries += access.operand->entries();
  }
  const std::size_t operands = last.visits.size();
  // An extent is at most its bucket.
  const bool keys_fit =
      profile.size(last.variable) < std::ldexp(1, max_bits_for_flags_and_coordinates - static_cast<int>(operands));
  // Each fiber takes time and memory, listed or not.
  const bool has_few_fibers =
      profile.cells(without(nest.result->indices, {last.variable.index})) <= max_fibers_per_entry * entries;
  const auto is_stored = [](const SupportPtr& part) { return part->kind == Support::Kind::stored; };
  const Support& support = *nest.body->support;
  return operands > 1 && operands <= max_operands && keys_fit && has_few_fibers && entries >= min_entries &&
         support.kind == Support::Kind::any && support.parts.size() == operands &&
         std::ranges::all_of(support.parts, is_stored) && depends_only_on(nest.body, last.visits);
}

}  // namespace tulle::plan
