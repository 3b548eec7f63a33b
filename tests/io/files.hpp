#pragma once

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <spikefront/io/recording.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/json.hpp"
#include "support/option_name.hpp"

namespace spikefront::io::test {

namespace fs = std::filesystem;
using internal::Json;

/// Gives a test a folder of its own, whose name has a space and an accent.
class Files : public testing::Test {
 protected:
  Files();
  ~Files() override;

  /// Both make the folders that they need, and return the whole path.
  fs::path write(const fs::path& name, std::string_view bytes) const;
  fs::path write_zeros(const fs::path& name, std::int64_t bytes) const;

  fs::path folder;

 private:
  /// Messages name options as the program's do.
  const detail::OptionNaming::Rule by_flag_ = [](std::string_view flag, std::string_view) {
    return std::string(flag);
  };
  const detail::OptionNaming naming_{by_flag_};
};

/// A folder of its own for a test that also reads the public files in $SPIKEFRONT_TEST_DATA.
class PublicFiles : public Files {
 protected:
  void SetUp() override;

  /// Those at or below `below` whose names end in `ending`.
  std::vector<fs::path> find(const fs::path& below, std::string_view ending) const;

  fs::path data;
};

std::string read(const fs::path& file);
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// The bytes of an npy file with these entries in its header.
std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False");

std::string repeated(std::string_view text, int times);

/// With its byte-order mark.
std::string utf16(std::u16string_view text, bool big_endian);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Whether `action` throws `FileError`, or `std::invalid_argument`, with this in its message.
testing::AssertionResult fails(const std::function<void()>& action, std::string_view message);
testing::AssertionResult is_misuse(const std::function<void()>& action, std::string_view message);

testing::AssertionResult warns(const std::vector<std::string>& warnings, std::string_view message);

/// Lists like "3,17,40-47".
std::string columns_of(const std::vector<Column>& columns, Kind kind);
std::string bad_columns(const std::vector<Column>& columns);

/// Like "0:16,0 0:48,20 -": each column's shank and position, or "-" for none.
std::string sites_of(const std::vector<Column>& columns);

/// Like "0 1 -": each column's delay in so many parts of a sample, or "-" for none.
std::string delays_of(const std::vector<Column>& columns, int cycles);

/// Compares with whichever values an expected.json holds. Positions may differ by a constant.
void expect_as_published(const Recording& recording, const Json& expected);

}  // namespace spikefront::io::test
