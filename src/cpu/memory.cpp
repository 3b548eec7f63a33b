#include "spikefront/detail/memory.hpp"

#include <algorithm>
#include <cstring>

#include "spikefront/core/sign.hpp"
#include "spikefront/core/units.hpp"
#include "spikefront/detail/list.hpp"
#include "support/team.hpp"

namespace spikefront::detail {

namespace {

/// Calls `work(offset, bytes)` on parts of a block, on as many threads as it is worth.
template <class Work>
void share_bytes(Context<Host>& context, std::size_t bytes, const Work& work) {
  constexpr std::int64_t page = 4096;
  const auto size = static_cast<std::int64_t>(bytes);
  Team(context, ceil_div(size, page), page).share([&](std::int64_t first, std::int64_t last, int) {
    work(first * page, std::min(last * page, size) - first * page);
  });
}

}  // namespace

void run(Context<Host>& context, const CopyJob& job) {
  const auto* const from = static_cast<const std::byte*>(job.from);
  auto* const to = static_cast<std::byte*>(job.to);
  if (job.rows == 1 || (job.from_pitch == job.row_bytes && job.to_pitch == job.row_bytes)) {
    share_bytes(context, job.rows * job.row_bytes, [&](std::int64_t offset, std::size_t bytes) {
      std::memcpy(to + offset, from + offset, bytes);
    });
    return;
  }
  Team(context, static_cast<std::int64_t>(job.rows), static_cast<std::int64_t>(job.row_bytes))
      .for_each([&](std::size_t row, int) {
        std::memcpy(to + row * job.to_pitch, from + row * job.from_pitch, job.row_bytes);
      });
}

void run(Context<Host>& context, const ZeroJob& job) {
  share_bytes(context, job.bytes, [&](std::int64_t offset, std::size_t bytes) {
    std::memset(static_cast<std::byte*>(job.data) + offset, 0, bytes);
  });
}

template <class Value>
void run(Context<Host>&, const CopyListJob<Value, Host>& job) {
  const std::int64_t stored = std::min(job.input.size(), job.output.capacity);
  std::copy_n(job.input.samples, stored, job.output.samples);
  std::copy_n(job.input.channels, stored, job.output.channels);
  std::copy_n(job.input.values, stored, job.output.values);
  *job.output.counts = {job.input.counts->found, stored};
}

template void run(Context<Host>&, const CopyListJob<float, Host>&);
template void run(Context<Host>&, const CopyListJob<double, Host>&);
template void run(Context<Host>&, const CopyListJob<Crossing, Host>&);
template void run(Context<Host>&, const CopyListJob<TemplateFit, Host>&);

}  // namespace spikefront::detail
