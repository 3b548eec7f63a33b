#pragma once

#include <cstdint>
#include <utility>

#include "spikefront/core/buffer.hpp"
#include "spikefront/core/channel_rows.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/covariance.hpp"
#include "spikefront/detail/eigen.hpp"

namespace spikefront {

/// The mean of `x[i] * x[j]` over all the samples that are added, for pairs of up to 16,384
/// channels. No mean is subtracted. How the samples are cut into calls changes no bit.
///
///     Covariance covariance(context, whitening_channels(sites));
///     covariance.add(context, traces);
///     const auto whitening = whitening_matrix(covariance.matrix(context), sites);
template <class Space>
class Covariance {
 public:
  /// For every pair of channels. Waits.
  Covariance(Context<Space>& context, int channels)
      : Covariance(context, detail::WantedPairs(channels, side)) {}

  /// `rows` has a row for each channel. Only pairs that some row holds both of are worked out,
  /// which takes far less time if they are near each other. Waits.
  Covariance(Context<Space>& context, const ChannelRows& rows)
      : Covariance(context, detail::WantedPairs(rows, side)) {}

  int channels() const { return pairs_.channels(); }
  /// The samples of the calls to `add`. The replays of a graph count only in `matrix`.
  std::int64_t samples() const { return samples_; }

  /// Sums in the type of `traces`, a block of samples at a time. Does not wait.
  template <class T, Real Value = std::remove_const_t<T>>
  void add(Context<Space>& context, Traces<T, Space> traces) {
    check_not_moved_from();
    detail::check_traces("traces", traces);
    detail::require(traces.channels == channels(),
                    "the covariance is of {} channels, but traces has {}", channels(),
                    traces.channels);
    if (traces.samples > 0 && tiles_.size() > 0) {
      detail::run(context, detail::CovarianceJob<Value, Space>{traces.starting_at(0), tiles_.data(),
                                                               static_cast<int>(tiles_.size()),
                                                               sums_.data(), summed_.data()});
    }
    samples_ += traces.samples;
  }

  /// Symmetric. It holds NaN for a pair that was not asked for, and while there are no samples.
  /// Waits.
  [[nodiscard]] Eigen::MatrixXd matrix(Context<Space>& context) const {
    Eigen::MatrixXd means(channels(), channels());
    write_matrix(context, means.data());
    return means;
  }

  /// For the library's own use, which must share no matrix of Eigen with a caller.
  void write_matrix(Context<Space>& context, double* means) const {
    check_not_moved_from();
    pairs_.write_means(download(context, sums_), download(context, summed_)[0], means);
  }

 private:
  static constexpr int side = detail::covariance_side<Space>;

  Covariance(Context<Space>& context, detail::WantedPairs pairs)
      : pairs_(std::move(pairs)),
        sums_(detail::zeros<double>(context, 2 * std::ssize(pairs_.tiles()) * side * side)),
        summed_(detail::zeros<std::int64_t>(context, 1)),
        tiles_(upload(context, pairs_.tiles())) {}

  void check_not_moved_from() const {
    detail::require_not_moved_from(summed_.size() != 0, "a covariance");
  }

  detail::WantedPairs pairs_;
  Buffer<double, Space> sums_;
  Buffer<std::int64_t, Space> summed_;
  Buffer<detail::PairTile, Space> tiles_;
  std::int64_t samples_ = 0;
};

}  // namespace spikefront
