#include "fuzz/expressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

constexpr Type types[] = {UInt(8),  UInt(8),   UInt(8),   UInt(16),  UInt(16),  UInt(32),
                          UInt(64), Int(8),    Int(16),   Int(32),   Int(32),   Int(32),
                          Int(64),  Float(32), Float(32), Float(32), Float(64), Bool()};

// clang-format off
constexpr const char* common_coordinates[] = {
    "($c + $k)", "($c + $k)", "($c + $k)", "($c - $n)", "(2 * $c + $k)", "($n * $c)", "($c / 2)",
    "(($c + $k) / 2)", "($c / $n)", "($N - $c)", "($c + p)", "clamp($c + $k, $k, $N)",
    "clamp($c + $k, 0, $e - 1)", "($c + clamp($c, $k, $N))", "($c + select($c < $N, $k, $k))",
    "select($c > $k, $c - 1, $k)", "($c - $c % $n)", "max($c + $k, 0)", "min($c + $k, $e)"};

constexpr const char* rare_coordinates[] = {
    // Quasi-affine.
    "$k", "$e", "$a", "($c + $a)", "($c - $a)", "($e - 1 - $c)", "($k * $c)", "(9 * $c)",
    "($c % $n)", "($c % $N)", "($c / $k)", "($c % $k)", "($c / $N)", "($c >> 1)", "($c >> $k)",
    "($c << 1)", "($c & 7)", "($c & $N)", "($c & -2)", "($c | 1)", "($c ^ 1)", "(~$c)",
    "($c / 2 + $c % 2 * 2 - 1)", "($c / $n * $n)", "(3 * $c / 2)", "($c * $n / $n)",
    "(($c + $a) / 2)", "(($N - $c) / $n)", "(($c + p) / 2)", "min($c, $a)", "max($c, $N - $c)",
    "i32(abs($c - $N))", "select($t, $c, $c)", "select($t, likely($c), $k)",
    "select($t, $e, likely($c))", "likely($c)",
    // Not affine.
    "($c * p)", "($c / p)", "($c % p)", "($c % $e)", "($c / $e)", "($c & ($e - 1))",
    "($c * $a % 11)", "($N / $c)", "($c / ($a + $k))", "clamp($c >> p, -9, 40)",
    "i32(i64($c) * $n / $n)", "i32(u32($c) % u32($N))",
    // Through floats.
    "i32(f32($c) * 0.7)", "i32(floor((f32($c) + 0.5) * 1.5 - 0.5))", "i32(round(f64($c) / -$n))",
    "i32(ceil(f32($c) / f32(p)) % 9.0) % 9", "i32(sqrt(f32($c)))", "i32(abs(f32($c) - 7.5))",
    "i32(f32($c) * f32($e) / f32($N + 1))", "i32(clamp(f32($c) * $f, -4.0, 20.0))",
    "i32(sin(f32($c)) * 4.0) % 5", "i32(i8(f32($c) / f32($a)))",
    // Through data.
    "i32(u8($r))", "i32(u8($r) / 16)", "($c + i32($r) % 3)", "($c + i32(i8($r) >> 6))",
    "clamp(i32($r), $k, $N)", "clamp($c + i32($r), 0, $e)", "i32(clamp(f32($r), 0.0, 1.0) * 15.0)",
    "i32(min(max(f32($r), -2.0), 9.0))", "select($b, $c, $c)", "($c + i32($b))", "i32(u8($w))",
    "i32(i8($w))", "clamp(i32($w), $k, $N)", "i32(min(u64($w), $N))", "(i32($w) & 15)",
    // Wrapping.
    "($c + 2147483640 - 2147483641)", "(($c + 2147483630) % 7)", "(($c - 2147483640) / 2 % 5)",
    "clamp($c + 2147483630, $k, $N)", "clamp($c * 1000000007, 0, 9)", "($c * 65536 * 65536 + $a)",
    "($c * 65536 * 4096 / 268435456)", "i32(u8($c))", "i32(i8($c * 9))", "i32(u8($c) + 250)",
    "i32(i16($c))"};

constexpr const char* tests[] = {
    "($c < $N)", "($c >= $k)", "($c <= $e)", "($c > $a)", "($c == $n)", "($c != $a)",
    "($c % 2 == 0)", "($t && $t)", "($t || $t)", "(!$t)", "(p < $k)"};

/// These let a wrong read show in the result.
constexpr const char* faithful_numbers[] = {"($v + $v)", "($v - $v)", "($v * $T(3) + $v)"};

constexpr const char* numbers[] = {
    "($v * $v)", "($v * $L)", "($v / $v)", "($v / $L)", "($v / $T($n))", "($v % $v)", "($v % $L)",
    "($v + $L)", "($L - $v)", "(-$v)", "min($v, $v)", "max($v, $v)", "min($v, $L)", "max($L, $v)",
    "clamp($v, $L, $L)", "$T(abs($v))", "$T($w)", "$T($w)", "$T($i + $w)", "$T($c)", "$T(q)",
    "($v + $T(q))", "select($b, $v, $v)", "select($t, $v, $v)", "select($t, likely($v), $v)",
    "select($t, $L, likely($v))", "select($b, $v, $t, $v, $L)", "pow($v, $k)",
    "$T((i64($v) + i64($v) + 1) / 2)", "$T(clamp(i32($v) + i32($v), 0, 255))",
    "$T(random_uint() >> 20)", "$T(random_float($c) * 99.0)", "strict_float($v * $v + $v)",
    // These conditions never stop or print, which the compiler cannot know.
    "require(u8($w) % 8 * 3 != 4, $v, \"at {}\", $a)", "print_when(u8($w) % 8 * 3 == 4, $v)"};

constexpr const char* integers[] = {
    "($v & $v)", "($v | $v)", "($v ^ $v)", "($v & $L)", "(~$v)", "($v << $v)", "($v >> $v)",
    "($v << $k)", "($v >> $k)", "($v >> $N)", "$T($v << (i8($w) % 16 - 8))", "$T($v >> p)",
    "$T(reinterpret(i16, u16($v)))", "$T($f * 100.0)", "popcount($v)",
    "count_leading_zeros($v)", "count_trailing_zeros($v)", "saturating_add($v, $v)",
    // The bits of a NaN are not defined.
    "$T(reinterpret(u32, max(f32($w), -inf)))", "$T(reinterpret(i64, min(f64($w), inf)))"};

constexpr const char* floats[] = {
    "floor($v)", "ceil($v)", "round($v)", "trunc($v)", "sqrt($v)", "fma($v, $v, $v)",
    "($v * $v + $v)", "($v - $v * $L)", "$T(reinterpret(f32, u32($i)))"};

constexpr const char* maths[] = {
    "exp($v)", "log($v)", "sin($v)", "cos($v)", "tan($v)", "asin($v)", "acos($v)", "atan($v)",
    "atan2($v, $v)", "sinh($v)", "cosh($v)", "tanh($v)", "pow($v, $v + $T(q))"};

constexpr const char* bools[] = {
    "($v ^ $v)", "($v != $v)", "($v == $v)", "($v && $v)", "($v || $v)", "(!$v)", "$t", "bool($w)",
    "($i < $w)", "($f <= $w)", "($i > $i)", "($f >= $f)", "($f == $f)", "($f != $w)",
    "select($v, $v, $v)"};

constexpr const char* boundaries[] = {
    "repeat_edge", "repeat_edge", "repeat_edge", "constant_exterior", "constant_exterior",
    "repeat_image", "mirror_image", "mirror_interior"};

constexpr const char* spans[] = {", $k, $N + 1", ", 0, $e", ", p, $n", ", _, _"};

/// The min and the extent of a dimension of a reduction domain.
constexpr const char* short_ranges[] = {
    "0, $n", "0, $n", "$k, $n", "$k, $n", "-1, 3", "$k, 1", "0, min(p, 6)", "p % 4, $n",
    "$k, min($e, 5)", "0, $e % 4", "$k, $k + 1"};
constexpr const char* long_ranges[] = {
    "0, $N", "$k, $N", "1, $N", "0, min($e, 50)", "$k, min(p, 9) * 3", "0, 16", "0, 33"};
// clang-format on

std::string as(Type type, const std::string& text) {
    return fmt::format("{}({})", type.to_string(), text);
}

}  // namespace

Type ExpressionWriter::any_type() {
    return random_.percent(4) ? random_.pick({Float(16), BFloat(16)}) : random_.pick(types);
}

std::string ExpressionWriter::constant(Type type) {
    return as(type, random_.scalar(type, 40).to_string());
}

std::string ExpressionWriter::axis(int d) {
    return d < std::ssize(axes) ? axes[d] : std::to_string(random_.between(0, 2));
}

std::string ExpressionWriter::any_axis() {
    return axes.empty() ? axis(0) : random_.pick(axes);
}

std::string ExpressionWriter::size() {
    const auto inputs = static_cast<int>(std::ranges::count(arrays, true, &Declared::is_input));
    const Declared& input = arrays[random_.between(0, inputs - 1)];
    if (input.rank == 0 || random_.percent(25)) return "p";
    const int d = random_.between(0, input.rank - 1);
    return fmt::format("{}.{}({})", input.name, random_.pick({"extent", "extent", "max", "min"}),
                       d);
}

std::string ExpressionWriter::coordinate(const Place& place) {
    if (place.depth <= 0 || random_.percent(35)) return axis(place.axis);
    const bool is_rare = random_.percent(rare_percent_);
    const bool was_in_coordinate = std::exchange(in_coordinate_, true);
    std::string text =
        expand(is_rare ? random_.pick(rare_coordinates) : random_.pick(common_coordinates), place);
    in_coordinate_ = was_in_coordinate;
    return text;
}

std::string ExpressionWriter::with_boundary(const Declared& array) {
    if (array.rank == 0 || !random_.percent(array.boundary_percent)) return array.name;
    const std::string boundary = random_.pick(boundaries);
    std::string text = boundary + "(" + array.name;
    if (boundary == "constant_exterior") {
        text += ", {";
        for (const Type type : array.types) text += constant(type) + ", ";
        text += "}";
    }
    if (!array.is_input || random_.percent(10)) {
        for (int d = 0; d < array.rank; ++d) text += expand(random_.pick(spans), {});
    }
    return text + ")";
}

std::string ExpressionWriter::read(Type type, const Declared& array, int depth) {
    std::string text = with_boundary(array) + "(";
    const int turn = random_.percent(6) ? 1 : 0;
    for (int d = 0; d < array.rank; ++d) {
        const int most = random_.percent(rare_percent_ + 10) ? depth : std::min(depth, 1);
        text += d > 0 ? ", " : "";
        text += coordinate({Int(32), (d + turn) % array.rank, most});
    }
    return as(type, fmt::format("{})[{}]", text, random_.bits() % array.types.size()));
}

const Declared& ExpressionWriter::any_array() {
    const int last = static_cast<int>(arrays.size()) - 1;
    return arrays[random_.percent(55) ? last : random_.between(0, last)];
}

const char* ExpressionWriter::operation(Type type) {
    if (type.is_bool()) return random_.pick(bools);
    if (random_.percent(45)) return random_.pick(faithful_numbers);
    if (random_.percent(65)) return random_.pick(numbers);
    if (!type.is_float()) return random_.pick(integers);
    return random_.percent(65) ? random_.pick(floats) : random_.pick(maths);
}

std::string ExpressionWriter::value(const Place& place) {
    if (place.depth > 0 && random_.percent(80))
        return as(place.type, expand(operation(place.type), place));
    if (!axes.empty() && random_.percent(12)) return as(place.type, any_axis());
    // Within a coordinate, reads have plain coordinates so that the recursion ends.
    return read(place.type, any_array(), in_coordinate_ ? 0 : 2);
}

std::string ExpressionWriter::value_like(const Place& place, bool (*suits)(Type)) {
    Type type = any_type();
    while (!suits(type)) type = any_type();
    return value({type, place.axis, place.depth});
}

std::string ExpressionWriter::part(char letter, const Place& place) {
    switch (letter) {
    case 'c': return coordinate(place);
    case 'a': return any_axis();
    case 'e': return size();
    case 't': {
        const int d = random_.between(0, std::max<int>(std::ssize(axes) - 1, 0));
        return expand(random_.pick(tests), {Int(32), d, place.depth + 1});
    }
    case 'r': {
        const Declared& array = any_array();
        return read(array.types[0], array, std::min(place.depth, 1));
    }
    case 'v': return value(place);
    case 'w': return value_like(place, [](Type) { return true; });
    case 'i': return value_like(place, [](Type t) { return !t.is_float() && !t.is_bool(); });
    case 'f': return value_like(place, [](Type t) { return t.is_float(); });
    case 'b': return value({Bool(), place.axis, place.depth + 1});
    case 'k': return std::to_string(random_.between(-3, 3));
    case 'n': return std::to_string(random_.between(2, 5));
    case 'N': return std::to_string(random_.between(0, 40));
    case 'L': return constant(place.type);
    case 'T': return place.type.to_string();
    default: bug("a pattern uses only known letters");
    }
}

std::string ExpressionWriter::expand(std::string_view pattern, Place place) {
    --place.depth;
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at) {
        text += pattern[at] == '$' ? part(pattern[++at], place) : std::string(1, pattern[at]);
    }
    return text;
}

std::string ExpressionWriter::small_integer(const Place& place) {
    return as(place.type, value({Int(8), place.axis, place.depth}) + " % 7 - 3");
}

std::vector<std::string> ExpressionWriter::domain(int rank) {
    const std::string name = fmt::format("r{}", domain_count_++);
    std::vector<std::string> variables;
    std::vector<std::string> ranges;
    for (int d = 0; d < rank; ++d) {
        const bool is_long = rank == 1 && open_reductions_ == 0 && random_.percent(50);
        variables.push_back(fmt::format("{}.{}", name, "xyz"[d]));
        ranges.push_back(
            expand(is_long ? random_.pick(long_ranges) : random_.pick(short_ranges), {}));
    }
    // The line stays open for a `where`.
    domains += fmt::format("\nrdom {}({})", name, fmt::join(ranges, ", "));
    return variables;
}

void ExpressionWriter::sweep(const std::vector<std::string>& variables) {
    size_t d = random_.percent(70) ? 0 : 1;
    for (const std::string& variable : variables) {
        if (d >= axes.size()) {
            axes.push_back(variable);
            d = axes.size();
            continue;
        }
        const char* form = random_.pick(
            {"({0} + {1})", "({0} + {1})", "({0} - {1})", "{1}", "{1}", "(2 * {0} + {1})"});
        axes[d] = fmt::format(fmt::runtime(form), axes[d], variable);
        ++d;
    }
}

std::string ExpressionWriter::condition(const std::vector<std::string>& variables) {
    const Place place{Int(32), 0, 1};
    if (variables.empty() || random_.percent(45))
        return expand(random_.pick({"$t", "f32($r) > f32($r)", "bool($w)"}), place);
    const std::string variable = random_.pick(variables);
    if (random_.percent(30))
        return variable + random_.pick({" < ", " != ", " >= "}) +
               random_.pick(variables).append(" / 2 + 1");
    return variable + expand(random_.pick({" < $a", " + $a <= $N", " >= $k", " != $k", " % 2 == 0",
                                           " < p", " * 2 > $a"}),
                             place);
}

std::string ExpressionWriter::inline_reduction(const Place& place) {
    const std::vector<std::string> outside = axes;
    open_reductions_ += 1;
    const bool nests = open_reductions_ == 1 && random_.percent(30);
    const std::vector<std::string> variables =
        domain(nests || open_reductions_ > 1 ? 1 : random_.pick({1, 1, 2}));
    if (open_reductions_ == 1 && random_.percent(25)) domains += " where " + condition(variables);
    sweep(variables);

    const std::string name =
        random_.pick({"sum", "sum", "sum", "product", "minimum", "maximum", "argmin", "argmax"});
    const bool searches = name.starts_with("arg");
    const Place inside{place.type.is_bool() ? UInt(8) : place.type, 0, random_.between(0, 1)};
    std::string operand = nests ? inline_reduction(inside) : value(inside);
    if (inside.type.is_float() && !searches) {
        const bool is_exact =
            name != "product" && inside.type.bits() > 16 && !nests && random_.percent(60);
        operand = is_exact ? small_integer(inside) : "strict_float(" + operand + ")";
    }
    axes = outside;
    open_reductions_ -= 1;
    const std::string owner = variables[0].substr(0, variables[0].find('.'));
    return as(place.type, fmt::format("{}({}, {})[{}]", name, owner, operand,
                                      searches ? random_.bits() % (variables.size() + 1) : 0));
}

}  // namespace tilewright::core::fuzz
