#include "fuzz/register_tiles.h"

#include "fuzz/loop_writer.h"
#include "fuzz/staging.h"

namespace tilewright::core::fuzz {
namespace {

class TileWriter {
public:
    TileWriter(Draft& draft, Random& random)
        : draft_(draft),
          random_(random),
          out_(*draft.program().outputs()[0]),
          sum_(*std::ranges::find_if(draft.program().stages,
                                     [](const Stage& stage) {
                                         return stage.name == Symbol("acc") ||
                                                stage.name == Symbol("out");
                                     })),
          lanes_(random.pick({4, 4, 8, 8, 16})) {
        std::vector<Symbol> axes = sum_.axes;
        if (random.percent(25)) random.shuffle(axes);
        if (axes.size() > 2 && random.percent(40)) std::swap(axes[1], axes[2]);
        sides_.push_back({axes[0], lanes_ * random.pick({1, 1, 2, 3})});
        if (axes.size() > 1 && random.percent(90))
            sides_.push_back({axes[1], random.pick({2, 3, 4, 6})});
    }

    void write() {
        add(out_, 0, ComputeAt{});
        if (&sum_ != &out_ && random_.percent(65)) {
            fuse_with_epilogue();
        } else {
            add(sum_, 0, ComputeAt{});
            if (random_.percent(60))
                add(sum_, 0, Mark{LoopKind::vector, sides_[0].axis, size_of(lanes_)});
            block(sum_, 1);
        }
        store_operands();
        stage_operands(draft_, random_, sum_, 1, 85);
        stage_operands(draft_, random_, sum_, 0, 25);
        if (&sum_ != &out_) stage_operands(draft_, random_, out_, 0, 10);
    }

private:
    /// Of the register tile. The vectors lie along the first.
    struct Side {
        Symbol axis;
        int size;
    };

    void add(const Stage& stage, int definition, Action action) {
        draft_.attempt([&] { draft_.add({stage.name, std::move(action), {}, definition}); });
    }

    TailStrategy any_tail() {
        using enum TailStrategy;
        return random_.pick({Auto, GuardWithIf, GuardWithIf, GuardWithIf, RoundUp, Predicate});
    }

    /// The outer part keeps the name.
    Symbol split(const Stage& stage, int definition, Symbol loop, std::string_view suffix,
                 int size) {
        const Symbol inner = derived(loop, suffix);
        add(stage, definition, Split{loop, loop, inner, size_of(size), any_tail()});
        return inner;
    }

    /// Makes and marks the loops of the register tile, and gives them innermost first.
    std::vector<Symbol> tile(const Stage& stage, int definition) {
        std::vector<Symbol> loops;
        for (const auto& [axis, size] : sides_) {
            const bool is_vector = loops.empty();
            if (is_vector) {
                loops.push_back(split(stage, definition, axis, "_lane", lanes_));
                add(stage, definition, Mark{LoopKind::vector, loops.back()});
                if (size == lanes_) continue;
            }
            loops.push_back(
                split(stage, definition, axis, "_tile", is_vector ? size / lanes_ : size));
            if (random_.percent(90)) add(stage, definition, Mark{LoopKind::unrolled, loops.back()});
        }
        return loops;
    }

    /// Orders the loops from the register tile outwards, and gives those outside it.
    std::vector<Symbol> block(const Stage& stage, int definition, bool has_cache_blocks = true) {
        std::vector<Symbol> order = tile(stage, definition);
        const auto tile_loops = std::ssize(order);
        std::vector<Symbol> outer = stage.axes;
        if (definition > 0) {
            for (const ReductionAxis& axis : stage.updates[0].domain) order.push_back(axis.name);
            if (random_.percent(75)) {
                const Symbol depth = order.back();
                order.back() = split(stage, 1, depth, "_block", random_.pick({2, 4, 5, 16, 32}));
                if (has_cache_blocks) outer.push_back(depth);
                if (!has_cache_blocks) order.push_back(depth);
            }
        }
        std::vector<Symbol> blocks;
        for (const Side& side : sides_) {
            if (has_cache_blocks && random_.percent(55))
                blocks.push_back(
                    split(stage, definition, side.axis, "_block", random_.between(2, 3)));
        }
        for (std::vector<Symbol>* loops : {&blocks, &outer}) {
            if (random_.percent(60)) random_.shuffle(*loops);
            order.insert(order.end(), loops->begin(), loops->end());
        }
        add(stage, definition, Reorder{order});
        const Symbol threaded = random_.percent(70) ? outer.back() : random_.pick(stage.axes);
        if (has_cache_blocks && std::ranges::count(stage.axes, threaded) != 0 &&
            random_.percent(40))
            add(stage, definition, Mark{LoopKind::parallel, threaded});
        return {order.begin() + tile_loops, order.end()};
    }

    /// Each tile of the output, or now and then each block, has a sum of its own.
    void fuse_with_epilogue() {
        const std::vector<Symbol> outer = block(out_, 0);
        add(sum_, 0, ComputeAt{{out_.name, random_.percent(75) ? outer[0] : random_.pick(outer)}});
        if (random_.percent(30)) add(sum_, 0, StoreIn{MemoryType::Heap});
        if (random_.percent(70)) block(sum_, 0, false);
        block(sum_, 1, false);
    }

    void store_operands() {
        for (const Stage& stage : draft_.program().stages) {
            if (&stage == &out_ || &stage == &sum_ || !random_.percent(20)) continue;
            const Symbol outermost = draft_.loops(sum_, 1).names.back();
            add(stage, 0,
                ComputeAt{random_.percent(60) ? Level() : Level{sum_.name, outermost, 1}});
        }
    }

    Draft& draft_;
    Random& random_;
    const Stage& out_;
    const Stage& sum_;
    int lanes_;
    std::vector<Side> sides_;
};

}  // namespace

void write_register_tiles(Draft& draft, Random& random) {
    TileWriter(draft, random).write();
}

}  // namespace tilewright::core::fuzz
