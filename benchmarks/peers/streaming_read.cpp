#include <cstring>

#include "benchmarks/peers/peers.hpp"

namespace tulle::benchmarks {
namespace {

/// One sequence alone does not keep a core's prefetchers busy.
constexpr std::int64_t streams = 4;

std::uint64_t sum_of_words(const Buffer& buffer) {
  constexpr std::int64_t word_bytes = sizeof(std::uint64_t);
  const std::int64_t length = buffer.size() * static_cast<std::int64_t>(size_of(buffer.type())) / word_bytes / streams;
  const char* bytes = data<char>(buffer);
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (std::int64_t at = 0; at < length; ++at) {
    for (std::int64_t stream = 0; stream < streams; ++stream) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes + (stream * length + at) * word_bytes, word_bytes);
      sum += word;
    }
  }
  return sum;
}

}  // namespace

Side streaming_read(const std::vector<Buffer>& buffers) {
  const auto call = [buffers] {
    for (const Buffer& buffer : buffers) [[maybe_unused]]
      const volatile std::uint64_t kept = sum_of_words(buffer);
  };
  Side side = make_side("streaming read", call, Tensor());
  side.is_yardstick = true;
  return side;
}

}  // namespace tulle::benchmarks
