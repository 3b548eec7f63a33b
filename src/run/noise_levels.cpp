#include "run/noise_levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "run/feed.hpp"
#include "run/text.hpp"
#include "spikefront/io/npy.hpp"
#include "spikefront/stream/noise.hpp"
#include "stream/instances.hpp"

namespace spikefront::run {
namespace {

using Survey = detail::NoiseSurvey<float>;

MemoryNeed noise_memory(const io::Recording& recording, const PreprocessOptions& processing) {
  const auto windows = detail::noise_windows(recording.samples, recording.sample_rate);
  const double window = windows.empty() ? 0 : static_cast<double>(windows.front().size());
  return {window * static_cast<double>(processing.columns.size() * sizeof(float)),
          "measuring the noise", "check --rate, or give the levels with --noise"};
}

/// Every thread helps with each read.
template <class In, class Space>
Survey survey_of(Session& session, Context<Space>& context, const PreprocessOptions& processing) {
  constexpr std::int64_t unpinned_bytes = 16 << 20;
  const io::Recording& recording = session.plan().recording();
  Buffer<std::byte, Host> unpinned(session.cpu(), session.pinned().empty() ? unpinned_bytes : 0);
  const Span<std::byte, Host> memory =
      session.pinned().empty() ? unpinned.span() : session.pinned();
  Feed<In, Host> feed(session.cpu(), session.cpu(),
                      frames_of<In>(session.plan(), processing.columns), {}, session.observer());
  const auto read = [&](SampleRange frames) {
    return feed.load(frames, reinterpret_cast<In*>(memory.data()));
  };
  const std::int64_t room = memory.size() / std::int64_t{sizeof(In)} / recording.column_count();
  const Source<In> source{recording.column_count(), recording.samples, recording.sample_rate, read,
                          std::min(session.chunk_frames(), room)};
  return detail::survey_noise<In, float>(context, source, processing);
}

/// Channels that hold one value for a twentieth of a window in which others go on.
void warn_of_dropouts(const Survey& survey, const std::vector<std::int32_t>& columns, double rate,
                      const Warner& warn) {
  std::vector<bool> drops_out(columns.size());
  std::optional<SampleRange> first;
  for (std::size_t w = 0; w < survey.windows.size(); ++w) {
    const auto& channels = survey.measured[w];
    const std::int64_t most =
        std::ranges::max(channels, {}, &detail::WindowNoise<float>::samples).samples;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const bool has_noise = survey.estimate.states[c] == ChannelState::good;
      if (!has_noise || 20 * (most - channels[c].samples) < survey.windows[w].size()) continue;
      drops_out[c] = true;
      first = first.value_or(survey.windows[w]);
    }
  }
  if (!first) return;
  std::vector<std::int32_t> named;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (drops_out[c]) named.push_back(columns[c]);
  }
  warn(fmt::format(
      "{} constant for part of the recording, as a dead or saturated channel is (first seen "
      "between "
      "{:g} and {:g} s). The noise leaves that part out, but peaks there are false: pass --bad {}",
      columns_are(named), static_cast<double>(first->start) / rate,
      static_cast<double>(first->stop) / rate, io::format_column_list(named)));
}

void warn_of_changing_noise(const Survey& survey, const std::vector<std::int32_t>& columns,
                            const Warner& warn) {
  std::vector<std::int32_t> changing;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    float least = std::numeric_limits<float>::infinity();
    float most = 0;
    for (const auto& channels : survey.measured) {
      least = std::fmin(least, channels[c].noise);
      most = std::fmax(most, channels[c].noise);
    }
    if (most > 3 * least) changing.push_back(columns[c]);
  }
  if (changing.empty()) return;
  warn(columns_are(changing) +
       " over three times as noisy in one noise window as in another, so no one threshold suits "
       "the whole recording: leave failing channels out with --bad");
}

}  // namespace

template <class Space>
std::vector<float> measure_noise_levels(Session& session, Context<Space>& context,
                                        const PreprocessOptions& processing) {
  const io::Recording& recording = session.plan().recording();
  const std::vector<std::int32_t>& columns = processing.columns;
  std::vector<float> levels(recording.columns.size(), std::numeric_limits<float>::quiet_NaN());
  if (columns.empty()) return levels;
  if (std::same_as<Space, Host>) require_memory({noise_memory(recording, processing)});

  const Survey survey = with_frame_type(
      recording, [&]<class In>(In) { return survey_of<In>(session, context, processing); });
  for (std::size_t channel = 0; channel < columns.size(); ++channel) {
    const bool noiseless = survey.estimate.states[channel] == ChannelState::noiseless;
    levels[columns[channel]] = noiseless ? 0 : survey.estimate.noise[channel];
  }
  warn_of_dropouts(survey, columns, recording.sample_rate, session.warner());
  warn_of_changing_noise(survey, columns, session.warner());
  return levels;
}

#define SPIKEFRONT_INSTANTIATE(Space)                                         \
  template std::vector<float> measure_noise_levels(Session&, Context<Space>&, \
                                                   const PreprocessOptions&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

std::vector<float> read_noise_levels(const std::filesystem::path& file, int column_count,
                                     const std::vector<std::int32_t>& columns) {
  const io::NpyArray array = io::read_npy(file);
  if (array.type.size() != 1 || !array.type.front().name.empty() || array.size() != column_count) {
    throw io::FileError(
        file, fmt::format("holds {}, but --noise needs a plain number for each of "
                          "the recording's {}",
                          counted(array.size(), "value"), counted(column_count, "column")));
  }
  const std::vector<double> given = array.to_doubles();
  std::vector<float> levels(column_count, std::numeric_limits<float>::quiet_NaN());
  for (const std::int32_t column : columns) {
    if (given[column] < 0) {
      throw io::FileError(file, fmt::format("gives column {} the noise {}, but a noise level "
                                            "cannot be negative",
                                            column, given[column]));
    }
    levels[column] = static_cast<float>(given[column]);
  }
  return levels;
}

}  // namespace spikefront::run
