#include "support/interference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

namespace spikefront::test {
namespace {

constexpr double turn = 2 * std::numbers::pi;

double hum_at(const Hum& hum, int channel, double phase) {
  const double place = (phase - std::floor(phase)) * hum.points();
  const auto at = [&](int point) {
    return hum.cycle[point % hum.points() * hum.channels() + channel];
  };
  const auto point = static_cast<int>(place);
  return std::lerp(double{at(point)}, double{at(point + 1)}, place - point);
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

struct Mains {
  double phase = 0;
  double size = 0;
};

/// Of one block of the pilot, in which 0 is missing.
std::optional<Mains> mains_in(const std::vector<double>& pilot, const Hum& hum) {
  const double period = hum.sample_rate / hum.frequency;
  const int bins = std::min(static_cast<int>(std::lround(period)), 1024);
  std::vector<double> folded(bins);
  std::vector<double> model(bins);
  for (int bin = 0; bin < bins; ++bin) {
    for (int c = 0; c < hum.channels(); ++c)
      model[bin] += hum.weights[c] * hum_at(hum, c, 1.0 * bin / bins);
    std::vector<double> values;
    for (int cycle = 0; cycle < 8; ++cycle) {
      const auto t = static_cast<std::size_t>(std::rint((cycle + 1.0 * bin / bins) * period));
      if (t < pilot.size() && pilot[t] != 0) values.push_back(pilot[t]);
    }
    std::ranges::sort(values);
    if (!values.empty())
      folded[bin] = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  }
  if (10 * std::ranges::count(folded, 0) >= bins) return std::nullopt;

  std::vector<double> scores;
  for (int lag = 0; lag < bins; ++lag, std::ranges::rotate(model, model.begin() + 1))
    scores.push_back(dot(folded, model));
  const auto best = std::ranges::max_element(scores) - scores.begin();
  const double slope = (scores[(best + 1) % bins] - scores[(best + bins - 1) % bins]) / 2;
  const double bend = 2 * (scores[best] + slope - scores[(best + 1) % bins]);
  const double top = scores[best] + slope * slope / bend / 2;
  if (top > std::sqrt(0.1 * dot(folded, folded) * dot(model, model))) {
    return Mains{(static_cast<double>(best) + slope / bend) / bins, top / dot(model, model)};
  }
  return dot(folded, folded) < 10 * dot(model, model) ? std::optional(Mains{}) : std::nullopt;
}

bool is_artefact(const Signals& x, const Signals& referenced, const Artefacts& artefacts,
                 std::int64_t t) {
  const auto size = [&](int c) {
    return artefacts.noise[c] == 0 ? 0 : x(c, t) / artefacts.noise[c];
  };
  const auto left = [&](int c) {
    return std::abs(referenced(c, t)) / artefacts.referenced_noise[c];
  };
  const auto waveform = [&](int c) {
    std::vector<double> values(20);
    for (int i = 0; i < 20 && artefacts.noise[c] != 0; ++i)
      values[i] = x(c, std::max<std::int64_t>(t - i * artefacts.span / 20, 0)) / artefacts.noise[c];
    return values;
  };
  int top = -1;
  double peak = 0;
  for (int c = 0; c < x.channels; ++c) {
    if (std::abs(size(c)) > std::abs(peak)) peak = size(top = c);
  }
  if (std::abs(peak) < 5 || artefacts.distant[top].empty()) return false;
  const auto distant = artefacts.distant[top];
  const auto reached = std::ranges::count_if(distant, [&](int c) {
    return (peak < 0 ? -size(c) : size(c)) >= std::max(3.0, std::abs(peak) / 6);
  });
  const auto remaining = std::ranges::count_if(distant, [&](int c) { return left(c) >= 2; });

  std::vector<int> region(distant.begin(), distant.end());
  region.insert(region.end(), artefacts.nearby[top].begin(), artefacts.nearby[top].end());
  std::vector<double> mean(20);
  for (const int c : region) {
    std::ranges::transform(mean, waveform(c), mean.begin(), [&](double sum, double value) {
      return sum + value / static_cast<double>(region.size());
    });
  }
  const auto likeness = [&](const std::vector<double>& own) {
    return std::abs(dot(own, mean)) / std::sqrt(dot(own, own) * dot(mean, mean));
  };
  const auto alike =
      std::ranges::count_if(region, [&](int c) { return likeness(waveform(c)) >= 0.93; });
  std::vector<double> rest = waveform(top);
  const double removed = (x(top, t) - referenced(top, t)) / artefacts.noise[top] / mean[0];
  for (int i = 0; i < 20; ++i) rest[i] -= removed * mean[i];
  return 2 * reached >= std::ssize(distant) && left(top) >= 4.5 &&
         4 * remaining >= std::ssize(distant) && std::abs(mean[0]) >= 5 &&
         4 * alike >= 3 * std::ssize(region) && likeness(rest) >= 0.84;
}

}  // namespace

Hum random_hum(Random& random, int channels, double sample_rate, double frequency) {
  constexpr int points = 200;
  Hum hum{sample_rate, frequency, std::vector<float>(std::int64_t{points} * channels)};
  for (int c = 0; c < channels; ++c) {
    const double waves = random.uniform(15, 40);
    const double pulse = random.uniform(50, 120);
    hum.weights.push_back(c % 3 == 1 ? 0 : random.uniform(0.5, 1));
    for (int point = 0; point < points; ++point) {
      const double phase = 1.0 * point / points;
      const double from_pulse = (phase - 0.3) / 0.015;
      hum.cycle[point * channels + c] =
          static_cast<float>(waves * (std::sin(7 * turn * phase) + std::cos(9 * turn * phase)) -
                             pulse * std::exp(-from_pulse * from_pulse / 2));
    }
  }
  return hum;
}

Signals humming(Random& random, const Hum& hum, std::int64_t samples) {
  Signals x(hum.channels(), samples);
  const double start = random.uniform();
  for (std::int64_t t = 0; t < samples; ++t) {
    const double seconds = static_cast<double>(t) / hum.sample_rate;
    const double phase = start + hum.frequency * seconds + 0.1 * std::sin(0.4 * seconds);
    for (int c = 0; c < x.channels; ++c) x(c, t) = hum_at(hum, c, phase);
  }
  return x;
}

void add_artefacts(Random& random, Signals& x) {
  for (std::int64_t start = random.index(9); start < x.samples; start += random.integer(10, 500)) {
    const double height = random.choices({-900, -250, 120, 250, 900}, 1)[0];
    const double spread = random.choices({0, 0.3, 0.6, 0.6}, 1)[0];
    for (int c = 0; c < x.channels; ++c) {
      const double gain = 1 + random.uniform(-spread, spread);
      for (int t = 0; t < 8 && start + t < x.samples; ++t)
        x(c, start + t) += std::round(height * gain * std::sin(turn * t / 8));
    }
  }
}

Artefacts artefacts_in_line(int channels, int margin) {
  Artefacts artefacts{
      {}, {}, std::vector<double>(channels, 10), std::vector<double>(channels, 9), margin, 20};
  for (int c = 0; c < channels; ++c) {
    std::vector<std::int32_t> nearby;
    std::vector<std::int32_t> distant;
    for (int other = std::max(c - 12, 0); other < std::min(c + 12, channels); ++other) {
      (std::abs(other - c) > 2 ? distant : nearby).push_back(other);
    }
    artefacts.nearby.add_row(nearby);
    artefacts.distant.add_row(distant);
  }
  return artefacts;
}

Signals operator+(Signals x, const Signals& y) {
  std::ranges::transform(x.values, y.values, x.values.begin(), std::plus{});
  return x;
}

namespace oracle {

Signals without_hum(const Signals& x, const Hum& hum, const Marks& missing, bool causal) {
  const std::int64_t length = std::llround(hum.sample_rate / 10);
  const auto counts = [&](std::int64_t t) {
    return t < x.samples && (missing.empty() || missing[t] <= 0);
  };
  // With three unknown blocks in front, and one behind.
  std::vector<std::optional<Mains>> blocks(3);
  for (std::int64_t start = 0; start < x.samples + length; start += length) {
    std::vector<double> pilot(length);
    for (std::int64_t i = 0; i < length; ++i) {
      for (int c = 0; counts(start + i) && c < x.channels; ++c)
        pilot[i] += hum.weights[c] == 0 ? 0 : hum.weights[c] * x(c, start + i);
      if (!std::isfinite(pilot[i])) pilot[i] = 0;
    }
    blocks.push_back(mains_in(pilot, hum));
  }
  const auto mains = [&](std::int64_t block) { return blocks[block].value_or(Mains{}); };
  const double usual = static_cast<double>(length) * hum.frequency / hum.sample_rate;

  Signals y = x;
  for (std::int64_t t = 0; t < x.samples; ++t) {
    const std::int64_t own = t / length + 3;
    const std::int64_t first = causal ? own - 3 : own - 1;
    std::vector<double> slips;
    for (const std::int64_t block : {first, first + 1}) {
      const double slip = std::remainder(mains(block + 1).phase - mains(block).phase - usual, 0.5);
      if (mains(block).size > 0 && mains(block + 1).size > 0 && std::abs(slip) < 0.03)
        slips.push_back(slip);
    }
    const double slip = slips.empty() ? 0 : (slips.front() + slips.back()) / 2;
    const std::int64_t nearest = causal ? own - 1 : own;
    const std::int64_t anchor = mains(nearest).size > 0       ? nearest
                                : mains(nearest - 1).size > 0 ? nearest - 1
                                                              : first + 2;
    const double place =
        static_cast<double>(t - (anchor - 3) * length) / static_cast<double>(length);
    const double phase = mains(anchor).phase + usual * place + slip * (place - 0.5);

    double size = mains(blocks[nearest] ? nearest : anchor).size;
    const std::int64_t off_middle = t % length - length / 2;
    const std::int64_t beside = off_middle < 0 ? own - 1 : own + 1;
    if (!causal && blocks[beside]) {
      size = std::lerp(size, mains(beside).size,
                       static_cast<double>(std::abs(off_middle)) / static_cast<double>(length));
    }
    for (int c = 0; counts(t) && c < x.channels; ++c) y(c, t) -= size * hum_at(hum, c, phase);
  }
  return y;
}

Marks with_artefacts(Marks marks, const Signals& x, const Signals& referenced,
                     const Artefacts& artefacts, bool causal) {
  for (std::int64_t t = 0; t < x.samples; ++t) {
    if (!is_artefact(x, referenced, artefacts, t)) continue;
    const SampleRange near =
        SampleRange{causal ? t : t - artefacts.margin, t + artefacts.margin + 1}.within(
            {0, x.samples});
    for (std::int64_t s = near.start; s < near.stop; ++s) marks[s] |= Blanked::artefact;
  }
  return marks;
}

}  // namespace oracle
}  // namespace spikefront::test
