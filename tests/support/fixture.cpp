#include "support/fixture.hpp"

#include <algorithm>
#include <cstdlib>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tuning/tuner.hpp"

namespace spikefront::test {

#if SPIKEFRONT_HAS_CUDA
void imitate_smaller_card(Context<Device>& context) {
  if (const char* const kilobytes = std::getenv("SPIKEFRONT_TEST_SHARED_KB")) {
    detail::limit_shared_memory(context, std::stoul(kilobytes) * 1024);
  }
}
#endif

std::vector<Target> targets() {
  return {{false, in_float}, {false, in_double}, {true, in_float}, {true, in_double}};
}

std::vector<Target> back_ends() { return {{false, in_float}, {true, in_float}}; }

std::ostream& operator<<(std::ostream& out, const Target& target) {
  return out << (target.device ? "Device" : "Host")
             << (target.precision.single ? "Float" : "Double");
}

void TargetTest::SetUp() {
  if (!GetParam().device) {
    host_ = std::make_shared<Context<Host>>(make_context<Host>());
    return;
  }
  SPIKEFRONT_SKIP_WITHOUT_GPU();
#if SPIKEFRONT_HAS_CUDA
  device_ = std::make_shared<Context<Device>>(make_context<Device>());
#endif
}

testing::AssertionResult refused(const std::function<void()>& call,
                                 std::initializer_list<const char*> words) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    for (const char* word : words) {
      if (message.find(word) != std::string_view::npos) continue;
      return testing::AssertionFailure() << '"' << message << "\" lacks \"" << word << '"';
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

oracle::Rows line(int channels, int reach) {
  oracle::Rows rows(channels);
  for (int c = 0; c < channels; ++c) {
    for (int k = std::max(c - reach, 0); k <= std::min(c + reach, channels - 1); ++k)
      rows[c].push_back(k);
  }
  return rows;
}

ChannelRows channel_rows(const oracle::Rows& rows) {
  ChannelRows table;
  for (const std::vector<int>& row : rows) table.add_row(row);
  return table;
}

std::vector<Placement> one_of_each_layout(Random& random) {
  const std::size_t first =
      2 * static_cast<std::size_t>(random.index(std::ssize(placements()) / 2));
  return {placements()[first], placements()[first + 1]};
}

std::vector<int> around(std::initializer_list<int> edges) {
  std::vector<int> numbers;
  for (const int edge : edges) numbers.insert(numbers.end(), {edge - 1, edge, edge + 1});
  return numbers;
}

}  // namespace spikefront::test
