#include "compiler/lower/levels/level.hpp"

#include <algorithm>

#include "compiler/lower/levels/compressed.hpp"
#include "compiler/lower/levels/ragged.hpp"
#include "compiler/lower/levels/rows.hpp"
#include "compiler/lower/levels/singleton.hpp"
#include "compiler/lower/levels/structured.hpp"
#include "runtime/format/maps.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::lower {

ir::Expr Level::coordinate(const Range& /*fiber*/, const ir::Expr& position) const { return coordinates()[position]; }

ir::Expr Level::seek(const Range& fiber, const ir::Expr& from, const ir::Expr& target) const {
  return ir::call("seek", i64, {coordinates(), from, fiber.end, target});
}

ir::Expr Level::search(const Range& fiber, const ir::Expr& target) const {
  return ir::call("search", i64, {coordinates(), fiber.begin, fiber.end, target});
}

ir::Expr Level::clipped_search(const Range& fiber, const ir::Expr& target) const {
  if (!traits(description().kind).has_coordinates) return search(fiber, target);
  return ir::call("clipped_search", i64, {coordinates(), fiber.begin, fiber.end, target});
}

bool Level::has_no_gaps() const {
  // Whatever lies under a gap above this level is as unchecked as the gap.
  return traits(description().kind).has_coordinates && std::ranges::none_of(operand_.format().levels(), is_loose);
}

Range Level::listed_fiber(const ir::Expr& parent) const {
  const ir::Expr positions = arguments_.positions(operand_, number_);
  const ir::Expr start = is_loose(description()) ? parent * 2 : parent;
  return {positions[start], positions[start + 1]};
}

std::unique_ptr<Level> make_level(Arguments& arguments, const plan::Operand& operand, int number) {
  if (operand.stored) return make_row_level(arguments, operand);
  switch (operand.format().level(number).kind) {
    case LevelKind::compressed:
    case LevelKind::loose_compressed: return std::make_unique<CompressedLevel>(arguments, operand, number);
    case LevelKind::singleton: return std::make_unique<SingletonLevel>(arguments, operand, number);
    case LevelKind::structured: return std::make_unique<StructuredLevel>(arguments, operand, number);
    case LevelKind::ragged: return std::make_unique<RaggedLevel>(arguments, operand, number);
    case LevelKind::dense:
    case LevelKind::batch: break;
  }
  throw InternalError("internal error: a full level is walked by arithmetic");
}

}  // namespace tulle::lower
