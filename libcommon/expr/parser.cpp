#include "expr/parser.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <functional>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "expr/functions.hpp"
#include "expr/unit_slips.hpp"

namespace coldfield::expr {
namespace {

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }
bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_continuation_byte(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

// Recursive descent, from the loosest operator to the tightest.
class Parser {
 public:
  Parser(const std::string& text, Scope scope, bool refuses_slips = false)
      : text_(text), scope_(std::move(scope)), refuses_slips_(refuses_slips) {}

  // Runs one rule over the whole text.
  template <class Rule>
  auto whole(Rule rule) {
    if (text_.size() > max_formula_length)
      fail("a formula may have at most ", max_formula_length, " characters");
    try {
      auto result = (this->*rule)();
      accept(";");
      if (peek() != '\0' || at_ < text_.size()) unexpected("an operator such as + or *");
      return result;
    } catch (const Error& error) {
      fail(error.what(), location());
    }
  }

  Value block() {
    if (!definition_follows()) return disjunction();
    const Scope outer = scope_;
    definitions();
    const Value result = disjunction();
    scope_ = outer;
    return result;
  }

  std::vector<std::string> definitions() {
    if (!definition_follows()) unexpected("a definition such as a=2");
    std::vector<std::string> names;
    do {
      const std::size_t start = at_;
      names.push_back(word());
      accept("=");
      const Value value = disjunction();
      blaming(start, [&] { scope_.define(names.back(), value); });
    } while (accept(";") && definition_follows());
    return names;
  }

  const Scope& scope() const { return scope_; }

 private:
  static Expression truth(const Value& a) { return 1.0 - falsity(a); }
  static Expression falsity(const Value& a) {
    return Expression::make(Op::equal, {a.real("a condition"), 0.0});
  }

  Value disjunction() {
    Value result = conjunction();
    while (accept("||")) result = {1.0 - falsity(result) * falsity(conjunction())};
    return result;
  }

  Value conjunction() {
    Value result = comparison();
    while (accept("&&")) result = {truth(result) * truth(comparison())};
    return result;
  }

  // As on paper, a < b < c means a < b and b < c.
  Value comparison() {
    Value left = sum();
    std::optional<Expression> all;
    for (std::string_view sign; !(sign = accept_any({"<=", ">=", "==", "!=", "<", ">"})).empty();) {
      const Value right = sum();
      if (refuses_slips_) refuse_bare_length(left, right);
      std::vector operands{left.real("a comparison"), right.real("a comparison")};
      if (sign[0] == '>') std::swap(operands[0], operands[1]);
      const Op ordering = sign.size() == 1 ? Op::less : Op::less_equal;
      const Expression holds =
          Expression::make(sign == "==" || sign == "!=" ? Op::equal : ordering, operands);
      all = all.value_or(1.0) * (sign == "!=" ? 1.0 - holds : holds);
      left = right;
    }
    return all ? Value{*all} : left;
  }

  Value sum() {
    Value result = product();
    for (std::string_view sign; !(sign = accept_any({"+", "-"})).empty();) {
      const Value term = product();
      if (refuses_slips_) refuse_bare_length(result, term);
      result = sign == "+" ? result + term : result - term;
    }
    return result;
  }

  Value product() {
    Value result = signed_power();
    for (std::string_view sign; !(sign = accept_any({"*", "/"})).empty();) {
      result = sign == "*" ? result * signed_power() : result / signed_power();
    }
    return result;
  }

  // -x^2 is -(x^2), and 2^3^2 is 2^(3^2).
  Value signed_power() {
    if (++nesting_ > max_nesting) fail("a formula may nest at most ", max_nesting, " levels");
    Value result;
    if (accept("-")) {
      result = -signed_power();
    } else if (accept("+")) {
      result = signed_power();
    } else if (accept("!")) {
      result = {falsity(signed_power())};
    } else {
      result = primary();
      if (!accept_any({"^", "**"}).empty()) result = power(result, signed_power());
    }
    --nesting_;
    return result;
  }

  Value primary() {
    if (accept("(")) {
      const Value inner = block();
      if (!accept(")")) unexpected("')'");
      return inner;
    }
    if (is_digit(peek()) || peek() == '.') return number();
    if (!is_letter(peek())) unexpected("a number, a name or '('");
    const std::size_t start = at_;
    const std::string name = word();
    Value result;
    if (!accept("(")) {
      blaming(start, [&] { result = scope_.find(name); });
      return result;
    }
    std::vector<Value> arguments;
    do arguments.push_back(disjunction());
    while (accept(","));
    if (!accept(")")) unexpected("',' or ')'");
    blaming(start, [&] {
      if (refuses_slips_) refuse_flat_argument(name, arguments.front());
      result = call(name, arguments, scope_);
    });
    return result;
  }

  Value number() {
    double size = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), size);
    if (error == std::errc::result_out_of_range)
      fail("this number is out of range; keep within 1e-308 to 1e308");
    if (error != std::errc()) unexpected("a number");
    at_ = end - text_.data();
    const std::size_t start = (peek(), at_);
    std::string suffix(accept_any({"µ", "μ"}));
    if (is_letter(peek())) suffix += word();
    Value result{size};
    if (!suffix.empty()) blaming(start, [&] { result = result * scope_.unit(suffix); });
    return result;
  }

  bool definition_follows() {
    if (!is_letter(peek())) return false;
    const std::size_t start = at_;
    word();
    const bool follows = accept("=") && text_[at_] != '=';
    at_ = start;
    return follows;
  }

  std::string word() {
    const std::size_t start = at_;
    while (is_letter(text_[at_]) || is_digit(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  char peek() {
    while (std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return text_[at_];
  }

  bool accept(std::string_view token) {
    peek();
    if (text_.compare(at_, token.size(), token) != 0) return false;
    at_ += token.size();
    return true;
  }

  std::string_view accept_any(std::initializer_list<std::string_view> tokens) {
    const auto* found = std::ranges::find_if(tokens, [&](std::string_view token) { return accept(token); });
    return found == tokens.end() ? std::string_view() : *found;
  }

  // An error from `work` points at `start`.
  template <class Work>
  void blaming(std::size_t start, Work work) {
    const std::size_t end = std::exchange(at_, start);
    work();
    at_ = end;
  }

  [[noreturn]] void unexpected(std::string_view wanted) {
    if (peek() == '\0') fail("the formula ends early; expected ", wanted);
    std::size_t size = 1;
    while (is_continuation_byte(text_[at_ + size])) ++size;
    fail("unexpected '", text_.substr(at_, size), "'; expected ", wanted);
  }

  std::string location() const {
    const auto characters = [&](std::size_t from) {
      return std::ranges::count_if(text_.substr(from, at_ - from), std::not_fn(is_continuation_byte));
    };
    const std::size_t from = at_ > 70 ? at_ - 50 : 0;
    std::string shown = text_.substr(from, 100);
    std::ranges::replace_if(shown, [](char c) { return c == '\n' || c == '\t' || c == '\r'; }, ' ');
    return cat(" (column ", characters(0) + 1, ")\n    ", shown, "\n    ", std::string(characters(from), ' '),
               "^");
  }

  const std::string& text_;
  Scope scope_;
  bool refuses_slips_;
  std::size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

Value parse(const std::string& text, const Scope& scope) { return Parser(text, scope).whole(&Parser::block); }

Value parse_typed(const std::string& text, const Scope& scope) {
  return Parser(text, scope, scope.units().is_si()).whole(&Parser::block);
}

std::vector<std::string> parse_definitions(const std::string& text, Scope& scope) {
  Parser parser(text, scope);
  auto names = parser.whole(&Parser::definitions);
  scope = parser.scope();
  return names;
}

}  // namespace coldfield::expr
