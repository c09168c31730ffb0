#include <tulle/device.hpp>
#include <tulle/runtime.hpp>

#include "python/core/arrays.hpp"
#include "python/core/calls.hpp"
#include "python/core/gpu.hpp"
#include "python/core/module.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/tensor/validate.hpp"

namespace tulle::python {
namespace {

using Array = nb::typed<nb::object, nb::any>;
using ArraysByLevel = nb::typed<nb::dict, int, nb::any>;
using PlainNumber = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

Tensor view_levels(const Shape& shape, const Format& format, const ArraysByLevel& positions,
                   const ArraysByLevel& coordinates, nb::handle values, bool for_writing) {
  const Format ordered = format.for_order(static_cast<int>(shape.size()));
  Buffers buffers = HostArray(values, for_writing).as_values();
  buffers.levels.resize(ordered.level_count());
  const auto place = [&](const nb::dict& arrays, Buffer LevelBuffers::* member) {
    for (const auto [key, array] : arrays) {
      const int level = nb::cast<int>(key);
      if (level < 0 || level >= ordered.level_count()) fail("the format has no level {}", level);
      buffers.levels[level].*member = HostArray(array).as_vector();
    }
  };
  place(positions, &LevelBuffers::positions);
  place(coordinates, &LevelBuffers::coordinates);
  if (!buffers.values.is_on_device()) return view(shape, ordered, std::move(buffers), Checks::sizes_only);
  // Any view on a GPU copies its indices to the host, so they are checked now and not again.
  const nb::gil_scoped_release released;
  try {
    return view(shape, ordered, buffers);
  } catch (const Error&) {
    return view(shape, in_any_order(ordered), buffers);
  }
}

Tensor view_batches(const Shape& shape, const Format& format, nb::handle positions, nb::handle coordinates,
                    nb::handle values, bool for_writing) {
  BatchedBuffers buffers{HostArray(positions).as_vector(), HostArray(coordinates).as_vector(),
                         HostArray(values, for_writing).as_vector()};
  if (!buffers.values.is_on_device()) return from_pytorch_batched(shape, format, buffers, Checks::sizes_only);
  // The positions of batches are joined on the host.
  if (for_writing) fail("batches on a GPU cannot be written in place");
  for (Buffer* own : {&buffers.positions, &buffers.coordinates, &buffers.values}) *own = to_host(view(*own)).values();
  return to_device(checked(from_pytorch_batched(shape, format, buffers, Checks::sizes_only)));
}

Tensor pack_entries(const Shape& shape, const std::vector<nb::handle>& coordinates, nb::handle values,
                    const Format& format) {
  Entries entries{.values = HostArray(values).as_vector()};
  for (const nb::handle array : coordinates) entries.coordinates.push_back(HostArray(array).as_vector());
  const nb::gil_scoped_release released;
  const Tensor packed(pack(shape, entries, format));
  return packed.clone();  // It may share arrays that were in order already.
}

/// As in NumPy, a Python number takes the type of the tensors beside it, if that is of its kind and holds it.
Tensor number_beside(const PlainNumber& number, const std::vector<Tensor>& others) {
  const Scalar value = std::visit([](auto plain) { return Scalar(plain); }, number);
  Type common = boolean;
  for (const Tensor& other : others) common = common_type(common, other.type());
  if (is_complex(value.type()) && is_real(common)) common = common_type(common, c64);
  const bool is_of_its_kind = is_real(common) || is_complex(common) ||
                              (is_integer(common) && !is_real(value.type()) && !is_complex(value.type()));
  return scalar(is_of_its_kind && value.fits(common) ? value.cast(common) : value);
}

void define_format(nb::module_& module) {
  nb::class_<Format>(module, "Format")
      .def(nb::init<const std::string&>(), "text"_a)
      .def("__str__", [](const Format& format) { return to_string(format); })
      .def("for_order", &Format::for_order, "order"_a)
      .def("with_widths", &Format::with_widths, "positions"_a, "coordinates"_a)
      .def_prop_ro("order", &Format::order)
      .def_prop_ro("fills_with_zero", [](const Format& format) { return format.implicit_value().same_as(0); })
      .def_prop_ro(
          "levels",
          [](const Format& format) {
            std::vector<std::tuple<std::string_view, int, std::int64_t>> levels;
            for (const Level& level : format.levels()) {
              levels.emplace_back(traits(level.kind).name, level.expression.dimension, level.expression.block);
            }
            return levels;
          },
          "The kind, the dimension and the block size of each.");
}

void define_tensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<>())
      .def_prop_ro("shape", &Tensor::shape)
      .def_prop_ro("format", [](const Tensor& tensor) { return tensor.format(); })
      .def_prop_ro("type", [](const Tensor& tensor) { return to_string(tensor.type()); })
      .def(
          "positions",
          [](const Tensor& tensor, int level, bool is_writable) -> Array {
            return to_array(tensor.positions(level), is_writable);
          },
          "level"_a, "is_writable"_a)
      .def(
          "coordinates",
          [](const Tensor& tensor, int level, bool is_writable) -> Array {
            return to_array(tensor.coordinates(level), is_writable);
          },
          "level"_a, "is_writable"_a)
      .def("values", [](const Tensor& tensor) -> Array { return values_to_array(tensor.storage()); })
      .def(
          "batches",
          [](const Tensor& tensor) -> std::tuple<Array, Array, Array> {
            const auto [positions, coordinates, values] = to_pytorch_batched(on_host(tensor));
            return {to_array(positions, true), to_array(coordinates, true), to_array(values, true)};
          },
          "The flat positions, coordinates and values of PyTorch's batched layouts.")
      .def(
          "validate", [](const Tensor& tensor) { validate(tensor.storage()); }, WithoutGil())
      .def(
          "entry_count", [](const Tensor& tensor) { return checked(tensor).entry_count(); }, WithoutGil())
      .def(
          "clone",
          [](const Tensor& tensor) { return is_on_device(tensor) ? to_device(tensor) : checked(tensor).clone(); },
          WithoutGil())
      .def(
          "on_host", [](const Tensor& tensor) { return on_host(tensor); }, WithoutGil())
      .def(
          "in_format",
          [](const Tensor& tensor, const Format& format) { return convert(checked(on_host(tensor)), format); },
          "format"_a, WithoutGil())
      .def(
          "in_type",
          [](const Tensor& tensor, std::string_view type) {
            return convert(checked(on_host(tensor)), parse_type(type));
          },
          "type"_a, WithoutGil())
      .def(
          "prune", [](const Tensor& tensor, const Format& format) { return prune(checked(tensor), format); },
          "format"_a, WithoutGil())
      .def(
          "write", [](const Tensor& tensor, const std::string& path) { write(path, checked(tensor)); }, "path"_a,
          WithoutGil());
}

}  // namespace

void define_tensors(nb::module_& module) {
  define_format(module);
  define_tensor(module);
  nb::class_<GpuScope>(module, "GpuScope")
      .def(nb::init<int>(), "ordinal"_a)
      .def("__enter__", &GpuScope::enter)
      .def(
          "__exit__", [](GpuScope& scope, nb::handle, nb::handle, nb::handle) { scope.exit(); }, "type"_a.none(),
          "error"_a.none(), "trace"_a.none());
  module.def(
      "view_dense", [](nb::handle array, bool for_writing) { return HostArray(array, for_writing).as_dense_tensor(); },
      "array"_a.none(), "for_writing"_a);
  module.def("view_levels", view_levels, "shape"_a, "format"_a, "positions"_a, "coordinates"_a, "values"_a,
             "for_writing"_a, "The pattern is checked whenever it is used.");
  module.def("view_batches", view_batches, "shape"_a, "format"_a, "positions"_a, "coordinates"_a, "values"_a,
             "for_writing"_a);
  module.def("pack", pack_entries, "shape"_a, "coordinates"_a, "values"_a, "format"_a);
  module.def("number_beside", number_beside, "number"_a, "others"_a);
  module.def(
      "read",
      [](const std::string& path, const std::optional<Format>& format, std::optional<std::string_view> type) {
        return read(path, {.format = format, .type = type ? std::optional(parse_type(*type)) : std::nullopt});
      },
      "path"_a, "format"_a, "type"_a, WithoutGil());
}

}  // namespace tulle::python
