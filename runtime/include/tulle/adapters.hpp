// The layouts of other libraries that `view` cannot take as they are. Viewing one copies positions at most.
#pragma once

#include <tulle/view.hpp>

namespace tulle {

/// Checks a compressed or COO tensor that was viewed with `Checks::sizes_only`, from a host that may not sort or merge
/// its entries. Returns the same handle if they are in order, and else the same buffers as `nonunique, nonordered`.
Tensor validate_in_any_order(const Tensor& tensor);

/// The flat arrays of a batch of compressed matrices, whose positions restart at 0 in each matrix.
struct BatchedBuffers {
  Buffer positions;
  Buffer coordinates;
  Buffer values;
};

/// `format` is `csr`, `csc`, `bsr(R, C)`, `bsc(R, C)` or any other with one compressed level. The result has that
/// format, and borrows the coordinates and values. Throws unless all matrices have equally many entries.
Tensor from_pytorch_batched(const Shape& shape, const Format& format, const BatchedBuffers& buffers,
                            Checks checks = Checks::all);
/// Positions and coordinates are both `i32` or both `i64`. Throws unless all matrices have equally many entries.
BatchedBuffers to_pytorch_batched(const Tensor& tensor);

/// Paddle's matrices may have unequally many entries. The result is `csr`, and borrows the coordinates and values.
Tensor from_paddle_csr(const Shape& shape, const BatchedBuffers& buffers, Checks checks = Checks::all);
BatchedBuffers to_paddle_csr(const Tensor& tensor);

/// PyTorch's jagged layout with lengths: row b is `lengths[b]` long, and starts at `offsets[b]`. Rows may leave gaps,
/// overlap and be out of order. `shape[1]` is at least the longest length.
Tensor view_jagged(const Shape& shape, const Buffer& offsets, const Buffer& lengths, const Buffer& values,
                   Checks checks = Checks::all);

}  // namespace tulle
