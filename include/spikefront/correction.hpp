#pragma once

#include <cstdint>
#include <memory>

#include "spikefront/core/buffer.hpp"
#include "spikefront/core/drift_correction.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/correction.hpp"
#include "spikefront/detail/given.hpp"

namespace spikefront {

/// Corrects drift: each channel is resampled, by kriging, at the point to which its tissue has
/// moved. A neuron then stays on its channels. docs/rules.md has the rule.
///
///     const DriftCorrector<float, Device> corrector(context, {sites, motion, 30000});
///     corrector.apply(context, input.starting_at(first), output.starting_at(first));
template <Real T, class Space>
class DriftCorrector {
 public:
  /// Waits.
  DriftCorrector(Context<Space>& context, const DriftCorrection& correction)
      : tables_(correction.tables()),
        channels_(upload(context, tables_->channels)),
        inputs_(context, "a drift corrector", tables_->inputs, max_channels),
        weights_(upload(context, tables_->weights)),
        courses_(upload(context, tables_->courses)),
        motion_(upload(context, tables_->motion)),
        held_rows_(upload(context, detail::rows_for(*tables_, {}))) {}

  int channels() const { return static_cast<int>(channels_.size()); }

  /// Later calls and replays take this displacement, in µm for each channel, in place of the
  /// motion. With no values they follow the motion again. A shank that is copied stays so. Waits.
  void set_displacement(Context<Space>& context,
                        detail::Given<Span<const double, Host>> displacement) {
    detail::require_not_moved_from(tables_ != nullptr, "a drift corrector");
    const std::vector<std::int32_t> rows = detail::rows_for(*tables_, displacement);
    copy(context, Span<const std::int32_t, Host>(rows), held_rows_.span());
    context.wait();
  }

  /// The numbers of the samples of `input` tell the time. `output` has its shape and layout, but
  /// not its memory. `clock` is for the library's own use. Does not wait.
  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             detail::SampleClock clock = {}) const {
    const detail::RowTable inputs = inputs_.table();
    detail::check_traces("input", input);
    detail::check_traces("output", output);
    detail::require(input.channels == channels(), "there are {} sites, but input has {} channels",
                    channels(), input.channels);
    detail::check_same_shape(input, output);
    detail::check_same_layout(input, output);
    detail::check_numbered_alike(input, output);
    detail::check_apart("input", input, "output", output);
    if (input.samples == 0) return;
    detail::run(context, detail::CorrectionJob<T, Space>{
                             input.starting_at(0), output.starting_at(0), input.first_sample, clock,
                             channels_.data(), inputs, weights_.data(), courses_.data(),
                             motion_.data(), held_rows_.data()});
  }

 private:
  std::shared_ptr<const detail::CorrectionTables> tables_;
  Buffer<std::int32_t, Space> channels_;
  detail::UploadedRows<Space> inputs_;
  Buffer<float, Space> weights_;
  Buffer<detail::SiteCourse, Space> courses_;
  Buffer<double, Space> motion_;
  Buffer<std::int32_t, Space> held_rows_;
};

}  // namespace spikefront
