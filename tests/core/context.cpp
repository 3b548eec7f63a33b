#include "spikefront/core/context.hpp"

#include <future>
#include <new>
#include <utility>

#include "support/chain.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

/// A caller's allocator, which counts its blocks and can run out.
class Rationed : public std::pmr::memory_resource {
 public:
  template <class Space>
  explicit Rationed(Context<Space>& source) : source_(source.resources().memory.get()) {}

  int ration = INT32_MAX;
  int granted = 0;
  int outstanding = 0;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (granted >= ration) throw std::bad_alloc();
    ++granted;
    ++outstanding;
    return source_->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    --outstanding;
    source_->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::pmr::memory_resource* source_;
};

template <class Space>
std::vector<double> results_of(Context<Space>& context, const Signals& recording,
                               Layout layout = Layout::time_major) {
  Chain<Space> chain(context, recording, layout);
  chain.run(context);
  return chain.results(context);
}

class ContextTest : public TargetTest {
 protected:
  static std::vector<double> on_one_thread(const Signals& recording) {
    Context<Host> cpu({.threads = 1, .tuning = {.use_cache = false}});
    return results_of(cpu, recording);
  }

  Signals recording = random.recording(24, 1500);
};
SPIKEFRONT_ON_EVERY_BACK_END(ContextTest);

TEST_P(ContextTest, EveryBackEndAndLayoutGivesOneAnswer) {
  for (const Signals& x : {random.recording(385, 4000), random.recording(4, 60000)}) {
    const std::vector<double> expected = on_one_thread(x);
    for (const Layout layout : {Layout::time_major, Layout::channel_major}) {
      EXPECT_TRUE(same(on_back_end([&](auto& context) { return results_of(context, x, layout); }),
                       expected));
    }
  }
}

TEST_P(ContextTest, NothingIsAllocatedAfterAFirstCallAndAllIsHandedBack) {
  on_back_end([&]<class Space>(Context<Space>& source) {
    Rationed allocator(source);
    {
      auto context = make_context<Space>(&allocator);
      Chain<Space> chain(context, recording);
      chain.run(context);
      EXPECT_GT(allocator.granted, 0);
      allocator.ration = allocator.granted;
      for (int again = 0; again < 3; ++again) EXPECT_NO_THROW(chain.run(context));
      EXPECT_TRUE(same(chain.results(context), on_one_thread(recording)));
    }
    EXPECT_EQ(allocator.outstanding, 0);
  });
}

TEST_P(ContextTest, AnAllocatorThatRunsOutAtAnyPointLeavesTheContextUsable) {
  const std::vector<double> expected = on_one_thread(recording);
  on_back_end([&]<class Space>(Context<Space>& source) {
    bool ran_out = true;
    for (int ration = 0; ran_out; ++ration) {
      Rationed allocator(source);
      auto context = make_context<Space>(&allocator);
      allocator.ration = allocator.granted + ration;
      try {
        results_of(context, recording);
        ran_out = false;
      } catch (const OutOfMemory&) {
        allocator.ration = INT32_MAX;
        ASSERT_TRUE(same(results_of(context, recording), expected))
            << "after " << ration << " blocks";
      }
    }
  });
}

TEST_P(ContextTest, ABadArgumentLeavesTheContextUsable) {
  on_back_end([&]<class Space>(Context<Space>& context) {
    EXPECT_THROW(subtract_reference(context, {}, Traces<float, Space>{}), std::invalid_argument);
    EXPECT_TRUE(same(results_of(context, recording), on_one_thread(recording)));
  });
}

TEST_P(ContextTest, TwoThreadsWithAContextEachAreIndependent) {
  const Signals other = random.recording(70, 900);
  const auto repeat = [&](const Signals& x) {
    const std::vector<double> expected = on_one_thread(x);
    on_back_end([&]<class Space>(Context<Space>&) {
      auto context = make_context<Space>();
      for (int round = 0; round < 10; ++round) EXPECT_TRUE(same(results_of(context, x), expected));
    });
  };
  auto second = std::async(std::launch::async, [&] { repeat(other); });
  repeat(recording);
  second.get();
}

TEST_P(ContextTest, AContextCanBeMovedAndBuffersOutliveIt) {
  on_back_end([&]<class Space>(Context<Space>& lasting) {
    auto first = make_context<Space>();
    Chain<Space> chain(first, recording);
    const auto buffer = [] {
      auto brief = make_context<Space>();
      return upload(brief, std::vector<double>{1, 2});
    }();
    EXPECT_TRUE(same(download(lasting, buffer), {1, 2}));

    Context<Space> second = std::move(first);
    chain.run(second);
    first = std::move(second);
    EXPECT_TRUE(same(chain.results(first), on_one_thread(recording)));
    EXPECT_FALSE(first.name().empty());
  });
}

TEST(HostContext, TheNumberOfThreadsChangesNoResult) {
  const Signals recording = Random(1).recording(40, 9000);
  auto usual = make_context<Host>();
  const std::vector<double> expected = results_of(usual, recording);
  EXPECT_GE(usual.threads(), 1);
  for (const int threads : {1, 2, 3, 16}) {
    Context<Host> cpu({.threads = threads, .tuning = {.use_cache = false}});
    EXPECT_LE(cpu.threads(), threads);
    EXPECT_TRUE(same(results_of(cpu, recording), expected)) << threads << " threads";
  }
  EXPECT_TRUE(refused([] { return Context<Host>({.threads = -1}); }, {"threads", "-1"}));
#if SPIKEFRONT_HAS_CUDA
  EXPECT_TRUE(
      refused([] { return Context<Device>({.host_threads = -1}); }, {"host_threads", "-1"}));
#endif
}

TEST(GpuStatus, SaysWhyACardCannotBeUsed) {
  const auto status = gpu_status(1000);
  EXPECT_FALSE(status.usable);
  EXPECT_FALSE(status.description.empty());
}

#if SPIKEFRONT_HAS_CUDA
TEST(DeviceContext, TooLittleMemoryIsNamedAndLeavesItUsable) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  auto gpu = make_context<Device>();
  auto cpu = make_context<Host>();
  EXPECT_THROW((Buffer<std::byte, Device>(gpu, std::int64_t{1} << 45)), OutOfMemory);
  const Signals recording = Random(1).recording(24, 1500);
  EXPECT_TRUE(same(results_of(gpu, recording), results_of(cpu, recording)));
}

TEST(DeviceContext, ACardThatIsNotThereIsAnError) {
  EXPECT_THROW(Context<Device>({.device = 1000, .tuning = {.use_cache = false}}), CudaError);
}
#endif

}  // namespace
}  // namespace spikefront::test
