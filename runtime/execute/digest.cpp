#include "runtime/execute/digest.hpp"

#include <algorithm>
#include <numeric>

#include <tulle/kernel/task.hpp>

#include "runtime/storage/partition.hpp"
#include "runtime/support/threads.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

constexpr std::int64_t word_bits = 64;

/// Calls `visit(parent, coordinates, begin, end)` for each fiber, with the coordinates in their own type.
template <class Visit>
void for_each_fiber(const LevelBuffers& level, const Context& context, const Visit& visit) {
  const Indices positions(level.positions);
  const int chunks = level.coordinates.size() < context.min_chunk_work ? 1 : 4 * context.threads;
  const std::vector<std::int64_t> bounds = even_bounds(positions.size() - 1, chunks);
  parallel_for(chunks, context.threads, [&](int chunk, int /*thread*/) {
    visit_integer(level.coordinates.type(), [&]<class T>(T) {
      const kernel::Strided coordinates{static_cast<const T*>(level.coordinates.data()), level.coordinates.stride()};
      for (std::int64_t parent = bounds[chunk]; parent < bounds[chunk + 1]; ++parent) {
        visit(parent, coordinates, positions[parent], positions[parent + 1]);
      }
    });
  });
}

}  // namespace

Storage digest(const Storage& source, int level, const Context& context) {
  const LevelBuffers& fibers = source.levels[level];
  const Buffer positions = Buffer::allocate(i64, fibers.positions.size());
  const std::span ends = positions.as<std::int64_t>();
  ends[0] = 0;
  for_each_fiber(fibers, context, [&](std::int64_t parent, auto coordinates, std::int64_t begin, std::int64_t end) {
    std::int64_t words = begin < end ? 1 : 0;
    for (std::int64_t at = begin + 1; at < end; ++at) {
      words += std::uint64_t(coordinates[at] ^ coordinates[at - 1]) >= word_bits;
    }
    ends[parent + 1] = words;
  });
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());

  Storage result{.shape = {std::ssize(ends) - 1, source.level_size(level) / word_bits + 1},
                 .format = csr.for_order(2),
                 .type = u64,
                 .levels = {{}, {positions, Buffer::allocate(i64, ends.back())}},
                 .values = Buffer::allocate(u64, ends.back())};
  std::int64_t* const words = result.levels[1].coordinates.as<std::int64_t>().data();
  std::uint64_t* const masks = result.values.as<std::uint64_t>().data();
  for_each_fiber(fibers, context, [=](std::int64_t parent, auto coordinates, std::int64_t begin, std::int64_t end) {
    std::int64_t slot = ends[parent] - 1;
    std::uint64_t word = -1;
    std::uint64_t bits = 0;
    // Without branches: whether a coordinate starts a word is hard to predict.
    for (std::int64_t at = begin; at < end; ++at) {
      const std::uint64_t coordinate = coordinates[at];
      const std::uint64_t continues = coordinate / word_bits == word;
      word = coordinate / word_bits;
      slot += static_cast<std::int64_t>(1 - continues);
      bits = (bits & -continues) | std::uint64_t{1} << coordinate % word_bits;
      words[slot] = static_cast<std::int64_t>(word);
      masks[slot] = bits;
    }
  });
  return result;
}

}  // namespace tulle
