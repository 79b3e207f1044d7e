#include "fuzz/nests.h"

#include <fmt/format.h>

namespace tilewright::core::fuzz {
namespace {

/// Every counter stays within [2, size + 2), so that a subscript may be two off.
class NestTyper {
public:
    NestTyper(bool is_float, Random& random) : is_float_(is_float), random_(random) {}

    std::string nest() {
        const int kind = random_.between(0, 9);
        return kind < 3 ? product() : kind < 6 ? stencil() : loop(random_.pick({2, 2, 3}));
    }

private:
    std::string size() { return random_.pick({"n", "n", "m"}); }
    const char* matrix() { return random_.pick({"A", "B", "C"}); }

    std::string open_loop(bool is_plain = false) {
        const std::string own(1, "ijk"[counters_.size()]);
        std::string first = "2";
        std::string end = size() + " + 2";
        if (!counters_.empty() && random_.percent(is_plain ? 15 : 35)) {
            (random_.percent(50) ? first : end) =
                random_.pick(counters_) + random_.pick({"", " + 1"});
        }
        counters_.push_back(own);
        if (random_.percent(is_plain ? 5 : 15))
            return fmt::format("for (int {0} = {2} - 1; {0} >= {1}; {0}--)\n", own, first, end);
        return fmt::format("for (int {0} = {1}; {0} < {2}; {0} += {3})\n", own, first, end,
                           random_.percent(is_plain ? 3 : 10) ? random_.between(2, 3) : 1);
    }

    std::string shifted(const std::string& counter, int percent) {
        return random_.percent(percent)
                   ? counter + random_.pick({" - 1", " + 1", " - 1", " + 1", " - 2", " + 2"})
                   : counter;
    }

    std::string subscript() {
        if (random_.percent(5)) return random_.pick({"0", "3", "n"});
        const std::string counter = random_.pick(counters_);
        if (random_.percent(5)) return fmt::format("n + m + 4 - {}", counter);
        return random_.percent(3) ? counter + " / 2" : shifted(counter, 25);
    }

    std::string element() {
        const int kind = random_.between(0, 19);
        if (kind < 2) return random_.pick({"s", "u"});
        if (kind < 7) return fmt::format("{}[{}]", random_.pick({"x", "y"}), subscript());
        const std::string array = matrix();
        const std::string row = subscript();
        return fmt::format("{}[{}][{}]", array, row, subscript());
    }

    /// Floats are scaled down, so that few of them overflow.
    std::string scaled(const std::string& value) const {
        return fmt::format("({}) * {}", value, is_float_ ? "0.25" : "3u");
    }

    std::string combined(const std::string& target, const std::string& term) {
        const int kind = random_.between(0, 9);
        if (kind == 0) return fmt::format("{0} = {0} < {1} ? {0} : {1};\n", target, term);
        return fmt::format("{} {}= {};\n", target, kind < 7 ? "+" : "-", term);
    }

    std::string assignment() {
        const std::string target = element();
        const std::string a = element();
        const std::string b = element();
        switch (random_.between(0, 7)) {
        case 0: return fmt::format("{} = {};\n", target, a);
        case 1: return fmt::format("{} = (T){};\n", target, random_.pick(counters_));
        case 2: return fmt::format("{0} = {1} < {2} ? {1} + 1 : {2};\n", target, a, b);
        case 3:
        case 4: return fmt::format("{} = {};\n", target, scaled(a + " + " + b));
        default: return combined(target, scaled(a + " * " + b));
        }
    }

    std::string statement() {
        if (!random_.percent(15)) return assignment();
        const std::string left = random_.pick(counters_);
        const std::string relation = random_.pick({"<", ">=", "==", "% 2 == 1 && 5 <"});
        const std::string right = random_.percent(50) ? "m" : counters_.front() + " + 1";
        const std::string then = assignment();
        return fmt::format("if ({} {} {}) {}{}", left, relation, right, then,
                           random_.percent(40) ? "else " + assignment() : "");
    }

    std::string loop(int depth) {
        std::string text = open_loop() + "{\n";
        if (depth == 1 || random_.percent(30)) text += statement();
        for (int i = depth == 1 ? 0 : random_.pick({1, 1, 1, 2}); i > 0; --i) {
            text += loop(random_.percent(75) ? depth - 1 : 1);
        }
        if (random_.percent(25)) text += statement();
        counters_.pop_back();
        return text + "}\n";
    }

    /// The operands may be the result too, as in a factorisation.
    std::string product() {
        std::string text = open_loop(true);
        text += open_loop(true) + "{\n";
        const std::string place = random_.percent(80) ? "C[i][j]" : "C[j][i]";
        const std::string sum = random_.percent(25) ? "s" : place;
        if (sum == "s" || random_.percent(50))
            text += fmt::format("{} = {};\n", sum, random_.percent(50) ? "0" : scaled(place));
        text += open_loop(true);
        const auto operand = [&](const std::string& side) {
            const std::string array = random_.pick({"A", "A", "B", "B", "C"});
            const std::string step = shifted("k", 10);
            return random_.percent(50) ? fmt::format("{}[{}][{}]", array, side, step)
                                       : fmt::format("{}[{}][{}]", array, step, side);
        };
        const std::string left = operand("i");
        text += combined(sum, scaled(left + " * " + operand("j")));
        counters_.pop_back();
        if (sum == "s") text += place + " = s;\n";
        if (random_.percent(20)) text += assignment();
        counters_.clear();
        return text + "}\n";
    }

    std::string stencil() {
        const int rank = random_.pick({1, 2, 2});
        const auto point = [&](const std::string& array, int percent) {
            std::string text = array;
            for (const std::string& counter : counters_)
                text += fmt::format("[{}]", shifted(counter, percent));
            return text;
        };
        const auto array = [&] { return rank == 1 ? random_.pick({"x", "y"}) : matrix(); };
        std::string text = "for (int t = 0; t < steps; t++) {\n";
        for (int sweeps = random_.between(1, 3); sweeps > 0; --sweeps) {
            for (int d = 0; d < rank; ++d) text += open_loop(true);
            std::string sum = point(array(), 50);
            for (int terms = random_.between(1, 3); terms > 0; --terms)
                sum += " + " + point(array(), 50);
            text += fmt::format("{} = {};\n", point(array(), 0), scaled(sum));
            counters_.clear();
        }
        return text + "}\n";
    }

    bool is_float_;
    Random& random_;
    std::vector<std::string> counters_;
};

}  // namespace

std::string random_nest(const std::string& element, Random& random) {
    NestTyper typer(element != "unsigned", random);
    std::string body = typer.nest();
    if (random.percent(25)) body += typer.nest();
    return fmt::format(R"(typedef {} T;
void kernel(int n, int m, int steps, int p, T A[p][p], T B[p][p], T C[p][p], T x[p], T y[p]) {{
T s = 1, u = 2;
(void)n, (void)m, (void)steps, (void)A, (void)B, (void)C, (void)x, (void)y;
#pragma scop
{}#pragma endscop
{}
}}
)",
                       element, body,
                       random.percent(50) ? "x[0] += s + u;" : "s = u = 0, x[0] += s + u;");
}

}  // namespace tilewright::core::fuzz
