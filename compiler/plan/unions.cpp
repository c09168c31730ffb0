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

/// Whether its last level lists a sorted fiber for each cell of the others, with no gaps.
bool lists_fibers(const Access& access) {
  const Layout& layout = access.operand->layout;
  const std::span levels = layout.format.levels();
  const auto is_full = [](const Level& level) { return traits(level.kind).full; };
  return levels.size() > 1 && levels.back().kind == LevelKind::compressed && levels.back().unique &&
         std::ranges::all_of(levels.first(levels.size() - 1), is_full) &&
         std::ranges::all_of(access.variables, &Variable::is_whole) && !access.is_scanned && !access.operand->stored &&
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
  const auto is_stored = [](const SupportPtr& part) { return part->kind == Support::Kind::stored; };
  const Support& support = *nest.body->support;
  return operands > 1 && operands <= max_operands && keys_fit && entries >= min_entries &&
         support.kind == Support::Kind::any && support.parts.size() == operands &&
         std::ranges::all_of(support.parts, is_stored) && depends_only_on(nest.body, last.visits);
}

}  // namespace tulle::plan
