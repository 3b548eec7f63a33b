#include "cli/tissue.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

namespace spikefront::test {

Frames moving_tissue(const std::vector<Course>& courses, unsigned seed, int seconds) {
  Frames frames(shank_sites * static_cast<int>(courses.size()), std::int64_t{seconds} * slow_rate);
  std::mt19937 engine(seed);
  const auto uniform = [&](double low, double high) {
    return std::lerp(low, high, static_cast<double>(engine()) * 0x1p-32);
  };
  std::vector<std::int64_t> samples;
  std::vector<std::int64_t> ids;
  std::string probe = "x,y,shank\n";
  for (int shank = 0; shank < std::ssize(courses); ++shank) {
    for (int site = 0; site < shank_sites; ++site)
      probe += fmt::format("{},{},{}\n", 250 * shank, 20 * site, shank);
    for (int neuron = 0; courses[shank] && neuron < 50; ++neuron) {
      const double depth = uniform(-200, 660);
      const double height = uniform(150, 400);
      for (int spike = 0; spike < 8 * seconds; ++spike) {
        const double time = uniform(0.01, seconds - 0.01);
        if (depth > 0 && depth < 460) {
          samples.push_back(std::llround(time * slow_rate) + 1);
          ids.push_back(100 * shank + neuron);
        }
        for (int site = 0; site < shank_sites; ++site) {
          const double distance = std::hypot(20.0 * site - depth - courses[shank](time), 20.0);
          const double size = height * 20 / distance * std::exp((20 - distance) / 60);
          for (std::int64_t sample = std::llround(time * slow_rate);
               const double share : {0.4, 1.0, 0.3, -0.3})
            frames(sample++, shank * shank_sites + site) -= std::round(share * size);
        }
      }
    }
  }
  write_file("probe.csv", probe);
  save_sorting("truth", samples, ids);
  return frames;
}

}  // namespace spikefront::test
