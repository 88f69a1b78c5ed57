// A symbolic size is a polynomial, and must fit in an Index. It is written as
//
//     multiple * key * 2^20 + offset
//
// where the key is a prime that one table gives to the rest of the formula. So equal formulas are
// equal numbers, and adding a number to such an Index or multiplying it by one is right. Other
// arithmetic gives a number that none of the few keys divides, which is refused.

#include <weft/graph/error.hpp>
#include <weft/graph/polynomial.hpp>
#include <weft/graph/random.hpp>
#include <weft/graph/symbols.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

namespace weft {
namespace {

constexpr Index key_unit = Index{1} << 20;
/// Keys are from this up to twice as much. That is above any multiple, so an Index has one key.
constexpr Index least_key = Index{1} << 26;
constexpr Index most_multiple = Index{1} << 15;

/// What a key stands for: a polynomial, or one of the unknowns that polynomials are made of.
struct Formula {
  enum class Kind : std::uint8_t { polynomial, symbol, quotient, root };

  Kind kind = Kind::polynomial;
  /// No two formulas have the same.
  std::string text{};
  /// For an unknown, just itself.
  Polynomial polynomial = Polynomial();
  /// Of a quotient or a root.
  std::vector<Index> operands{};
};

/// The parts of an Index.
struct Decoded {
  const Formula& formula;
  Index multiple;
  Index offset;
};

bool is_prime(Index odd) {
  for (Index divisor = 3; divisor * divisor <= odd; divisor += 2) {
    if (odd % divisor == 0) return false;
  }
  return true;
}

/// It only grows, so a formula stays where it is.
class Formulas {
 public:
  static Formulas& all() {
    static Formulas formulas;
    return formulas;
  }

  /// A key comes from the text, so it does not depend on the order in which sizes are made.
  Index index_of(Formula formula) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = keys_.find(formula.text); known != keys_.end())
      return known->second * key_unit;
    Random random = Random().split(formula.text);
    Index key = 0;
    while (key == 0 || !is_prime(key) || by_key_.contains(key))
      key = least_key + 2 * random.below(least_key / 2) + 1;
    return add(key, std::move(formula));
  }

  std::optional<Decoded> decode(Index size) {
    const Index units = size / key_unit + (size % key_unit >= key_unit / 2 ? 1 : 0);
    const std::scoped_lock lock(mutex_);
    auto found = by_key_.find(units);
    if (found == by_key_.end())
      found =
          std::ranges::find_if(by_key_, [&](const auto& one) { return units % one.first == 0; });
    if (found == by_key_.end() || units / found->first > most_multiple) return std::nullopt;
    return Decoded{found->second, units / found->first, size - units * key_unit};
  }

 private:
  Formulas() { add(Index{batch} / key_unit, {Formula::Kind::symbol, "batch"}); }

  Index add(Index key, Formula formula) {
    if (formula.kind != Formula::Kind::polynomial)
      formula.polynomial = Polynomial(1, {key * key_unit});
    keys_.emplace(formula.text, key);
    by_key_.emplace(key, std::move(formula));
    return key * key_unit;
  }

  std::mutex mutex_;
  std::map<Index, Formula> by_key_;
  std::map<std::string, Index> keys_;
};

Decoded decode(Index size) {
  if (const std::optional<Decoded> decoded = Formulas::all().decode(size)) return *decoded;
  fail(
      "the size {} overflows the limit of 2^44 elements; if it comes from arithmetic on a symbolic "
      "size, do that on a Size, as in Size(x.shape()[0]) * x.shape()[1]",
      size);
}

std::string text_of_term(const Polynomial::Factors& factors, Index magnitude) {
  std::vector<std::string> words;
  for (const Index unknown : factors) words.push_back(decode(unknown).formula.text);
  std::ranges::sort(words);
  std::string text = magnitude != 1 || words.empty() ? std::to_string(magnitude) : "";
  for (const std::string& word : words) text += (text.empty() ? "" : " * ") + word;
  return text;
}

/// The terms that are added come first, and the highest of those first of all.
std::string text_of(const Polynomial& polynomial) {
  std::string added;
  std::string taken;
  for (auto term = polynomial.terms().rbegin(); term != polynomial.terms().rend(); ++term) {
    const std::string text = text_of_term(term->first, std::abs(term->second));
    if (term->second < 0) {
      taken += " - " + text;
    } else {
      added += (added.empty() ? "" : " + ") + text;
    }
  }
  return (added.empty() ? "0" : added) + taken;
}

Index index_of(const Polynomial& whole) {
  Index offset = whole.constant_term();
  if (whole == Polynomial(offset)) {
    if (is_symbolic(offset)) fail("the size {} overflows the limit of 2^44 elements", offset);
    return offset;
  }
  if (std::abs(offset) >= key_unit / 2) offset = 0;
  const Polynomial rest = whole - Polynomial(offset);
  Index multiple = 0;
  for (const auto& [factors, coefficient] : rest.terms())
    multiple = std::gcd(multiple, coefficient);
  if (multiple > most_multiple) multiple = 1;
  const Polynomial least = rest.divided_by(Polynomial(multiple)).value();
  // If it is just an unknown, its text finds that.
  return multiple * Formulas::all().index_of({.text = text_of(least), .polynomial = least}) +
         offset;
}

Index floor_quotient(Index a, Index b) {
  if (b == 0) fail("a size cannot be divided by 0");
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Index whole_root(Index size) {
  return static_cast<Index>(std::sqrt(static_cast<double>(std::max<Index>(size, 0))));
}

std::string bracketed(Index size) {
  const std::string text = to_string(Size(size));
  return text.find(' ') == std::string::npos ? text : "(" + text + ")";
}

Index quotient(Index a, Index b) {
  if (b == 0 || (!is_symbolic(a) && !is_symbolic(b))) return floor_quotient(a, b);
  if (const auto exact = polynomial_of(a).divided_by(polynomial_of(b))) return index_of(*exact);
  // If a number divides all but the constant term, only that is rounded.
  const Index constant = polynomial_of(a).constant_term();
  if (const auto rest = (polynomial_of(a) - Polynomial(constant)).divided_by(polynomial_of(b));
      rest && !is_symbolic(b))
    return index_of(*rest + Polynomial(floor_quotient(constant, b)));
  return Formulas::all().index_of({.kind = Formula::Kind::quotient,
                                   .text = fmt::format("({} / {})", bracketed(a), bracketed(b)),
                                   .operands = {a, b}});
}

}  // namespace

Polynomial polynomial_of(Index size) {
  if (!is_symbolic(size)) return Polynomial(size);
  const auto [formula, multiple, offset] = decode(size);
  return formula.polynomial * Polynomial(multiple) + Polynomial(offset);
}

Size symbol_named(const std::string& name) {
  const auto is_letter = [](char c) { return c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z'); };
  const auto fits = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); };
  if (name.empty() || !is_letter(name[0]) || !std::ranges::all_of(name, fits))
    fail("symbol: \"{}\" is no name; start with a letter, and use only letters, digits and _",
         name);
  return Size(Formulas::all().index_of({Formula::Kind::symbol, name}));
}

Size floor_root(Index size) {
  if (!is_symbolic(size)) return Size(whole_root(size));
  return Size(Formulas::all().index_of({.kind = Formula::Kind::root,
                                        .text = fmt::format("sqrt({})", Size(size)),
                                        .operands = {size}}));
}

Index value_of(Index size, const std::function<Index(Index symbol)>& known) {
  if (!is_symbolic(size)) return size;
  const auto [formula, multiple, offset] = decode(size);
  const auto operand = [&, &operands = formula.operands](std::size_t i) {
    return value_of(operands[i], known);
  };
  Index value = 0;
  switch (formula.kind) {
    case Formula::Kind::symbol: value = known((size - offset) / multiple); break;
    case Formula::Kind::quotient: value = floor_quotient(operand(0), operand(1)); break;
    case Formula::Kind::root: value = whole_root(operand(0)); break;
    case Formula::Kind::polynomial:
      for (const auto& [factors, coefficient] : formula.polynomial.terms()) {
        Index product = 1;
        for (const Index unknown : factors)
          product = checked_multiply_add(product, value_of(unknown, known), 0);
        value = checked_multiply_add(coefficient, product, value);
      }
  }
  value = checked_multiply_add(multiple, value, offset);
  if (is_symbolic(value)) fail("the size {} overflows the limit of 2^44 elements", Size(size));
  return value;
}

std::vector<Index> symbols_in(Index size) {
  if (!is_symbolic(size)) return {};
  const auto [formula, multiple, offset] = decode(size);
  if (formula.kind == Formula::Kind::symbol) return {(size - offset) / multiple};
  std::vector<Index> parts = formula.operands;
  if (formula.kind == Formula::Kind::polynomial) {
    for (const auto& [factors, coefficient] : formula.polynomial.terms())
      parts.insert(parts.end(), factors.begin(), factors.end());
  }
  std::vector<Index> symbols;
  for (const Index part : parts) {
    for (const Index symbol : symbols_in(part)) {
      if (std::ranges::count(symbols, symbol) == 0) symbols.push_back(symbol);
    }
  }
  return symbols;
}

bool counts_rows(Index size) {
  return size == batch || std::ranges::count(symbols_in(size), Index{batch}) > 0;
}

bool pairs_rows(const Shape& shape) {
  if (!shape.has_batch()) return false;
  const Polynomial elements = polynomial_of(shape.elements());
  return std::ranges::any_of(elements.terms(), [](const auto& term) {
    return std::ranges::count_if(term.first, counts_rows) > 1;
  });
}

std::optional<std::pair<Index, Index>> as_quotient(Index unknown) {
  const Formula& formula = decode(unknown).formula;
  if (formula.kind != Formula::Kind::quotient) return std::nullopt;
  return std::pair(formula.operands[0], formula.operands[1]);
}

std::optional<LinearSize> as_linear(Index size) {
  if (size == batch) return LinearSize{size};
  if (!is_symbolic(size)) return std::nullopt;
  const auto [formula, multiple, offset] = decode(size);
  if (formula.kind != Formula::Kind::symbol) return std::nullopt;
  return LinearSize{(size - offset) / multiple, multiple, offset};
}

std::string to_string(Size size) {
  // A message may have to show a size that is none.
  const bool is_formula = is_symbolic(size) && Formulas::all().decode(size);
  return is_formula ? text_of(polynomial_of(size)) : std::to_string(Index{size});
}

std::optional<Size> size_mistaken_for(double number) {
  if (!(number > 0 && number < 0x1p62) || !is_symbolic(static_cast<Index>(number)))
    return std::nullopt;
  // With any offset, about one large number in 10^8 would pass for each formula.
  constexpr Index usual_offset = 1024;
  const std::optional<Decoded> decoded = Formulas::all().decode(static_cast<Index>(number));
  if (!decoded || std::abs(decoded->offset) > usual_offset) return std::nullopt;
  return Size(static_cast<Index>(number));
}

Size detail::calculate(char sign, Index a, Index b) {
  switch (sign) {
    case '+': return Size(index_of(polynomial_of(a) + polynomial_of(b)));
    case '-': return Size(index_of(polynomial_of(a) - polynomial_of(b)));
    case '*': return Size(index_of(polynomial_of(a) * polynomial_of(b)));
    default: return Size(quotient(a, b));
  }
}

}  // namespace weft
