// With no flags, cleaning mends each kind of array, and leaves a sound recording as it is.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "cli/arrays.hpp"

namespace spikefront::test {
namespace {

using Changes = std::map<std::string, std::function<void(ArrayRecording&)>>;

Changes harmless_changes() {
  return {{"coarse steps", [](ArrayRecording& r) { r.array.step = 14; }},
          {"a giant neuron", [](ArrayRecording& r) { r.add_neuron(1, 800, 90); }},
          {"a wire that clips", [](ArrayRecording& r) { r.add_neuron(1, 1e4 * r.array.step, 12); }},
          {"a neuron at 50 Hz", [](ArrayRecording& r) { r.add_neuron(1, 250, 50, 0.02); }},
          {"a crowd", [](ArrayRecording& r) {
             for (int i = 0; i < 10; ++i) r.add_neuron(3, 150, 25);
           }}};
}

void replace_channel(ArrayRecording& r, int channel, double noise) {
  r.x.fill(channel, 0, r.samples(), 0);
  r.add_noise(channel, noise);
  r.faulty.insert(channel);
}

/// Calls `change(interval)` for some that are `length` seconds long.
template <class Change>
void disturb(ArrayRecording& r, int count, double length, Change change) {
  for (int i = 0; i < count; ++i) {
    const std::int64_t start = r.at((i + r.uniform(0.2, 0.5)) * r.seconds / count);
    change(r.disturbed.emplace_back(SampleRange{start, start + r.at(length)}));
  }
}

Changes faults_of_any_array() {
  return {{"dead and noisy",
           [](ArrayRecording& r) { replace_channel(r, 1, 1.2), replace_channel(r, 3, 70); }},
          {"turns noisy", [](ArrayRecording& r) { r.add_noise(3, 60, r.at(1.7)), r.faulty = {3}; }},
          {"stuck",
           [](ArrayRecording& r) { r.x.fill(1, r.at(1.6), r.samples(), 1e5), r.faulty = {1}; }},
          {"buzz", [](ArrayRecording& r) { r.add_buzz(60); }},
          {"buzz that stops",
           [](ArrayRecording& r) { r.add_buzz(50, 2), r.excused = {r.at(1.95), r.at(2.05)}; }},
          {"saturation",
           [](ArrayRecording& r) {
             disturb(r, 5, 0.02, [&](SampleRange range) {
               for (int c = 0; c < r.channels() / r.array.shanks; ++c)
                 r.x.fill(c, range.start + c, range.stop, -1500);
             });
           }},
          {"lost frames",
           [](ArrayRecording& r) {
             disturb(r, 30, 0.0004, [&](SampleRange range) {
               for (int c = 0; c < r.channels(); ++c) r.x.fill(c, range.start, range.stop, 0);
             });
           }},
          {"lines", [](ArrayRecording& r) {
             disturb(r, 3, 0.5, [&](SampleRange range) {
               for (int c = 0; c < r.channels(); ++c) {
                 const double slope =
                     (r.x(range.stop, c) - r.x(range.start, c)) / static_cast<double>(range.size());
                 for (auto t = range.start + 1; t < range.stop; ++t)
                   r.x(t, c) = r.x(t - 1, c) + slope;
               }
             });
           }}};
}

void add_licks(ArrayRecording& r) {
  const Numbers gains = r.pickup(0.5);
  disturb(r, 20, 0.0006,
          [&](SampleRange range) { r.add_wave(Numbers(range.size(), -500), gains, range.start); });
}

void add_pops(ArrayRecording& r) {
  Numbers gains(r.channels());
  Numbers wave(r.at(0.03));
  for (int i = 0; i < std::ssize(wave); ++i) wave[i] = std::exp(-200 * i / r.array.rate);
  for (int pop = 0; pop < 30; ++pop) {
    gains[1] = (pop % 3 == 0 ? -1 : 1) * r.uniform(300, 800);
    r.add_wave(wave, gains, r.at(r.uniform(0, r.seconds)));
  }
  r.faulty = {1};
}

std::set<int> dropped_in(const fs::path& result) {
  std::set<int> dropped;
  const Numbers noise = load(result / "noise.npy");
  for (int c = 0; c < std::ssize(noise); ++c) {
    if (std::isnan(noise[c])) dropped.insert(c);
  }
  return dropped;
}

class AnyArray : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  static ArrayRecording sound() { return {array_named(GetParam()), 1}; }
  static Outcome detect(const std::string& arguments, const std::string& folder) {
    return succeed("detect --locate none --overwrite -o " + folder + arguments);
  }
};

TEST_P(AnyArray, ASoundRecordingGivesThePeaksThatItDoesWithNoCleaning) {
  const ArrayRecording plain = sound();
  for (const auto& [name, change] : harmless_changes()) {
    ArrayRecording recording = plain;
    change(recording);
    const std::string arguments = recording.save();
    const Outcome outcome = detect(arguments, "cleaned");
    EXPECT_FALSE(holds(outcome.out, "Cleaning") || holds(outcome.out, "Blanked"))
        << name << outcome.out;
    detect(arguments + "--no-clean", "plain");
    EXPECT_TRUE(read_file("cleaned/peaks.npy") == read_file("plain/peaks.npy")) << name;
  }
}

TEST_P(AnyArray, EachFaultIsMended) {
  const ArrayRecording plain = sound();
  Changes faults = faults_of_any_array();
  if (plain.array.is_wide) faults["licks"] = add_licks;
  if (plain.array.pitch <= 25) faults["pops"] = add_pops;
  detect(plain.save(), "sound");
  const auto [recall, false_peaks] = plain.score("sound");
  EXPECT_GT(recall, 0.95);
  for (const auto& [name, change] : faults) {
    ArrayRecording recording = plain;
    change(recording);
    const Outcome outcome = detect(recording.save(), "out");
    EXPECT_TRUE(holds(outcome.out, recording.disturbed.empty() ? "Cleaning" : "Blanked")) << name;
    EXPECT_EQ(dropped_in("out"), recording.faulty) << name;
    EXPECT_GE(recording.score("out").recall, recall - 0.03) << name;
    EXPECT_LE(recording.score("out").false_peaks, false_peaks + 6) << name;
    EXPECT_EQ(json_at("out/run.json", "/settings/reference"),
              json_at("sound/run.json", "/settings/reference"));
  }
}

INSTANTIATE_TEST_SUITE_P(, AnyArray,
                         testing::Values("tetrode", "tetrodes", "linear", "utah", "mea"),
                         [](const auto& array) { return array.param; });

class AnyUnit : public ProgramTest {};

TEST_F(AnyUnit, RescalingAFileOrStoringItInVoltsChangesNoDecision) {
  ArrayRecording recording({"", 4, 2, 2, 15, 24414.06, 0.5, true}, 2);
  add_licks(recording);
  for (const char* fault : {"buzz", "dead and noisy", "saturation", "lines", "lost frames"})
    faults_of_any_array()[fault](recording);
  const auto decisions = [&](const std::string& dtype, double scale) {
    const Outcome outcome = succeed("detect --overwrite -o out" + recording.save(dtype, scale));
    const std::size_t end = outcome.out.find('\n');
    return std::tuple(outcome.out.substr(0, end), load("out/blanked.npy"),
                      load("out/peaks.npy", "sample_index"));
  };
  const auto expected = decisions("int16", 1);
  EXPECT_EQ(get<0>(expected),
            "Cleaning drops column 1 (dead) and column 3 (noisy); subtracts 60 Hz mains hum.");
  EXPECT_GT(get<1>(expected).size(), 40);
  for (const auto& [dtype, scale] :
       {std::pair("int16", 4), {"int32", 1000}, {"float32", 1}, {"float64", 1}}) {
    EXPECT_EQ(decisions(dtype, scale), expected) << dtype;
  }
}

}  // namespace
}  // namespace spikefront::test
