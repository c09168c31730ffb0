#include "compiler/plan/walk.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace tulle::plan {
namespace {

/// A fiber that a table can serve is this much better left to be probed than made a driver.
constexpr double table_preference = 4;

/// What the enclosing loops have settled.
struct Progress {
  struct Cursor {
    int level = 0;  ///< The next to visit.
    int depth = 0;  ///< How many loops were open when the one before it was visited.
  };

  Variables bound;
  Indices complete;
  std::map<std::string, Cursor> cursors;
  std::vector<const Term*> computed;

  void bind(const Variable& variable) {
    bound.push_back(variable);
    if (variable.part != Variable::Part::floordiv) complete.push_back(variable.index);
  }
  bool knows(const Variable& variable) const { return contains(complete, variable.index) || contains(bound, variable); }
};

/// Levels that together reach every coordinate of a loop at which a support can hold.
struct Cover {
  std::vector<std::string> drivers;
  bool may_be_full = true;  ///< The support can also hold where none of them has an entry.
  bool is_full = true;      ///< It always can.
  double density = 1;

  auto rank() const { return std::tuple(is_full, may_be_full, density); }
};

/// Whether they are one term, once the indices that the reductions of `a` bind are renamed.
bool are_alike(const Term& a, const Term& b, std::map<std::string, std::string> renaming = {}) {
  if (a.kind != b.kind || a.op != b.op || a.type != b.type || !a.fill.same_as(b.fill)) return false;
  const auto correspond = [&](const Index& own, const Index& other) {
    if (a.kind == Term::Kind::reduce) renaming[own.name] = other.name;
    return own.extent == other.extent && (renaming.contains(own.name) ? renaming[own.name] : own.name) == other.name;
  };
  if (a.kind == Term::Kind::literal) return a.text() == b.text();
  if (a.access) {
    return a.access->operand == b.access->operand &&
           std::ranges::equal(a.access->indices, b.access->indices, correspond);
  }
  return std::ranges::equal(a.indices, b.indices, correspond) &&
         std::ranges::equal(a.operands, b.operands, [&](const TermPtr& own, const TermPtr& other) {
           return are_alike(*own, *other, renaming);
         });
}

class Walker {
 public:
  Walker(const Variables& nesting, const Profile& profile) : nesting_(nesting), profile_(profile) {}

  std::vector<Loop> loops(const Variables& variables, const TermPtr& body, Progress progress) const {
    const std::vector<AccessPtr> accesses = accesses_of(body);
    std::vector<Loop> result;
    for (const Variable& variable : variables) {
      Loop loop{variable};
      const Cover cover = cover_of(*body->support, variable, progress);
      loop.may_be_full = cover.may_be_full || cover.drivers.empty();
      for (const AccessPtr& access : accesses) {
        if (can_drive(*access, variable, progress)) loop.visits.push_back(walking_visit(access, cover, progress));
      }
      mirror_equal_fibers(loop.visits);
      if (loop.scanned_visit() != nullptr) {
        for (Visit& visit : loop.visits) {
          if (visit.how == Visit::How::follows)
            visit.how = Visit::How::locates;  // The coordinates may fall as well as rise.
        }
      }
      progress.bind(variable);
      for (const Visit& visit : loop.visits) advance(*visit.access, progress);
      for (const AccessPtr& access : accesses) locate_known_levels(access, progress, loop.visits);
      loop.reductions = ready_reductions(body, progress);
      result.push_back(std::move(loop));
    }
    return result;
  }

  std::vector<Reduction> ready_reductions(const TermPtr& body, Progress& progress) const {
    std::vector<Reduction> ready;
    for_each_term(body, [&](const TermPtr& term) {
      if (term->kind != Term::Kind::reduce || contains(progress.computed, term.get())) return;
      if (!without(term->free, progress.complete).empty()) return;
      Variables own = nesting_;
      std::erase_if(own, [&](const Variable& variable) { return !contains(term->indices, variable.index); });
      const auto earlier =
          std::ranges::find_if(ready, [&](const Reduction& made) { return are_alike(*made.term, *term); });
      if (earlier != ready.end()) earlier->repeats.push_back(term);
      else ready.push_back({term, loops(own, term->body(), progress)});
      for_each_term(term, [&](const TermPtr& part) { progress.computed.push_back(part.get()); });
    });
    return ready;
  }

 private:
  static bool can_drive(const Access& access, const Variable& variable, Progress& progress) {
    const int level = progress.cursors[access.key].level;
    return level < access.sparse_depth && !access.kind(level).full && access.variables[level] == variable;
  }

  static bool suits_a_table(const Access& access, Progress& progress) {
    const auto [level, depth] = progress.cursors[access.key];
    return depth < std::ssize(progress.bound) && access.level(level).unique && access.kind(level).has_coordinates;
  }

  Cover cover_of(const Support& support, const Variable& variable, Progress& progress) const {
    if (support.kind == Support::Kind::stored) {
      const Access& access = *support.access;
      const int level = progress.cursors[access.key].level;
      const auto may_be_absent = [&](const Level& above) { return !traits(above.kind).full; };
      if (!can_drive(access, variable, progress)) {
        return {.is_full = std::ranges::none_of(access.operand->format().levels().first(level), may_be_absent)};
      }
      const double density = profile_.density(access, level) * (suits_a_table(access, progress) ? table_preference : 1);
      return {{access.key}, false, false, access.is_scanned ? 0 : density};  // Nothing else can reach a scanned level.
    }
    if (support.kind == Support::Kind::test) return {.is_full = !without(support.indices, progress.complete).empty()};
    const bool is_union = support.kind == Support::Kind::any;
    Cover cover = is_union ? Cover{{}, false, false, 0} : Cover{};
    for (const SupportPtr& part : support.parts) {
      Cover own = cover_of(*part, variable, progress);
      if (is_union) {
        extend(cover.drivers, own.drivers);
        cover.may_be_full |= own.may_be_full;
        cover.is_full |= own.is_full;
        cover.density += own.density;
      } else if (own.rank() < cover.rank()) {
        cover = std::move(own);
      }
    }
    if (cover.is_full) cover.drivers.clear();
    return cover;
  }

  static Visit walking_visit(const AccessPtr& access, const Cover& cover, Progress& progress) {
    const int level = progress.cursors[access->key].level;
    if (contains(cover.drivers, access->key)) return {access, level, Visit::How::drives};
    const bool skips = !cover.drivers.empty();
    return {access, level, skips && suits_a_table(*access, progress) ? Visit::How::looks_up : Visit::How::follows};
  }

  static void mirror_equal_fibers(std::vector<Visit>& visits) {
    const auto path = [](const Visit& visit) { return visit.access->path_to(visit.level + 1); };
    for (Visit& visit : visits) {
      const auto rank = [&](const Visit& other) { return std::pair(path(other) != path(visit), other.how); };
      const Visit& leader = *std::ranges::min_element(visits, {}, rank);
      if (&leader != &visit) visit = {visit.access, visit.level, Visit::How::mirrors, leader.access};
    }
  }

  static void advance(const Access& access, Progress& progress) {
    Progress::Cursor& cursor = progress.cursors[access.key];
    cursor = {cursor.level + 1, static_cast<int>(progress.bound.size())};
  }

  static void locate_known_levels(const AccessPtr& access, Progress& progress, std::vector<Visit>& visits) {
    const int& level = progress.cursors[access->key].level;
    while (level < access->level_count() && progress.knows(access->variables[level])) {
      visits.push_back({access, level, Visit::How::locates});
      advance(*access, progress);
    }
  }

  const Variables& nesting_;
  const Profile& profile_;
};

}  // namespace

Nest walk(const Arrangement& arrangement, const Profile& profile) {
  const Walker walker(arrangement.nesting, profile);
  Progress progress;
  Nest nest{.body = arrangement.body, .accumulator = arrangement.accumulator};
  nest.prologue = walker.ready_reductions(nest.body, progress);
  nest.loops = walker.loops(arrangement.loops, nest.body, std::move(progress));
  return nest;
}

}  // namespace tulle::plan
