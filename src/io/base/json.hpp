#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// A value in a JSON file. Asking for what it does not hold throws a `FileError` that says where,
/// as in `channels[3].gain`. It keeps the costly parser in one translation unit.
class Json {
 public:
  static Json parse(std::string_view text, const fs::path& file);
  static Json read(const fs::path& file) { return parse(read_metadata_text(file), file); }

  /// Whether this is an object with that member, and the member is not null.
  bool has(const std::string& key) const;
  Json operator[](const std::string& key) const;

  bool is_null() const;
  bool is_string() const;
  bool is_array() const;
  std::vector<Json> elements() const;

  double number() const;
  std::int64_t integer(std::int64_t lowest, std::int64_t highest) const;
  bool boolean() const;

  /// A string, or a number as it would be written.
  std::string text() const;

  /// The text of a member, or "" if there is none.
  std::string text_of(const std::string& key) const { return has(key) ? (*this)[key].text() : ""; }

  const nlohmann::json& value() const { return *value_; }

  /// Throws "FILE: PLACE must be `expected`, but is VALUE".
  [[noreturn]] void reject(std::string_view expected) const;

 private:
  struct Document;

  Json(std::shared_ptr<const Document> document, const nlohmann::json& value, std::string place);

  std::shared_ptr<const Document> document_;
  const nlohmann::json* value_;
  std::string place_;
};

}  // namespace spikefront::io::internal
