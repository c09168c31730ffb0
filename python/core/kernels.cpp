#include <tulle/gradient.hpp>
#include <tulle/tune.hpp>

#include "python/core/calls.hpp"
#include "python/core/module.hpp"

namespace tulle::python {
namespace {

using Names = std::vector<std::string>;
using Texts = std::map<std::string, std::string>;
using Tensors = std::map<std::string, Tensor>;

/// All that `compile` takes.
struct Request {
  Request(std::string notation, const Texts& formats, const Texts& types, Names outputs,
          const std::map<std::string, std::int64_t>& extents, std::string plan, bool is_for_gpu)
      : notation(std::move(notation)),
        options{.outputs = std::move(outputs), .extents = {extents.begin(), extents.end()}, .plan = std::move(plan)} {
    if (is_for_gpu) options.target = Target::cuda;
    for (const auto& [name, format] : formats) declarations.emplace_back(name, Format(format));
    for (const auto& [name, type] : types) declarations.emplace_back(name, parse_type(type));
  }

  std::string notation;
  std::vector<Declaration> declarations;
  Options options;
};

Arguments listed(const Tensors& tensors) {
  Arguments arguments;
  arguments.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) arguments.push_back({name, tensor});
  return arguments;
}

void call(const Kernel& kernel, const Tensors& tensors, int threads) {
  const ContextScope scope({.threads = threads});
  kernel(checked(kernel, listed(tensors)));
}

void stop_if_interrupted(const Candidate& /*latest*/, const Candidate& /*best*/) {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// The best plan, the table, and the operands that it wants in other formats.
std::tuple<std::string, std::string, Tensors> search(const Request& request, const Tensors& tensors, int threads,
                                                     double seconds, bool exhaustive, bool finite) {
  const Arguments given = checked(compile(request.notation, request.declarations, request.options), listed(tensors));
  const Tuning tuning = tune(
      request.notation, given,
      {request.declarations, request.options, {.threads = threads}, seconds, exhaustive, finite, stop_if_interrupted});
  Tensors converted;
  for (const auto& [name, tensor] : tuning.arguments) {
    const auto original = std::ranges::find(given, name, &Argument::name);
    if (original != given.end() && !original->tensor.same_handle(tensor)) converted.emplace(name, tensor);
  }
  return {tuning.ranked.front().plan, to_string(tuning), converted};
}

std::pair<std::string, Kernel> gradient(const Request& request, const Names& operands, const Tensors& tensors,
                                        std::string_view prefix) {
  std::vector<Declaration> declarations = request.declarations;
  std::ranges::move(declarations_of(listed(tensors)), std::back_inserter(declarations));
  auto [notation, kernel] = differentiate(request.notation, operands, declarations, request.options, prefix);
  return {std::move(notation), std::move(kernel)};
}

template <auto Describe>
std::string describe(const Kernel& kernel, const Tensors& tensors) {
  return (kernel.*Describe)(checked(kernel, listed(tensors)));
}

template <class Value>
std::optional<std::string> text_of(const std::optional<Value>& value) {
  return value ? std::optional(std::string(to_string(*value))) : std::nullopt;
}

}  // namespace

void define_kernels(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("order", &Parameter::order)
      .def_ro("is_read", &Parameter::is_read)
      .def_ro("is_written", &Parameter::is_written)
      .def_prop_ro("format", [](const Parameter& parameter) { return text_of(parameter.format); })
      .def_prop_ro("type", [](const Parameter& parameter) { return text_of(parameter.type); });

  nb::class_<WatchedBinding>(module, "Binding").def("run", &WatchedBinding::run, "is_fresh"_a, WithoutGil());

  nb::class_<Kernel>(module, "Kernel")
      .def_prop_ro("parameters", [](const Kernel& kernel) { return kernel.parameters(); })
      .def("call", call, "tensors"_a, "threads"_a, WithoutGil())
      .def(
          "bind",
          [](const Kernel& kernel, const Tensors& tensors, int threads) {
            return new WatchedBinding(kernel, listed(tensors), {.threads = threads});
          },
          "tensors"_a, "threads"_a, WithoutGil())
      .def("explain", describe<&Kernel::explain>, "tensors"_a, WithoutGil())
      .def("plan", describe<&Kernel::plan>, "tensors"_a, WithoutGil())
      .def("source", describe<&Kernel::source>, "tensors"_a, WithoutGil())
      .def(
          "plan_as_if_sorted",
          [](const Kernel& kernel, const Tensors& tensors) { return kernel.plan(listed(tensors)); }, "tensors"_a,
          WithoutGil());

  nb::class_<Request>(module, "Request")
      .def(nb::init<std::string, const Texts&, const Texts&, Names, const std::map<std::string, std::int64_t>&,
                    std::string, bool>(),
           "notation"_a, "formats"_a, "types"_a, "outputs"_a, "extents"_a, "plan"_a, "is_for_gpu"_a)
      .def(
          "compile",
          [](const Request& request) { return compile(request.notation, request.declarations, request.options); },
          WithoutGil())
      .def("differentiate", gradient, "operands"_a, "tensors"_a, "prefix"_a, WithoutGil())
      .def("tune", search, "tensors"_a, "threads"_a, "seconds"_a, "exhaustive"_a, "finite"_a, WithoutGil());
}

}  // namespace tulle::python
