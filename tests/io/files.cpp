#include "files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "io/base/text.hpp"

namespace spikefront::io::test {
namespace {

template <class Exception>
testing::AssertionResult throws(const std::function<void()>& action, std::string_view message) {
  try {
    action();
  } catch (const Exception& error) {
    return warns({error.what()}, message);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

std::string columns_where(const std::vector<Column>& columns,
                          const std::function<bool(const Column&)>& holds) {
  std::vector<int> found;
  for (int c = 0; c < std::ssize(columns); ++c) {
    if (holds(columns[c])) found.push_back(c);
  }
  return format_column_list(found);
}

std::string list_of(const Json& columns) {
  std::vector<int> list;
  for (const Json& column : columns.elements()) list.push_back(static_cast<int>(column.number()));
  return format_column_list(list);
}

void expect_sites(const std::vector<Column>& columns, const Json& expected) {
  const auto xs = expected["x"].elements();
  const auto ys = expected["y"].elements();
  const auto shanks = expected["shank"].elements();
  ASSERT_EQ(columns_of(columns, Kind::neural), fmt::format("0-{}", xs.size() - 1));
  ASSERT_TRUE(columns[0].position);
  const double dx = columns[0].position->x - xs[0].number();
  const double dy = columns[0].position->y - ys[0].number();
  for (std::size_t c = 0; c < xs.size(); ++c) {
    ASSERT_TRUE(columns[c].position) << "column " << c;
    ASSERT_EQ(columns[c].position->x - dx, xs[c].number()) << "column " << c;
    ASSERT_EQ(columns[c].position->y - dy, ys[c].number()) << "column " << c;
    ASSERT_EQ(columns[c].shank, shanks[c].number()) << "column " << c;
  }
}

}  // namespace

Files::Files() {
  std::string name = (fs::temp_directory_path() / "spikefront é-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw FileError(name, "cannot create it");
  folder = name;
}

Files::~Files() { fs::remove_all(folder); }

fs::path Files::write(const fs::path& name, std::string_view bytes) const {
  const fs::path file = folder / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

fs::path Files::write_zeros(const fs::path& name, std::int64_t bytes) const {
  const fs::path file = write(name, "");
  fs::resize_file(file, bytes);
  return file;
}

void PublicFiles::SetUp() {
  const char* path = std::getenv("SPIKEFRONT_TEST_DATA");
  if (path == nullptr || *path == '\0') GTEST_SKIP() << "SPIKEFRONT_TEST_DATA is not set";
  data = path;
}

std::vector<fs::path> PublicFiles::find(const fs::path& below, std::string_view ending) const {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(data / below)) {
    if (entry.path().string().ends_with(ending)) files.push_back(entry.path());
  }
  EXPECT_FALSE(files.empty()) << "no *" << ending << " in " << data / below;
  return files;
}

std::string read(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), std::string::npos) << from << " is not in the text";
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran) {
  const std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  return fmt::format("\x93NUMPY\1{0}{1}{0}{2}{3}", '\0', static_cast<char>(header.size()), header,
                     data);
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + std::u16string(text)) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

testing::AssertionResult fails(const std::function<void()>& action, std::string_view message) {
  return throws<FileError>(action, message);
}

testing::AssertionResult is_misuse(const std::function<void()>& action, std::string_view message) {
  return throws<std::invalid_argument>(action, message);
}

testing::AssertionResult warns(const std::vector<std::string>& warnings, std::string_view message) {
  const std::string all = fmt::to_string(fmt::join(warnings, "\n"));
  if (internal::contains(all, message)) return testing::AssertionSuccess() << all;
  return testing::AssertionFailure() << '"' << message << "\" is not in \"" << all << '"';
}

std::string columns_of(const std::vector<Column>& columns, Kind kind) {
  return columns_where(columns, [&](const Column& column) { return column.kind == kind; });
}

std::string bad_columns(const std::vector<Column>& columns) {
  return columns_where(columns, [](const Column& column) { return !column.good; });
}

std::string sites_of(const std::vector<Column>& columns) {
  std::vector<std::string> sites(columns.size());
  std::ranges::transform(columns, sites.begin(), [](const Column& c) {
    return c.position ? fmt::format("{}:{},{}", c.shank, c.position->x, c.position->y) : "-";
  });
  return fmt::to_string(fmt::join(sites, " "));
}

std::string delays_of(const std::vector<Column>& columns, int cycles) {
  std::vector<std::string> delays(columns.size());
  std::ranges::transform(columns, delays.begin(), [&](const Column& c) {
    return c.delay ? fmt::format("{:.9g}", *c.delay * cycles) : "-";
  });
  return fmt::to_string(fmt::join(delays, " "));
}

void expect_as_published(const Recording& recording, const Json& expected) {
  const auto& columns = recording.columns;
  for (const char* doubt : {"unknown", "--probe", "--radius", "gap"}) {
    EXPECT_FALSE(warns(recording.warnings, doubt));
  }
  if (expected.has("columns")) {
    EXPECT_EQ(recording.column_count(), expected["columns"].number());
    EXPECT_EQ(recording.sample_rate, expected["sample_rate"].number());
  }
  if (expected.has("sync_columns")) {
    EXPECT_EQ(columns_of(columns, Kind::sync), list_of(expected["sync_columns"]));
  }
  if (expected.has("bad_columns")) {
    EXPECT_EQ(bad_columns(columns), list_of(expected["bad_columns"]));
  }
  for (const char* key : {"gain", "gain_uv"}) {
    for (const Column& column : columns) {
      if (!expected.has(key) || column.kind == Kind::sync) continue;
      ASSERT_DOUBLE_EQ(column.gain, expected[key].number());
      ASSERT_EQ(column.unit, column.kind == Kind::neural ? Unit::microvolts : Unit::volts);
    }
  }
  if (expected.has("x")) expect_sites(columns, expected);
}

}  // namespace spikefront::io::test
