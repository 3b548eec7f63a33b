#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/file.hpp"
#include "io/open/stream.hpp"

namespace spikefront::io::internal {

/// A value like "(1,2,480)(0:0:0:1)(0:1:0:1)": a header and entries, each split into its fields.
struct MetaTable {
  using Fields = std::vector<std::string_view>;

  std::string key;
  Fields header;
  std::vector<Fields> entries;
};

/// The `key=value` lines of a SpikeGLX .meta file. Keys are matched without their `~`, in any case,
/// and an empty value counts as absent. A malformed value throws `FileError` when it is asked for.
class Meta {
 public:
  explicit Meta(fs::path file);
  Meta(const Meta&) = delete;  // Values point into the text.
  Meta& operator=(const Meta&) = delete;

  const fs::path& file() const { return file_; }
  bool has(std::string_view key) const { return !text(key).empty(); }
  std::string_view text(std::string_view key) const;

  /// The values of all keys that begin and end so.
  std::vector<std::string_view> texts(std::string_view prefix, std::string_view suffix) const;

  std::optional<double> number(std::string_view key) const;
  std::optional<double> positive(std::string_view key) const;

  /// `size` channel counts, as in "384,0,1".
  std::vector<int> counts(std::string_view key, std::size_t size) const;

  /// The channels of a list like "0:383,768", ascending. Empty for "all".
  std::vector<int> channels(std::string_view key) const;

  MetaTable table(std::string_view key) const;
  double number(const MetaTable& table, const MetaTable::Fields& fields, std::size_t field) const;
  int index(const MetaTable& table, const MetaTable::Fields& fields, std::size_t field) const;

  [[noreturn]] void reject(std::string_view key, std::string_view expected) const;

 private:
  fs::path file_;
  std::string content_;
  std::map<std::string, std::string_view> values_;
};

/// Fills in the gains, positions, delays and unused sites of a probe's first `ap + lf` columns.
void describe_imec_sites(const Meta& meta, int ap, int lf, Description& description);

/// Notes the steps that CatGT has applied, and changes the delays to what it has left of them.
/// Returns how often it has processed the samples.
int apply_catgt_history(const Meta& meta, Recording& recording);

}  // namespace spikefront::io::internal
