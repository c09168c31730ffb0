#include "compiler/plan/support.hpp"

#include <algorithm>

#include "compiler/plan/term.hpp"

namespace tulle::plan {
namespace {

using Kind = Support::Kind;

SupportPtr share(Support support) { return std::make_shared<const Support>(std::move(support)); }

bool has_part(const std::vector<SupportPtr>& parts, const SupportPtr& wanted) {
  return std::ranges::any_of(parts, [&](const SupportPtr& part) { return part->key == wanted->key; });
}

SupportPtr join(Kind kind, const std::vector<SupportPtr>& given) {
  const Kind dual = kind == Kind::all ? Kind::any : Kind::all;
  std::vector<SupportPtr> parts;
  for (const SupportPtr& part : given) {
    if (part->kind == dual && part->parts.empty()) return part;
    for (const SupportPtr& piece : part->kind == kind ? part->parts : std::vector{part}) {
      if (!has_part(parts, piece)) parts.push_back(piece);
    }
  }
  Support joined{.kind = kind, .key = kind == Kind::all ? "all(" : "any("};
  for (const SupportPtr& part : parts) {
    // `a and (a or b)` is `a`, which lets a result share the pattern of `a`.
    const auto is_sibling = [&](const SupportPtr& piece) { return has_part(parts, piece); };
    if (part->kind == dual && std::ranges::any_of(part->parts, is_sibling)) continue;
    joined.parts.push_back(part);
    extend(joined.indices, part->indices);
    joined.key += part->key + ";";
  }
  joined.key += ")";
  return joined.parts.size() == 1 ? joined.parts[0] : share(std::move(joined));
}

}  // namespace

SupportPtr everywhere() {
  static const SupportPtr support = join(Kind::all, {});
  return support;
}

SupportPtr nowhere() {
  static const SupportPtr support = join(Kind::any, {});
  return support;
}

SupportPtr where_stored(const AccessPtr& access) {
  if (access->sparse_depth == 0) return everywhere();
  return share({.kind = Kind::stored,
                .access = access,
                .indices = access->pattern_indices,
                .key = access->path_to(access->sparse_depth)});
}

SupportPtr where_true(const TermPtr& condition) {
  if (condition->applies(Op::densify)) return where_true(condition->body());
  if (condition->is_constant()) return condition->fill.as<bool>() ? everywhere() : nowhere();
  if (condition->applies(Op::pattern)) return condition->support;
  const SupportPtr test =
      share({.kind = Kind::test, .condition = condition, .indices = condition->free, .key = "?" + condition->text()});
  return condition->fill.as<bool>() ? test : where_all({condition->support, test});
}

SupportPtr where_all(const std::vector<SupportPtr>& parts) { return join(Kind::all, parts); }

SupportPtr where_any(const std::vector<SupportPtr>& parts) { return join(Kind::any, parts); }

SupportPtr where_reduced(const Indices& bound, const SupportPtr& part) {
  Indices remaining = without(part->indices, bound);
  if (remaining.size() == part->indices.size()) return part;
  return share({.kind = Kind::reduced,
                .parts = {part},
                .bound = bound,
                .indices = std::move(remaining),
                .key = "some[" + names_of(bound, ",") + "]" + part->key});
}

bool is_product(const Support& support) {
  const auto is_stored = [](const SupportPtr& part) { return part->kind == Support::Kind::stored; };
  return support.kind == Support::Kind::stored ||
         (support.kind == Support::Kind::all && std::ranges::all_of(support.parts, is_stored));
}

std::vector<AccessPtr> required_accesses(const Support& support) {
  if (support.kind == Kind::stored) return {support.access};
  std::vector<AccessPtr> required;
  if (support.kind == Kind::any) return required;
  for (const SupportPtr& part : support.parts) extend(required, required_accesses(*part));
  return required;
}

}  // namespace tulle::plan
