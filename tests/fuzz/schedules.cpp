#include "fuzz/schedules.h"

#include <ranges>

#include "fuzz/loop_writer.h"
#include "fuzz/staging.h"

namespace tilewright::core::fuzz {
namespace {

constexpr int tries = 3;

int definitions(const Stage& stage) {
    return 1 + static_cast<int>(stage.updates.size());
}

class ScheduleWriter {
public:
    ScheduleWriter(Draft& draft, Random& random) : draft_(draft), random_(random) {}

    void write() {
        for (int i = random_.pick({0, 0, 0, 0, 0, 0, 1, 1, 2}); i > 0; --i) wrap();
        for (int i = random_.pick({0, 1, 1, 2}); i > 0; --i) rfactor();
        for (const Stage& stage : std::views::reverse(draft_.program().stages)) schedule(stage);
        for (const Stage* stage : stored_) {
            tune_storage(*stage);
            tune_traffic(*stage);
        }
        const int percent = random_.pick({0, 0, 25, 60});
        for (const Stage* stage : stored_) {
            for (int i = 0; i < definitions(*stage); ++i)
                stage_operands(draft_, random_, *stage, i, percent);
        }
    }

private:
    const Stage& any_stage() {
        const std::vector<Stage>& stages = draft_.program().stages;
        return stages[random_.bits() % stages.size()];
    }
    int any_definition(const Stage& stage) { return random_.between(0, definitions(stage) - 1); }
    Symbol fresh(std::string_view kind) { return Symbol(fmt::format("{}{}", kind, added_++)); }

    bool attempt(const Stage& stage, Action action, int definition = 0) {
        return draft_.attempt([&] { draft_.add({stage.name, std::move(action), {}, definition}); });
    }

    LoopWriter loops_of(const Stage& stage, int definition) {
        return {draft_, random_, {stage.name, {}, {}, definition}, draft_.loops(stage, definition)};
    }

    void wrap() {
        const Stage& reader = any_stage();
        const std::vector<Symbol> read = sources(reader, any_definition(reader));
        if (read.empty()) return;
        const Symbol source = random_.pick(read);
        const bool is_input =
            std::ranges::count(draft_.program().inputs, source, &Array::name) != 0;
        const bool is_clone = !is_input && random_.percent(55);
        Wrap wrapper{fresh(is_clone ? "clone" : "wrapper"), {reader.name}, is_clone};
        if (!is_clone && random_.percent(30)) wrapper.readers.clear();
        draft_.attempt_stages([&] { draft_.add({source, wrapper}); });
    }

    void rfactor() {
        const Stage& stage = any_stage();
        if (stage.updates.empty()) return;
        LoopWriter writer = loops_of(stage, random_.between(1, definitions(stage) - 1));
        draft_.attempt_stages([&] { writer.rfactor(fresh("part")); });
    }

    void schedule(const Stage& stage) {
        if (!share_loops(stage)) {
            if (stage.is_output) {
                draft_.add({stage.name, ComputeAt{}});
            } else if (random_.percent(18) || !place(stage)) {
                if (random_.percent(15)) attempt(stage, ComputeInline{});
                if (stage.updates.empty() || random_.percent(70)) return;
            }
            for (int i = 0; i < definitions(stage); ++i) shape(stage, i);
        }
        stored_.push_back(&stage);
        for (int i = 0; i < definitions(stage); ++i) {
            for (const Symbol loop : draft_.loops(stage, i).names)
                levels_.push_back({stage.name, loop, i});
        }
    }

    void shape(const Stage& stage, int definition) {
        if (random_.percent(stage.updates.empty() ? 5 : definition == 0 ? 45 : 10)) return;
        const auto specialize = [&] {
            draft_.attempt([&] { loops_of(stage, definition).specialize(); });
        };
        const int when = random_.between(0, 24);
        if (when == 0) specialize();
        // Unrolled loops multiply the code of all that is computed within them.
        const bool may_unroll = stored_.size() < 2;
        for (int i = 0; i < tries; ++i) {
            if (draft_.attempt([&] { loops_of(stage, definition).shape(may_unroll); })) break;
        }
        if (when == 1) specialize();
    }

    Level any_level(int root_percent) {
        if (levels_.empty() || random_.percent(root_percent)) return {};
        Level level = random_.pick(levels_);
        if (random_.percent(60)) level.definition.reset();
        if (random_.percent(3)) level.loop = outermost_loop();
        return level;
    }

    template <typename Placement>
    bool place_at_any(const Stage& stage, int root_percent) {
        for (int i = 0; i < tries; ++i) {
            if (attempt(stage, Placement{any_level(root_percent)})) return true;
        }
        return false;
    }

    bool place(const Stage& stage) {
        if (!place_at_any<ComputeAt>(stage, 12) && !attempt(stage, ComputeAt{})) return false;
        if (random_.percent(50)) place_at_any<StoreAt>(stage, 35);
        if (random_.percent(15)) place_at_any<HoistStorage>(stage, 40);
        return true;
    }

    /// Repeats the place and the loops of the stage that was scheduled last, and joins them.
    bool share_loops(const Stage& stage) {
        if (stored_.empty() || stored_.back()->axes != stage.axes || random_.percent(15))
            return false;
        const Stage& other = *stored_.back();
        const int theirs = random_.percent(70) ? 0 : any_definition(other);
        const int ours = random_.percent(70) ? 0 : any_definition(stage);
        const std::vector<Symbol> loops = draft_.loops(other, theirs).names;
        if (loops.empty() || std::ranges::count(sources(other, 0), stage.name) != 0) return false;
        ComputeWith with{{other.name, random_.pick(loops), theirs}};
        if (random_.percent(50)) {
            with.alignments.emplace_back(
                random_.percent(50) ? Symbol() : with.level.loop,
                random_.pick({LoopAlignStrategy::AlignStart, LoopAlignStrategy::AlignEnd,
                              LoopAlignStrategy::NoAlign}));
        }
        return draft_.attempt([&] {
            for (const Directive& directive : Directives(draft_.directives())) {
                const Action& action = directive.action;
                if (directive.stage != other.name || !directive.branch.empty()) continue;
                if (std::holds_alternative<ComputeAt>(action)) draft_.add({stage.name, action});
                if (directive.definition == theirs && shapes_loops(action))
                    draft_.add({stage.name, action, {}, ours});
            }
            draft_.add({stage.name, with, {}, ours});
        });
    }

    static bool shapes_loops(const Action& action) {
        return std::holds_alternative<Split>(action) || std::holds_alternative<Fuse>(action) ||
               std::holds_alternative<Rename>(action) || std::holds_alternative<Reorder>(action) ||
               std::holds_alternative<Mark>(action);
    }

    bool is_nested(const Stage& stage) const {
        return std::ranges::any_of(draft_.directives(), [&](const Directive& directive) {
            const auto* at = std::get_if<ComputeAt>(&directive.action);
            return directive.stage == stage.name && at && !at->level.is_root();
        });
    }

    SizeAxis any_size(const Stage& stage) {
        using enum SizeAxis::Kind;
        const SizeAxis::Kind kind =
            random_.pick({fold_storage, fold_storage, align_storage, bound_storage, bound_extent,
                          align_bounds, align_extent});
        const bool asserts = kind == fold_storage || kind == bound_storage || kind == bound_extent;
        const Symbol axis =
            asserts && random_.percent(70) ? stage.axes.back() : random_.pick(stage.axes);
        int size = random_.pick({2, 3, 4, 8, 16});
        // A stage at the root needs its whole extent at once, so a small size refuses most calls.
        if (asserts)
            size = is_nested(stage) ? random_.pick({4, 8, 16, 45, 64, 100})
                                    : random_.pick({100, 512, 700});
        const bool has_remainder = kind == align_bounds && random_.percent(50);
        return {kind, axis, size_of(size),
                has_remainder ? size_of(random_.between(0, size - 1)) : Expr()};
    }

    void tune_storage(const Stage& stage) {
        if (stage.rank() > 0 && random_.percent(stage.is_output ? 10 : 45))
            attempt(stage, any_size(stage));
        if (stage.is_output) return;
        // Only the heap has guard pages.
        if (random_.percent(50)) {
            attempt(stage, StoreIn{random_.percent(70)
                                       ? MemoryType::Heap
                                       : random_.pick({MemoryType::Stack, MemoryType::Register})});
        }
        if (stage.rank() > 1 && random_.percent(20)) {
            std::vector<Symbol> order = stage.axes;
            random_.shuffle(order);
            attempt(stage, ReorderStorage{order});
        }
    }

    void tune_traffic(const Stage& stage) {
        if (random_.percent(30)) attempt(stage, StreamStores{});
        const int definition = any_definition(stage);
        const std::vector<Symbol> read = sources(stage, definition);
        const std::vector<Symbol> loops = draft_.loops(stage, definition).names;
        if (read.empty() || loops.empty() || !random_.percent(18)) return;
        const Symbol source = random_.pick(read);
        const int at = random_.between(0, loops.size() - 1);
        const int distance = random_.pick({1, 2, 50});
        if (random_.percent(50)) {
            attempt(stage, PrefetchAhead{source, loops[at], distance}, definition);
        } else {
            const Symbol from = loops[random_.between(at, loops.size() - 1)];
            attempt(stage, PrefetchRegion{source, loops[at], from, size_of(distance)}, definition);
        }
    }

    Draft& draft_;
    Random& random_;
    std::vector<Level> levels_;
    std::vector<const Stage*> stored_;
    int added_ = 0;
};

}  // namespace

void write_random_schedule(Draft& draft, Random& random) {
    ScheduleWriter(draft, random).write();
}

}  // namespace tilewright::core::fuzz
