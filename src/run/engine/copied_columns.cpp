#include "run/engine/copied_columns.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "run/source/frames.hpp"
#include "run/source/sampling.hpp"
#include "spikefront/detail/convert.hpp"

namespace spikefront::run {
namespace {

/// Where nothing says what a column holds, an analogue input is told from a word by its noise.
bool holds_words(const io::Column& column, const ColumnLook& look) {
  return column.kind == io::Kind::sync || (column.unit == io::Unit::counts && look.changing < 0.25);
}

}  // namespace

template <class Out>
CopiedColumns<Out>::CopiedColumns(const Plan& plan) : plan_(plan) {
  const std::vector<io::Column>& columns = plan.recording().columns;
  const std::vector<ColumnLook> looks = look_at_columns(plan);
  for (int c = 0; c < std::ssize(columns); ++c) {
    if (columns[c].kind != io::Kind::neural)
      columns_.push_back({c, holds_words(columns[c], looks[c])});
  }
}

template <class Out>
void CopiedColumns<Out>::read(SampleRange frames, std::span<std::byte> out) const {
  plan_.input.frames->read(frames, out);
  const SampleRange wanted = frames.within(plan_.range);
  if (columns_.empty() || wanted.empty()) return;
  const io::Recording& recording = plan_.recording();
  with_stored_type(recording.dtype, [&]<class Stored>(Stored) {
    keep<Stored>(wanted, &out[(wanted.start - frames.start) * recording.frame_bytes()]);
  });
}

template <class Out>
template <class Stored>
void CopiedColumns<Out>::keep(SampleRange frames, const std::byte* stored) const {
  const int centre = centre_of(plan_.recording().dtype);
  const std::int64_t frame_bytes = plan_.recording().frame_bytes();
  std::vector<Out> block;
  block.reserve(frames.size() * columns_.size());
  std::set<std::int32_t> inexact;
  for (std::int64_t frame = 0; frame < frames.size(); ++frame, stored += frame_bytes) {
    for (const auto [index, is_word] : columns_) {
      Stored number;
      std::memcpy(&number, stored + index * sizeof number, sizeof number);
      double value = static_cast<double>(number) - centre;
      // An unsigned word keeps its bits, so in `int16` bit 15 becomes the sign.
      if (is_word) value += std::same_as<Out, std::int16_t> && value >= 0 ? -centre : centre;
      const Out copy = block.emplace_back(detail::narrowed<Out>(value));
      const bool has_to_be_exact = is_word || std::same_as<Out, std::int16_t>;
      if (has_to_be_exact && copy != value && !std::isnan(copy)) inexact.insert(index);
    }
  }
  const std::scoped_lock lock(mutex_);
  blocks_.emplace(frames.stop, std::move(block));
  inexact_.merge(inexact);
}

template <class Out>
std::vector<Out> CopiedColumns<Out>::take(SampleRange frames) {
  std::vector<Out> values;
  const std::scoped_lock lock(mutex_);
  for (std::int64_t sample = frames.start; !columns_.empty() && sample < frames.stop;) {
    const auto& [stop, block] = *blocks_.erase(blocks_.begin(), blocks_.upper_bound(sample));
    const std::int64_t next = frames.clamp(stop);
    values.insert(values.end(), block.end() - (stop - sample) * std::ssize(columns_),
                  block.end() - (stop - next) * std::ssize(columns_));
    sample = next;
  }
  return values;
}

template class CopiedColumns<std::int16_t>;
template class CopiedColumns<float>;

}  // namespace spikefront::run
