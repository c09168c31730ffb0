#include "mpi/step.hpp"

#include <set>

#include <fmt/format.h>

#include "compiler/plan/formats.hpp"
#include "mpi/formats.hpp"
#include "mpi/renumber.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::mpi {
namespace {

using namespace notation;

bool same_access(const Expr& a, const Expr& b) { return a.tensor == b.tensor && index_names(a) == index_names(b); }

template <class Visit>
void for_each_leaf_first(Expr& expr, const Visit& visit) {
  for (Expr& operand : expr.operands) for_each_leaf_first(operand, visit);
  visit(expr);
}

/// As a kernel does, this keeps the buffers of a dense or borrowed result.
void store(Storage computed, const Tensor& result, const std::string& name) {
  const Storage& old = result.storage();
  if (!old.format.is_dense() && !old.borrowed) return result.replace(std::move(computed));
  if (!same_pattern(computed, old)) fail("the result {} borrows its buffers, but its pattern would change", name);
  copy_values(computed, old);
}

}  // namespace

Step::Step(const Communicator& communicator, const Stages& stages, const Stage& stage)
    : communicator_(communicator),
      stages_(stages),
      stage_(stage),
      result_(stages.tensors.at(stage.statement.result.tensor)),
      guides_(find_guides(stages, stage)),
      delivery_(choose_delivery()) {
  connect();
}

/// Whether every rank needs just what it holds of the tensor.
bool Step::stays(const Expr& access) const {
  const Split& split = stages_.outline(access).split;
  if (!split.is_replicated() && !is_aligned(stages_, stage_, access)) return false;
  for (int dimension = 0; const IndexUse& index : access.indices) {
    if (dimension++ != split.dimension && (index.name == stage_.index || guides_.contains(index.name))) return false;
  }
  return true;
}

Step::Delivery Step::choose_delivery() const {
  if (!stage_.combiner) return stays(stage_.statement.result) ? Delivery::in_place : Delivery::entries;
  if (!result_.local().format().is_dense()) return Delivery::entries;
  return result_.split().is_replicated() ? Delivery::all_reduce : Delivery::reduce_scatter;
}

void Step::check_tensors() const {
  const Statement& statement = stage_.statement;
  for (const Expr& access : accesses_of(statement)) {
    check_part(stages_.tensors.at(access.tensor), access.tensor);
    if (!stays(access) && plan::is_ragged(stages_.outline(access).format)) {
      fail(
          "{0} is ragged, so it cannot be moved or cut; split {0} and the other tensors that have the index {1} along "
          "{1}, with the same bounds",
          access.tensor, access.indices[0].name);
    }
  }
  if (delivery_ == Delivery::entries && statement.update) {
    fail("a diagonal of the split tensor {0} cannot be updated; replicate {0}", statement.result.tensor);
  }
  if (!result_.local().values().writable()) fail("the result {} views read-only memory", statement.result.tensor);
}

void Step::connect() {
  binding_.reset();
  fetched_.clear();
  const Expr& result = stage_.statement.result;
  communicator_.together([&] {
    check_tensors();
    for (const auto& [index, extent] : stages_.extents) slices_[index] = slices_of(index);
  });
  std::set<const Distributed::State*> windowed;
  for (const Expr& access : accesses_in(stage_.statement.value)) {
    const auto is_same = [&](const Fetched& known) { return same_access(known.access, access); };
    if (stays(access) || std::ranges::any_of(fetched_, is_same)) continue;
    const Distributed& whole = stages_.tensors.at(access.tensor);
    const bool is_first = windowed.insert(&whole.state()).second;
    fetched_.emplace_back(access, whole, box_of(access),
                          is_first ? Window::Use::fetch_into_margins : Window::Use::fetch);
  }
  if (delivery_ == Delivery::reduce_scatter) partial_.emplace(result_, box_of(result), Window::Use::fold_back);
  communicator_.together([&] { bind_kernel(); });
}

Slices Step::slices_of(const std::string& index) const {
  const int rank = communicator_.rank();
  if (index == stage_.index) return Slices(Interval{stage_.bounds[rank], stage_.bounds[rank + 1]});
  if (!guides_.contains(index)) return Slices(Interval{0, stages_.extents.at(index)});
  // This rank's own slices cost no traffic, and all together they need no copy.
  const std::vector<Expr> accesses = accesses_of(stage_.statement);
  const Outline& split =
      stages_.outline(*std::ranges::find(accesses, index, [&](const Expr& each) { return stages_.split_index(each); }));
  const Interval own = split.held(split.split.dimension, rank);
  Runs runs = {own};
  for (const Expr& guide : guides_.at(index)) {
    const Names subscripts = index_names(guide);
    const Buffer touched = unpack(stages_.tensors.at(guide.tensor).local().storage())
                               .coordinates[std::ranges::find(subscripts, index) - subscripts.begin()];
    const Indices column(touched);
    for (std::int64_t entry = 0; entry < column.size(); ++entry) {
      const std::int64_t coordinate = column[entry];
      if (coordinate < own.begin || coordinate >= own.end) append(runs, {coordinate, coordinate + 1});
    }
  }
  return Slices(std::move(runs));
}

Box Step::box_of(const Expr& access) const {
  Box box;
  for (const IndexUse& index : access.indices) box.push_back(slices_.at(index.name));
  return box;
}

void Step::bind_kernel() {
  Statement statement = stage_.statement;
  const Outline& outline = result_.state().outline;
  if (delivery_ == Delivery::in_place) computed_ = result_.local();
  if (delivery_ == Delivery::reduce_scatter) computed_ = partial_->tensor();
  if (delivery_ == Delivery::all_reduce) computed_ = Tensor(outline.shape, dense, outline.type);
  if (delivery_ == Delivery::entries) {
    computed_ = Tensor(shape_of(box_of(statement.result)), format_for_slices(outline.format), outline.type);
  }

  tulle::Arguments arguments;
  Options options;
  Names taken;
  for (const auto& [name, tensor] : stages_.tensors) taken.push_back(name);
  for (const auto& [name, extent] : stages_.extents) taken.push_back(name);
  const auto pass = [&](Expr& access, const Tensor& tensor) {
    const auto is_passed = [&](const tulle::Argument& known) { return known.tensor.same_handle(tensor); };
    auto argument = std::ranges::find_if(arguments, is_passed);
    if (argument == arguments.end()) {
      const bool is_window = !tensor.same_handle(stages_.tensors.at(access.tensor).local());
      while (is_window && contains(taken, access.tensor)) access.tensor += '_';
      taken.push_back(access.tensor);
      argument = arguments.insert(argument, {access.tensor, tensor});
    }
    access.tensor = argument->name;
  };
  const auto state_extents = [&](const Expr& expr) {
    for (const IndexUse& index : expr.indices) options.extents.emplace_back(index.name, slices_.at(index.name).size());
  };
  pass(statement.result, computed_);
  state_extents(statement.result);
  for_each_leaf_first(statement.value, [&](Expr& expr) {
    if (expr.kind == Expr::Kind::reduce) state_extents(expr);
    if (expr.kind == Expr::Kind::index && expr.indices[0].name == stage_.index) {
      expr = expr + literal(stage_.bounds[communicator_.rank()]);
    } else if (expr.kind == Expr::Kind::access) {
      const auto found =
          std::ranges::find_if(fetched_, [&](const Fetched& each) { return same_access(each.access, expr); });
      pass(expr, found != fetched_.end() ? found->window.tensor() : stages_.tensors.at(expr.tensor).local());
    }
  });
  const Declaration result(statement.result.tensor, computed_.format(), computed_.type());
  binding_ = tulle::compile(to_string(statement), {result}, options).bind(arguments);
}

void Step::run() {
  const auto is_stale = [](const Fetched& each) { return !each.window.is_current(); };
  // With no window, the kernel's own binding follows any change.
  if (!fetched_.empty() || partial_ || !binding_) {
    const bool has_changed =
        !binding_ || std::ranges::any_of(fetched_, is_stale) || (partial_ && !partial_->is_current());
    if (communicator_.any(has_changed)) connect();
  }
  for (Fetched& each : fetched_) each.window.fetch();
  communicator_.together([&] { (*binding_)(); });

  const Duplicates rule = rule_for(stage_.combiner);
  if (delivery_ == Delivery::reduce_scatter) partial_->fold_back(rule, identity(*stage_.combiner, computed_.type()));
  if (delivery_ == Delivery::all_reduce) {
    communicator_.all_reduce(computed_.values(), rule);
    copy_values(computed_.storage(), result_.local().storage());
  }
  if (delivery_ == Delivery::entries) deliver_entries();
}

void Step::deliver_entries() {
  const Expr& access = stage_.statement.result;
  const Outline& outline = result_.state().outline;
  const Tensor& part = result_.local();
  const Box box = box_of(access);
  // Partial results take the whole tensor's coordinates, to find their owners. Others are already at home.
  const auto keeps_numbers = [&](int axis) {
    return box[axis].size() == outline.shape[axis] || (!stage_.combiner && axis == outline.split.dimension);
  };
  const auto coordinate_in = [&](int axis) {
    return [&, axis](std::int64_t number) { return box[axis].coordinate_of(number); };
  };

  std::optional<Storage> delivered;
  Entries entries;
  communicator_.together([&] {
    if (!stage_.combiner && computed_.format() == part.format()) delivered = computed_.storage();
    for (int axis = 0; delivered && axis < part.order(); ++axis) {
      if (!keeps_numbers(axis)) delivered = relabelled(*delivered, axis, outline.shape[axis], coordinate_in(axis));
    }
    if (delivered) return;
    entries = unpack(computed_.storage());
    for (int axis = 0; axis < part.order(); ++axis) {
      Buffer& column = entries.coordinates[axis];
      if (!keeps_numbers(axis)) column = mapped(column, index_type(outline.shape[axis]), coordinate_in(axis));
    }
  });
  if (stage_.combiner) entries = send_to_owners(communicator_, std::move(entries), outline);
  communicator_.together([&] {
    if (!delivered) delivered = pack(part.shape(), entries, part.format(), rule_for(stage_.combiner));
    // The kernel fills its result's values again at the next run.
    Buffer& values = delivered->values;
    if (values.data() == computed_.values().data()) values = values.copy_as(outline.type);
    store(std::move(*delivered), part, access.tensor);
  });
}

std::int64_t Step::explain(std::string& text) const {
  std::int64_t total = 0;
  const auto traffic = [&](std::int64_t own_bytes) {
    const std::int64_t bytes = communicator_.sums({own_bytes}).front();
    total += bytes;
    return fmt::format("{} bytes, at most {} for one rank", bytes, communicator_.maxima({own_bytes}).front());
  };
  const auto which_slices = [&](const Expr& access) {
    const std::string index = stages_.split_index(access);
    if (index == stage_.index || contains(index_names(access), stage_.index)) return "its range of " + stage_.index;
    if (!guides_.contains(index)) return "every slice along " + index;
    Names guides;
    for (const Expr& guide : guides_.at(index)) guides = united(guides, {guide.tensor});
    return fmt::format("the slices along {} that {} touches", index, fmt::join(guides, " or "));
  };
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "{}\n  each rank computes {}\n", to_string(stage_.statement),
                 stage_.index.empty() ? "the whole" : "its range of " + stage_.index);
  for (const auto& [access, window] : fetched_) {
    if (stages_.split_index(access).empty() || is_aligned(stages_, stage_, access)) continue;
    fmt::format_to(out, "  {}: fetches {}: {}\n", to_string(access), which_slices(access),
                   traffic(window.remote_bytes()));
  }
  const Expr& result = stage_.statement.result;
  if (delivery_ == Delivery::reduce_scatter) {
    fmt::format_to(out, "  {}: reduce-scatter of {}: {}\n", to_string(result), which_slices(result),
                   traffic(partial_->remote_bytes()));
  } else if (delivery_ == Delivery::all_reduce) {
    const auto bytes = static_cast<std::int64_t>(computed_.values().size() * size_of(computed_.type()));
    fmt::format_to(out, "  {}: all-reduce: {}\n", to_string(result), traffic(communicator_.size() > 1 ? bytes : 0));
  } else if (stage_.combiner) {
    fmt::format_to(out,
                   "  {}: partial entries go to their owners; their bytes depend on the result, and are not counted\n",
                   to_string(result));
  }
  return total;
}

}  // namespace tulle::mpi
