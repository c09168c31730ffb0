#include <tulle/gradient.hpp>

#include <algorithm>
#include <map>

#include "compiler/api/recipe.hpp"
#include "compiler/notation/differentiate.hpp"
#include "compiler/plan/formats.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

using notation::Names;

bool is_discrete(Type type) { return !is_real(type) && !is_complex(type); }

/// What is declared of the program's tensors and of the gradients, by name. What is read is dense `f64` by default.
class Declared {
 public:
  explicit Declared(const std::vector<Declaration>& declarations) {
    for (const auto& [name, format, type] : declarations) {
      Parameter& known = tensors_[name];
      known = {.name = name, .format = format ? format : known.format, .type = type ? type : known.type};
    }
  }

  const Parameter& complete(const std::string& name, int order, bool is_read) {
    Parameter& tensor = tensors_[name];
    if (is_read) tensor = {.format = tensor.format.value_or(dense), .type = tensor.type.value_or(f64)};
    tensor.name = name;
    if (tensor.format) tensor.format = tensor.format->for_order(order);
    return tensor;
  }

  Declaration as(const std::string& name, const std::string& origin) const {
    const auto found = tensors_.find(origin);
    return found == tensors_.end() ? Declaration(name, std::nullopt)
                                   : Declaration(name, found->second.format, found->second.type);
  }

 private:
  std::map<std::string, Parameter> tensors_;
};

void describe(const Parameter& tensor, notation::GradientRequest& request) {
  if (tensor.format && !tensor.format->is_dense()) request.sparse.push_back(tensor.name);
  if (tensor.format && plan::is_ragged(*tensor.format)) request.ragged.push_back(tensor.name);
  if (tensor.type && is_discrete(*tensor.type)) request.discrete.push_back(tensor.name);
  request.is_complex |= tensor.type && is_complex(*tensor.type);
}

void check_names(const api::Recipe& forward, const std::vector<Declaration>& declarations, std::string_view prefix) {
  for (const Declaration& declaration : declarations) {
    const bool is_own = std::ranges::count(forward.parameters, declaration.name, &Parameter::name) != 0;
    const bool is_gradient = !is_own && declaration.name.starts_with(prefix);
    forward.program.tensor_number(declaration.name.substr(is_gradient ? prefix.size() : 0));
  }
}

notation::GradientRequest request_for(const api::Recipe& forward, const Names& operands, std::string_view prefix,
                                      Declared& declared) {
  notation::GradientRequest request{.operands = united({}, operands), .prefix = std::string(prefix)};
  const std::vector<bool> is_output = forward.outputs(forward.number({}));
  for (std::size_t number = 0; const Parameter& tensor : forward.parameters) {
    describe(declared.complete(tensor.name, tensor.order, tensor.is_read), request);
    if (!is_output[number++]) continue;
    request.outputs.push_back(tensor.name);
    describe(declared.complete(request.prefix + tensor.name, tensor.order, true), request);
  }
  if (operands.empty()) fail("name at least one operand to differentiate by");
  for (const std::string& name : operands) {
    if (!forward.is_read[forward.program.tensor_number(name)]) fail("{} has no gradient: it is not an operand", name);
    if (contains(request.discrete, name)) fail("{} has no gradient: its type is neither real nor complex", name);
  }
  return request;
}

/// What is not stated of a gradient is as for its operand. But an absent cell has no gradient, and entries that share a
/// value do not share one.
Declaration like_operand(Declaration gradient, const Declaration& operand) {
  if (!gradient.format) gradient.format = operand.format->with_explicit_value({}).with_implicit_value(0);
  if (!gradient.type) gradient.type = operand.type;
  return gradient;
}

}  // namespace

Gradient differentiate(std::string_view notation, const std::vector<std::string>& operands,
                       const std::vector<Declaration>& declarations, const Options& options, std::string_view prefix) {
  if (!options.plan.empty()) fail("a plan is made for one program, and so does not serve its gradient");
  const api::Recipe forward(notation, {}, options);
  check_names(forward, declarations, prefix);
  Declared declared(declarations);
  const auto [statements, origins] =
      notation::differentiate(forward.program, request_for(forward, operands, prefix, declared));
  std::string text;
  for (const notation::Statement& statement : statements) text += (text.empty() ? "" : ";\n") + to_string(statement);

  Options settings = options;
  settings.outputs.clear();
  std::vector<Declaration> all;
  for (const notation::TensorUse& tensor : notation::read_program(text).tensors) {
    const std::string& name = tensor.name;
    all.push_back(declared.as(name, origins.contains(name) ? origins.at(name) : name));
    if (!name.starts_with(prefix) || !contains(operands, name.substr(prefix.size()))) continue;
    settings.outputs.push_back(name);
    all.back() = like_operand(all.back(), declared.as(name, name.substr(prefix.size())));
  }
  return {text, compile(text, all, settings)};
}

std::vector<Declaration> declarations_of(const Arguments& arguments) {
  std::vector<Declaration> declarations;
  for (const auto& [name, tensor] : arguments) {
    if (tensor.has_storage()) declarations.emplace_back(name, tensor.format(), tensor.type());
  }
  return declarations;
}

}  // namespace tulle
