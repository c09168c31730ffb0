#include "runtime/c/handles.hpp"
#include "runtime/c/values.hpp"

using namespace tulle;
using namespace tulle::c;

namespace {

std::vector<std::int64_t> integers_from(const std::int64_t* first, int count, std::string_view what) {
  const std::span integers = required_array(first, count, what);
  return {integers.begin(), integers.end()};
}

Shape shape_from(int order, const std::int64_t* shape) { return integers_from(shape, order, "the shape"); }

Format or_dense(const tulle_format* format) { return format_of(format).value_or(Format()); }

const Tensor& tensor_in(const tulle_tensor* handle) { return required(handle, "the tensor").tensor; }

struct Owner {
  void (*release)(void* host) = nullptr;
  void* host = nullptr;

  ~Owner() {
    if (release != nullptr) release(host);
  }
};

Buffers buffers_from(const tulle_buffers& given, std::shared_ptr<Owner> owner) {
  Buffers buffers{.values = buffer_from(given.values),
                  .value_strides = integers_from(given.value_strides, given.value_stride_count, "the array of strides"),
                  .owner = std::move(owner)};
  for (const tulle_level_buffers& level : required_array(given.levels, given.level_count, "the array of levels")) {
    buffers.levels.push_back({buffer_from(level.positions), buffer_from(level.coordinates)});
  }
  return buffers;
}

BatchedBuffers batched_from(const tulle_batched_buffers* buffers) {
  const auto& [positions, coordinates, values] = required(buffers, "the set of buffers");
  return {buffer_from(positions), buffer_from(coordinates), buffer_from(values)};
}

tulle_status lend_batched(tulle_tensor* tensor, BatchedBuffers (*adapt)(const Tensor&),
                          tulle_batched_buffers* buffers) {
  return answer(buffers, [&] {
    const Tensor& whole = tensor_in(tensor);
    const auto& [positions, coordinates, values] = tensor->batched = adapt(whole);
    return tulle_batched_buffers{to_c(positions), to_c(coordinates), to_c(values)};
  });
}

template <class Make>
tulle_status hand_out_in(const tulle_context* context, tulle_tensor** tensor, const Make& make) {
  return hand_out(tensor, [&] {
    const ContextScope scope(context_of(context));
    return make();
  });
}

}  // namespace

tulle_status tulle_tensor_create(int order, const int64_t* shape, const tulle_format* format, tulle_type type,
                                 const tulle_context* context, tulle_tensor** tensor) {
  return hand_out_in(context, tensor,
                     [&] { return Tensor(shape_from(order, shape), or_dense(format), type_from(type)); });
}

tulle_status tulle_tensor_create_inferred(tulle_tensor** tensor) {
  return hand_out(tensor, [] { return Tensor(); });
}

tulle_status tulle_tensor_from_entries(int order, const int64_t* shape, const tulle_buffer* coordinates,
                                       tulle_buffer values, const tulle_format* format, const tulle_context* context,
                                       tulle_tensor** tensor) {
  return hand_out_in(context, tensor, [&] {
    Entries entries{.values = buffer_from(values)};
    for (const tulle_buffer& buffer : required_array(coordinates, order, "the array of coordinates")) {
      entries.coordinates.push_back(buffer_from(buffer));
    }
    return Tensor(pack(shape_from(order, shape), entries, or_dense(format)));
  });
}

tulle_status tulle_tensor_convert(const tulle_tensor* tensor, const tulle_format* format, tulle_type type,
                                  const tulle_context* context, tulle_tensor** converted) {
  return hand_out_in(context, converted, [&] {
    const Tensor& given = tensor_in(tensor);
    const Tensor stored = format != nullptr ? convert(given, format->format) : given.clone();
    return type != TULLE_NO_TYPE ? convert(stored, type_from(type)) : stored;
  });
}

tulle_status tulle_tensor_read(const char* path, const tulle_format* format, tulle_type type,
                               const tulle_context* context, tulle_tensor** tensor) {
  return hand_out_in(context, tensor, [&] {
    return read(required_text(path, "the path"), {.format = format_of(format), .type = optional_type_from(type)});
  });
}

tulle_status tulle_tensor_write(const char* path, const tulle_tensor* tensor, const tulle_context* context) {
  return guarded([&] {
    const ContextScope scope(context_of(context));
    write(required_text(path, "the path"), tensor_in(tensor));
  });
}

void tulle_tensor_free(tulle_tensor* tensor) { delete tensor; }

tulle_status tulle_view(int order, const int64_t* shape, const tulle_format* format, const tulle_buffers* buffers,
                        tulle_tensor** tensor) {
  return answer(tensor, [&] {
    const tulle_buffers& given = required(buffers, "the set of buffers");
    const auto owner = std::make_shared<Owner>();
    auto* const handle = new tulle_tensor{view(shape_from(order, shape), or_dense(format), buffers_from(given, owner),
                                               given.trusted ? Checks::sizes_only : Checks::all)};
    owner->release = given.release;
    owner->host = given.owner;
    return handle;
  });
}

tulle_status tulle_view_paddle_csr(int order, const int64_t* shape, const tulle_batched_buffers* buffers,
                                   tulle_tensor** tensor) {
  return hand_out(tensor, [&] { return from_paddle_csr(shape_from(order, shape), batched_from(buffers)); });
}

tulle_status tulle_view_pytorch_batched(int order, const int64_t* shape, const tulle_format* format,
                                        const tulle_batched_buffers* buffers, tulle_tensor** tensor) {
  return hand_out(
      tensor, [&] { return from_pytorch_batched(shape_from(order, shape), or_dense(format), batched_from(buffers)); });
}

tulle_status tulle_tensor_contents(const tulle_tensor* tensor, tulle_contents* contents) {
  return answer(contents, [&] {
    const Storage& storage = tensor_in(tensor).storage();
    // A view takes no stride for the last level that is not dense if there is none.
    const auto strides =
        std::span(storage.value_strides).subspan(storage.format.is_dense() && !storage.value_strides.empty() ? 1 : 0);
    tulle_buffer values = to_c(storage.values);
    values.type = to_c(storage.type);
    if (!strides.empty()) values.stride = 1;
    return tulle_contents{storage.format.order(), storage.shape.data(), values, static_cast<int>(strides.size()),
                          strides.data()};
  });
}

tulle_status tulle_tensor_level(const tulle_tensor* tensor, int level, tulle_level_buffers* buffers) {
  return answer(buffers, [&] {
    const Tensor& whole = tensor_in(tensor);
    const LevelTraits& kind = traits(whole.format().level(level).kind);
    return tulle_level_buffers{kind.has_positions ? to_c(whole.positions(level)) : tulle_buffer(),
                               kind.has_coordinates ? to_c(whole.coordinates(level)) : tulle_buffer()};
  });
}

tulle_status tulle_tensor_format(const tulle_tensor* tensor, tulle_format** format) {
  return hand_out(format, [&] { return tensor_in(tensor).format(); });
}

tulle_status tulle_tensor_entry_count(const tulle_tensor* tensor, int64_t* count) {
  return answer(count, [&] { return tensor_in(tensor).entry_count(); });
}

tulle_status tulle_tensor_at(const tulle_tensor* tensor, const int64_t* cell, tulle_scalar* value) {
  return answer(value, [&] {
    const Tensor& whole = tensor_in(tensor);
    return to_c(whole.at(integers_from(cell, whole.order(), "the cell")));
  });
}

tulle_status tulle_tensor_to_paddle_csr(tulle_tensor* tensor, tulle_batched_buffers* buffers) {
  return lend_batched(tensor, to_paddle_csr, buffers);
}

tulle_status tulle_tensor_to_pytorch_batched(tulle_tensor* tensor, tulle_batched_buffers* buffers) {
  return lend_batched(tensor, to_pytorch_batched, buffers);
}
