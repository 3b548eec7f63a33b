#include "io/json/value.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text.hpp"

namespace spikefront::io::internal {
namespace {

/// Checks the nesting before any tree is built, and turns the `NaN` that Python writes into `null`.
std::string prepare(std::string_view text, const fs::path& file) {
  std::string result;
  result.reserve(text.size());
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string && c == '\\') {
      result += text.substr(i++, 2);
    } else if (!in_string && text.substr(i).starts_with("NaN")) {
      result += "null";
      i += 2;
    } else {
      result += c;
      if (c == '"') in_string = !in_string;
      if (!in_string && (c == '[' || c == '{')) ++depth;
      if (!in_string && (c == ']' || c == '}')) --depth;
      if (depth > max_nesting) fail(file, "is nested more than {} deep, the limit", max_nesting);
    }
  }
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
  const auto document = std::make_shared<Document>();
  document->file = file;
  try {
    document->root = nlohmann::json::parse(prepare(text, file));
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
