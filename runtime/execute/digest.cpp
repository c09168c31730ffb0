#include "runtime/execute/digest.hpp"

#include <utility>

#include <tulle/kernel/task.hpp>

#include "runtime/support/batches.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

constexpr std::uint64_t word_bits = 64;
constexpr int chunks_per_thread = 4;

/// The words of these parents start where their coordinates do, so nothing is counted first. The rest is never touched.
template <class Index, class Coordinate>
void digest_fibers(const LevelBuffers& fibers, Interval parents, const Storage& result) {
  const Indices positions(fibers.positions);
  const kernel::Strided coordinates{elements<const Coordinate>(fibers.coordinates), fibers.coordinates.stride()};
  auto* const bounds = elements<Index>(result.levels[1].positions);
  auto* const words = elements<Index>(result.levels[1].coordinates);
  auto* const masks = elements<std::uint64_t>(result.values);
  std::int64_t at = positions[parents.begin];
  std::int64_t next = at;
  for (std::int64_t parent = parents.begin; parent < parents.end; ++parent) {
    bounds[2 * parent] = static_cast<Index>(next);
    std::uint64_t word = -1;
    std::uint64_t bits = 0;
    const auto add = [&](std::uint64_t coordinate) {
      // Without branches: whether a coordinate starts a word is hard to predict.
      const std::uint64_t continues = coordinate / word_bits == word;
      word = coordinate / word_bits;
      next += static_cast<std::int64_t>(1 - continues);
      bits = (bits & -continues) | std::uint64_t{1} << coordinate % word_bits;
      words[next - 1] = static_cast<Index>(word);
      masks[next - 1] = bits;
    };
    const std::int64_t end = positions[parent + 1];
    in_batches({std::exchange(at, end), end}, [&](std::int64_t k) -> std::uint64_t { return coordinates[k]; }, add);
    bounds[(2 * parent) + 1] = static_cast<Index>(next);
  }
}

}  // namespace

Storage digest(const Storage& source, int level, const Format& format, const Context& context, BufferPool& pool) {
  const LevelBuffers& fibers = source.levels[level];
  const std::int64_t parents = fibers.positions.size() - 1;
  const std::int64_t entries = fibers.coordinates.size();
  const Type type = format.position_width() == 32 ? u32 : i64;
  pool.start_round();
  Storage result{.shape = {parents, (source.level_size(level) / std::int64_t{word_bits}) + 1},
                 .format = format,
                 .type = u64,
                 .levels = {{}, {pool.allocate(type, 2 * parents), pool.allocate(type, entries)}},
                 .values = pool.allocate(u64, entries)};
  const auto digest_part = visit_integer(fibers.coordinates.type(), [&]<class Coordinate>(Coordinate) {
    return type == u32 ? &digest_fibers<std::uint32_t, Coordinate> : &digest_fibers<std::int64_t, Coordinate>;
  });
  const int chunks = entries < context.min_chunk_work ? 1 : chunks_per_thread * context.threads;
  parallel_for(chunks, context.threads, [&](int chunk, int /*thread*/) {
    digest_part(fibers, Interval{0, parents}.part(chunk, chunks), result);
  });
  return result;
}

}  // namespace tulle
