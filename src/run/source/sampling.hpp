#pragma once

// A few frames from each noise window, which tell what kind of values a recording holds.

#include <cstddef>
#include <string>
#include <vector>

#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// Each starts on a frame of whatever type the file really has.
std::vector<SampleRange> sampled_ranges(const io::Recording& recording);

/// What a fit is sure to read, with the usual filter.
std::vector<SampleRange> windows_with_run_in(const io::Recording& recording);

/// The bytes of each sampled block.
std::vector<std::vector<std::byte>> sample_blocks(const Plan& plan);

/// Of those blocks, which tells one recording from another wherever it lies.
std::string digest_of_samples(const Plan& plan);

/// The bytes read as `dtype`, and centred.
std::vector<double> values_of(const std::vector<std::byte>& bytes, io::Dtype dtype);

/// How a column looks in the sampled blocks. Values that are not finite are passed over.
struct ColumnLook {
  double level = 0;     ///< The median of its values, but for zeros, which may be padding.
  double step = 0;      ///< The median size of its changes from one sample to the next, if any.
  double changing = 0;  ///< The share of its samples that differ from the one before.
};

std::vector<ColumnLook> look_at_columns(const Plan& plan);

}  // namespace spikefront::run
