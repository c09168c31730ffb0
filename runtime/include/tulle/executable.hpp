// A compiled plan, as data. The JIT and emitted sources both build one; users call kernels instead.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tulle/context.hpp>
#include <tulle/kernel/task.hpp>
#include <tulle/shape_rules.hpp>
#include <tulle/tensor.hpp>

namespace tulle {

/// All that generated code assumes of a tensor.
struct Layout {
  Format format;  ///< States the widths in use.
  Type type = f64;
  bool strided_positions = false;
  bool strided_coordinates = false;
  bool strided_values = false;
  bool unit_last_stride = true;  ///< Whether the values of the last level are adjacent.
  bool operator==(const Layout&) const = default;
};

Layout layout_of(const Storage& storage);

struct Executable {
  /// A tensor that steps read or write: an operand, a temporary, or one version of a result.
  struct Slot {
    std::string name;
    Layout layout;
    std::vector<int> indices;  ///< For each dimension, the index whose extent it has.
  };

  /// Where an element of `Task::arguments` comes from.
  struct Source {
    enum class Kind : std::uint8_t {
      extent,
      positions,
      coordinates,
      values,
      position_stride,
      coordinate_stride,
      value_stride,
      level_size,
      coordinate_count
    };
    Kind kind = Kind::extent;
    int slot = 0;   ///< For an extent, the index.
    int level = 0;  ///< For a value stride, its number.
    bool operator==(const Source&) const = default;
  };

  /// The loop whose range is cut into chunks.
  struct Split {
    int index = 0;
    std::int64_t block = 1;            ///< The loop runs over the index divided by this.
    bool reduces = false;              ///< Chunks update the same cells, so each needs its own partial result.
    int guide_slot = -1;               ///< The chunks hold equal shares of this tensor's entries,
    int guide_level = 0;               ///< by their coordinates at this level,
    bool by_position = false;          ///< or are ranges of its positions there.
    bool repeats_outer_loops = false;  ///< Each further chunk then adds work.
  };

  /// How a GPU runs a step.
  struct Warps {
    int count = 0;  ///< The numbers of its kernels. That of the chores is 0.
    int compute = 0;
    int lanes = 1;  ///< The threads that run one task.
    double work_per_task = 1;
    bool has_workspace = false;
    bool cuts_fibers = false;
    bool paints_only_if_cut = false;
  };

  struct Step {
    enum class Kind : std::uint8_t {
      located,    ///< Writes a dense result in place.
      shared,     ///< Writes values under the levels of `source` above `source_level`.
      assembled,  ///< Counts, allocates, then fills a sparse result.
      repacked,   ///< Packs the entries of `source` into another format, with no generated code.
      digested,   ///< Lists the fibers of `source_level` of `source` as bit masks, with no generated code.
    };
    Kind kind = Kind::located;
    int result = 0;
    int source = -1;
    int source_level = 0;
    kernel::Function compute = nullptr;
    kernel::Function count = nullptr;
    kernel::Function combine = nullptr;  ///< Folds a range of the partial result in argument 0 into the result.
    std::vector<Source> arguments;
    std::optional<Scalar> background;  ///< What the values must hold before `compute` runs.
    std::optional<Split> split;
    std::optional<Warps> warps;
    double work_per_entry = 1;  ///< Times the entries of the tensors it reads, this estimates the step's work.
    std::optional<Format> source_format;  ///< For repacking: that of `source`, over the result's dimensions.
    Duplicates duplicates = Duplicates::sum;
    std::vector<int> overwritable;  ///< Slots of which it reads only the cell that it then writes.
    bool may_divide_by_zero = false;
    bool stores_every_cell = false;
    bool counts_an_upper_bound = false;
    bool delimits_every_fiber = false;
  };

  struct Port {
    int tensor = 0;
    int slot = 0;
    Format format;  ///< As the caller knows it, with the stated widths.
  };

  ShapeRules rules;
  NamedExtents stated_extents;
  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// Set if the steps are for a GPU: gives a `CUfunction` by its number, or null.
  std::function<void*(int)> find_kernel;
};

}  // namespace tulle
