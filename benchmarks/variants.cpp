#include "benchmarks/variants.hpp"

#include <algorithm>

namespace tulle::benchmarks {
namespace {

using Operands = std::vector<Tensor>;

constexpr double as_fast = 0.9;
/// The goal of a variant that moves twice the bytes.
constexpr double half_as_fast = 0.45;
constexpr double alpha = 3;
constexpr int batches = 2;

/// A copy with `change(value, position)` for each stored value.
Tensor mapped(const Tensor& tensor, const std::function<double(double, std::int64_t)>& change) {
  const Tensor copy = convert(tensor, f64);
  std::int64_t position = 0;
  for (double& value : copy.values<double>()) value = change(value, position++);
  return convert(copy, tensor.type());
}

Tensor times(const Tensor& tensor, double factor) {
  return mapped(tensor, [=](double value, std::int64_t /*position*/) { return factor * value; });
}

/// Negative, so that an activation clips some short rows.
double bias_at(std::int64_t index) { return -static_cast<double>(1 + index % 5); }

/// For the last dimension of a dense result.
Tensor bias_for(const Tensor& result) {
  return mapped(Tensor({result.shape().back()}, dense, result.type()),
                [](double /*value*/, std::int64_t index) { return bias_at(index); });
}

/// The tensor, then `factor` times it, along a new first dimension.
Tensor stacked(const Tensor& tensor, double factor) {
  const bool is_dense = tensor.format().is_dense();
  const Entries entries = is_dense ? Entries() : unpack(tensor.storage());
  const Tensor second = times(tensor, factor);
  std::vector<double> values;
  std::vector<std::vector<std::int64_t>> coordinates(tensor.order() + 1);
  for (int batch = 0; batch < batches; ++batch) {
    const Buffer part = (batch == 0 ? tensor : second).values().copy_as(f64);
    values.insert(values.end(), data<double>(part), data<double>(part) + part.size());
    for (std::size_t dimension = 0; dimension < entries.coordinates.size(); ++dimension) {
      const Buffer list = entries.coordinates[dimension].copy_as(i64);
      std::ranges::copy(list.as<std::int64_t>(), std::back_inserter(coordinates[dimension + 1]));
    }
    coordinates[0].resize(coordinates[1].size(), batch);
  }
  Shape shape = tensor.shape();
  shape.insert(shape.begin(), batches);
  return convert(is_dense ? view(shape, values) : from_entries(shape, coordinates, values, csr), tensor.type());
}

Variant reordered(const std::vector<int>& places) {
  return {.adapt = [=](Operands& operands, const Tensor& /*result*/) {
    const Operands textbook = operands;
    std::ranges::transform(places, operands.begin(), [&](int place) { return textbook[place]; });
  }};
}

/// `alpha` comes first.
Variant scaled() {
  return {
      .adapt = [](Operands& operands,
                  const Tensor& result) { operands.insert(operands.begin(), convert(scalar(alpha), result.type())); },
      .expect = [](const Tensor& result) { return times(result, alpha); }};
}

/// The bias comes last.
Variant biased(double (*activation)(double) = [](double value) { return value; }) {
  return {.adapt = [](Operands& operands, const Tensor& result) { operands.push_back(bias_for(result)); },
          .expect =
              [=](const Tensor& result) {
                const std::int64_t width = result.shape().back();
                return mapped(result,
                              [=](double value, std::int64_t at) { return activation(value + bias_at(at % width)); });
              }};
}

/// Of a product that is linear in each of these operands.
Variant batched(const std::vector<int>& places) {
  return {.adapt =
              [=](Operands& operands, const Tensor& /*result*/) {
                for (const int place : places) operands[place] = stacked(operands[place], 2);
              },
          .expect = [=](const Tensor& result) { return stacked(result, 1 << places.size()); },
          .textbook_calls = batches};
}

Variant in_f64() {
  return {.adapt =
              [](Operands& operands, const Tensor& /*result*/) {
                for (Tensor& operand : operands) operand = convert(operand, f64);
              },
          .expect = [](const Tensor& result) { return convert(result, f64); }};
}

/// Every sparse operand has the format, and so has a sparse result if `result_follows`.
Variant from(const Format& format, bool result_follows = false) {
  const auto reformat = [=](const Tensor& tensor) {
    return tensor.format().is_dense() ? tensor : convert(tensor, format);
  };
  return {.adapt = [=](Operands& operands,
                       const Tensor& /*result*/) { std::ranges::transform(operands, operands.begin(), reformat); },
          .expect = [=](const Tensor& result) { return result_follows ? reformat(result) : result; }};
}

struct Entry {
  std::string textbook;
  std::string name;
  Variant variant;
  std::string notation = {};  ///< By default, the textbook's.
  double goal = as_fast;
};

std::vector<Entry> entries() {
  const Format wide_csr = csr.with_widths(64, 64);
  const auto leaky = [](double value) { return std::max(value, 0.125 * value); };
  return {
      {"spmv", "spmv-reordered", reordered({1, 0}), "out(row) = v(col) * W(row,col)"},
      {"spmv", "spmv-scaled", scaled(), "y(i) = alpha * A(i,j) * x(j)"},
      {"spmv", "spmv-bias", biased(), "y(i) = A(i,j) * x(j) + b(i)"},
      {"spmv", "spmv-batched", batched({0, 1}), "y(b,i) = A(b,i,j) * x(b,j)"},
      {"spmv", "spmv-i64", from(wide_csr), "", 0.7},
      {"spmv", "spmv-coo", from(coo), "", 0.7},
      {"spmv", "spmv-csc", from(csc)},
      {"spmv", "spmv-dcsr", from(dcsr)},
      {"spmm-32", "spmm-reordered", reordered({1, 0}), "H(z,a) = X(m,a) * W(z,m)"},
      {"spmm-32", "spmm-scaled", scaled(), "C(i,k) = alpha * A(i,j) * B(j,k)"},
      {"spmm-32", "spmm-activation", biased(leaky),
       "Z(i,k) = A(i,j) * B(j,k) + b(k); C(i,k) = max(Z(i,k), 0.125 * Z(i,k))"},
      {"spmm-32", "spmm-batched", batched({1}), "C(b,i,k) = A(i,j) * B(b,j,k)"},
      {"spmm-32", "spmm-f64", in_f64(), "", half_as_fast},
      {"spmm-32", "spmm-i64", from(wide_csr)},
      {"spmm-32", "spmm-coo", from(coo)},
      {"spmm-32", "spmm-csc", from(csc)},
      {"spmm-32", "spmm-dcsr", from(dcsr)},
      {"sddmm-32", "sddmm-reordered", reordered({2, 1, 0}), "E(u,v) = K(v,d) * Q(u,d) * pattern(M(u,v))"},
      {"sddmm-32", "sddmm-scaled", scaled(), "S(i,j) = alpha * pattern(A(i,j)) * X(i,k) * Y(j,k)"},
      {"sddmm-32", "sddmm-batched", batched({1, 2}), "S(b,i,j) = pattern(A(i,j)) * X(b,i,k) * Y(b,j,k)"},
      {"sddmm-32", "sddmm-f64", in_f64(), "", half_as_fast},
      {"sddmm-32", "sddmm-coo", from(coo, true)},
      {"sddmm-32", "sddmm-csc", from(csc, true)},
      {"spgemm", "spgemm-reordered", reordered({1, 0}), "P(r,c) = Y(m,c) * X(r,m)"},
      {"spgemm", "spgemm-scaled", scaled(), "C(i,k) = alpha * A(i,j) * B(j,k)"},
      {"spgemm", "spgemm-i64", from(wide_csr, true), "", 0.7},
      {"spgemm", "spgemm-csc", from(csc, true)},
      {"spgemm", "spgemm-dcsr", from(dcsr, true)},
      {"add", "add-scaled", scaled(), "C(i,j) = alpha * (A(i,j) + B(i,j))"},
      {"add", "add-i64", from(wide_csr, true), "", 0.7},
      {"add", "add-coo", from(coo, true), "", 0.7},
      {"add", "add-dcsr", from(dcsr, true)},
      {"mttkrp-0", "mttkrp-reordered", reordered({2, 1, 0}), "G(p,f) = C(s,f) * B(q,f) * X(p,q,s)"},
      {"mttkrp-0", "mttkrp-scaled", scaled(), "M(i,r) = alpha * T(i,j,k) * U(j,r) * V(k,r)"},
      {"mttkrp-0", "mttkrp-coo", from(coo)},
  };
}

}  // namespace

std::vector<Row> list_variants(const std::vector<Row>& textbook) {
  std::vector<Row> rows;
  for (const Entry& entry : entries()) {
    Row& row = rows.emplace_back(*std::ranges::find(textbook, entry.textbook, &Row::name));
    row.name = "variant-" + entry.name;
    row.goal = entry.goal;
    row.variant = entry.variant;
    row.variant->textbook_notation = row.notation;
    if (!entry.notation.empty()) row.notation = entry.notation;
  }
  return rows;
}

}  // namespace tulle::benchmarks
