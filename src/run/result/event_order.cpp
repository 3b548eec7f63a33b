#include "run/result/event_order.hpp"

#include <algorithm>
#include <fstream>

#include "spikefront/io/error.hpp"

namespace spikefront::run {
namespace {

constexpr std::int64_t row_bytes = sizeof(EventRow);

}  // namespace

EventOrder::EventOrder(std::filesystem::path scratch_file, std::int64_t min_duration)
    : path_(std::move(scratch_file)),
      file_(path_, File::Mode::create),
      min_duration_(min_duration) {}

void EventOrder::take(const std::vector<EventRow>& closed, const std::vector<EventRow>& open,
                      std::int64_t position) {
  settle(closed);
  std::int64_t horizon = position;
  for (const EventRow& event : open) {
    if (position - event.onset < min_duration_) horizon = std::min(horizon, event.onset);
  }

  const auto due = std::ranges::partition(waiting_, [&](auto& e) { return e.onset >= horizon; });
  std::vector<EventRow> ready(due.begin(), due.end());
  waiting_.erase(due.begin(), due.end());
  for (const EventRow& event : open) {
    if (event.onset < horizon && !open_rows_.contains({event.column, event.direction})) {
      ready.push_back(event);
    }
  }
  write(std::move(ready));
}

std::int64_t EventOrder::finish(const std::vector<EventRow>& unclosed,
                                const std::function<void(std::span<const EventRow>)>& use) {
  constexpr std::int64_t batch = 1 << 14;
  settle(unclosed);
  write(std::exchange(waiting_, {}));
  file_.close();

  std::ifstream scratch(path_, std::ios::binary);
  for (std::int64_t first = 0; first < rows_; first += batch) {
    std::vector<EventRow> rows(std::min(batch, rows_ - first));
    if (!scratch.read(reinterpret_cast<char*>(rows.data()), std::ssize(rows) * row_bytes)) {
      throw io::FileError(path_, "cannot be read back");
    }
    use(rows);
  }
  return rows_;
}

/// Each event is in its final form: it fills the row that was kept for it, or waits for one.
void EventOrder::settle(const std::vector<EventRow>& events) {
  for (const EventRow& event : events) {
    if (const auto row = open_rows_.extract({event.column, event.direction})) {
      file_.write(row.mapped() * row_bytes, std::as_bytes(std::span(&event, 1)));
    } else {
      waiting_.push_back(event);
    }
  }
}

void EventOrder::write(std::vector<EventRow> events) {
  std::ranges::sort(events, {},
                    [](auto& e) { return std::tuple(e.onset, e.column, -e.direction); });
  file_.write(rows_ * row_bytes, std::as_bytes(std::span(events)));
  for (const EventRow& event : events) {
    if (event.offset < 0) open_rows_[{event.column, event.direction}] = rows_;
    ++rows_;
  }
}

}  // namespace spikefront::run
