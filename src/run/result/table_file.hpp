#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <optional>
#include <span>
#include <string>

#include "run/base/files.hpp"
#include "run/result/result_folder.hpp"

namespace spikefront::run {

/// Records that go to `NAME.npy` as they come, and on request to `NAME.csv`. A `Row` has its fields
/// without padding, and `values()` to list them.
template <class Row>
class TableFile {
 public:
  TableFile(const ResultFolder& folder, const std::string& name)
      : npy_(folder.open(name + ".npy")) {
    if (!folder.wants(name + ".csv")) return;
    std::vector<std::string> fields;
    for (const io::NpyField& field : result_file(name + ".npy").npy_type())
      fields.push_back(field.name);
    csv_.emplace(folder / (name + ".csv"), File::Mode::create);
    append_text(fmt::format("{}\n", fmt::join(fields, ",")));
  }

  void append(std::span<const Row> rows) {
    npy_.append(rows);
    if (!csv_) return;
    std::string text;
    for (const Row& row : rows) {
      fmt::format_to(std::back_inserter(text), "{}\n", fmt::join(row.values(), ","));
    }
    append_text(text);
  }

  void close() {
    npy_.close();
    if (csv_) csv_->close();
  }

 private:
  void append_text(std::string_view text) {
    csv_->write(csv_bytes_, std::as_bytes(std::span(text)));
    csv_bytes_ += std::ssize(text);
  }

  io::NpyWriter npy_;
  std::optional<File> csv_;
  std::int64_t csv_bytes_ = 0;
};

}  // namespace spikefront::run
