#include "fuzz/pipelines.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fuzz/updates.h"

namespace tilewright::core::fuzz {
namespace {

class PipelineWriter {
public:
    explicit PipelineWriter(Random& random)
        : random_(random),
          writer_(random),
          usual_rank_(random.pick({1, 1, 2, 2, 2, 2, 3})),
          update_percent_(random.pick({0, 35, 60, 80})),
          has_estimates_(random.percent(92)) {}

    std::string write() && {
        text_ = fmt::format("param p: i32\nparam q: {}\n", writer_.any_type().to_string());
        if (random_.percent(5)) text_ += "require p != 7, \"p is {}\", p\n";
        for (int i = random_.pick({1, 1, 1, 2, 2, 3}); i-- > 0;) input(fmt::format("in{}", i));
        const int stages = random_.pick({1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 5, 6});
        // Inlining multiplies the sizes of definitions, and compiling takes most of the time.
        deepest_ = stages <= 1 ? 3 : stages <= 3 ? 2 : 1;
        for (int i = 1; i < stages; ++i) {
            const bool is_sibling = i > 1 && unread_.size() == 1 && random_.percent(50);
            stage(fmt::format("s{}", i), random_.percent(14), is_sibling);
        }
        stage("out", true,
              stages > 1 && outputs_.contains(writer_.arrays.back().name) && random_.percent(50));
        std::vector<std::string> order(outputs_.begin(), outputs_.end());
        random_.shuffle(order);
        return fmt::format("{}output {}{}\n", text_, fmt::join(order, ", "), writer_.domains);
    }

private:
    Declared declare(std::string name) {
        const bool keeps_type = !writer_.arrays.empty() && random_.percent(50);
        return {std::move(name),
                {keeps_type ? writer_.arrays.back().types[0] : writer_.any_type()},
                random_.percent(82) ? usual_rank_ : random_.between(0, 3)};
    }

    void input(std::string name) {
        Declared input = declare(std::move(name));
        input.is_input = true;
        input.boundary_percent = random_.pick({0, 0, 50, 100, 100});
        text_ += fmt::format("input {}: {}[{}]\n", input.name, input.types[0].to_string(),
                             axis_list(input.rank));
        if (random_.percent(10)) constrain(input, input.boundary_percent == 100);
        writer_.arrays.push_back(input);
        unread_ = {input};
    }

    void constrain(const Declared& array, bool takes_any_shape) {
        if (array.rank == 0) return;
        const int d = random_.between(0, array.rank - 1);
        if (takes_any_shape && random_.percent(60)) {
            text_ += fmt::format("constrain {}.min({}) = {}\n", array.name, d,
                                 random_.pick({0, 0, -2, 5}));
        }
        if (takes_any_shape && random_.percent(35)) {
            text_ += fmt::format("constrain {}.extent({}) = {}\n", array.name, d,
                                 random_.pick({1, 3, 4, 9}));
        }
        if (random_.percent(50)) {
            text_ += fmt::format("constrain {}.stride(0) = {}\n", array.name,
                                 random_.pick({"1", "3", "_"}));
        }
    }

    /// Each stage reads those that nothing has read yet, or few would be used.
    std::string component(const Declared& stage, size_t index, bool is_exact, bool is_sibling) {
        const Type type = stage.types[index];
        const Type through = is_exact && type.is_float() ? Int(8) : type;
        const Place place{through, 0, random_.between(0, deepest_ - static_cast<int>(index > 0))};
        std::vector<std::string> terms;
        if (index == 0 && !is_sibling) {
            for (const Declared& array : unread_) terms.push_back(writer_.read(through, array, 2));
        }
        if (random_.between(0, 399) < update_percent_) {
            terms.push_back(writer_.inline_reduction(place));
        } else if (terms.empty() || place.depth > 0 || random_.percent(50)) {
            terms.push_back(writer_.value(place));
        }
        return fmt::format("{}({})", type.to_string(),
                           fmt::join(terms, type.is_bool() ? " ^ " : " + "));
    }

    void define(const Declared& stage, bool is_output, bool is_sibling, int updates) {
        // An output may keep what its buffer holds, which is no small integer.
        const bool has_undef = random_.percent(is_output ? 7 : 3);
        const bool is_exact = !has_undef && updates > 0 && random_.percent(50) &&
                              std::ranges::any_of(stage.types, &Type::is_float) &&
                              std::ranges::none_of(stage.types, is_small_float);
        writer_.axes.assign(axis_names, axis_names + stage.rank);
        std::vector<std::string> parts;
        std::vector<std::string> blanks;
        for (const Type type : stage.types) {
            parts.push_back(component(stage, parts.size(), is_exact, is_sibling));
            blanks.push_back(fmt::format("undef({})", type.to_string()));
        }
        const std::string left = fmt::format("{}({}) = ", stage.name, axis_list(stage.rank));
        if (has_undef && is_output) {
            parts[0] =
                fmt::format("select({}, {}, {})", writer_.condition({}), parts[0], blanks[0]);
        } else if (has_undef) {
            text_ += fmt::format("{}{{{}}}\n", left, fmt::join(blanks, ", "));
        }
        text_ += fmt::format("{}{{{}}}\n", left, fmt::join(parts, ", "));
        for (int i = 0; i < updates; ++i) text_ += random_update(stage, is_exact, writer_, random_);
    }

    /// A sibling does not read the stage before it, so that the two can share loops.
    void stage(std::string name, bool is_output, bool is_sibling) {
        Declared stage = declare(std::move(name));
        while (stage.types.size() < 3 && random_.percent(15))
            stage.types.push_back(writer_.any_type());
        const int updates =
            random_.percent(update_percent_) ? random_.pick({1, 1, 1, 1, 2, 2, 3}) : 0;
        const Declared previous = writer_.arrays.back();
        if (is_sibling) {
            stage.rank = previous.rank;
            writer_.arrays.pop_back();
        }
        define(stage, is_output, is_sibling, updates);
        if (is_sibling) {
            writer_.arrays.push_back(previous);
        } else {
            unread_.clear();
        }
        writer_.arrays.push_back(stage);
        unread_.push_back(stage);
        const bool is_free = stage.name == "out" && updates == 0;
        if (stage.rank > 0 && random_.percent(is_free ? 8 : is_output || stage.rank > 2 ? 0 : 4)) {
            text_ += fmt::format("bound {}({}: {})\n", stage.name, axis_names[stage.rank - 1],
                                 is_free ? random_.pick({"0..2", "0..7", "-1..3"}) : "-70..90");
        } else if (is_output && random_.percent(10)) {
            constrain(stage, is_free);
        }
        if (is_output) output(stage);
    }

    void output(const Declared& stage) {
        outputs_.insert(stage.name);
        if (stage.rank == 0 || !has_estimates_) return;
        text_ += fmt::format("estimate {}(", stage.name);
        for (int d = 0; d < stage.rank; ++d) {
            text_ += fmt::format("{}: 0..{}, ", axis_names[d],
                                 random_.pick({0, 2, 15, 99, 511, 1999, 1999, 30000}));
        }
        text_ += ")\n";
    }

    Random& random_;
    ExpressionWriter writer_;
    const int usual_rank_;
    const int update_percent_;
    /// Without them, an automatic schedule is made again for each size.
    const bool has_estimates_;
    int deepest_ = 0;
    std::string text_;
    std::vector<Declared> unread_;
    std::set<std::string> outputs_;
};

}  // namespace

std::string random_pipeline(Random& random) {
    return PipelineWriter(random).write();
}

}  // namespace tilewright::core::fuzz
