// Tests the candidates in parallel, each against its few competing peaks, and then lists the
// survivors.

#include "spikefront/detail/dedup.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "support/team.hpp"

namespace spikefront::detail {

namespace {

/// The candidates of each channel, in order. On a wide, busy probe this finds the few competing
/// peaks of a candidate without passing all that the other channels have in its window.
template <class T>
class ChannelIndex {
 public:
  static bool pays(const DedupJob<T, Host>& job, std::int64_t size) {
    constexpr double candidates_per_lookup = 32;
    if (size == 0) return false;
    const auto real = [](std::int64_t value) { return static_cast<double>(value); };
    const double duration =
        real(job.candidates.samples[size - 1]) - real(job.candidates.samples[0]);
    const double in_window =
        real(size) * std::min(1.0, (2 * real(job.window) + 1) / (duration + 1));
    const double mean_row = real(job.neighbours.offsets[job.neighbours.size]) / job.neighbours.size;
    return in_window > candidates_per_lookup * mean_row;
  }

  /// `starts` has room for each channel and one more, and `entries` for each candidate.
  ChannelIndex(const DedupJob<T, Host>& job, std::int64_t size, std::int64_t* starts,
               std::int64_t* entries)
      : job_(job), size_(size), starts_(starts), entries_(entries) {
    std::fill_n(starts, job.neighbours.size + 1, 0);
    for (std::int64_t i = 0; i < size; ++i) {
      if (job.has_row(i)) ++starts[job.candidates.channels[i]];
    }
    std::partial_sum(starts, starts + job.neighbours.size + 1, starts);
    for (std::int64_t i = size - 1; i >= 0; --i) {
      if (job.has_row(i)) entries[--starts[job.candidates.channels[i]]] = i;
    }
  }

  /// Does the work of `DedupJob::survives` and `write_mask`.
  bool check(std::int64_t index) const {
    const int words = job_.neighbours.mask_words;
    std::uint32_t* const mask = job_.masks == nullptr ? nullptr : job_.masks + index * words;
    if (mask != nullptr) std::fill_n(mask, words, 0);
    if (!job_.has_row(index)) return false;
    const std::int64_t sample = job_.candidates.samples[index];
    const auto row = job_.neighbours[job_.candidates.channels[index]];
    bool survives = job_.range.contains(sample) && !job_.undecided(index, size_);
    for (int position = 0; position < row.size() && (survives || mask != nullptr); ++position) {
      for (const std::int64_t other : in_window(row[position], sample)) {
        if (mask != nullptr) mask[position / 32] |= 1U << (position % 32);
        survives = survives && !beats(other, index);
      }
    }
    return survives;
  }

 private:
  std::span<const std::int64_t> in_window(int channel, std::int64_t sample) const {
    const std::int64_t* const samples = job_.candidates.samples;
    const std::int64_t* const end = entries_ + starts_[channel + 1];
    const auto* const first =
        std::partition_point(entries_ + starts_[channel], end, [&](std::int64_t i) {
          return samples[i] < sample && !job_.within_window(samples[i], sample);
        });
    return {first, std::find_if(first, end, [&](std::int64_t i) {
              return samples[i] > sample && !job_.within_window(sample, samples[i]);
            })};
  }

  /// No candidate beats itself.
  bool beats(std::int64_t competitor, std::int64_t index) const {
    const T other = job_.strength(competitor);
    const T own = job_.strength(index);
    if (other != own) return other > own;
    const auto a = job_.candidates[competitor];
    const auto b = job_.candidates[index];
    return a.sample != b.sample ? a.sample < b.sample : !job_.keep_ties && a.channel < b.channel;
  }

  const DedupJob<T, Host>& job_;
  std::int64_t size_;
  const std::int64_t* starts_;
  const std::int64_t* entries_;
};

}  // namespace

template <class T>
void run(Context<Host>& context, const DedupJob<T, Host>& job) {
  constexpr std::int64_t candidate_cost = 512;
  const std::int64_t size = job.candidates.size();
  if (!std::is_sorted(job.candidates.samples, job.candidates.samples + size)) {
    *job.survivors.counts = job.counts_if_unordered(size);
    return;
  }
  // Scratch is sized by the capacity, so that a later call with more candidates need not allocate.
  const auto [own_flags, starts, entries] =
      scratch_arrays<std::uint8_t, std::int64_t, std::int64_t>(
          context, job.candidates.capacity, job.neighbours.size + 1, job.candidates.capacity);
  std::uint8_t* const flags = job.flags != nullptr ? job.flags : own_flags;
  const Team team(context, size, candidate_cost);
  if (ChannelIndex<T>::pays(job, size)) {
    const ChannelIndex<T> index(job, size, starts, entries);
    team.for_each([&](std::int64_t i, int) { flags[i] = index.check(i) ? 1 : 0; });
  } else {
    team.for_each([&](std::int64_t i, int) {
      flags[i] = job.survives(i, size) ? 1 : 0;
      if (job.masks != nullptr) job.write_mask(i, size);
    });
  }
  std::int64_t found = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    if (flags[i] == 0) continue;
    if (found < job.survivors.capacity) job.survivors.set(found, job.candidates[i]);
    ++found;
  }
  *job.survivors.counts = job.counts_for_survivors(found, size);
}

template void run(Context<Host>&, const DedupJob<float, Host>&);
template void run(Context<Host>&, const DedupJob<double, Host>&);

}  // namespace spikefront::detail
