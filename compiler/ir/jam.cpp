#include "compiler/ir/jam.hpp"

#include <algorithm>

#include "compiler/ir/simplify.hpp"

namespace tulle::ir {
namespace {

using Kind = Stmt::Kind;

/// Up to this many trips are unrolled, so that their totals stay in registers.
constexpr int max_unrolled_group = 16;

/// Turns a test of `counter + offset` around a loop's whole body into bounds, which leaves the loop fit for vectors.
/// Gives what remains of the test.
Expr clip(Stmt& loop, const Expr& test) {
  if (test->applies(Op::logical_and)) {
    const Expr first = clip(loop, test->operands[0]);
    return first && clip(loop, test->operands[1]);
  }
  if (!test->applies(Op::less) || !test->is_index) return test;
  const auto varies = [&](const Expr& side) {
    return any_part(side, [&](const Expr& part) { return same(part, loop.target); });
  };
  const auto is_shifted = [&](const Expr& side) {
    return side->applies(Op::add) && same(side->operands[0], loop.target) && !varies(side->operands[1]);
  };
  const Expr& low = test->operands[0];
  const Expr& high = test->operands[1];
  if (is_shifted(low) && !varies(high)) loop.end = min(loop.end, high - cast(low->operands[1], i64));
  else if (is_shifted(high) && !varies(low))
    loop.value = apply(Op::max, {loop.value, low + 1 - cast(high->operands[1], i64)});
  else return test;
  return constant(true);
}

Stmt clipped(Stmt loop) {
  if (loop.body.size() != 1 || loop.body[0].kind != Kind::branch) return loop;
  Stmt branch = std::move(loop.body[0]);
  branch.value = clip(loop, branch.value);
  loop.body = branch.value.is_true() ? std::move(branch.body) : block_of(std::move(branch));
  return loop;
}

class Jammer {
 public:
  explicit Jammer(const Stmt& loop)
      : loop_(loop),
        inner_(std::ranges::find_if(loop.body, [](const Stmt& stmt) { return stmt.kind != Kind::declare; })) {
    for (const Stmt& stmt : std::span(loop.body.begin(), inner_))
      (stmt.target->is_mutable ? totals_ : names_).push_back(stmt);
  }

  /// The inner loop may depend on nothing that an earlier trip could change, and may change only its own totals.
  bool is_possible() const {
    if (inner_ == loop_.body.end() || inner_->kind != Kind::count) return false;
    const auto is_total = [&](const Expr& part) {
      return std::ranges::any_of(totals_, [&](const Stmt& total) { return same(total.target, part); });
    };
    const auto is_foreign = [&](const Expr& part) { return part->is_mutable && !is_total(part); };
    bool is_possible =
        !any_expression({loop_.body.begin(), inner_ + 1}, is_foreign) && !any_expression(names_, is_total);
    for (const Stmt& total : totals_) is_possible &= total.value->kind == ExprNode::Kind::constant;
    for_each_stmt(inner_->body, [&](const Stmt& stmt) {
      is_possible &= stmt.kind == Kind::declare || stmt.kind == Kind::branch ||
                     (stmt.kind == Kind::assign && is_total(stmt.target));
    });
    return is_possible;
  }

  Block jammed() && {
    code_.count(loop_.target->name + "_group", loop_.value / size_, (loop_.end + (size_ - 1)) / size_,
                [&](const Expr& group) {
                  group_ = group;
                  first_ = code_.let(loop_.target->name + "_first", apply(Op::max, {group * size_, loop_.value}));
                  last_ = code_.let(loop_.target->name + "_last", min(group * size_ + size_, loop_.end));
                  if (size_ > max_unrolled_group) return run_group(false);
                  code_.choose([&] {
                    code_.branch(equal(last_ - first_, size_), [&] { run_group(true); });
                    code_.branch(less(last_ - first_, size_), [&] { run_group(false); });
                  });
                });
    return std::move(code_).finish();
  }

 private:
  void run_group(bool is_whole) {
    arrays_.clear();
    for (const Stmt& total : totals_) arrays_.push_back(code_.array(total.target->name, size_, total.value));
    Stmt steps{.kind = Kind::count, .target = inner_->target, .value = inner_->value, .end = inner_->end};
    Block together = with_own_names(names_, block_of(std::move(steps)));
    replace(together, loop_.target, first_);
    together.back().body = is_whole ? unrolled_step() : block_of(clipped(for_each_trip(inner_->body)));
    const Block rest(inner_ + 1, loop_.body.end());
    together.push_back(is_whole ? unrolled(rest) : for_each_trip(rest));
    code_.append(std::move(together));
  }

  /// Where all the trips pass their test, as they mostly do, they run without branches.
  Block unrolled_step() const {
    const Block& body = inner_->body;
    if (body.size() != 1 || body[0].kind != Kind::branch) return block_of(unrolled(body));
    Builder code;
    const Expr failed = code.var("failed", cast(0, i32));
    const Expr fails = cast(apply(Op::logical_not, {body[0].value}), i32);
    code.append({unrolled({{.kind = Kind::assign, .target = failed, .value = fails, .op = Op::max}})});
    code.choose([&] {
      code.branch(equal(failed, cast(0, i32)), [&] { code.append({unrolled(body[0].body)}); });
      code.branch(less(cast(0, i32), failed), [&] { code.append({unrolled(body)}); });
    });
    return std::move(code).finish();
  }

  Block in_trip(const Block& statements, const Expr& place) const {
    Block body = with_own_names(names_, statements);
    for (std::size_t number = 0; number < totals_.size(); ++number)
      replace(body, totals_[number].target, arrays_[number][place]);
    replace(body, loop_.target / size_, group_);
    replace(body, loop_.target % size_, place);
    return body;
  }

  Stmt for_each_trip(const Block& statements) const {
    Block body = in_trip(statements, loop_.target - group_ * size_);
    return {.kind = Kind::count, .target = loop_.target, .value = first_, .end = last_, .body = std::move(body)};
  }

  /// The same for a whole group.
  Stmt unrolled(const Block& statements) const {
    const Expr place = variable(loop_.target->name + "_place", i64);
    Block body = in_trip(statements, place);
    replace(body, loop_.target, first_ + place);
    return {.kind = Kind::count,
            .target = place,
            .value = 0,
            .end = size_,
            .schedule = {.unroll = size_},
            .body = std::move(body)};
  }

  const Stmt& loop_;
  int size_ = loop_.schedule.jam;
  Block::const_iterator inner_;
  Block names_;
  Block totals_;
  Builder code_;
  Exprs arrays_;
  Expr group_;
  Expr first_;
  Expr last_;
};

}  // namespace

Block jam(Block block) {
  return expanded(std::move(block), [](Stmt stmt) {
    if (stmt.schedule.jam > 1 && Jammer(stmt).is_possible()) return Jammer(stmt).jammed();
    return block_of(std::move(stmt));
  });
}

}  // namespace tulle::ir
