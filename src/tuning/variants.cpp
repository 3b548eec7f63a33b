#include <vector>

#include "spikefront/detail/variant.hpp"

namespace spikefront::detail {

std::vector<Variant> variants_of(const Problem& problem) {
  const Policy& policy = problem.policy();
  const auto or_open = [](std::initializer_list<int> values) {
    return std::empty(values) ? std::vector{0} : std::vector(values);
  };
  std::vector<Variant> variants{Variant{}};
  for (const int threads : or_open(policy.threads)) {
    for (const int work : or_open(policy.work)) {
      for (const int tile : or_open(policy.tiles)) {
        const Variant variant{.threads = threads, .work = work, .tile = tile};
        if (variant != Variant{}) variants.push_back(variant);
      }
    }
  }
  if (problem.table->adapt != nullptr) problem.table->adapt(problem, variants);
  return variants;
}

}  // namespace spikefront::detail
