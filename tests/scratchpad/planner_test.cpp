#include "scratchpad/planner.h"

#include "support_dice.h"
#include "support_numbers.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Accelerator three_scratchpads(int64_t inputs, int64_t weights, int64_t outputs, int alignment = 1) {
    Accelerator machine = *find_accelerator("smv");
    machine.alignment = alignment;
    machine.scratchpads[0].bytes = 2 * inputs;
    machine.scratchpads[1].bytes = 2 * weights;
    machine.scratchpads[2].bytes = 2 * outputs;
    return machine;
}

std::string sized(const std::string& array, const std::vector<int>& extents) {
    std::string text;
    for (size_t d = 0; d < extents.size(); ++d) {
        text += fmt::format("constrain {0}.min({1}) = 0\nconstrain {0}.extent({1}) = {2}\n", array,
                            d, extents[d]);
    }
    return text;
}

class Planned {
public:
    Planned(const std::string& text, const Accelerator& machine, const PlannerOptions& options = {})
        : parsed_(text), layers_(plan_layers(Network(parsed_.graph), machine, options)) {}

    const std::vector<PlannedLayer>& layers() const { return layers_; }

    double elements() const {
        double bytes = 0;
        for (const PlannedLayer& layer : layers_) bytes += layer.best().cost.bytes;
        return bytes / 2;
    }

private:
    Parsed parsed_;
    std::vector<PlannedLayer> layers_;
};

/// A square window over `channels`, into `filters`.
struct Convolution {
    int width, height, channels, filters, taps, stride, dilation, pad;

    int span() const { return ((taps - 1) * dilation) + 1; }
    int outputs(int size) const { return ((size + (2 * pad) - span()) / stride) + 1; }

    std::string text() const {
        return fmt::format(
                   "input a: f32[c, x, y]\nconstant input w: f32[c, i, j, k]\noutput o(c, x, y) = "
                   "0.0\n"
                   "o(c, x, y) += constant_exterior(a, 0.0)(ci, {0} * x + {1} * i - {2}, "
                   "{0} * y + {1} * j - {2}) * w(ci, i, j, c) for ci(0, {3}), i(0, {4}), j(0, "
                   "{4})\n",
                   stride, dilation, pad, channels, taps) +
               sized("a", {channels, width, height}) + sized("w", {channels, taps, taps, filters}) +
               sized("o", {filters, outputs(width), outputs(height)});
    }
};

/// Walks the tiles, and counts what moves. The axes are x, y, the filters and the channels.
class Walker {
public:
    using Four = std::array<int, 4>;

    Walker(const Convolution& layer, const Accelerator& machine)
        : layer_(layer),
          machine_(machine),
          extents_{layer.outputs(layer.width), layer.outputs(layer.height), layer.filters,
                   layer.channels} {}

    double least() const {
        double best = INFINITY;
        Four tile{1, 1, 1, 1};
        do {
            Four order{0, 1, 2, 3};
            do best = std::min(best, moved(tile, order));
            while (std::ranges::next_permutation(order).found);
        } while (advance(tile, {0, 1, 2, 3}, {1, 1, 1, 1}, 1));
        return best;
    }

private:
    bool advance(Four& at, const Four& order, const Four& steps, int first) const {
        for (const int axis : order) {
            at[axis] += steps[axis];
            if (at[axis] < extents_[axis] + first) return true;
            at[axis] = first;
        }
        return false;
    }

    int inputs_along(int first, int count, int size) const {
        const int lo = (first * layer_.stride) - layer_.pad;
        const int hi = lo + ((count - 1) * layer_.stride) + layer_.span() - 1;
        return std::clamp(hi, 0, size - 1) - std::clamp(lo, 0, size - 1) + 1;
    }

    double moved(const Four& tile, const Four& order) const {
        std::array<Four, 3> held{Four{-1}, Four{-1}, Four{-1}};
        std::set<Four> begun;
        double total = 0;
        Four at{};
        do {
            Four size{};
            for (int a = 0; a < 4; ++a) size[a] = std::min(tile[a], extents_[a] - at[a]);
            const Four wanted[] = {
                {at[0], at[1], 0, at[3]}, {0, 0, at[2], at[3]}, {at[0], at[1], at[2], 0}};
            const int rows[] = {inputs_along(at[0], size[0], layer_.width) *
                                    inputs_along(at[1], size[1], layer_.height),
                                layer_.taps * layer_.taps * size[2], size[0] * size[1]};
            for (int i = 0; i < 3; ++i) {
                const int channels = size[i < 2 ? 3 : 2];
                const int64_t aligned = round_up(channels, machine_.alignment);
                if (int64_t{2} * rows[i] * aligned > machine_.scratchpads[i].bytes) return INFINITY;
                if (std::exchange(held[i], wanted[i]) == wanted[i]) continue;
                total += rows[i] * channels * (i == 2 && !begun.insert(wanted[i]).second ? 2 : 1);
            }
        } while (advance(at, order, tile, 0));
        return total;
    }

    Convolution layer_;
    Accelerator machine_;
    Four extents_;
};

TEST(Planner, EqualsAnExhaustiveSearchOnSmallLayers) {
    Dice dice(1);
    int split = 0;
    for (int i = 0; i < 40; ++i) {
        const int taps = dice.between(1, 3);
        const Convolution layer{dice.between(5, 7),
                                dice.between(5, 6),
                                dice.between(1, 5),
                                dice.between(1, 5),
                                taps,
                                dice.between(1, 3),
                                dice.between(1, 2),
                                dice.between(0, taps - 1)};
        const int alignment = dice.between(1, 3);
        const Accelerator machine =
            three_scratchpads((layer.span() * layer.span() * alignment) + dice.between(0, 30),
                              (taps * taps * alignment) + dice.between(0, 20),
                              alignment + dice.between(0, 30), alignment);
        const Planned planned(layer.text(), machine);
        EXPECT_EQ(planned.elements(), Walker(layer, machine).least())
            << layer.text() << print_accelerator(machine);
        split += planned.layers()[0].best().order.size() > 1 ? 1 : 0;
    }
    EXPECT_GT(split, 20);
}

TEST(Planner, CountsAlignmentAgainstCapacityAlone) {
    const std::string text = "input a: f16[c, x, y]\noutput o(c, x, y) = -a(c, x, y)\n" +
                             sized("a", {16, 36, 8}) + sized("o", {16, 36, 8});
    EXPECT_TRUE(Planned(text, three_scratchpads(6144, 1, 6144)).layers()[0].best().order.empty());
    const Planned aligned(text, three_scratchpads(6144, 1, 6144, 32));
    EXPECT_EQ(aligned.layers()[0].best().cost.transfers, 4);
    EXPECT_EQ(aligned.elements(), 2 * 16 * 36 * 8);
}

TEST(Planner, SplitsEveryAxisIfItMust) {
    const std::string text = "input a: f16[c, x, y]\noutput o(c, x, y) = -a(c, x, y)\n" +
                             sized("a", {512, 512, 512}) + sized("o", {512, 512, 512});
    Accelerator machine = three_scratchpads(2048, 1, 2048, 8);
    machine.tile_rules = {{"x", {3, 1}}, {"y", {3, 1}}, {"c", {8, 8}}};
    const Planned planned(text, machine);
    const TileChoice& choice = planned.layers()[0].best();
    EXPECT_EQ(choice.order.size(), 3U);
    EXPECT_EQ(choice.tile[0] % 8, 0);
    EXPECT_GE(std::min(choice.tile[1], choice.tile[2]), 3);
    EXPECT_LE(choice.tile[0] * choice.tile[1] * choice.tile[2], 2048);
}

TEST(Planner, NamesTheOperandThatDoesNotFitUnlessItsWindowMayBeSplit) {
    const std::string text = Convolution{60, 60, 3, 4, 47, 1, 1, 0}.text();
    Accelerator machine = three_scratchpads(20000, 16384, 16384, 8);
    EXPECT_THAT([&] { Planned(text, machine); },
                ThrowsMessage<CompileError>(
                    AllOf(HasSubstr("tile of `w` (k=1 j=47 i=47 c=8) needs 35344 bytes"),
                          HasSubstr("has 32768"))));
    machine.tile_rules["j"] = {};
    EXPECT_EQ(Planned(text, machine).layers().size(), 1U);
}

const std::string two_stencils =
    "input a: f32[x, y]\nacross(x, y) = a(x, y) + a(x + 1, y) + a(x + 2, y)\n"
    "output o(x, y) = across(x, y) + across(x, y + 1) + across(x, y + 2)\n" +
    sized("a", {66, 66}) + sized("o", {64, 64});

TEST(Planner, KeepsAnIntermediateOnChip) {
    const Accelerator machine = three_scratchpads(5000, 1, 9000);
    EXPECT_EQ(Planned(two_stencils, machine).elements(), (66 * 66) + (64 * 64));
    EXPECT_EQ(Planned(two_stencils, machine, {.fuses = false}).elements(),
              (66 * 66) + (2 * 64 * 66) + (64 * 64));
}

TEST(Planner, KeepsAPinAndRanksTheRest) {
    const Accelerator machine = three_scratchpads(600, 600, 600);
    const std::string text = Convolution{20, 20, 8, 8, 3, 1, 1, 1}.text();
    const auto pinned = [&](const char* stage, const char* axis, int size) {
        return PlannerOptions{.pins = {{Symbol(stage), {{Symbol(axis), size}}, {}}},
                              .alternatives = 5};
    };
    const Planned planned(text, machine, pinned("o", "x", 3));
    const std::vector<TileChoice>& choices = planned.layers()[0].ranked.choices;
    ASSERT_EQ(choices.size(), 6U);
    for (const TileChoice& choice : choices) EXPECT_EQ(choice.tile[1], 3);
    EXPECT_TRUE(
        std::ranges::is_sorted(choices, {}, [](const auto& one) { return one.cost.bytes; }));
    EXPECT_GT(planned.elements(), Planned(text, machine).elements());
    EXPECT_THAT([&] { Planned(text, machine, pinned("p", "x", 3)); },
                ThrowsMessage<CompileError>(HasSubstr("no layer has a stage `p`")));
    EXPECT_THAT([&] { Planned(text, machine, pinned("o", "z", 3)); },
                ThrowsMessage<CompileError>(HasSubstr("its axes are: c, x, y, ci")));
}

TEST(Planner, TradesTrafficForFewerTransfersWhenAskedForTime) {
    Accelerator machine = three_scratchpads(600, 600, 600);
    machine.dma_setup_nanoseconds = 1000;
    const std::string text = Convolution{20, 20, 8, 8, 1, 2, 1, 0}.text();
    const TileCost lean = Planned(text, machine).layers()[0].best().cost;
    const TileCost fast = Planned(text, machine, {Objective::time}).layers()[0].best().cost;
    EXPECT_LT(lean.bytes, fast.bytes);
    EXPECT_LT(fast.seconds(machine), lean.seconds(machine));
}

}  // namespace
}  // namespace tilewright::core
