#include "spikefront/parallel.hpp"

#include <atomic>
#include <thread>

#include "support/team.hpp"

namespace spikefront {

void for_each_task(Context<Host>& context, std::int64_t count,
                   const std::function<void(std::int64_t)>& task, const ShareDone& progress) {
  // Other threads may do all of a short job before this one has taken a task.
  if (progress) progress(0);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::int64_t> next = 0;
  const auto take_tasks = [&](std::int64_t /*worker*/, int /*slot*/) {
    try {
      for (std::int64_t index = next++; index < count; index = next++) {
        if (progress && std::this_thread::get_id() == caller)
          progress(static_cast<double>(index) / static_cast<double>(count));
        task(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  constexpr std::int64_t worth_a_thread = 1 << 30;
  detail::Team(context, std::clamp<std::int64_t>(count, 0, context.threads()), worth_a_thread)
      .for_each(take_tasks);
}

}  // namespace spikefront
