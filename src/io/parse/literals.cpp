#include "io/parse/literals.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

using Value = PythonValue;
using Type = Value::Type;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_in_name(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.';
}

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, " "), word) > 0;
}

Value number_value(double number) { return {.type = Type::number, .number = number}; }

/// Thrown at whatever is not data, and caught for each statement.
struct NotData {};

class Parser {
 public:
  Parser(std::string_view text, const fs::path& file) : text_(text), file_(file) {}

  PythonFile parse() {
    require_room_to_parse(file_, text_, 0);
    // Past so many statements of code, the file is not worth reading on.
    for (int patience = 100; patience > 0 && at_ < text_.size();) {
      try {
        statement();
      } catch (const NotData&) {
        pass_over_code();
        --patience;
      }
    }
    return std::move(result_);
  }

 private:
  char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  bool at_line_end() const { return peek() == '\n' || peek() == '\r'; }
  std::string_view rest() const { return text_.substr(at_); }

  void skip_to_line_end() {
    while (!at_line_end()) ++at_;
  }

  /// Passes blanks and comments, and within brackets line ends too.
  void skip_blanks() {
    while (at_ < text_.size()) {
      if (peek() == '#') {
        skip_to_line_end();
      } else if (rest().starts_with("\\\r\n")) {
        at_ += 3;
      } else if (rest().starts_with("\\\n")) {
        at_ += 2;
      } else if (peek() == ' ' || peek() == '\t' || (depth_ > 0 && at_line_end())) {
        ++at_;
      } else {
        return;
      }
    }
  }

  bool accept(char token) {
    skip_blanks();
    if (peek() != token) return false;
    ++at_;
    return true;
  }

  void expect(char token) {
    if (!accept(token)) throw NotData{};
  }

  /// A name with any dots in it, or "".
  std::string_view name() {
    skip_blanks();
    const std::size_t start = at_;
    while (is_in_name(peek())) ++at_;
    return text_.substr(start, at_ - start);
  }

  void statement() {
    const bool is_indented = (peek() == ' ' || peek() == '\t') && in_block_;
    skip_blanks();
    if (!at_line_end()) {
      const std::size_t start = at_;
      const std::string target(name());
      if (!target.empty() && accept('=')) {
        assign(target, is_indented);
      } else if (target == "import" && name() == "numpy") {
        if (name() == "as") name();
      } else {
        at_ = start;
        if (expression().type != Type::text) throw NotData{};  // A string alone is a comment.
      }
      in_block_ = is_indented;
    }
    end_statement();
    if (at_ < text_.size()) ++at_;
  }

  void end_statement() {
    skip_blanks();
    if (!at_line_end() && peek() != ';') throw NotData{};
  }

  /// Whether an indented assignment takes place depends on the code above it.
  void assign(const std::string& target, bool is_conditional) {
    charge(1);
    try {
      Value value = expression();
      end_statement();
      if (is_conditional || contains(target, ".")) throw NotData{};
      result_.variables[target] = std::move(value);
    } catch (const NotData&) {
      result_.variables[target].reset();
      throw;
    }
  }

  void pass_over_code() {
    if (result_.first_code.empty()) {
      const std::string_view before = text_.substr(0, at_);
      const std::string_view line = text_.substr(before.find_last_of("\r\n") + 1);
      const auto word = std::min(before.find_last_of(" \t\r\n") + 1, at_);
      const std::string_view shown = line.find_first_of("\r\n") > 60 ? text_.substr(word) : line;
      result_.first_code = fmt::format("line {}, {}", 1 + std::ranges::count(before, '\n'),
                                       excerpt(trim(shown.substr(0, shown.find_first_of("\r\n")))));
    }
    skip_to_line_end();
    depth_ = 0;
    in_block_ = true;
  }

  Value expression() {
    Value value = term();
    while (value.type == Type::list && accept('+')) {
      Value more = term();
      // NumPy adds arrays element by element.
      if (more.type != Type::list || has_arrays_) throw NotData{};
      std::ranges::move(more.items, std::back_inserter(value.items));
    }
    return value;
  }

  Value term() {
    charge(1);
    if (accept('[')) return items(']');
    if (accept('{')) return dictionary();
    if (accept('(')) {
      bool has_comma = false;
      Value tuple = items(')', &has_comma);
      return tuple.items.size() == 1 && !has_comma ? std::move(tuple.items[0]) : std::move(tuple);
    }
    const double sign = accept('-') ? -1 : 1;
    if (sign > 0) accept('+');
    skip_blanks();
    Value value = is_digit(peek()) || peek() == '.' ? number() : named();
    if (sign < 0 && value.type != Type::number) throw NotData{};
    value.number *= sign;
    return value;
  }

  /// Reads what stands between commas up to the closing bracket, and returns whether there was one.
  template <class ReadItem>
  bool sequence(char close, ReadItem read_item) {
    if (++depth_ > max_nesting) fail(file_, "is nested more than {} deep, the limit", max_nesting);
    bool has_comma = false;
    while (!accept(close)) {
      read_item();
      if (!accept(',')) {
        expect(close);
        break;
      }
      has_comma = true;
    }
    --depth_;
    return has_comma;
  }

  Value items(char close, bool* has_comma = nullptr) {
    Value list{.type = Type::list};
    const bool comma = sequence(close, [&] { list.items.push_back(expression()); });
    if (has_comma != nullptr) *has_comma = comma;
    return list;
  }

  Value dictionary() {
    Value value{.type = Type::dictionary};
    sequence('}', [&] {
      value.keys.push_back(expression());
      expect(':');
      value.items.push_back(expression());
    });
    return value;
  }

  Value number() {
    std::string word(name());
    if ((word.ends_with('e') || word.ends_with('E')) && (peek() == '-' || peek() == '+')) {
      word += text_[at_++];
      word += name();
    }
    if (word.ends_with('L')) word.pop_back();  // Python 2
    std::erase(word, '_');
    const auto value = parse_number(word);
    // In Python 2, 010 is 8.
    const bool is_octal = word.starts_with('0') && parse_integer(word) >= 10;
    if (!value || is_octal) throw NotData{};
    return number_value(*value);
  }

  Value string() {
    const std::string triple(3, peek());
    const std::string_view quote = rest().substr(0, rest().starts_with(triple) ? 3 : 1);
    at_ += quote.size();
    const std::size_t start = at_;
    while (peek() != quote[0] || !rest().starts_with(quote)) {
      if (at_ == text_.size() || (quote.size() == 1 && at_line_end())) throw NotData{};
      at_ = std::min(at_ + (peek() == '\\' ? 2 : 1), text_.size());
    }
    Value value{.type = Type::text, .text = std::string(text_.substr(start, at_ - start))};
    at_ += quote.size();
    return value;
  }

  Value named() {
    std::string_view word = name();
    if ((peek() == '\'' || peek() == '"') && (word.empty() || is_one_of(word, "r u b R"))) {
      return string();
    }
    if (word == "None") return {};
    if (word == "True" || word == "False") return number_value(word == "True" ? 1 : 0);
    const auto variable = result_.variables.find(std::string(word));
    if (variable != result_.variables.end() && variable->second) {
      charge_copy(*variable->second, depth_);
      return *variable->second;
    }
    if (word.starts_with("np.") || word.starts_with("numpy."))
      word.remove_prefix(word.find('.') + 1);
    if (word == "nan") return number_value(std::numeric_limits<double>::quiet_NaN());
    return call(word);
  }

  Value call(std::string_view function) {
    if (function == "dict") return keywords();
    const bool is_range = is_one_of(function, "range xrange arange");
    const bool keeps_list = is_one_of(function, "list tuple array");
    const bool keeps_whole = is_one_of(function, "int int16 int32 int64 uint16 uint32 uint64");
    if (!is_range && !keeps_list && !keeps_whole && !is_one_of(function, "float float32 float64")) {
      throw NotData{};
    }
    has_arrays_ = has_arrays_ || function == "array" || function == "arange";
    expect('(');
    std::vector<Value> arguments = items(')').items;
    if (is_range) return range(arguments);
    if (arguments.size() != 1 || arguments[0].type != (keeps_list ? Type::list : Type::number) ||
        (keeps_whole && !is_whole(arguments[0]))) {
      throw NotData{};
    }
    return std::move(arguments[0]);
  }

  /// The arguments of `dict(a=1, b=2)`.
  Value keywords() {
    Value value{.type = Type::dictionary};
    expect('(');
    sequence(')', [&] {
      value.keys.push_back({.type = Type::text, .text = std::string(name())});
      expect('=');
      value.items.push_back(expression());
    });
    return value;
  }

  static bool is_whole(const Value& value) {
    return value.type == Type::number && value.number == std::floor(value.number) &&
           std::abs(value.number) <= 1e15;
  }

  Value range(const std::vector<Value>& arguments) {
    const std::size_t given = arguments.size();
    if (given < 1 || given > 3 || !std::ranges::all_of(arguments, is_whole)) throw NotData{};
    const double start = given > 1 ? arguments[0].number : 0;
    const double stop = arguments[given > 1 ? 1 : 0].number;
    const double step = given > 2 ? arguments[2].number : 1;
    if (step == 0) throw NotData{};
    const auto count = static_cast<std::int64_t>(std::max(0.0, std::ceil((stop - start) / step)));
    charge(count);
    Value list{.type = Type::list};
    list.items.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) {
      list.items.push_back(number_value(start + step * static_cast<double>(i)));
    }
    return list;
  }

  /// Counts values as they are made, since a range or a variable can stand for any number of them.
  void charge(std::int64_t values) {
    constexpr std::int64_t between_checks = 4096;
    const std::int64_t before = std::exchange(values_, values_ + values);
    if (before / between_checks != values_ / between_checks)
      require_room_to_parse(file_, text_, values_);
  }

  void charge_copy(const Value& value, int depth) {
    if (depth > max_nesting) fail(file_, "is nested more than {} deep, the limit", max_nesting);
    charge(1 + std::ssize(value.text) / 64);
    for (const Value& key : value.keys) charge_copy(key, depth + 1);
    for (const Value& item : value.items) charge_copy(item, depth + 1);
  }

  std::string_view text_;
  const fs::path& file_;
  std::size_t at_ = 0;
  int depth_ = 0;            ///< How many brackets are open.
  bool in_block_ = false;    ///< Whether an indented line would belong to code.
  bool has_arrays_ = false;  ///< Whether any list so far is a NumPy array.
  std::int64_t values_ = 0;
  PythonFile result_;
};

}  // namespace

const PythonValue* PythonValue::find(std::string_view key) const {
  for (std::size_t i = keys.size(); i-- > 0;) {
    if (keys[i].type == Type::text && keys[i].text == key) return &items[i];
  }
  return nullptr;
}

PythonFile parse_python_literals(std::string_view text, const fs::path& file) {
  return Parser(text, file).parse();
}

std::optional<PythonValue> parse_python_value(std::string_view text, const fs::path& file) {
  PythonFile parsed = parse_python_literals(fmt::format("value = {}", trim(text)), file);
  return std::move(parsed.variables["value"]);
}

}  // namespace spikefront::io::internal
