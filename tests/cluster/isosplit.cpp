#include <algorithm>
#include <map>

#include "spikefront/cluster.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

struct Blob {
  int points;
  double x;
  double y;
  double length = 1;  ///< Its deviation in `y`.
};

std::vector<float> blobs(Random& random, const std::vector<Blob>& all, double scale = 1) {
  std::vector<float> points;
  for (const Blob& blob : all) {
    for (int i = 0; i < blob.points; ++i) {
      for (const double value : {blob.x + random.gaussian(),
                                 blob.y + blob.length * random.gaussian(), random.gaussian()})
        points.push_back(static_cast<float>(scale * value));
    }
  }
  return points;
}

/// Each blob has to keep 95% of its points together, under a label of its own.
testing::AssertionResult finds(const std::vector<Blob>& all, const std::vector<int>& labels) {
  std::map<int, int> owners;
  for (auto first = labels.begin(); const Blob& blob : all) {
    std::map<int, int> counts;
    for (int i = 0; i < blob.points; ++i) ++counts[*first++];
    const auto [label, count] =
        *std::ranges::max_element(counts, {}, [](auto each) { return each.second; });
    if (count < 0.95 * blob.points || ++owners[label] > 1)
      return testing::AssertionFailure() << "the blob at " << blob.x << " is split or merged";
  }
  return testing::AssertionSuccess();
}

TEST(Isosplit, FindsClustersOfAnySizeShapeAndScale) {
  const std::vector<Blob> all{{1000, 0, 0}, {40, 9, 0}, {300, -8, 0, 12}, {300, -16, 5, 12}};
  for (const int seed : {1, 2, 3}) {
    for (const double scale : {1e-6, 1.0, 1e6}) {
      Random random(seed);
      EXPECT_TRUE(finds(all, isosplit(blobs(random, all, scale), 3))) << seed << ", " << scale;
    }
  }
}

TEST(Isosplit, SeldomSplitsWhatHasOnePeak) {
  Random random(4);
  int split = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const std::vector<int> labels = isosplit(blobs(random, {{50 + 20 * trial, 0, 0, 6}}), 3);
    split += std::ranges::max(labels) > 0 ? 1 : 0;
  }
  EXPECT_LE(split, 3);
}

TEST(Isosplit, TakesFewPointsAndEqualOnes) {
  EXPECT_TRUE(isosplit({}, 2).empty());
  EXPECT_EQ(isosplit(std::vector{1.F, 2.F}, 2), std::vector{0});
  std::vector<float> points(100, 3);
  EXPECT_EQ(isosplit(points, 1), std::vector<int>(100, 0));
  std::fill_n(points.begin() + 50, 50, -1);
  EXPECT_TRUE(finds({{50, 3, 0}, {50, -1, 0}}, isosplit(points, 1)));
}

TEST(Isosplit, RefusesPointsThatAreRaggedOrNoNumbers) {
  EXPECT_TRUE(refused([] { std::ignore = isosplit(std::vector<float>(5), 2); }, {"5 values"}));
  EXPECT_TRUE(refused([] { std::ignore = isosplit(std::vector{1.F, NAN}, 1); }, {"finite"}));
}

}  // namespace
}  // namespace spikefront::test
