// Shows what `pad`, `pack` and `hoist` made of a `.tw` program.
#pragma once

#include "driver/every_size.h"
#include "driver/lowering.h"

namespace tilewright::core {

/// A program that is lowered for AVX2.
struct Staged {
    explicit Staged(const std::string& text) {
        const Target target("x86-64-linux-avx2");
        const Source source = parse_text(text, "test.tw");
        const Program program = rewrite_for(source.program, target);
        LoweringOptions options = lowering_options(program, target, host_machine(target, 1));
        std::ranges::fill(options.inner_strides, 1);
        options.verify = true;
        options.trace = [&](std::string_view pass, const Stmt& body) {
            if (pass == "build-loops") loops = body;
        };
        lowered = lower_scheduled(program, source.directives, {}, options);
        for (const StagingNote& note : lowered.loops.staging_notes) notes += note.text + '\n';
    }

    /// The extents of the packed copy of `array`, innermost first. One that varies is -1.
    std::vector<int64_t> copy_of(std::string_view array) const {
        std::vector<int64_t> extents;
        for_each_stmt(loops, [&](const Stmt& stmt) {
            const auto* storage = stmt.as<Realize>();
            if (!storage || storage->stage.str() != fmt::format("{}.packed", array)) return;
            for (const int d : storage->order)
                extents.push_back(as_int(storage->box[d].extent()).value_or(-1));
        });
        return extents;
    }

    /// The loops around the last store to `array`, outermost first.
    std::vector<std::string> loops_around(std::string_view array) const {
        std::vector<std::string> found;
        std::vector<std::string> open;
        const std::function<Stmt(const Stmt&)> visit = [&](const Stmt& stmt) {
            const auto* store = stmt.as<Store>();
            if (store && store->target->name.str() == array) found = open;
            const auto* loop = stmt.as<For>();
            if (loop) open.push_back(loop->var->name.str());
            map_children(stmt, visit);
            if (loop) open.pop_back();
            return stmt;
        };
        visit(loops);
        return found;
    }

    /// The value of the last store to `array`.
    Expr stored_in(std::string_view array) const {
        Expr value;
        for_each_stmt(loops, [&](const Stmt& stmt) {
            const auto* store = stmt.as<Store>();
            if (store && store->target->name.str() == array) value = store->value;
        });
        return value;
    }

    Lowered lowered;
    /// As they are first built.
    Stmt loops;
    /// One to a line.
    std::string notes;
};

/// The program is refused at its last line, with a message that has all of `parts`.
inline void expect_refusal(const std::string& text, const std::vector<std::string>& parts) {
    const auto line = static_cast<int>(std::ranges::count(text, '\n')) + 1;
    EXPECT_THAT([&] { Staged{text}; }, is_refused_at(line, parts)) << text;
}

/// The program agrees with the interpreter at every size, and its notes have all of `parts`.
inline void expect_staging(const std::string& text, const std::vector<std::string>& parts) {
    const std::string notes = Staged(text).notes;
    for (const std::string& part : parts) EXPECT_THAT(notes, testing::HasSubstr(part)) << text;
    EXPECT_TRUE(agrees_at_every_size(text));
}

}  // namespace tilewright::core
