// A small spike sorter, on the GPU if there is one. `sorter RECORDING FOLDER` writes what phy and
// SpikeInterface's read_phy open. The clustering is as plain as can be: yours goes there.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <spikefront/drift.hpp>
#include <spikefront/io/npy.hpp>
#include <spikefront/run/detect.hpp>

namespace sf = spikefront;
using Plan = sf::run::DetectPlan;

struct Spikes {
  std::vector<sf::Peak<float>> peaks;
  std::vector<Eigen::Vector4f> traits;  ///< x, y, size and shape.
};

/// Where each spike would lie in tissue at rest, and what it looks like.
Spikes describe(auto& context, const Plan& plan, const sf::run::Observer& observer) {
  const sf::io::Recording& recording = plan.recording();
  const auto time_of = [&](auto peak) { return double(peak.sample) / recording.sample_rate; };
  const auto shank_of = [&](auto peak) {
    return recording.columns[plan.columns()[peak.channel]].shank;
  };
  const int slots = plan.detector.neighbours.longest_row();
  sf::DriftEstimator estimator(0, double(recording.samples) / recording.sample_rate);
  Spikes spikes;
  const auto take = [&](const auto& batch) {
    const auto peaks = download(context, batch.spikes);
    const auto places = download(context, batch.locations);
    const auto features = download(context, batch.features);
    for (std::size_t i = 0; i < peaks.size(); ++i) {
      const Eigen::Map<const Eigen::MatrixX2f> own(&features[i * 2 * slots], slots, 2);
      const float size = own.col(0).norm();
      const float shape = own.col(0).dot(own.col(1)) / (size * size);
      spikes.peaks.push_back(peaks[i]);
      spikes.traits.emplace_back(places[i].x, places[i].y, std::log(size), shape);
      estimator.add(time_of(peaks[i]), places[i].y, peaks[i].value, shank_of(peaks[i]));
    }
  };
  sf::run::detect(context, plan, take, observer);

  sf::Context<sf::Host> cpu;
  sf::Motion motion = estimator.estimate_motion(cpu);
  for (std::size_t i = 0; i < spikes.peaks.size(); ++i) {
    const sf::Drift& drift = motion[shank_of(spikes.peaks[i])];
    spikes.traits[i].y() -= float(drift.at(time_of(spikes.peaks[i]), spikes.traits[i].y()));
  }
  return spikes;
}

/// Mean shift on a sample of the points. Each then gets the number of the nearest mode, or -1.
std::vector<std::int32_t> cluster(std::vector<Eigen::Vector4f> points) {
  const Eigen::Vector4f radius(12, 6, 0.3F, 0.4F);  // Of a unit.
  for (Eigen::Vector4f& point : points) point = point.cwiseQuotient(radius);
  std::vector<Eigen::Vector4f> sample, modes;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / 30000) {
    if (points[i].allFinite()) sample.push_back(points[i]);
  }
  const auto nearest_mode = [&](const Eigen::Vector4f& point, float within) {
    int nearest = -1;
    for (int mode = 0; mode < std::ssize(modes); ++mode) {
      const float distance = (modes[mode] - point).norm();
      if (distance < within) within = distance, nearest = mode;
    }
    return nearest;
  };
  for (Eigen::Vector4f mode : sample) {
    float members = 0;
    for (int step = 0; step < 6 && nearest_mode(mode, 1) < 0; ++step) {
      Eigen::Vector4f sum = Eigen::Vector4f::Zero();
      members = 0;
      for (const Eigen::Vector4f& point : sample) {
        if ((point - mode).squaredNorm() < 1) sum += point, ++members;
      }
      mode = sum / members;
    }
    if (members >= 8 && nearest_mode(mode, 1) < 0) modes.push_back(mode);
  }
  if (modes.empty()) throw std::runtime_error("too few spikes are alike to make a unit");
  std::vector<std::int32_t> labels(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) labels[i] = nearest_mode(points[i], 3);
  return labels;
}

/// A second pass finds the same spikes, and now knows their units.
auto average(auto& context, const Plan& plan, const std::vector<std::int32_t>& labels) {
  sf::Templates templates(context, plan.channels(), std::ranges::max(labels) + 1, plan.span());
  const auto all_labels = upload(context, labels);
  std::int64_t done = 0;
  sf::run::detect(context, plan, [&](const auto& batch) {
    batch.add_to(context, templates, all_labels.span().subspan(done, batch.spikes.capacity));
    done += batch.spikes.capacity;
  });
  return templates.state(context);
}

void write_for_phy(const std::filesystem::path& folder, const Plan& plan, const Spikes& spikes,
                   const std::vector<std::int32_t>& labels, const sf::TemplateState<>& templates) {
  const sf::io::Recording& recording = plan.recording();
  std::vector<std::int64_t> times;
  std::vector<std::int32_t> units;
  std::vector<float> amplitudes, means, sites;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0) continue;
    times.push_back(spikes.peaks[i].sample);
    units.push_back(labels[i]);
    amplitudes.push_back(std::abs(spikes.peaks[i].value));
  }
  for (int unit = 0; unit < templates.units(); ++unit) {
    const Eigen::MatrixXf mean = templates.mean(unit).cast<float>();
    means.insert(means.end(), mean.data(), mean.data() + mean.size());
  }
  for (const int column : plan.columns()) {
    const auto [x, y, z] = recording.columns[column].position.value_or(sf::io::Position{});
    sites.insert(sites.end(), {float(x), float(y)});
  }
  sf::io::write_npy(folder / "spike_times.npy", times);
  sf::io::write_npy(folder / "spike_templates.npy", units);
  sf::io::write_npy(folder / "spike_clusters.npy", units);
  sf::io::write_npy(folder / "amplitudes.npy", amplitudes);
  sf::io::write_npy(folder / "templates.npy", means,
                    {templates.units(), templates.width, plan.channels()});
  sf::io::write_npy(folder / "channel_map.npy", plan.columns());
  sf::io::write_npy(folder / "channel_positions.npy", sites, {plan.channels(), 2});
  std::ofstream params(folder / "params.py");
  params << "dat_path = " << recording.file
         << fmt::format("\nn_channels_dat = {}\ndtype = '{}'\noffset = {}\nsample_rate = {}\n",
                        recording.column_count(), to_string(recording.dtype),
                        recording.header_bytes, recording.sample_rate);
  if (!params.flush()) throw std::runtime_error("cannot write params.py");
  fmt::print("{} units, with {} of {} spikes\n", templates.units(), times.size(), labels.size());
}

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("give a recording, and a new folder for the result");
  const sf::run::Observer observer{.warning = [](auto text) { fmt::print(stderr, "{}\n", text); }};
  const sf::run::DetectOptions options{.locate = sf::run::LocateChoice::point, .features = 2};
  const Plan plan = sf::run::plan_detect({argv[1]}, options, observer);
  std::filesystem::create_directories(argv[2]);
  if (!std::filesystem::is_empty(argv[2])) throw std::invalid_argument("the folder is not empty");
  sf::run::with_context(plan.options.run.device, [&](auto& context) {
    const Spikes spikes = describe(context, plan, observer);
    const std::vector<std::int32_t> labels = cluster(spikes.traits);
    write_for_phy(argv[2], plan, spikes, labels, average(context, plan, labels));
  });
} catch (const std::exception& error) {
  fmt::print(stderr, "sorter: {}\n", error.what());
  return 1;
}
