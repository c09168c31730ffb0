#include "compiler/plan/prefetching.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

constexpr double min_row_bytes = 64;
/// The processor falls behind on a stream of blocks this large.
constexpr double min_block_bytes = 160;
/// It keeps up with smaller ones, and with rows that are reached in order, unless they come from beyond the last cache.
constexpr double min_bytes_beyond_caches = 16 << 20;
constexpr double min_trips_for_a_row_past_the_fiber = 4;
constexpr double max_row_bytes = 512;
constexpr double bytes_ahead = 1536;
/// A processor whose vectors are whole cache lines has a larger cache, and takes so few instructions for a row that it
/// looks far enough ahead by itself, until it mispredicts a fiber's end.
constexpr int line_bytes = 64;
constexpr double min_bytes_for_wide_vectors = 1'500'000;
constexpr double max_trips_for_wide_vectors = 16;
constexpr double bytes_ahead_for_wide_vectors = 4096;

class Prefetcher {
 public:
  Prefetcher(const Nest& nest, const Profile& profile) : nest_(nest), profile_(profile) {}

  void choose(std::vector<Loop>& loops, const TermPtr& body, Indices known, const Loop* tiled) const {
    for (Loop& loop : loops) {
      if (loop.variable.part != Variable::Part::floordiv) extend(known, {loop.variable.index});
      if (loop.tile) tiled = &loop;
      if (can_look_ahead(loop)) {
        std::vector<AccessPtr> arrays = accesses_of(body);
        if (&loops == &nest_.loops && nest_.write == Write::located) arrays.push_back(nest_.result);
        for (const AccessPtr& array : arrays) add(loop, array, known, tiled);
      }
      if (tiled == nullptr) add_blocks(loop);
      for (Reduction& reduction : loop.reductions) choose(reduction.loops, reduction.term->body(), known, tiled);
    }
  }

 private:
  static bool can_look_ahead(const Loop& loop) {
    const Visit* driver = loop.sole_driver();
    return driver != nullptr && loop.variable.is_whole() && !loop.may_be_full && !driver->access->operand->stored &&
           driver->access->kind(driver->level).has_coordinates;
  }

  void add_blocks(Loop& loop) const {
    const Visit* driver = loop.sole_driver();
    if (driver == nullptr || driver->level + 1 != driver->access->sparse_depth) return;
    const Operand& operand = *driver->access->operand;
    const auto element = static_cast<double>(size_of(operand.layout.type));
    const auto cells = static_cast<double>(block_cells(*driver->access));
    const double bytes = cells * element;
    const double least = bytes >= min_block_bytes ? min_uncached_bytes : min_bytes_beyond_caches;
    if (operand.layout.strided_values || bytes < min_row_bytes || bytes > max_row_bytes ||
        operand.entries() * element < least)
      return;
    loop.prefetched.push_back({driver->access, static_cast<int>(cells), distance(bytes)});
  }

  bool has_wide_vectors() const { return profile_.vector_bytes >= line_bytes; }

  int distance(double bytes) const {
    return static_cast<int>((has_wide_vectors() ? bytes_ahead_for_wide_vectors : bytes_ahead) / bytes);
  }

  bool stalls(const Loop& loop, double array_bytes) const {
    if (!has_wide_vectors()) return array_bytes >= min_uncached_bytes;
    return array_bytes >= min_bytes_for_wide_vectors && trips_of(loop, profile_) <= max_trips_for_wide_vectors;
  }

  void add(Loop& loop, const AccessPtr& array, const Indices& known, const Loop* tiled) const {
    const Layout& layout = array->operand->layout;
    const Variables& levels = array->variables;
    if (!is_array(layout.format) || layout.strided_values || !std::ranges::all_of(levels, &Variable::is_whole)) return;
    // The row is all that the loops inside have yet to choose from, or else the tile around.
    const auto is_known = [&](const Variable& level) { return contains(known, level.index); };
    const auto inside = std::ranges::find_if_not(levels, is_known);
    if (std::find(levels.begin(), inside, Variable{loop.variable.index}) == inside ||
        std::any_of(inside, levels.end(), is_known))
      return;
    const bool is_tiled = inside == levels.end() && tiled != nullptr && tiled->variable == levels.back();
    const auto element = static_cast<double>(size_of(layout.type));
    const double elements = is_tiled ? tiled->tile->elements() : profile_.cells(without(array->indices, known));
    const double bytes = elements * element;
    if (bytes < min_row_bytes || bytes > max_row_bytes) return;
    const Visit& driver = *loop.sole_driver();
    const double array_bytes = profile_.cells(array->indices) * element;
    if (contains(driver.access->operand->locality.scattered, driver.level)) {
      if (stalls(loop, array_bytes)) loop.prefetched.push_back({array, static_cast<int>(elements), distance(bytes)});
    } else if (is_tiled && profile_.is_measured && array_bytes >= min_bytes_beyond_caches && driver.level > 0 &&
               array != nest_.result && trips_of(loop, profile_) >= min_trips_for_a_row_past_the_fiber) {
      loop.prefetched.push_back({array, static_cast<int>(elements), distance(bytes), true});
    }
  }

  const Nest& nest_;
  const Profile& profile_;
};

}  // namespace

void choose_prefetching(Nest& nest, const Profile& profile) {
  const Prefetcher prefetcher(nest, profile);
  for (Reduction& reduction : nest.prologue) prefetcher.choose(reduction.loops, reduction.term->body(), {}, nullptr);
  prefetcher.choose(nest.loops, nest.body, {}, nullptr);
}

}  // namespace tulle::plan
