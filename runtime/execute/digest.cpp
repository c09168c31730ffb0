#include "runtime/execute/digest.hpp"

#include <utility>

#include <tulle/kernel/task.hpp>

#include "runtime/support/batches.hpp"
#include "runtime/support/vectors.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

constexpr std::uint64_t word_bits = 64;
constexpr int chunks_per_thread = 4;

/// The words of some parents start where their coordinates do, so nothing is counted first. The rest is left alone.
/// No loop follows a fiber, and no branch a word, since neither's end is easy to predict.
template <class Index, class Coordinate>
class Digester {
 public:
  static void digest(const LevelBuffers& fibers, Interval parents, const Storage& result) {
    const Indices positions(fibers.positions);
    Digester digester(fibers.coordinates, result, positions[parents.begin]);
    for_each_tile(parents, [&](Interval tile) {
      std::array<std::int64_t, tile_size + 1> scratch;
      const std::int64_t* starts = positions.load({tile.begin, tile.end + 1}, scratch.data());
      digester.add_fibers({starts, starts + tile.size() + 1},
                          elements<Index>(result.levels[1].positions) + (2 * tile.begin));
    });
    digester.pad(positions[parents.end]);
  }

 private:
  struct Word {
    std::int64_t slot = 0;
    std::uint64_t number = 0;
    std::uint64_t bits = 0;
  };

  Digester(const Buffer& coordinates, const Storage& result, std::int64_t first)
      : coordinates_{elements<const Coordinate>(coordinates), coordinates.stride()},
        words_(elements<Index>(result.levels[1].coordinates)),
        masks_(elements<std::uint64_t>(result.values)),
        last_{first - 1} {}

  /// Past `limit`, the next parents have their words or their padding.
  void pad(std::int64_t limit) const {
    const std::int64_t count = std::min<std::int64_t>(limit - (last_.slot + 1), kernel::digest_margin);
    std::fill_n(words_ + last_.slot + 1, count, 0);
    std::fill_n(masks_ + last_.slot + 1, count, 0);
  }

  void add_fibers(std::span<const std::int64_t> starts, Index* bounds) {
    const std::size_t fibers = starts.size() - 1;
    std::size_t fiber = 0;
    for_each_tile({starts.front(), starts.back()}, [&](Interval entries) {
      Tile<std::uint8_t> is_first{};
      Tile<Index> slots;
      for (std::size_t own = fiber; starts[own] < entries.end; ++own) is_first[starts[own] - entries.begin] = 1;
      with_widest_vectors([&](auto /*bytes*/) { add_entries(entries, is_first.data(), slots.data()); });
      for (; starts[fiber] < entries.end; ++fiber) bounds[2 * fiber] = slots[starts[fiber] - entries.begin];
    });
    const auto end = static_cast<Index>(last_.slot + 1);
    for (; fiber < fibers; ++fiber) bounds[2 * fiber] = end;
    for (fiber = 0; fiber < fibers; ++fiber)
      bounds[(2 * fiber) + 1] = fiber + 1 < fibers ? bounds[2 * (fiber + 1)] : end;
  }

  void add_entries(Interval entries, const std::uint8_t* is_first, Index* slots) {
    Word last = last_;
    const auto load = [=, from = coordinates_](std::int64_t k) {
      return std::pair<std::uint64_t, std::uint64_t>(from[entries.begin + k], is_first[k]);
    };
    in_batches({0, entries.size()}, load, [&, words = words_, masks = masks_](const auto& entry) {
      const auto [coordinate, starts_fiber] = entry;
      const std::uint64_t starts_word = (coordinate / word_bits != last.number ? 1 : 0) | starts_fiber;
      last = {last.slot + static_cast<std::int64_t>(starts_word), coordinate / word_bits,
              (last.bits & (starts_word - 1)) | std::uint64_t{1} << coordinate % word_bits};
      *slots++ = static_cast<Index>(last.slot);
      words[last.slot] = static_cast<Index>(last.number);
      masks[last.slot] = last.bits;
    });
    last_ = last;
  }

  kernel::Strided<const Coordinate> coordinates_;
  Index* words_;
  std::uint64_t* masks_;
  Word last_;
};

}  // namespace

Storage digest(const Storage& source, int level, const Format& format, const Context& context) {
  const LevelBuffers& fibers = source.levels[level];
  const std::int64_t parents = fibers.positions.size() - 1;
  const std::int64_t entries = fibers.positions.integer(parents);
  const std::int64_t room = entries + kernel::digest_margin;
  const Type type = format.position_width() == 32 ? u32 : i64;
  Storage result{.shape = {parents, (source.level_size(level) / std::int64_t{word_bits}) + 1},
                 .format = format,
                 .type = u64,
                 .levels = {{}, {Buffer::allocate(type, 2 * parents), Buffer::allocate(type, room)}},
                 .values = Buffer::allocate(u64, room)};
  for (const Buffer& buffer : {result.levels[1].coordinates, result.values}) {
    fill_range(Scalar(0).cast(buffer.type()), buffer.data(), entries, room);
  }
  const auto digest_part = visit_integer(fibers.coordinates.type(), [&]<class Coordinate>(Coordinate) {
    return type == u32 ? &Digester<std::uint32_t, Coordinate>::digest : &Digester<std::int64_t, Coordinate>::digest;
  });
  const int chunks = entries < context.min_chunk_work ? 1 : chunks_per_thread * context.threads;
  parallel_for(chunks, context.threads, [&](int chunk, int /*thread*/) {
    digest_part(fibers, Interval{0, parents}.part(chunk, chunks), result);
  });
  return result;
}

}  // namespace tulle
