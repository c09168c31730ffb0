// What emulated CUDA source sees of the emulator. It is compiled into both, and so includes nothing.
#pragma once

namespace tulle::tests {

struct Machine {
  unsigned thread;
  unsigned block;
  unsigned blocks;
  unsigned (*shuffle)(Machine* machine, unsigned members, unsigned value, int distance);
  void (*barrier)(Machine* machine);
  void (*yield)(Machine* machine);
};

}  // namespace tulle::tests
