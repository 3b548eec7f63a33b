#include "spikefront/core/context.hpp"

#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include <algorithm>
#include <fstream>
#include <new>
#include <string>

#include "cpu/arena.hpp"
#include "cpu/dispatch.hpp"
#include "cpu/limits.hpp"
#include "cpu/team.hpp"
#include "spikefront/core/error.hpp"
#include "spikefront/detail/variant.hpp"

#include <chrono>
#include <cstdio>
#include <map>
#include <thread>
#include <vector>
extern char __executable_start;
namespace {
struct E {
  double pre = 0, wall = 0, busy = 0;
  long n = 0, order = 0;
};
std::map<std::tuple<const char*, const void*, bool>, E> table;
const char* section = "start";
double now() {
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}
double last = now();
std::thread::id mainid = std::this_thread::get_id();
E& entry(const void* l, bool f) {
  E& e = table[{section, l, f}];
  if (!e.n++) e.order = (long)table.size();
  double t = now();
  e.pre += t - last;
  last = t;
  return e;
}
}  // namespace
void sf_mark(const char* l) {
  if (std::this_thread::get_id() == mainid) entry(l, false);
}
void sf_section(const char* s) {
  sf_mark("(end)");
  section = s;
}
long sf_knob(const char* n, long d) {
  const char* v = getenv(n);
  return v ? atol(v) : d;
}
void sf_dump(double n) {
  std::map<long, std::string> rows;
  for (auto& [k, e] : table) {
    auto [s, l, f] = k;
    char b[200], name[60];
    if (f)
      snprintf(name, 60, "@%lx", (long)((const char*)l - &__executable_start));
    else
      snprintf(name, 60, "%s", (const char*)l);
    snprintf(b, 200, "  %-8s n=%6.0f pre=%7.1f wall=%7.1f busy=%7.1f %s", s, e.n / n, e.pre / n,
             e.wall / n, e.busy / n, name);
    if ((e.pre + e.wall) / n > 0.4) rows[e.order] = b;
  }
  if (n > 0)
    for (auto& [o, r] : rows) puts(r.c_str());
  table.clear();
  last = now();
  section = "start";
}
namespace spikefront {
namespace detail {

struct HostState {
  int threads;
  std::int64_t simd_target;
  tbb::task_arena arena;  ///< Starts its threads when it is first used.
};

std::int64_t simd_target(Context<Host>& context) { return context.state().simd_target; }

tbb::task_arena& arena_of(Context<Host>& context) { return context.state().arena; }

void run_workers(Context<Host>& context, int workers, void (*work)(const void*, int),
                 const void* argument) {
  E& e = entry((const void*)work, true);
  const auto run_worker = [&](int worker) {
    const KeepDenormals exact;
    work(argument, worker);
  };
  // Isolated, because a caller that took up some slow read meanwhile would keep all others waiting.
  arena_of(context).execute([&] {
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(0, workers, run_worker, tbb::static_partitioner{}); });
  });
  e.wall += now() - last;
  last = now();
}

}  // namespace detail

namespace {

/// Large blocks ask for huge pages. A pass across rows otherwise misses the TLB every few rows.
class Heap : public std::pmr::memory_resource {
  static constexpr std::size_t huge_page = 2 << 20;

  static std::align_val_t aligned(std::size_t bytes, std::size_t alignment) {
    return std::align_val_t{bytes >= huge_page ? std::max(alignment, huge_page) : alignment};
  }

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* const block = ::operator new(bytes, aligned(bytes, alignment), std::nothrow);
    if (block == nullptr) {
      throw OutOfMemory(detail::text("cannot allocate {} bytes of host memory", bytes));
    }
#ifdef __linux__
    if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);  // Only advice: it may fail.
#endif
    return block;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    ::operator delete(block, aligned(bytes, alignment));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// oneTBB prints a warning if an arena asks for more threads than the process allows it.
int arena_size(int threads) {
  using Control = tbb::global_control;
  return static_cast<int>(
      std::min<std::size_t>(threads, Control::active_value(Control::max_allowed_parallelism)));
}

/// Better targets have lower bits.
std::int64_t best_simd_target() {
  const std::int64_t targets = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  return targets & -targets;
}

const char* simd_name(std::int64_t target) {
  if (target == HWY_AVX3) return "AVX-512";
  if (target == HWY_AVX2) return "AVX2";
  return target == HWY_NEON ? "NEON" : "no SIMD";
}

std::string processor_name() {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

Context<Host>::Context(const HostOptions& options) {
  detail::require(options.threads >= 0, "threads is {}, but must not be negative", options.threads);
  const int threads = options.threads > 0 ? options.threads : detail::usable_cores();
  state_ = std::make_unique<detail::HostState>(
      detail::HostState{threads, best_simd_target(), tbb::task_arena(arena_size(threads))});
  resources_.memory =
      options.allocator ? detail::borrowed(options.allocator) : std::make_shared<Heap>();
  resources_.host_memory = resources_.memory;
  resources_.tuner = detail::make_tuner(options.tuning);
}

Context<Host>::Context(Context&&) noexcept = default;
Context<Host>& Context<Host>::operator=(Context&&) noexcept = default;
Context<Host>::~Context() = default;

int Context<Host>::threads() const { return state().threads; }

std::string Context<Host>::name() const {
  return detail::text("{} ({})", processor_name(), simd_name(state().simd_target));
}

}  // namespace spikefront
