#include "fuzz/iterations.h"

#include <fmt/format.h>

#include "fuzz/updates.h"

namespace tilewright::core::fuzz {
namespace {

class IterationWriter {
public:
    explicit IterationWriter(Random& random)
        : random_(random),
          writer_(random),
          rank_(random.pick({0, 1, 1, 1, 2, 2, 2, 2, 2, 3})),
          axes_(axis_list(rank_)) {}

    std::string write() && {
        text_ = fmt::format("param p: i32\nparam q: {}\n", writer_.any_type().to_string());
        const Declared first = input("in0");
        if (random_.percent(30)) input("in1");
        Declared result =
            iterate(random_.percent(50) ? first : start(nullptr), random_.percent(15));
        if (random_.percent(12)) result = iterate(result, false);
        const Declared out = define("out", {writer_.any_type()}, &result, 1, false);
        return fmt::format("{}output {}{}\n", text_, out.name, writer_.domains);
    }

private:
    std::string fresh(std::string_view kind) { return fmt::format("{}{}", kind, count_++); }

    Declared input(std::string name) {
        const Declared array{std::move(name), {writer_.any_type()}, rank_, true, 100};
        text_ += fmt::format("input {}: {}[{}]\n", array.name, array.types[0].to_string(), axes_);
        writer_.arrays.push_back(array);
        return array;
    }

    Declared define(std::string name, std::vector<Type> types, const Declared* source, int depth,
                    bool has_update) {
        const Declared stage{std::move(name), std::move(types), rank_};
        writer_.axes.assign(axis_names, axis_names + rank_);
        std::vector<std::string> parts;
        parts.reserve(stage.types.size());
        for (const Type type : stage.types) {
            std::string sum = writer_.value({type, 0, random_.between(0, depth)});
            for (int i = source != nullptr ? random_.between(1, 2) : 0; i > 0; --i)
                sum += (type.is_bool() ? " ^ " : " + ") + writer_.read(type, *source, 1);
            parts.push_back(fmt::format("{}({})", type.to_string(), sum));
        }
        text_ += fmt::format("{}({}) = {{{}}}\n", stage.name, axes_, fmt::join(parts, ", "));
        if (has_update) text_ += random_update(stage, false, writer_, random_);
        writer_.arrays.push_back(stage);
        return stage;
    }

    Declared start(const Declared* source) {
        std::vector<Type> types{writer_.any_type()};
        if (random_.percent(30)) types.push_back(writer_.any_type());
        define(fresh("start"), types, source, 1, false);
        // Only its boundary condition is read from here on.
        Declared state = std::move(writer_.arrays.back());
        writer_.arrays.pop_back();
        return state;
    }

    std::string box_for(const Declared& state) {
        std::string box;
        const bool is_like_input = state.is_input || random_.percent(60);
        for (int d = 0; d < rank_; ++d) {
            box += is_like_input ? fmt::format(", in0.min({0}), in0.extent({0})", d)
                                 : fmt::format(", {}, {}", random_.between(-3, 3),
                                               random_.pick({1, 2, 7, d == 0 ? 35 : 9}));
        }
        return box;
    }

    /// A stage that reads `array` only within `box`.
    Declared confined(const Declared& array, const std::string& box) {
        const Declared edge{fresh("edge"), array.types, rank_};
        const char* boundary =
            rank_ == 0
                ? nullptr
                : random_.pick({"repeat_edge", "repeat_edge", "repeat_image", "mirror_interior"});
        text_ += fmt::format(
            "{0}({1}) = {2}({1})\n", edge.name, axes_,
            boundary != nullptr ? fmt::format("{}({}{})", boundary, array.name, box) : array.name);
        writer_.arrays.push_back(edge);
        return edge;
    }

    Declared iterate(const Declared& state, bool is_nested) {
        const std::string box = box_for(state);
        std::erase_if(writer_.arrays, [&](const Declared& array) {
            return !state.is_input && array.name == state.name;
        });
        const std::vector<Declared> outside = writer_.arrays;
        Declared last = confined(state, box);
        if (is_nested) last = iterate(start(&last), false);
        if (random_.percent(45))
            last = define(fresh("part"), {writer_.any_type()}, &last, 1, random_.percent(25));
        const Declared step = define(fresh("step"), state.types, &last, 1, random_.percent(12));
        // Else later stages may read those of the step, which there see the first state.
        if (random_.percent(70)) writer_.arrays = outside;

        const Declared result{fresh("last"), state.types, rank_};
        text_ +=
            fmt::format("{}({}) = iterate({}, {}, {}{})\n", result.name, axes_, step.name,
                        state.name, random_.pick({"p % 9 - 1", "min(p, 8)", "min(p, 8)", "3", "0"}),
                        state.is_input && random_.percent(70) ? "" : box);
        return confined(result, box);
    }

    Random& random_;
    ExpressionWriter writer_;
    const int rank_;
    const std::string axes_;
    std::string text_;
    int count_ = 0;
};

}  // namespace

std::string random_iteration(Random& random) {
    return IterationWriter(random).write();
}

void write_time_tiles(Draft& draft, Random& random) {
    for (const Stage& stage : std::vector(draft.program().stages)) {
        if (!stage.feedback || !random.percent(50)) continue;
        draft.attempt_stages([&] { draft.add({stage.name, TileTime{random.pick({2, 2, 3})}}); });
    }
}

}  // namespace tilewright::core::fuzz
