#pragma once

namespace spikefront {

/// What is subtracted: the common average (CAR), or the common median (CMR).
enum class Reference { mean, median };

/// How CUDA finds the median. All give the same result, and the CPU has a way of its own.
enum class MedianAlgorithm {
  automatic,   ///< Selection, which is the fastest at every size.
  selection,   ///< Narrows in on the middle ranks; a sorting network for small groups.
  rank_count,  ///< Each value counts the smaller and the equal ones. Up to 1,024 channels a group.
  bitonic,     ///< Sorts, padded to a power of two. Up to 1,024 channels a group.
};

}  // namespace spikefront
