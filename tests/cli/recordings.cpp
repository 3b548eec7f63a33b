#include "cli/recordings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <sstream>

#include "spikefront/io/npy.hpp"

namespace spikefront::test {
namespace {

// Read before any test changes the working directory.
const fs::path test_data = [] {
  const char* const folder = std::getenv("SPIKEFRONT_TEST_DATA");
  return folder == nullptr || *folder == 0 ? fs::path() : fs::absolute(folder) / "recordings";
}();

/// The filter's error is under 10^-3 of the RMS plus 2 * 10^-5 of the largest value. The noise
/// stands in for the RMS, and is the smaller.
void expect_peaks(const fs::path& expected_file, const Table& noise) {
  const Table expected = load_csv(expected_file);
  const Table found = load_table("out/peaks.npy");
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    ASSERT_EQ(found[i][0], expected[i][0]) << "peak " << i;
    ASSERT_EQ(found[i][1], expected[i][1]) << "peak " << i;
    const double sigma = noise[static_cast<std::size_t>(found[i][1])][1];
    EXPECT_NEAR(found[i][2], expected[i][2], 1e-3 * sigma + 2e-5 * std::abs(expected[i][2]));
  }
}

void expect_answers(const std::string& arguments, const fs::path& answers) {
  SCOPED_TRACE(arguments);
  const Table noise = load_csv(answers / "noise.csv");
  succeed("detect -o out --overwrite --no-clean " + arguments);
  const Numbers measured = load("out/noise.npy");
  for (const Numbers& row : noise) {
    EXPECT_NEAR(measured.at(static_cast<std::size_t>(row[0])), row[1], 1e-3 * row[1]);
  }
  expect_peaks(answers / "peaks.csv", noise);
  succeed("detect -o out --overwrite --preset spikeinterface " + arguments);
  expect_peaks(answers / "peaks_spikeinterface.csv", noise);
}

}  // namespace

Frames::Frames(int columns, std::int64_t samples, int noise)
    : columns(columns), values(columns * samples) {
  std::mt19937 random(7);
  for (double& value : values) value = static_cast<int>(random() % (2 * noise + 1)) - noise;
}

void Frames::fill(int column, std::int64_t start, std::int64_t stop, double value) {
  for (std::int64_t sample = start; sample < stop; ++sample) (*this)(sample, column) = value;
}

std::string Frames::save(int rate) const {
  write_file("raw.bin", bytes<std::int16_t>());
  return fmt::format(" raw.bin --columns {} --rate {} ", columns, rate);
}

std::string Frames::save_as_float(int rate) const {
  write_file("raw.bin", bytes<float>());
  return fmt::format(" raw.bin --columns {} --rate {} --dtype float32 ", columns, rate);
}

Numbers load(const fs::path& file, const std::string& field) {
  return io::read_npy(file).to_doubles(field);
}

std::vector<std::int64_t> shape_of(const fs::path& file) { return io::read_npy(file).shape; }

Table load_table(const fs::path& file) {
  const io::NpyArray array = io::read_npy(file);
  Table table(array.size());
  for (const io::NpyField& field : array.type) {
    const Numbers values = array.to_doubles(field.name);
    for (std::size_t row = 0; row < table.size(); ++row) table[row].push_back(values[row]);
  }
  return table;
}

Table load_csv(const fs::path& file) {
  std::istringstream text(read_file(file));
  Table table;
  std::string line;
  for (std::getline(text, line); std::getline(text, line);) {
    std::istringstream cells(line);
    Numbers& row = table.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) row.push_back(std::stod(cell));
  }
  return table;
}

void save_noise(const fs::path& file, const Numbers& levels) { io::write_npy(file, levels); }

void save_sorting(const fs::path& folder, const std::vector<std::int64_t>& samples,
                  const std::vector<std::int64_t>& ids) {
  fs::create_directories(folder);
  io::write_npy(folder / "spike_times.npy", samples);
  io::write_npy(folder / "spike_clusters.npy", ids);
}

fs::path shared_recordings() { return test_data; }

void expect_known_peaks(const std::string& device) {
  fs::create_directory_symlink(shared_recordings(), "data");
  const std::string on_device = " --device " + device;
  expect_answers(
      "data/locust_tetrode/locust_trial_01.raw --columns 4 --rate 15000 --probe tetrodes" +
          on_device,
      "data/locust_tetrode/expected");
  expect_answers(
      "data/simulated_64ch/traces.bin --columns 64 --rate 30000 --gain 2.34375 "
      "--probe data/simulated_64ch/geom.csv" +
          on_device,
      "data/simulated_64ch/expected");
  expect_answers(
      "'data/np1_openephys/Record Node 104/experiment1/recording1/continuous/"
      "Neuropix-PXI-100.ProbeA-AP/continuous.dat' --columns 385 --rate 30000 --gain 0.195 "
      "--probe data/np1_openephys/geom.csv" +
          on_device,
      "data/np1_openephys/expected");
  // The folder's metadata tells the reference site too.
  succeed("detect data/np1_openephys --no-clean -o folder" + on_device);
  succeed(
      "detect data/np1_openephys --no-clean -o raw --columns 385 --rate 30000 --probe "
      "data/np1_openephys/geom.csv --bad 191" +
      on_device);
  EXPECT_TRUE(std::isnan(load("folder/noise.npy")[191]));
  EXPECT_EQ(read_file("folder/peaks.npy"), read_file("raw/peaks.npy"));
}

}  // namespace spikefront::test
