#include "io/base/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

/// Calls `visit` with the place of each character that lies outside the strings.
template <class Visit>
void for_each_unquoted(std::string_view text, Visit visit) {
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      visit(at);
    } else if (text[at] == '\\') {
      ++at;
    }
  }
}

/// Comes before any tree is built: the library cannot free a tree once memory has run out.
void check_limits(std::string_view text, const fs::path& file) {
  int depth = 0;
  std::int64_t values = 1;
  for_each_unquoted(text, [&](std::size_t at) {
    const bool opens = text[at] == '[' || text[at] == '{';
    if (opens || text[at] == ',') ++values;
    if (text[at] == ']' || text[at] == '}') --depth;
    if (opens && ++depth > max_nesting) {
      fail(file, "is nested more than {} deep, the limit", max_nesting);
    }
  });
  require_room_to_parse(file, text, values);
}

/// Turns the `NaN` that Python writes into `null`.
std::string without_nan(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  std::size_t copied = 0;
  for_each_unquoted(text, [&](std::size_t at) {
    if (text[at] != 'N' || at < copied || !text.substr(at).starts_with("NaN")) return;
    result.append(text.substr(copied, at - copied)).append("null");
    copied = at + 3;
  });
  result.append(text.substr(copied));
  return result;
}

std::string dump(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

struct Json::Document {
  fs::path file;
  nlohmann::json root;
};

Json::Json(std::shared_ptr<const Document> document, const nlohmann::json& value, std::string place)
    : document_(std::move(document)), value_(&value), place_(std::move(place)) {}

Json Json::parse(std::string_view text, const fs::path& file) {
  check_limits(text, file);
  const auto document = std::make_shared<Document>();
  document->file = file;
  try {
    document->root = nlohmann::json::parse(without_nan(text));
  } catch (const nlohmann::json::exception& error) {
    // Without the library's error code in front, and the file's own bytes behind.
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find(']') + 1);
    fail(file, "is not valid JSON: {}", trim(reason.substr(0, reason.find("; last read"))));
  }
  return {document, document->root, ""};
}

bool Json::has(const std::string& key) const {
  const auto member = value_->find(key);
  return member != value_->end() && !member->is_null();
}

Json Json::operator[](const std::string& key) const {
  if (!value_->is_object()) reject("an object");
  std::string place = place_.empty() ? key : place_ + "." + key;
  if (!value_->contains(key)) fail(document_->file, "{} is missing", place);
  return {document_, value_->at(key), std::move(place)};
}

bool Json::is_null() const { return value_->is_null(); }

bool Json::is_string() const { return value_->is_string(); }

bool Json::is_array() const { return value_->is_array(); }

std::vector<Json> Json::elements() const {
  constexpr std::size_t longest = 1 << 20;
  if (!is_array()) reject("a list");
  if (value_->size() > longest) reject(fmt::format("a list of at most {} entries", longest));
  std::vector<Json> result;
  result.reserve(value_->size());
  for (const auto& element : *value_) {
    result.push_back({document_, element, fmt::format("{}[{}]", place_, result.size())});
  }
  return result;
}

double Json::number() const {
  if (value_->is_number()) return value_->get<double>();
  if (value_->is_boolean()) return value_->get<bool>() ? 1 : 0;
  const auto number = value_->is_string() ? parse_number(text()) : std::nullopt;
  if (!number) reject("a number");
  return *number;
}

std::int64_t Json::integer(std::int64_t lowest, std::int64_t highest) const {
  const double value = number();
  if (value != std::floor(value) || value < static_cast<double>(lowest) ||
      value > static_cast<double>(highest)) {
    reject(fmt::format("a whole number from {} to {}", lowest, highest));
  }
  return static_cast<std::int64_t>(value);
}

bool Json::boolean() const {
  if (!value_->is_boolean() && *value_ != 0 && *value_ != 1) reject("true or false");
  return number() != 0;
}

std::string Json::text() const {
  if (value_->is_string()) return value_->get<std::string>();
  if (!value_->is_number()) reject("text");
  return dump(*value_);
}

void Json::reject(std::string_view expected) const {
  std::string found = value_->is_string() ? excerpt(value_->get<std::string>()) : "an object";
  if (value_->is_array()) found = fmt::format("a list of {}", value_->size());
  if (value_->is_primitive() && !value_->is_string()) found = dump(*value_);
  fail(document_->file, "{} must be {}, but is {}", place_.empty() ? "its content" : place_,
       expected, found);
}

}  // namespace spikefront::io::internal
