#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <vector>

#include "folder.hpp"
#include "tuning/cache.hpp"

namespace spikefront::test {
namespace {

namespace fs = std::filesystem;
using namespace detail;

const std::string header = "spikefront tuning cache, format 1\n";
const std::string sound_line = "1 median float time_major 512 524288 1 256 4 32 NVIDIA H100\n";
const CacheEntries sound_entry{
    {{1, "NVIDIA H100", {"median", 4, Layout::time_major, 9, 19}}, {256, 4, 32}}};

CacheEntries entry_for(int number, int version = 1) {
  const SizeClass size{"noise", 8, Layout::channel_major, 0, 62};
  return {{{version, "card " + std::to_string(number), size}, {.tile = number}}};
}

pid_t start_process(const std::function<bool()>& body) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(body() ? 0 : 1);
  return child;
}

bool succeeds(pid_t child) {
  int status = -1;
  return child > 0 && ::waitpid(child, &status, 0) == child && status == 0;
}

TEST(TuningCache, SizesShareAClassUpToAPowerOfTwo) {
  const auto size = [](int channels, std::int64_t samples) {
    return class_of({&TuningOf<Host>::mean, 4, Layout::time_major, channels, samples});
  };
  EXPECT_EQ(size(257, 262145), size(512, 524288));
  EXPECT_NE(size(512, 1000), size(513, 1000));
  EXPECT_NE(size(4, 1024), size(4, 1025));
  EXPECT_EQ(size(1, 0), size(1, 1));
  EXPECT_EQ(size(1, INT64_MAX).sample_bits, 62);
}

TEST(TuningCache, ReadsFormatOneAndWhatItWrites) {
  EXPECT_EQ(parse_cache(header + sound_line), sound_entry);
  CacheEntries entries = sound_entry;
  entries.merge(entry_for(-7, 2));
  EXPECT_EQ(parse_cache(format_cache(entries)), entries);
}

TEST(TuningCache, ADamagedLineCostsOnlyItself) {
  for (const char* damaged :
       {"\n", "1 median\n", "\xff\xfe\x01\n", "1 me@n float time_major 512 1024 0 0 0 0 card\n",
        "1 mean half time_major 512 1024 0 0 0 0 card\n",
        "1 mean float diagonal 512 1024 0 0 0 0 card\n",
        "1 mean float time_major 384 1024 0 0 0 0 card\n",
        "1 mean float time_major -1 1024 0 0 0 0 card\n",
        "1 mean float time_major 512 1024 0 99999999999 0 0 card\n",
        "1 mean float time_major 512 1024 0 0 0 0\n"}) {
    std::string contents = header + damaged;
    contents += sound_line;
    EXPECT_EQ(parse_cache(contents), sound_entry) << damaged;
  }
}

TEST(TuningCache, KeepsTheChoicesOfOperationsThatItLacks) {
  const CacheEntries entries = parse_cache(header + "1 later float time_major 4 8 0 0 0 2 card\n");
  ASSERT_EQ(entries.size(), 1U);
  EXPECT_EQ(parse_cache(format_cache(entries)), entries);
}

TEST(TuningCache, AFileCutAnywhereGivesNoWrongEntry) {
  const std::string whole = header + sound_line;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(parse_cache(whole.substr(0, size)).empty()) << size;
  }
}

TEST(TuningCache, AnotherFormatIsIgnored) {
  EXPECT_TRUE(parse_cache("spikefront tuning cache, format 2\n" + sound_line).empty());
}

TEST(TuningCache, AnyDeviceNameFitsALine) {
  EXPECT_EQ(as_device_key("  Xeon\xc2\xae  Gold\n6130 "), "Xeon Gold 6130");
  EXPECT_EQ(as_device_key(""), "unknown");
}

TEST(TuningCache, AnUpdateKeepsOtherEntriesAndReplacesItsOwn) {
  const CacheFolder folder;
  const fs::path file = folder.path() / "new" / "folders" / "cache";
  CacheEntries expected = sound_entry;
  ASSERT_TRUE(update_cache(file, expected));
  ASSERT_TRUE(update_cache(file, entry_for(1)));
  expected.begin()->second.tile = 64;
  ASSERT_TRUE(update_cache(file, expected));
  expected.merge(entry_for(1));
  EXPECT_EQ(read_cache(file), expected);
}

TEST(TuningCache, AnUpdateRepairsADamagedFile) {
  const CacheFolder folder;
  for (const std::string& junk : {std::string(100, '\0'), header + std::string(1 << 21, 'x')}) {
    folder.write(junk);
    EXPECT_TRUE(read_cache(folder.file()).empty());
    EXPECT_TRUE(update_cache(folder.file(), sound_entry));
    EXPECT_EQ(read_cache(folder.file()), sound_entry);
  }
}

TEST(TuningCache, AFullCacheForgetsOldKernelsFirst) {
  const CacheFolder folder;
  CacheEntries entries = entry_for(0, 1);
  for (int i = 1; entries.size() < max_cache_entries; ++i) entries.merge(entry_for(i, 2));
  ASSERT_TRUE(update_cache(folder.file(), entries));
  ASSERT_TRUE(update_cache(folder.file(), entry_for(0, 2)));
  entries.erase(entry_for(0, 1).begin()->first);
  entries.merge(entry_for(0, 2));
  EXPECT_TRUE(read_cache(folder.file()) == entries);
}

TEST(TuningCache, APipeOrAFolderInItsPlaceReadsAsEmpty) {
  const CacheFolder folder;
  ASSERT_EQ(::mkfifo(folder.file().c_str(), 0600), 0);
  EXPECT_TRUE(read_cache(folder.file()).empty());
  fs::remove(folder.file());
  fs::create_directory(folder.file());
  EXPECT_TRUE(read_cache(folder.file()).empty());
  EXPECT_FALSE(update_cache(folder.file(), sound_entry));
}

TEST(TuningCache, AReadOnlyCacheIsReadAndLeftAlone) {
  const CacheFolder folder;
  folder.write(header + sound_line);
  ASSERT_EQ(::chmod(folder.file().c_str(), 0444), 0);
  ASSERT_EQ(::chmod(folder.path().c_str(), 0555), 0);
  EXPECT_TRUE(succeeds(start_process([&] {
    constexpr uid_t nobody = 65534;  // No permission stops root.
    return (::geteuid() != 0 || ::setuid(nobody) == 0) &&
           !update_cache(folder.file(), entry_for(1)) && read_cache(folder.file()) == sound_entry;
  })));
  ASSERT_EQ(::chmod(folder.path().c_str(), 0700), 0);
}

TEST(TuningCache, ParallelProcessesLoseNothing) {
  constexpr int writers = 6;
  constexpr int updates = 8;
  const CacheFolder folder;
  std::vector<pid_t> children(writers);
  for (int writer = 0; writer < writers; ++writer) {
    children[writer] = start_process([&] {
      for (int i = writer * updates; i < (writer + 1) * updates; ++i) {
        if (!update_cache(folder.file(), entry_for(i))) return false;
        if (!read_cache(folder.file()).contains(entry_for(i).begin()->first)) return false;
      }
      return true;
    });
  }
  for (const pid_t child : children) EXPECT_TRUE(succeeds(child));
  EXPECT_EQ(std::ssize(read_cache(folder.file())), writers * updates);
  // The cache and its lock, and no draft.
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST(TuningCache, TheFolderComesFromTheOptionsOrTheEnvironment) {
  const Variable own("SPIKEFRONT_CACHE", "/own");
  const Variable xdg("XDG_CACHE_HOME", "/xdg");
  const Variable home("HOME", "/home/ada");
  EXPECT_EQ(tuning_cache_file({.cache_folder = "/given"}), "/given/tuning-1.txt");
  EXPECT_EQ(tuning_cache_file(), "/own/tuning-1.txt");
  const Variable empty_own("SPIKEFRONT_CACHE", "");
  EXPECT_EQ(tuning_cache_file(), "/xdg/spikefront/tuning-1.txt");
  const Variable relative_xdg("XDG_CACHE_HOME", "xdg");
  EXPECT_EQ(tuning_cache_file(), "/home/ada/.cache/spikefront/tuning-1.txt");
  const Variable no_home("HOME", nullptr);
  EXPECT_EQ(tuning_cache_file(), "");
}

}  // namespace
}  // namespace spikefront::test
