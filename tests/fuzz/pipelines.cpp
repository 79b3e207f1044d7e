// A grammar of programs. In its patterns, `$` and a letter stand for a random part:
//
//   c  a coordinate that follows the same axis    v  a value of the same type    k  -3 to 3
//   a  any axis                                   w  a value of any type         n  2 to 5
//   e  a size or an i32 parameter                 i  an integer value            N  0 to 40
//   t  a test of coordinates                      f  a float value               L  a constant
//   r  a read of any array                        b  a bool value                T  the type

#include "fuzz/pipelines.h"

#include <fmt/format.h>

#include <utility>

#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

constexpr Type types[] = {UInt(8),   UInt(8),   UInt(8),   UInt(16),  UInt(16), UInt(32),
                          UInt(64),  Int(8),    Int(16),   Int(32),   Int(32),  Int(64),
                          Float(32), Float(32), Float(32), Float(64), Bool()};
constexpr const char* axis_names[] = {"x", "y", "z"};

// clang-format off
constexpr const char* common_coordinates[] = {
    "($c + $k)", "($c + $k)", "($c + $k)", "($c - $n)", "(2 * $c + $k)", "($n * $c)", "($c / 2)",
    "(($c + $k) / 2)", "($c / $n)", "($N - $c)", "($c + p)", "clamp($c + $k, $k, $N)",
    "clamp($c + $k, 0, $e - 1)", "($c + clamp($c, $k, $N))", "($c + select($c < $N, $k, $k))", "select($c > $k, $c - 1, $k)", "($c - $c % $n)", "max($c + $k, 0)", "min($c + $k, $e)"};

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
    "$T((i64($v) + i64($v) + 1) / 2)", "$T(clamp(i32($v) + i32($v), 0, 255))"};

constexpr const char* integers[] = {
    "($v & $v)", "($v | $v)", "($v ^ $v)", "($v & $L)", "(~$v)", "($v << $v)", "($v >> $v)",
    "($v << $k)", "($v >> $k)", "($v >> $N)", "$T($v << (i8($w) % 16 - 8))", "$T($v >> p)",
    "$T(reinterpret(i16, u16($v)))", "$T($f * 100.0)",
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
// clang-format on

struct Declared {
    std::string name;
    Type type;
    int rank = 0;
    /// How many of an input's reads go through a boundary condition.
    int boundary_percent = 0;
};

/// Where in an expression a pattern is expanded.
struct Place {
    Type type;
    /// The axis that coordinates follow.
    int axis = 0;
    int depth = 0;
};

class PipelineWriter {
public:
    explicit PipelineWriter(Random& random)
        : random_(random),
          usual_rank_(random.pick({1, 2, 2, 2, 3})),
          rare_percent_(random.pick({0, 5, 15, 50})) {}

    std::string write() {
        std::string text = fmt::format("param p: i32\nparam q: {}\n", any_type().to_string());
        inputs_ = random_.pick({1, 1, 2, 3});
        for (int i = 0; i < inputs_; ++i) {
            Declared input = declare(fmt::format("in{}", i));
            input.boundary_percent = random_.pick({0, 0, 50, 100, 100});
            text += fmt::format("input {}: {}[{}]\n", input.name, input.type.to_string(),
                                axes(input.rank));
            arrays_.push_back(input);
        }
        const int stages = random_.pick({1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 7});
        // Inlining multiplies the sizes of definitions, and compiling takes most of the time.
        deepest_ = stages <= 2 ? 3 : stages <= 3 ? 2 : 1;
        for (int i = 1; i < stages; ++i) text += define(fmt::format("s{}", i));
        text += "output " + define("out");
        return text + estimates();
    }

private:
    static std::string axes(int rank) {
        return fmt::format("{}", fmt::join(axis_names, axis_names + rank, ", "));
    }

    Type any_type() { return random_.pick(types); }

    Declared declare(std::string name) {
        const bool keeps_type = !arrays_.empty() && random_.percent(50);
        return {std::move(name), keeps_type ? arrays_.back().type : any_type(),
                random_.percent(80) ? usual_rank_ : random_.between(0, 3)};
    }

    std::string define(std::string name) {
        const Declared stage = declare(std::move(name));
        rank_ = stage.rank;
        // Each stage reads the one before it, or few would be used.
        const Place place{stage.type, 0, random_.between(0, deepest_)};
        std::string body = as(stage.type, read(arrays_.back(), 2));
        if (place.depth > 0 || random_.percent(70)) {
            body += (stage.type.is_bool() ? " ^ " : " + ") + value(place);
        }
        arrays_.push_back(stage);
        return fmt::format("{}({}) = {}\n", stage.name, axes(rank_), body);
    }

    std::string estimates() {
        if (rank_ == 0 || random_.percent(30)) return "";
        std::string text = "estimate out(";
        for (int d = 0; d < rank_; ++d) {
            const int last = random_.pick({0, 2, 15, 99, 511, 1999, 1999, 30000});
            text += fmt::format("{}: 0..{}, ", axis_names[d], last);
        }
        return text + ")\n";
    }

    static std::string as(Type type, const std::string& text) {
        return fmt::format("{}({})", type.to_string(), text);
    }

    std::string constant(Type type) { return as(type, random_.scalar(type, 40).to_string()); }

    std::string axis(int d) {
        return d < rank_ ? axis_names[d] : std::to_string(random_.between(0, 2));
    }

    std::string size() {
        const Declared& input = arrays_[random_.between(0, inputs_ - 1)];
        if (input.rank == 0 || random_.percent(25)) return "p";
        const int d = random_.between(0, input.rank - 1);
        return fmt::format("{}.{}({})", input.name,
                           random_.pick({"extent", "extent", "max", "min"}), d);
    }

    std::string coordinate(const Place& place) {
        if (place.depth <= 0 || random_.percent(35)) return axis(place.axis);
        const bool is_rare = random_.percent(rare_percent_);
        const bool was_in_coordinate = std::exchange(in_coordinate_, true);
        std::string text = expand(
            is_rare ? random_.pick(rare_coordinates) : random_.pick(common_coordinates), place);
        in_coordinate_ = was_in_coordinate;
        return text;
    }

    std::string with_boundary(const Declared& array) {
        const bool is_input = &array < arrays_.data() + inputs_;
        if (array.rank == 0 || !random_.percent(is_input ? array.boundary_percent : 12)) {
            return array.name;
        }
        const std::string boundary = random_.pick(boundaries);
        std::string text = boundary + "(" + array.name;
        if (boundary == "constant_exterior") text += ", " + constant(array.type);
        if (!is_input || random_.percent(10)) {
            for (int d = 0; d < array.rank; ++d) text += expand(random_.pick(spans), {});
        }
        return text + ")";
    }

    std::string read(const Declared& array, int depth) {
        std::string text = with_boundary(array) + "(";
        const int turn = random_.percent(6) ? 1 : 0;
        for (int d = 0; d < array.rank; ++d) {
            const int most = random_.percent(rare_percent_ + 10) ? depth : std::min(depth, 1);
            text += d > 0 ? ", " : "";
            text += coordinate({Int(32), (d + turn) % array.rank, most});
        }
        return text + ")";
    }

    std::string any_read(int depth) {
        const int last = static_cast<int>(arrays_.size()) - 1;
        return read(arrays_[random_.percent(55) ? last : random_.between(0, last)], depth);
    }

    const char* operation(Type type) {
        if (type.is_bool()) return random_.pick(bools);
        if (random_.percent(45)) return random_.pick(faithful_numbers);
        if (random_.percent(65)) return random_.pick(numbers);
        if (!type.is_float()) return random_.pick(integers);
        return random_.percent(65) ? random_.pick(floats) : random_.pick(maths);
    }

    std::string value(const Place& place) {
        if (place.depth > 0 && random_.percent(80)) {
            return as(place.type, expand(operation(place.type), place));
        }
        if (rank_ > 0 && random_.percent(12)) {
            return as(place.type, axis(random_.between(0, rank_ - 1)));
        }
        // Within a coordinate, reads have plain coordinates so that the recursion ends.
        return as(place.type, any_read(in_coordinate_ ? 0 : 2));
    }

    std::string value_like(const Place& place, bool (*suits)(Type)) {
        Type type = any_type();
        while (!suits(type)) type = any_type();
        return value({type, place.axis, place.depth});
    }

    std::string part(char letter, const Place& place) {
        switch (letter) {
        case 'c': return coordinate(place);
        case 'a': return axis(random_.between(0, std::max(rank_ - 1, 0)));
        case 'e': return size();
        case 't': return test(place);
        case 'r': return any_read(std::min(place.depth, 1));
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

    std::string test(const Place& place) {
        const int d = random_.between(0, std::max(rank_ - 1, 0));
        return expand(random_.pick(tests), {Int(32), d, place.depth + 1});
    }

    std::string expand(std::string_view pattern, Place place) {
        --place.depth;
        std::string text;
        for (size_t at = 0; at < pattern.size(); ++at) {
            text += pattern[at] == '$' ? part(pattern[++at], place) : std::string(1, pattern[at]);
        }
        return text;
    }

    Random& random_;
    const int usual_rank_;
    const int rare_percent_;
    /// The inputs, then the stages so far.
    std::vector<Declared> arrays_;
    int inputs_ = 0;
    int deepest_ = 0;
    /// Of the stage that is being defined.
    int rank_ = 0;
    bool in_coordinate_ = false;
};

}  // namespace

std::string random_pipeline(Random& random) {
    return PipelineWriter(random).write();
}

}  // namespace tilewright::core::fuzz
