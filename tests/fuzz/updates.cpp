#include "fuzz/updates.h"

#include <fmt/format.h>

namespace tilewright::core::fuzz {
namespace {

// In these, {0} is a value of the stage and {1} is another.
constexpr const char* accumulations[] = {"{0} + {1}", "{0} + {1}",     "{0} + {1}",    "{1} + {0}",
                                         "{0} - {1}", "min({0}, {1})", "max({1}, {0})"};
constexpr const char* integer_folds[] = {"{0} ^ {1}", "{0} | {1}", "{0} * ({1} | 1)",
                                         "saturating_add({0}, {1})"};
constexpr const char* ordered_folds[] = {"{0} * 3 + {1}", "{1} - {0}", "{0} / 2 + {1}", "{1}"};
constexpr const char* bool_folds[] = {"{0} || {1}", "{0} && {1}", "{0} ^ {1}", "!{0} || {1}"};

constexpr const char* bins[] = {
    "i32(u8($r) / 16)", "i32(u8($r) % 40)",       "clamp(i32($r), $k, $N)",
    "i32($r) % $n",     "i32(f32($r) > f32($r))", "$c / $n",
    "$c % $n"};
constexpr const char* targets[] = {
    "$c", "$c", "$c + $k", "2 * $c + $k", "$N - $c", "$c * $c % 11", "clamp(i32($r), 0, $N)"};

class UpdateWriter {
public:
    UpdateWriter(const Declared& stage, bool is_exact, ExpressionWriter& writer, Random& random)
        : stage_(stage),
          is_exact_(is_exact),
          writer_(writer),
          random_(random),
          written_(axis_names, axis_names + stage.rank),
          read_(written_) {
        writer_.axes = written_;
    }

    std::string write() {
        const int kind = stage_.rank == 0 ? random_.between(0, 49) : random_.between(0, 99);
        if (kind < 50) {
            if (kind >= 8) variables_ = writer_.domain(random_.pick({1, 1, 2}));
            writer_.sweep(variables_);
        } else if (kind < 68 || (is_exact_ && kind < 93)) {
            scatter(bins, true);
        } else if (kind < 83) {
            scan();
        } else if (kind < 93) {
            scatter(targets, false);
        } else {
            fix_one_axis();
        }
        std::string text = element(written_) + " = " + right_side();
        if (!variables_.empty()) text += " for " + variables_[0].substr(0, variables_[0].find('.'));
        for (int i = 0; i < 2 && random_.percent(28); ++i) {
            text += (i == 0 ? " where " : ", ") + writer_.condition(variables_);
        }
        return text + '\n';
    }

private:
    std::string element(const std::vector<std::string>& at) const {
        return fmt::format("{}({})", stage_.name, fmt::join(at, ", "));
    }

    /// Gives a run of the stage's axes over to the variables of a new domain.
    std::vector<int> take_axes() {
        const int count = stage_.rank > 1 && random_.percent(30) ? 2 : 1;
        const int first = random_.between(0, stage_.rank - count);
        variables_ = writer_.domain(count == 2 || random_.percent(20) ? 2 : 1);
        std::vector<int> taken;
        for (int i = 0; i < count; ++i) {
            taken.push_back(first + i);
            writer_.axes[first + i] = variables_[i];
        }
        if (std::ssize(variables_) > count) writer_.sweep({variables_.back()});
        return taken;
    }

    template <typename Patterns>
    void scatter(const Patterns& patterns, bool accumulates) {
        const std::vector<int> taken = take_axes();
        for (const int d : taken) read_[d] = written_[d] = target(random_.pick(patterns), d);
        if (accumulates) return;
        overwrites_ = random_.percent(60);
        if (!overwrites_) read_[taken[0]] = target(random_.pick(targets), taken[0]);
    }

    /// Coordinates mostly follow the domain alone, but may follow the pure axes too.
    std::string target(const char* pattern, int d) {
        const std::vector<std::string> all = writer_.axes;
        if (random_.percent(80)) {
            for (std::string& axis : writer_.axes) axis = random_.pick(variables_);
        }
        std::string text = writer_.expand(pattern, {Int(32), d, 1});
        writer_.axes = all;
        return text;
    }

    void scan() {
        const std::vector<int> taken = take_axes();
        const bool is_backward = random_.percent(25);
        for (size_t i = 0; i < taken.size(); ++i) {
            const int d = taken[i];
            written_[d] = (is_backward ? "9 - " : "") + variables_[i];
            read_[d] =
                fmt::format("{} + {}", written_[d], random_.pick({-1, -1, -1, 1, -2, -4, 0}));
        }
    }

    void fix_one_axis() {
        const int d = random_.between(0, stage_.rank - 1);
        writer_.axes[d] = writer_.expand(random_.pick({"0", "$k", "$n", "(p % 5)"}), {});
        read_[d] = written_[d] = writer_.axes[d];
        if (!is_exact_ && random_.percent(50)) read_[d] += " + 1";
    }

    std::string operand(Type type) {
        const Place place{type, 0, random_.pick({0, 0, 1})};
        if (type.is_float() && is_exact_) return writer_.small_integer(place);
        if (random_.percent(5)) return writer_.inline_reduction(place);
        return random_.percent(8) ? type.to_string() + "(1)" : writer_.value(place);
    }

    const char* fold(Type type) {
        if (overwrites_) return "{1}";
        if (type.is_bool()) return random_.pick(bool_folds);
        if (is_exact_ || random_.percent(65)) return random_.pick(accumulations);
        return !type.is_float() && random_.percent(50) ? random_.pick(integer_folds)
                                                       : random_.pick(ordered_folds);
    }

    std::string right_side() {
        const std::vector<Type>& types = stage_.types;
        const int kind = types.size() > 1 && !is_exact_ ? random_.between(0, 9) : 9;
        std::vector<std::string> parts;
        for (size_t i = 0; i < types.size(); ++i) {
            const std::string type = types[i].to_string();
            // A swap reads the next component.
            const std::string old = fmt::format("{}({}[{}])", type, element(read_),
                                                (i + (kind < 3 ? 1 : 0)) % types.size());
            const std::string next = operand(types[i]);
            std::string part =
                kind >= 3 && kind < 6 ? next : fmt::format(fmt::runtime(fold(types[i])), old, next);
            if (types[i].is_float() && !is_exact_) part = fmt::format("strict_float({})", part);
            parts.push_back(fmt::format("{}({})", type, part));
        }
        if (types.size() > 1 && kind == 6)
            parts[0] = fmt::format("undef({})", types[0].to_string());
        std::string tuple = fmt::format("{{{}}}", fmt::join(parts, ", "));
        if (kind >= 3 && kind < 6) {
            return fmt::format("(let t = {0} in select(i64(t[0]) < i64({1}[0]), t, {1}))", tuple,
                               element(read_));
        }
        if (types.size() > 1 || !random_.percent(5)) return tuple;
        return fmt::format("select({}, {}, undef({}))", writer_.condition(variables_), tuple,
                           types[0].to_string());
    }

    const Declared& stage_;
    const bool is_exact_;
    ExpressionWriter& writer_;
    Random& random_;
    std::vector<std::string> variables_;
    /// The coordinates of the element that is written, and of the one that is read.
    std::vector<std::string> written_;
    std::vector<std::string> read_;
    bool overwrites_ = false;
};

}  // namespace

std::string axis_list(int rank) {
    return fmt::format("{}", fmt::join(axis_names, axis_names + rank, ", "));
}

std::string random_update(const Declared& stage, bool is_exact, ExpressionWriter& writer,
                          Random& random) {
    return UpdateWriter(stage, is_exact, writer, random).write();
}

}  // namespace tilewright::core::fuzz
