#include <array>
#include <cstdlib>
#include <thread>

#include <gmock/gmock.h>
#include <tulle/tulle.h>

#include "tests/support/scratch_cache.hpp"

namespace tulle::tests::c_api {
namespace {

using testing::ElementsAre;

MATCHER(Succeeds, "") {
  *result_listener << tulle_last_error();
  return arg == TULLE_OK;
}

MATCHER_P(FailsWith, part, "") {
  *result_listener << tulle_last_error();
  return arg == TULLE_ERROR && std::string_view(tulle_last_error()).find(part) != std::string_view::npos;
}

/// Owns the handle that a function of the C API gives out.
template <class T, void (*free)(T*)>
class Owned {
 public:
  template <class Make, class... Arguments>
  explicit Owned(Make make, Arguments... arguments) {
    EXPECT_THAT(make(arguments..., &handle_), Succeeds());
  }
  Owned(const Owned&) = delete;
  ~Owned() { free(handle_); }
  operator T*() const { return handle_; }

 private:
  T* handle_ = nullptr;
};
using Format = Owned<tulle_format, tulle_format_free>;
using Tensor = Owned<tulle_tensor, tulle_tensor_free>;
using Kernel = Owned<tulle_kernel, tulle_kernel_free>;
using Binding = Owned<tulle_binding, tulle_binding_free>;
using Context = Owned<tulle_context, tulle_context_free>;
using Text = Owned<char, tulle_text_free>;

/// The result of a function that must succeed.
template <class T, class Query, class... Arguments>
T ask(Query query, const Arguments&... arguments) {
  T answer{};
  EXPECT_THAT(query(arguments..., &answer), Succeeds());
  return answer;
}

template <class T>
std::vector<T> elements(const tulle_buffer& buffer) {
  return {static_cast<T*>(buffer.data), static_cast<T*>(buffer.data) + buffer.size};
}

TEST(CFormats, AreQueriedAndRebuiltLevelByLevel) {
  for (const char* text : {"coo", "bsr(2,4), posWidth = 64, crdWidth = 16", "nm(2,4)", "csr, implicitVal = inf", "dia",
                           "sell(4)", "dcsc, explicitVal = 1", "map = (i, j) -> (i : batch, j : loose_compressed)",
                           "map = (i, j) -> (i : dense, j : ragged(loose))"}) {
    const Format matrix(tulle_format_for_order, &*Format(tulle_format_parse, text), 2);
    const auto encoding = ask<tulle_encoding>(tulle_format_encoding, matrix);
    const Format rebuilt(tulle_format_create, &encoding);
    EXPECT_TRUE(ask<bool>(tulle_format_equal, rebuilt, Format(tulle_format_parse, text))) << text;
    EXPECT_STREQ(Text(tulle_format_print, &*rebuilt), Text(tulle_format_print, &*matrix));
  }
}

TEST(CFormats, AreBuiltFromMlirsLevelTypes) {
  std::array<tulle_level, 3> levels = {{{},
                                        {.dimension = 1, .expression = TULLE_FLOORDIV, .block = 4},
                                        {.dimension = 1, .expression = TULLE_MOD, .block = 4}}};
  constexpr std::array<std::uint64_t, 3> types = {0x10000, 0x10000, 0x0402'0020'0000};
  for (int level = 0; level < 3; ++level)
    EXPECT_THAT(tulle_level_set_mlir_type(types[level], &levels[level]), Succeeds());
  const tulle_encoding encoding = {.order = 2, .level_count = 3, .levels = levels.data()};
  const Format format(tulle_format_create, &encoding);
  EXPECT_TRUE(ask<bool>(tulle_format_equal, format, Format(tulle_format_parse, "nm(2,4)")));
  EXPECT_FALSE(ask<bool>(tulle_format_equal, format, Format(tulle_format_parse, "nm(1,4)")));

  std::array<std::int64_t, 2> cell = {5, 6};
  std::array<std::int64_t, 3> coordinates{};
  EXPECT_THAT(tulle_format_to_levels(format, cell.data(), coordinates.data()), Succeeds());
  EXPECT_THAT(coordinates, ElementsAre(5, 1, 2));
  coordinates[1] = 3;
  EXPECT_THAT(tulle_format_to_dimensions(format, coordinates.data(), cell.data()), Succeeds());
  EXPECT_THAT(cell, ElementsAre(5, 14));

  const auto type_of = [](tulle_level level) { return ask<std::uint64_t>(tulle_level_mlir_type, &level); };
  EXPECT_EQ(type_of({.kind = TULLE_BATCH}), 0x20000);
  EXPECT_EQ(type_of({.kind = TULLE_COMPRESSED, .properties = TULLE_NONUNIQUE}), 0x40001);
  EXPECT_EQ(type_of({.kind = TULLE_SINGLETON, .properties = TULLE_SOA}), 0x80004);
  EXPECT_EQ(type_of({.kind = TULLE_LOOSE_COMPRESSED, .properties = TULLE_NONORDERED}), 0x100002);
  EXPECT_THAT(tulle_level_set_mlir_type(0x30000, levels.data()), FailsWith("0x30000 is no level type"));
}

TEST(CFormats, RefuseWhatIsNoFormat) {
  tulle_format* format = nullptr;
  const auto create = [&](int order, tulle_level level) {
    const tulle_encoding encoding = {.order = order, .level_count = 1, .levels = &level};
    return tulle_format_create(&encoding, &format);
  };
  EXPECT_THAT(create(1, {.kind = 99}), FailsWith("99 is no tulle_level_kind"));
  EXPECT_THAT(create(1, {.properties = 64}), FailsWith("64 is no set of properties"));
  EXPECT_THAT(create(1, {.dimension = 1}), FailsWith("it names no dimension of the map"));
  EXPECT_THAT(create(-1, {}), FailsWith("it cannot have -1 dimensions"));
  EXPECT_THAT(create(1, {.expression = TULLE_MOD}), FailsWith("'mod c' must follow 'floordiv c'"));
  EXPECT_THAT(tulle_format_parse("csz", &format), FailsWith("csz"));
  EXPECT_THAT(tulle_format_parse(nullptr, &format), FailsWith("is NULL"));
  EXPECT_THAT(tulle_format_parse("csr", nullptr), FailsWith("is NULL"));
  EXPECT_EQ(format, nullptr);
}

/// [[1, 0, 2], [0, 3, 0]]
class CApi : public testing::Test {
 protected:
  std::array<std::int64_t, 2> shape = {2, 3};
  std::array<int, 3> positions = {0, 2, 3};
  std::array<int, 3> columns = {0, 2, 1};
  std::array<double, 3> values = {1, 2, 3};
  std::array<tulle_level_buffers, 2> levels = {
      {{}, {{TULLE_I32, positions.data(), 3}, {TULLE_I32, columns.data(), 3}}}};
  tulle_buffers buffers = {2, levels.data(), {TULLE_F64, values.data(), 3}};
  const Format csr{tulle_format_parse, "csr"};
  const Tensor a{tulle_view, 2, shape.data(), &*csr, &buffers};
  const Tensor result{tulle_tensor_create_inferred};
  const std::array<tulle_argument, 2> arguments = {{{"R", result}, {"A", a}}};

  static std::vector<double> values_of(const tulle_tensor* tensor) {
    return elements<double>(ask<tulle_contents>(tulle_tensor_contents, tensor).values);
  }
};

TEST_F(CApi, RefusesWhatPassesALimit) {
  tulle_kernel* kernel = nullptr;
  EXPECT_THAT(tulle_compile(("s = " + std::string(100'000, '(')).c_str(), nullptr, &kernel),
              FailsWith("at most 256 deep"));
  tulle_format* format = nullptr;
  EXPECT_THAT(tulle_format_for_order(csr, 1 << 30, &format), FailsWith("at most 64 dimensions"));

  tulle_tensor* tensor = nullptr;
  const auto create = [&](const std::vector<std::int64_t>& extents) {
    return tulle_tensor_create(static_cast<int>(extents.size()), extents.data(), nullptr, TULLE_F64, nullptr, &tensor);
  };
  EXPECT_THAT(create(std::vector<std::int64_t>(65, 1)), FailsWith("at most 64 dimensions"));
  EXPECT_THAT(create({1 << 30, 1 << 30}), FailsWith("cannot fit in memory"));
  EXPECT_THAT(create({1 << 30, 1 << 30, 1 << 30}), FailsWith("cannot fit in memory"));
  EXPECT_THAT(create({-1}), FailsWith("negative"));
  EXPECT_THAT(tulle_tensor_create(-1, shape.data(), nullptr, TULLE_F64, nullptr, &tensor), FailsWith("the shape"));
  EXPECT_EQ(tensor, nullptr);
}

TEST_F(CApi, ShowsTheBuffersThatAViewBorrows) {
  const auto contents = ask<tulle_contents>(tulle_tensor_contents, a);
  EXPECT_THAT(std::vector(contents.shape, contents.shape + contents.order), ElementsAre(2, 3));
  EXPECT_EQ(contents.values.data, values.data());
  EXPECT_EQ(ask<tulle_level_buffers>(tulle_tensor_level, a, 1).coordinates.data, columns.data());
  EXPECT_EQ(ask<tulle_level_buffers>(tulle_tensor_level, a, 0).positions.type, TULLE_NO_TYPE);
  EXPECT_EQ(ask<std::int64_t>(tulle_tensor_entry_count, a), 3);
  EXPECT_TRUE(ask<bool>(tulle_format_equal, csr, Format(tulle_tensor_format, &*a)));

  const std::array<std::int64_t, 2> strides = {0, 1};
  const tulle_buffers repeated = {.values = buffers.values, .value_stride_count = 2, .value_strides = strides.data()};
  const Tensor rows(tulle_view, 2, shape.data(), nullptr, &repeated);
  const auto strided = ask<tulle_contents>(tulle_tensor_contents, rows);
  EXPECT_THAT(std::vector(strided.value_strides, strided.value_strides + strided.value_stride_count),
              ElementsAre(0, 1));
  EXPECT_EQ(ask<tulle_scalar>(tulle_tensor_at, rows, std::array<std::int64_t, 2>{1, 2}.data()).as.f64, 3);
}

TEST_F(CApi, ReleasesAnOwnerOnceAndOnlyAfterSuccess) {
  int releases = 0;
  buffers.release = [](void* count) { ++*static_cast<int*>(count); };
  buffers.owner = &releases;
  {
    const Tensor owning(tulle_view, 2, shape.data(), &*csr, &buffers);
    columns[1] = 3;
    tulle_tensor* refused = nullptr;
    EXPECT_THAT(tulle_view(2, shape.data(), csr, &buffers, &refused), FailsWith("coordinate"));
    EXPECT_EQ(releases, 0);
  }
  EXPECT_EQ(releases, 1);
}

TEST_F(CApi, BuildsConvertsWritesAndReads) {
  std::array<int, 3> rows = {1, 0, 1};
  columns = {1, 2, 1};
  const std::array<tulle_buffer, 2> coordinates = {{{TULLE_I32, rows.data(), 3}, {TULLE_I32, columns.data(), 3}}};
  const Tensor built(tulle_tensor_from_entries, 2, shape.data(), coordinates.data(), buffers.values, &*csr, nullptr);
  const ScratchFolder folder;
  EXPECT_THAT(tulle_tensor_write((folder / "a.mtx").c_str(), built, nullptr), Succeeds());
  const Tensor loaded(tulle_tensor_read, (folder / "a.mtx").c_str(), nullptr, TULLE_NO_TYPE, nullptr);
  const Tensor full(tulle_tensor_convert, &*loaded, &*Format(tulle_format_parse, "dense"), TULLE_I8, nullptr);
  EXPECT_THAT(elements<std::int8_t>(ask<tulle_contents>(tulle_tensor_contents, full).values),
              ElementsAre(0, 0, 2, 0, 4, 0));
}

TEST_F(CApi, ExchangesPyTorchsBatches) {
  const std::array<std::int64_t, 3> batches = {2, 1, 3};
  std::array<int, 4> restarting = {0, 1, 0, 1};
  const tulle_batched_buffers given = {
      {TULLE_I32, restarting.data(), 4}, {TULLE_I32, columns.data(), 2}, {TULLE_F64, values.data(), 2}};
  const Tensor batched(tulle_view_pytorch_batched, 3, batches.data(), &*csr, &given);
  EXPECT_EQ(ask<tulle_scalar>(tulle_tensor_at, batched, std::array<std::int64_t, 3>{1, 0, 2}.data()).as.f64, 2);
  EXPECT_THAT(elements<int>(ask<tulle_batched_buffers>(tulle_tensor_to_pytorch_batched, batched).positions),
              ElementsAre(0, 1, 0, 1));
}

TEST_F(CApi, BindsRerunsAndRebinds) {
  const Kernel kernel(tulle_compile, "R(i,j) = 2 * A(i,j)", nullptr);
  const Binding step(tulle_kernel_bind, &*kernel, 2, arguments.data(), nullptr);
  EXPECT_THAT(tulle_binding_run(step), Succeeds());
  values[0] = 10;
  EXPECT_THAT(tulle_binding_update_values(step), Succeeds());
  EXPECT_THAT(values_of(result), ElementsAre(20, 4, 6));

  const Tensor doubled(tulle_tensor_convert, &*result, nullptr, TULLE_NO_TYPE, nullptr);
  const tulle_argument other = {"A", doubled};
  EXPECT_THAT(tulle_binding_rebind(step, 1, &other), Succeeds());
  EXPECT_THAT(tulle_binding_run(step), Succeeds());
  EXPECT_THAT(values_of(result), ElementsAre(40, 8, 12));
}

TEST_F(CApi, PassesOptionsOn) {
  const tulle_declaration declaration = {"A", csr, TULLE_F64};
  const char* const output = "R";
  const tulle_extent extent = {"k", 2};
  tulle_options options = {1, &declaration, 1, &output, 1, &extent};
  const char* const notation = "R(i,k) = A(i,j) * k; s = R(i,k)";
  const Kernel kernel(tulle_compile, notation, &options);
  EXPECT_THAT(std::string(Text(tulle_kernel_explain, &*kernel, 0, nullptr)), testing::HasSubstr("A is f64, csr"));
  EXPECT_THAT(tulle_kernel_run(kernel, 2, arguments.data(), nullptr), Succeeds());
  EXPECT_THAT(values_of(result), ElementsAre(0, 3, 0, 3));

  const ScratchCache empty_cache;
  options.forbid_compiling = true;
  EXPECT_THAT(
      tulle_kernel_run(Kernel(tulle_compile, "R(i,k) = A(i,j) * k * k", &options), 2, arguments.data(), nullptr),
      FailsWith("compiling is forbidden"));
  options.plan = "{}";
  tulle_kernel* refused = nullptr;
  EXPECT_THAT(tulle_compile(notation, &options, &refused), FailsWith("plan"));
}

TEST_F(CApi, UsesTheHostsPoolAndAllocator) {
  struct Counts {
    int runs = 0;
    std::int64_t bytes = 0;
    bool has_memory = true;
  } counts;
  const tulle_host host = {&counts, 2,
                           [](void* state, int workers, void (*work)(void*, int), void* closure) {
                             ++static_cast<Counts*>(state)->runs;
                             for (int worker = 0; worker < workers; ++worker) work(closure, worker);
                           },
                           [](void* state, std::size_t bytes, std::size_t alignment) -> void* {
                             if (!static_cast<Counts*>(state)->has_memory) return nullptr;
                             static_cast<Counts*>(state)->bytes += static_cast<std::int64_t>(bytes);
                             return std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
                           },
                           [](void* state, void* memory, std::size_t bytes) {
                             static_cast<Counts*>(state)->bytes -= static_cast<std::int64_t>(bytes);
                             std::free(memory);
                           }};
  const Context context(tulle_context_create, &host);
  const std::int64_t size = 100000;
  {
    const Tensor y(tulle_tensor_create, 1, &size, nullptr, TULLE_F64, &*context);
    EXPECT_EQ(counts.bytes, 8 * size);
    counts.runs = 0;
    const tulle_argument argument = {"y", y};
    EXPECT_THAT(tulle_kernel_run(Kernel(tulle_compile, "y(i) = i * i", nullptr), 1, &argument, context), Succeeds());
    EXPECT_GT(counts.runs, 0);
    EXPECT_EQ(values_of(y).back(), 99999.0 * 99999);
  }
  EXPECT_EQ(counts.bytes, 0);
  counts.has_memory = false;
  tulle_tensor* refused = nullptr;
  EXPECT_THAT(tulle_tensor_create(1, &size, nullptr, TULLE_F64, context, &refused), FailsWith("out of memory"));
}

TEST_F(CApi, ReportsEachThreadsOwnFailure) {
  tulle_kernel* kernel = nullptr;
  EXPECT_THAT(tulle_compile("y(i) = A(i,j) *", nullptr, &kernel), FailsWith("^"));
  std::jthread([] { EXPECT_THAT(tulle_binding_run(nullptr), FailsWith("the binding is NULL")); }).join();
  EXPECT_THAT(tulle_last_error(), testing::HasSubstr("y(i) = A(i,j) *"));
}

TEST_F(CApi, RefusesBadArguments) {
  const Kernel kernel(tulle_compile, "R(i) = A(i,j)", nullptr);
  const tulle_argument missing = {"A", nullptr};
  EXPECT_THAT(tulle_kernel_run(kernel, 1, &missing, nullptr), FailsWith("A is NULL"));
  EXPECT_THAT(tulle_kernel_run(kernel, 1, arguments.data(), nullptr),
              FailsWith("no tensor is given for the operand A"));
  EXPECT_THAT(tulle_kernel_run(kernel, -1, arguments.data(), nullptr), FailsWith("cannot have -1 elements"));
  tulle_tensor* tensor = nullptr;
  EXPECT_THAT(tulle_tensor_create(2, shape.data(), nullptr, 16, nullptr, &tensor), FailsWith("16 is no tulle_type"));
  EXPECT_THAT(tulle_tensor_create(2, nullptr, nullptr, TULLE_F32, nullptr, &tensor), FailsWith("the shape is NULL"));
  buffers.values.type = TULLE_NO_TYPE;
  EXPECT_THAT(tulle_view(2, shape.data(), csr, &buffers, &tensor), FailsWith("has no type"));
  tulle_contents contents;
  EXPECT_THAT(tulle_tensor_contents(result, &contents), FailsWith("has not been assigned"));
  const tulle_host half = {.deallocate = [](void*, void*, std::size_t) {}};
  tulle_context* context = nullptr;
  EXPECT_THAT(tulle_context_create(&half, &context), FailsWith("both allocate and deallocate"));
}

}  // namespace
}  // namespace tulle::tests::c_api
