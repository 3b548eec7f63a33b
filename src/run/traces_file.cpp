#include "run/traces_file.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "cpu/arena.hpp"
#include "run/glimpses.hpp"
#include "run/text.hpp"
#include "spikefront/detail/convert.hpp"

namespace spikefront::run {
namespace {

/// Where nothing says what a column holds, an analogue input is told from a word by its noise.
bool holds_words(const io::Column& column, const ColumnLook& look) {
  return column.kind == io::Kind::sync || (column.unit == io::Unit::counts && look.changing < 0.25);
}

}  // namespace

template <class Out>
TracesFile<Out>::TracesFile(Session& session, const ResultFolder& folder)
    : session_(session),
      file_(folder / "traces.bin", File::Mode::create),
      stored_(frames_of<double>(session.plan(), {})) {
  const std::vector<io::Column>& columns = session.plan().recording().columns;
  const std::vector<ColumnLook> looks = look_at_columns(session.plan());
  for (int c = 0; c < std::ssize(columns); ++c) {
    if (columns[c].kind != io::Kind::neural)
      copied_.push_back({c, holds_words(columns[c], looks[c])});
  }
}

template <class Out>
void TracesFile<Out>::write(Traces<Out, Host> frames) {
  constexpr std::int64_t piece_values = 1 << 18;
  const std::int64_t piece =
      std::max<std::int64_t>(piece_values / frames.channels, stored_.piece_frames);
  detail::arena_of(session_.cpu()).execute([&] {
    tbb::parallel_for(
        frames.first_sample / piece * piece, frames.range().stop, piece,
        [&](std::int64_t first) { write_piece(frames.slice({first, first + piece})); });
  });
}

template <class Out>
void TracesFile<Out>::write_piece(Traces<Out, Host> frames) {
  const std::span values(frames.data, frames.samples * frames.channels);
  if constexpr (std::same_as<Out, std::int16_t>) {
    clipped_ +=
        std::ranges::count_if(values, [](Out v) { return v == INT16_MIN || v == INT16_MAX; });
  }
  if (!copied_.empty()) copy_columns(frames);
  const auto frame_bytes = static_cast<std::int64_t>(frames.channels * sizeof(Out));
  file_.write((frames.first_sample - session_.plan().range.start) * frame_bytes,
              std::as_bytes(values));
}

template <class Out>
void TracesFile<Out>::copy_columns(Traces<Out, Host> frames) {
  const int centre = centre_of(session_.plan().recording().dtype);
  std::set<std::int32_t> inexact;
  read_in_steps(stored_, frames.range(), [&](SampleRange step, const double* frame) {
    for (std::int64_t sample = step.start; sample < step.stop; ++sample, frame += frames.channels) {
      for (const auto [column, is_word] : copied_) {
        double value = frame[column];
        // An unsigned word keeps its bits, so in `int16` bit 15 becomes the sign.
        if (is_word) value += std::same_as<Out, std::int16_t> && value >= 0 ? -centre : centre;
        const Out copy = frames(column, sample) = detail::narrowed<Out>(value);
        const bool has_to_be_exact = is_word || std::same_as<Out, std::int16_t>;
        if (has_to_be_exact && copy != value && !std::isnan(copy)) inexact.insert(column);
      }
    }
  });
  const std::scoped_lock lock(mutex_);
  inexact_.merge(inexact);
}

template <class Out>
void TracesFile<Out>::close() {
  file_.close();
  session_.record().counts.set("clipped_values", clipped_.load());
  if (clipped_ > 0) {
    session_.warn(fmt::format("{} reached the limits of int16: --out-dtype float32 clips nothing",
                              counted(clipped_, "value")));
  }
  if (!inexact_.empty()) {
    session_.warn(fmt::format(
        "{} not copied exactly, because {} cannot hold every value: take sync words and other "
        "events from the original recording",
        columns_are({inexact_.begin(), inexact_.end()}),
        std::same_as<Out, float> ? "float32" : "int16"));
  }
}

template class TracesFile<std::int16_t>;
template class TracesFile<float>;

}  // namespace spikefront::run
