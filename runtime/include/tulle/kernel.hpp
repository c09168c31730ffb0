#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tulle/context.hpp>
#include <tulle/tensor.hpp>

namespace tulle {

/// What `compile` is told of a tensor: `{"A", csr}`, `{"A", csr, f32}` or `{"x", f32}`. What is left out comes from
/// the tensor that a call passes; without one, an operand is dense `f64` and a result is inferred.
struct Declaration {
  Declaration(std::string name, std::optional<Format> format, std::optional<Type> type = {})
      : name(std::move(name)), format(std::move(format)), type(type) {}
  Declaration(std::string name, Type type) : name(std::move(name)), type(type) {}

  std::string name;
  std::optional<Format> format;
  std::optional<Type> type;
};

struct Argument {
  std::string name;
  Tensor tensor;
};
using Arguments = std::vector<Argument>;

enum class Target : std::uint8_t { cpu, cuda };

struct Options {
  Target target = Target::cpu;
  /// The results to keep. By default, those that a call passes a tensor for, and otherwise the last.
  std::vector<std::string> outputs;
  /// The extents of indices that no tensor fixes.
  std::vector<std::pair<std::string, std::int64_t>> extents;
  /// The JSON of `Kernel::plan`, edited or not. It also declares the formats and types that it was made for.
  std::string plan;
  /// If false, a call that finds no code in the cache throws.
  bool may_compile = true;
};

/// A tensor that a program names.
struct Parameter {
  std::string name;
  int order = 0;
  bool is_read = false;  ///< Before any statement writes it.
  bool is_written = false;
  std::optional<Format> format;  ///< As declared, or as the plan says.
  std::optional<Type> type;
};

/// Where a kernel's machine code came from.
enum class CacheOutcome : std::uint8_t { miss, disk, memory };
std::string_view to_string(CacheOutcome outcome);

/// A kernel with its tensors: checked, planned and allocated once. It serves one thread at a time.
class Binding {
 public:
  struct State;
  explicit Binding(std::unique_ptr<State> state);
  Binding(Binding&& other) noexcept;
  Binding& operator=(Binding&& other) noexcept;
  ~Binding();

  void operator()();
  /// Recomputes the values of sparse results in place. Throws if an operand's pattern has changed since the last run.
  void update_values();
  /// Replaces some of the tensors.
  void rebind(const Arguments& arguments);

  CacheOutcome cache_outcome() const;
  /// The time spent planning, generating, compiling and loading.
  double compile_milliseconds() const;

 private:
  std::unique_ptr<State> state_;
};

struct SourceFile {
  std::string name;
  std::string text;
};

/// A checked program. Immutable, and callable from many threads. Each call takes the code for its tensors' layouts
/// and rough sizes from the cache, or compiles it; an emitted kernel has its code already.
class Kernel {
 public:
  struct State;
  explicit Kernel(std::shared_ptr<State> state) : state_(std::move(state)) {}

  void operator()(const Arguments& arguments, const Context& context = {}) const;
  Binding bind(const Arguments& arguments, const Context& context = {}) const;

  /// In order of appearance.
  const std::vector<Parameter>& parameters() const;
  /// The results that a call must pass.
  std::vector<std::string> outputs() const;
  /// The shape that `known` and the options' extents imply for another tensor. Throws if they leave an index open.
  Shape shape_of(std::string_view name, const Arguments& known) const;

  // These describe a call with the given tensors; any that are left out are taken to have typical sizes.
  std::string explain(const Arguments& arguments = {}) const;
  std::string plan(const Arguments& arguments = {}) const;
  std::string source(const Arguments& arguments = {}) const;
  /// `name`.h and `name`.cpp or .cu, which need only `tulle::runtime`.
  std::vector<SourceFile> emit(std::string_view name, const Arguments& arguments = {}) const;

 private:
  std::shared_ptr<State> state_;
};

/// In a program that links only `tulle::runtime`, this finds the kernels that `tulle extract` emitted.
Kernel compile(std::string_view notation, const std::vector<Declaration>& declarations = {},
               const Options& options = {});

}  // namespace tulle
