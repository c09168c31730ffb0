// Tulle's C API. All of it is in tulle::runtime, except `tulle_compile`.
//
// A function that can fail returns a status, and sets its last argument only on success. Every handle that a function
// gives out is freed by the caller; freeing NULL does nothing. A NULL context is the default one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using)

typedef struct tulle_context tulle_context;
typedef struct tulle_format tulle_format;
typedef struct tulle_tensor tulle_tensor;
typedef struct tulle_kernel tulle_kernel;
typedef struct tulle_binding tulle_binding;

// Errors

typedef int tulle_status;
enum {
  TULLE_OK,
  TULLE_ERROR,           ///< The message names the cause.
  TULLE_INTERNAL_ERROR,  ///< A fault in Tulle itself.
};

/// The message of this thread's last failure. It lasts until the next.
const char* tulle_last_error(void);
void tulle_text_free(char* text);

// Values

typedef int tulle_type;
enum {
  TULLE_NO_TYPE,
  TULLE_F64,
  TULLE_F32,
  TULLE_F16,
  TULLE_BF16,
  TULLE_I64,
  TULLE_I32,
  TULLE_I16,
  TULLE_I8,
  TULLE_U64,
  TULLE_U32,
  TULLE_U16,
  TULLE_U8,
  TULLE_BOOL,
  TULLE_C128,
  TULLE_C64,
};

typedef struct tulle_scalar {
  tulle_type type;
  union {
    double f64, c128[2];
    float f32, c64[2];
    int64_t i64;
    int32_t i32;
    int16_t i16;
    int8_t i8;
    uint64_t u64;
    uint32_t u32;
    uint16_t u16, f16, bf16;
    uint8_t u8;
    bool boolean;
  } as;
} tulle_scalar;

/// An array. All zeros is no array.
typedef struct tulle_buffer {
  tulle_type type;
  void* data;
  int64_t size;
  int64_t stride;  ///< In elements; 0 stands for 1.
  bool read_only;
} tulle_buffer;

// Contexts

/// A host's threads and memory. A pair of functions that is left NULL keeps Tulle's own.
typedef struct tulle_host {
  void* state;  ///< Passed to each function.
  int threads;  ///< With a pool, its size; otherwise 0 is OpenMP's default.
  /// Calls `work(closure, worker)` once for each worker below `workers`, on any threads and in any order, and returns
  /// when all have finished.
  void (*run)(void* state, int workers, void (*work)(void* closure, int worker), void* closure);
  /// Returns NULL if there is no memory. Both are called from many threads.
  void* (*allocate)(void* state, size_t bytes, size_t alignment);
  void (*deallocate)(void* state, void* memory, size_t bytes);
} tulle_host;

/// The host's functions must stay callable until every tensor and binding that was made in the context is freed.
tulle_status tulle_context_create(const tulle_host* host, tulle_context** context);
void tulle_context_free(tulle_context* context);

// Formats

typedef int tulle_level_kind;
enum {
  TULLE_DENSE,
  TULLE_BATCH,
  TULLE_COMPRESSED,
  TULLE_LOOSE_COMPRESSED,
  TULLE_SINGLETON,
  TULLE_STRUCTURED,
  TULLE_RAGGED,
};

enum { TULLE_NONUNIQUE = 1, TULLE_NONORDERED = 2, TULLE_SOA = 4, TULLE_LOOSE = 8 };

typedef int tulle_level_expression;
enum { TULLE_DIMENSION, TULLE_FLOORDIV, TULLE_MOD, TULLE_DIFFERENCE, TULLE_SLOT };

typedef struct tulle_level {
  tulle_level_kind kind;
  int dimension;
  tulle_level_expression expression;  ///< What the level makes of its dimension.
  int64_t block;                      ///< The divisor of `floordiv` and `mod`.
  int subtracted;                     ///< The other dimension of a difference.
  unsigned properties;
  int n, m;  ///< `structured[n, m]`
} tulle_level;

typedef struct tulle_encoding {
  int order;
  int level_count;
  const tulle_level* levels;
  int position_width;  ///< In bits; 0 if unstated.
  int coordinate_width;
  tulle_scalar explicit_value;  ///< Of no type if there is none.
  tulle_scalar implicit_value;  ///< Of no type for zero.
} tulle_encoding;

/// A preset or an MLIR encoding.
tulle_status tulle_format_parse(const char* text, tulle_format** format);
tulle_status tulle_format_create(const tulle_encoding* encoding, tulle_format** format);
/// A preset has no levels until it has an order.
tulle_status tulle_format_for_order(const tulle_format* format, int order, tulle_format** ordered);
void tulle_format_free(tulle_format* format);

/// The levels live as long as the format.
tulle_status tulle_format_encoding(const tulle_format* format, tulle_encoding* encoding);
tulle_status tulle_format_print(const tulle_format* format, char** text);
tulle_status tulle_format_equal(const tulle_format* a, const tulle_format* b, bool* equal);
/// Maps a cell's coordinates, one for each dimension, to one for each level, and back.
tulle_status tulle_format_to_levels(const tulle_format* format, const int64_t* cell, int64_t* coordinates);
tulle_status tulle_format_to_dimensions(const tulle_format* format, const int64_t* coordinates, int64_t* cell);

/// MLIR's 64-bit level type holds a level's kind, properties, n and m. Setting it leaves the other fields as they are.
tulle_status tulle_level_mlir_type(const tulle_level* level, uint64_t* type);
tulle_status tulle_level_set_mlir_type(uint64_t type, tulle_level* level);

// Tensors. Where a format is NULL, it is `dense`.

typedef struct tulle_level_buffers {
  tulle_buffer positions;
  tulle_buffer coordinates;
} tulle_level_buffers;

/// A host's arrays.
typedef struct tulle_buffers {
  int level_count;  ///< The format's, or 0 for a dense tensor.
  const tulle_level_buffers* levels;
  tulle_buffer values;
  int value_stride_count;  ///< 0 if the values follow one another.
  const int64_t* value_strides;
  bool trusted;  ///< Skips the checks that read the positions and coordinates.
  /// If the view succeeds, `release(owner)` is called once nothing uses the arrays any more.
  void (*release)(void* owner);
  void* owner;
} tulle_buffers;

/// The flat arrays of a batch of compressed matrices, whose positions restart at 0 in each matrix.
typedef struct tulle_batched_buffers {
  tulle_buffer positions;
  tulle_buffer coordinates;
  tulle_buffer values;
} tulle_batched_buffers;

/// Holds the implicit value everywhere.
tulle_status tulle_tensor_create(int order, const int64_t* shape, const tulle_format* format, tulle_type type,
                                 const tulle_context* context, tulle_tensor** tensor);
/// A result whose shape, format and type each call infers.
tulle_status tulle_tensor_create_inferred(tulle_tensor** tensor);
/// `coordinates` has a buffer for each dimension. Entries may be in any order; those of one cell add up.
tulle_status tulle_tensor_from_entries(int order, const int64_t* shape, const tulle_buffer* coordinates,
                                       tulle_buffer values, const tulle_format* format, const tulle_context* context,
                                       tulle_tensor** tensor);
/// A copy in another format or type. Here a NULL format, or no type, keeps the tensor's.
tulle_status tulle_tensor_convert(const tulle_tensor* tensor, const tulle_format* format, tulle_type type,
                                  const tulle_context* context, tulle_tensor** converted);
/// Here a NULL format, or no type, is the file's default.
tulle_status tulle_tensor_read(const char* path, const tulle_format* format, tulle_type type,
                               const tulle_context* context, tulle_tensor** tensor);
tulle_status tulle_tensor_write(const char* path, const tulle_tensor* tensor, const tulle_context* context);
void tulle_tensor_free(tulle_tensor* tensor);

// Views borrow a host's arrays. Those of batches copy the positions.
tulle_status tulle_view(int order, const int64_t* shape, const tulle_format* format, const tulle_buffers* buffers,
                        tulle_tensor** tensor);
tulle_status tulle_view_paddle_csr(int order, const int64_t* shape, const tulle_batched_buffers* buffers,
                                   tulle_tensor** tensor);
tulle_status tulle_view_pytorch_batched(int order, const int64_t* shape, const tulle_format* format,
                                        const tulle_batched_buffers* buffers, tulle_tensor** tensor);

/// What a tensor holds. The pointers last until it is freed, or a kernel assigns it.
typedef struct tulle_contents {
  int order;
  const int64_t* shape;
  tulle_buffer values;     ///< Has the tensor's type.
  int value_stride_count;  ///< 0 if the values follow one another.
  const int64_t* value_strides;
} tulle_contents;

tulle_status tulle_tensor_contents(const tulle_tensor* tensor, tulle_contents* contents);
tulle_status tulle_tensor_level(const tulle_tensor* tensor, int level, tulle_level_buffers* buffers);
tulle_status tulle_tensor_format(const tulle_tensor* tensor, tulle_format** format);
tulle_status tulle_tensor_entry_count(const tulle_tensor* tensor, int64_t* count);
/// The value of one cell, stored or implicit.
tulle_status tulle_tensor_at(const tulle_tensor* tensor, const int64_t* cell, tulle_scalar* value);
/// The buffers last until the tensor is freed, or is passed to either of these again.
tulle_status tulle_tensor_to_paddle_csr(tulle_tensor* tensor, tulle_batched_buffers* buffers);
tulle_status tulle_tensor_to_pytorch_batched(tulle_tensor* tensor, tulle_batched_buffers* buffers);

// Kernels

/// A NULL format, or no type, is taken from the tensor that a call passes.
typedef struct tulle_declaration {
  const char* name;
  const tulle_format* format;
  tulle_type type;
} tulle_declaration;

typedef struct tulle_extent {
  const char* index;
  int64_t extent;
} tulle_extent;

typedef int tulle_target;
enum { TULLE_CPU, TULLE_CUDA };

/// All zeros gives the defaults.
typedef struct tulle_options {
  int declaration_count;
  const tulle_declaration* declarations;
  int output_count;  ///< By default, the results that a call passes are kept.
  const char* const* outputs;
  int extent_count;  ///< Of indices that no tensor fixes.
  const tulle_extent* extents;
  const char* plan;  ///< As JSON.
  tulle_target target;
  bool forbid_compiling;
} tulle_options;

typedef struct tulle_argument {
  const char* name;
  const tulle_tensor* tensor;
} tulle_argument;

/// `options` may be NULL. A kernel can be called from many threads.
tulle_status tulle_compile(const char* notation, const tulle_options* options, tulle_kernel** kernel);
tulle_status tulle_kernel_run(const tulle_kernel* kernel, int count, const tulle_argument* arguments,
                              const tulle_context* context);
/// Tensors that are left out are taken to have typical sizes.
tulle_status tulle_kernel_explain(const tulle_kernel* kernel, int count, const tulle_argument* arguments, char** text);
void tulle_kernel_free(tulle_kernel* kernel);

/// Checks, plans and allocates once. A binding keeps its kernel, tensors and context, and serves one thread at a time.
tulle_status tulle_kernel_bind(const tulle_kernel* kernel, int count, const tulle_argument* arguments,
                               const tulle_context* context, tulle_binding** binding);
tulle_status tulle_binding_run(tulle_binding* binding);
/// Recomputes the values of sparse results in place. Fails if an operand's pattern has changed since the last run.
tulle_status tulle_binding_update_values(tulle_binding* binding);
/// Replaces some of the tensors.
tulle_status tulle_binding_rebind(tulle_binding* binding, int count, const tulle_argument* arguments);
void tulle_binding_free(tulle_binding* binding);

// NOLINTEND(modernize-use-using)
#ifdef __cplusplus
}
#endif
