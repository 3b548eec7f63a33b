#pragma once

#include <chrono>
#include <string>
#include <thread>

#include "cli/recordings.hpp"

namespace spikefront::test {

/// `out` holds an earlier result, and a file of the user's own.
class WithEarlierResult : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    succeed("simulate -o sim --columns 4 --seconds 1");
    succeed("detect sim -o out --csv");
    write_file("out/notes.txt", "mine");
    earlier = contents_of("out");
  }

  /// A run on a sparse file so long that it will not end by itself.
  static std::string endless_run() {
    write_file("long.bin", "");
    fs::resize_file("long.bin", std::uintmax_t{1} << 39);
    save_noise("noise.npy", {1, 1, 1, 1});
    return "detect long.bin --columns 4 --rate 30000 --noise noise.npy --chunk-ms 1000 "
           "--device cpu -o out --overwrite";
  }

  static bool starts_writing() {
    for (int tries = 0; tries < 6000; ++tries) {
      for (const auto& entry : fs::directory_iterator("out")) {
        if (fs::exists(entry.path() / "new/peaks.npy")) return true;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return false;
  }

  Contents earlier;
};

}  // namespace spikefront::test
