#include "tests/cuda/emulator/block.hpp"

#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <stdexcept>
#include <vector>

namespace tulle::tests {
namespace {

constexpr unsigned warp_size = 32;
constexpr std::size_t stack_bytes = 64 << 10;

class Block : public Machine {
 public:
  Block(unsigned number, unsigned count, unsigned threads, const std::function<void(Machine*)>& body)
      : Machine{0, number, count, exchange, wait_for_all, pass}, body_(body), fibers_(threads) {}

  void run() {
    static std::vector<std::unique_ptr<std::byte[]>> stacks;
    while (stacks.size() < fibers_.size()) stacks.push_back(std::make_unique_for_overwrite<std::byte[]>(stack_bytes));
    running = this;
    for (std::size_t number = 0; number < fibers_.size(); ++number) {
      ucontext_t& context = fibers_[number].context;
      getcontext(&context);
      context.uc_stack = {.ss_sp = stacks[number].get(), .ss_size = stack_bytes};
      context.uc_link = &scheduler_;
      makecontext(&context, start, 0);
    }
    while (take_turns()) {
    }
    if (!std::ranges::all_of(fibers_, [](const Fiber& fiber) { return fiber.state == State::finished; })) {
      throw std::runtime_error("emulated threads wait for others that never come");
    }
  }

 private:
  enum class State : std::uint8_t { ready, at_shuffle, at_barrier, finished };

  struct Fiber {
    ucontext_t context{};
    State state = State::ready;
    unsigned members = 0;
    unsigned offered = 0;
    int distance = 0;
    unsigned received = 0;
  };

  /// Last thread first, so that nothing can rely on lane 0 being ahead. False if none could run.
  bool take_turns() {
    bool has_run = false;
    for (auto number = static_cast<unsigned>(fibers_.size()); number-- > 0;) {
      if (fibers_[number].state != State::ready) continue;
      thread = number;
      swapcontext(&scheduler_, &fibers_[number].context);
      has_run = true;
    }
    return has_run;
  }

  void suspend(State state) {
    fibers_[thread].state = state;
    release();
    swapcontext(&fibers_[thread].context, &scheduler_);
  }

  /// If this thread was the last that its group was waiting for.
  void release() {
    const Fiber& own = fibers_[thread];
    const auto is_at_barrier = [](const Fiber& fiber) { return fiber.state == State::at_barrier; };
    if (is_at_barrier(own) && std::ranges::all_of(fibers_, is_at_barrier)) {
      for (Fiber& fiber : fibers_) fiber.state = State::ready;
    }
    if (own.state != State::at_shuffle || (own.members >> thread % warp_size & 1) == 0) return;
    Fiber* const warp = &fibers_[thread - (thread % warp_size)];
    for (unsigned rest = own.members; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      const bool has_partner = (own.members >> (lane ^ warp[lane].distance) & 1) != 0;
      if (warp[lane].state != State::at_shuffle || warp[lane].members != own.members || !has_partner) return;
    }
    for (unsigned rest = own.members; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      warp[lane].received = warp[lane ^ warp[lane].distance].offered;
      warp[lane].state = State::ready;
    }
  }

  static void start() {
    running->body_(running);
    running->fibers_[running->thread].state = State::finished;
  }

  static unsigned exchange(Machine* /*machine*/, unsigned members, unsigned value, int distance) {
    Fiber& own = running->fibers_[running->thread];
    own.members = members;
    own.offered = value;
    own.distance = distance;
    running->suspend(State::at_shuffle);
    return own.received;
  }
  static void wait_for_all(Machine* /*machine*/) { running->suspend(State::at_barrier); }
  static void pass(Machine* /*machine*/) { running->suspend(State::ready); }

  static inline Block* running = nullptr;
  const std::function<void(Machine*)>& body_;
  std::vector<Fiber> fibers_;
  ucontext_t scheduler_{};
};

}  // namespace

void run_block(unsigned block, unsigned blocks, unsigned threads, const std::function<void(Machine*)>& thread) {
  Block(block, blocks, threads, thread).run();
}

}  // namespace tulle::tests
