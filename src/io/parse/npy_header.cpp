#include "io/parse/npy_header.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t longest_header = 65535;
constexpr std::size_t most_axes = 64;

/// Reads the Python dictionary that describes the array.
class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, const File& file) : rest_(text), file_(file) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string> keys;
    sequence("{", "}", [&] {
      const std::string key = string();
      if (!keys.insert(key).second) reject("a key that was not given before");
      expect(":");
      if (key == "descr") {
        header.type = type();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        sequence("(", ")", [&] { header.shape.push_back(length()); });
      } else {
        reject("descr, fortran_order or shape");
      }
    });
    if (keys.size() != 3 || header.type.empty()) reject("descr, fortran_order and shape");
    return header;
  }

 private:
  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject(token);
  }

  /// Items between brackets, with an optional comma after the last.
  template <class ReadItem>
  void sequence(std::string_view open, std::string_view close, ReadItem read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string string() {
    accept("u");  // Python 2
    const char quote = accept("'") ? '\'' : '"';
    if (quote == '"') expect("\"");
    const auto end = rest_.find(quote);
    if (end == std::string_view::npos) reject("a closing quote");
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::int64_t length() {
    rest_ = trim(rest_);
    const auto number = rest_.substr(0, rest_.find_first_not_of(digits));
    const auto value = parse_integer(number);
    if (!value) reject("a length");
    rest_.remove_prefix(number.size());
    accept("L");  // Python 2
    return *value;
  }

  std::string scalar() {
    std::string name = string();
    if (!parse_npy_scalar(name)) {
      fail(file_.path(), "holds values of type {}; save it as integers, float32 or float64",
           excerpt(name));
    }
    return name;
  }

  NpyType type() {
    if (!trim(rest_).starts_with('[')) return {{"", scalar()}};
    NpyType fields;
    sequence("[", "]", [&] {
      NpyField& field = fields.emplace_back();
      expect("(");
      field.name = string();
      expect(",");
      field.type = scalar();
      expect(")");
    });
    return fields;
  }

  [[noreturn]] void reject(std::string_view expected) const {
    fail(file_.path(), "has an npy header that cannot be read: expected {} before {}", expected,
         excerpt(rest_));
  }

  std::string_view rest_;
  const File& file_;
};

}  // namespace

std::string format_npy_type(const NpyType& type) {
  if (type.size() == 1 && type[0].name.empty()) return fmt::format("'{}'", type[0].type);
  std::vector<std::string> fields;
  for (const auto& [name, scalar] : type) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '\'' && c != '\\'; };
    detail::require(std::ranges::all_of(name, is_plain), "the field name {} is not plain ASCII",
                    excerpt(name));
    fields.push_back(fmt::format("('{}', '{}')", name, scalar));
  }
  return fmt::format("[{}]", fmt::join(fields, ", "));
}

std::optional<NpyScalar> parse_npy_scalar(std::string_view type) {
  const bool big_endian = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  if (type.empty()) return std::nullopt;
  const char kind = type[0];
  const std::int64_t bytes = parse_integer(type.substr(1)).value_or(0);
  const bool is_wide = bytes == 4 || bytes == 8;
  const bool is_known = ((kind == 'i' || kind == 'u') && (bytes == 1 || bytes == 2 || is_wide)) ||
                        (kind == 'f' && is_wide) || (kind == 'b' && bytes == 1) ||
                        (kind == 'V' && bytes >= 1 && bytes <= 64);
  if (!is_known) return std::nullopt;
  return NpyScalar{kind, static_cast<int>(bytes), big_endian};
}

std::int64_t element_bytes(const NpyType& type) {
  detail::require(!type.empty(), "an npy type needs at least one field");
  std::int64_t bytes = 0;
  for (const NpyField& field : type) {
    const auto scalar = parse_npy_scalar(field.type);
    detail::require(scalar.has_value(), "{} is not a numeric npy type", excerpt(field.type));
    bytes += scalar->bytes;
  }
  return bytes;
}

std::int64_t element_count(const std::vector<std::int64_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

bool starts_as_npy(const File& file) {
  return file.read_string(0, std::min(file.size(), std::ssize(magic))) == magic;
}

NpyHeader read_npy_header(const File& file) {
  const std::int64_t file_bytes = file.size();
  const std::string start = file.read_string(0, std::min<std::int64_t>(file_bytes, 12));
  if (start.size() < 12 || !start.starts_with(magic)) fail(file.path(), "is not an npy file");
  const auto byte = [&](int at) { return std::int64_t{static_cast<unsigned char>(start[at])}; };
  const auto version = byte(6);
  if (version < 1 || version > 3) fail(file.path(), "has the unknown npy version {}", version);

  const std::int64_t offset = version == 1 ? 10 : 12;
  std::int64_t length = byte(8) | byte(9) << 8;
  if (version > 1) length |= byte(10) << 16 | byte(11) << 24;
  if (length > longest_header) {
    fail(file.path(), "has a header of {} bytes, and the limit is {}", length, longest_header);
  }
  if (offset + length > file_bytes) fail(file.path(), "is cut short within its header");

  NpyHeader header = DictionaryParser(file.read_string(offset, length), file).parse();
  if (header.shape.size() > most_axes) fail(file.path(), "has more than {} axes", most_axes);
  header.data_offset = offset + length;
  // Empty axes are left out at first, so that no product of some of the lengths can overflow.
  header.data_bytes = element_bytes(header.type);
  for (const std::int64_t axis : header.shape) {
    if (axis > 0 && __builtin_mul_overflow(header.data_bytes, axis, &header.data_bytes)) {
      fail(file.path(), "has a shape too large for any file");
    }
  }
  if (std::ranges::count(header.shape, 0) > 0) header.data_bytes = 0;
  return header;
}

std::string format_npy_header(const NpyType& type, const std::vector<std::int64_t>& shape) {
  constexpr std::size_t most_digits = 19;
  constexpr std::size_t prefix_bytes = 10;
  constexpr std::size_t alignment = 64;
  std::string text =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}",
                  format_npy_type(type), fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  text.append(most_digits - fmt::formatted_size("{}", shape.front()), ' ');
  text.append(alignment - 1 - (prefix_bytes + text.size()) % alignment, ' ');
  text += '\n';
  detail::require(std::ssize(text) <= longest_header, "an npy header of {} bytes is too long",
                  text.size());
  std::string header(magic);
  header +=
      {'\1', '\0', static_cast<char>(text.size() & 0xFF), static_cast<char>(text.size() >> 8)};
  return header + text;
}

}  // namespace spikefront::io::internal
