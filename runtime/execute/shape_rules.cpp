#include <algorithm>

#include <tulle/shape_rules.hpp>

#include "runtime/support/caret.hpp"

namespace tulle {
namespace {

using Subscript = ShapeRules::Subscript;

/// Passes extents from dimensions to the indices that subscript them, and on to tensors whose shape is not given.
class Inference {
 public:
  Inference(const ShapeRules& rules, std::span<const Shape* const> shapes)
      : rules_(rules), shapes_(shapes), extents_(rules.indices.size(), unknown_extent), sources_(extents_.size()) {}

  void state(const std::string& name, std::int64_t extent) {
    if (extent < 0) fail("the extent of {} is negative: {}", name, extent);
    if (std::ranges::find(rules_.indices, name, &ShapeRules::Index::name) == rules_.indices.end()) {
      fail("an extent is given for {}, but the program has no such index", name);
    }
    for (std::size_t index = 0; index < extents_.size(); ++index) {
      if (rules_.indices[index].name == name) extents_[index] = extent;
    }
  }

  std::vector<std::int64_t> run() && {
    for (const Subscript& subscript : rules_.subscripts) {
      if (const Shape* shape = shapes_[subscript.tensor]) learn(subscript, (*shape)[subscript.dimension]);
    }
    while (spread()) {
    }
    return std::move(extents_);
  }

 private:
  bool spread() {
    std::vector<Shape> learnt;
    bool changed = false;
    for (const bool teaching : {false, true}) {
      for (const Subscript& subscript : rules_.subscripts) {
        if (shapes_[subscript.tensor] != nullptr) continue;
        learnt.resize(shapes_.size());
        learnt[subscript.tensor].resize(rules_.tensors[subscript.tensor].order, unknown_extent);
        std::int64_t& size = learnt[subscript.tensor][subscript.dimension];
        if (size == unknown_extent) size = extents_[subscript.index];
        if (teaching && size != unknown_extent) changed |= learn(subscript, size);
      }
    }
    return changed;
  }

  bool learn(const Subscript& subscript, std::int64_t size) {
    std::int64_t& extent = extents_[subscript.index];
    if (extent == size) return false;
    if (extent != unknown_extent) {
      const Subscript* source = sources_[subscript.index];
      fail_at(rules_.notation, subscript.offset, "index {} has extent {} {}, but {} {}",
              rules_.indices[subscript.index].name, extent, source != nullptr ? place(*source) : "as given", size,
              place(subscript));
    }
    extent = size;
    sources_[subscript.index] = &subscript;
    return true;
  }

  std::string place(const Subscript& subscript) const {
    return fmt::format("in dimension {} of {}", subscript.dimension, rules_.tensors[subscript.tensor].name);
  }

  const ShapeRules& rules_;
  std::span<const Shape* const> shapes_;
  std::vector<std::int64_t> extents_;
  std::vector<const Subscript*> sources_;
};

}  // namespace

int ShapeRules::tensor_number(std::string_view name) const {
  const auto found = std::ranges::find(tensors, name, &Named::name);
  if (found != tensors.end()) return static_cast<int>(found - tensors.begin());
  std::string names;
  for (const Named& tensor : tensors) names += (names.empty() ? "" : ", ") + tensor.name;
  fail("the program has no tensor {}; it has {}", name, names);
}

std::vector<std::int64_t> infer_extents(const ShapeRules& rules, std::span<const Shape* const> shapes,
                                        const NamedExtents& stated) {
  for (std::size_t number = 0; number < shapes.size(); ++number) {
    const ShapeRules::Named& tensor = rules.tensors[number];
    if (shapes[number] != nullptr && std::ssize(*shapes[number]) != tensor.order) {
      fail_at(rules.notation, tensor.offset, "{} has order {}, but is written with {} {}", tensor.name,
              shapes[number]->size(), tensor.order, tensor.order == 1 ? "index" : "indices");
    }
  }
  Inference inference(rules, shapes);
  for (const auto& [name, extent] : stated) inference.state(name, extent);
  return std::move(inference).run();
}

std::int64_t known_extent(const ShapeRules& rules, std::span<const std::int64_t> extents, int index) {
  if (extents[index] != unknown_extent) return extents[index];
  const ShapeRules::Index& open = rules.indices[index];
  fail_at(rules.notation, open.offset, "no tensor fixes the extent of {0}; state it (-d {0}=N, or Options::extents)",
          open.name);
}

}  // namespace tulle
