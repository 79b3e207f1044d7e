// Writes the loops that a search chooses, and checks each against the links.
#pragma once

#include "affine/work.h"
#include "ir/simplify.h"

namespace tilewright::core {

class NestWriter {
public:
    using Inner = std::function<Stmt(const NestWork&)>;

    struct Shape {
        /// What the variable is named after.
        std::string name;
        LoopKind kind = LoopKind::serial;
        int width = 1;
        /// Optional: the iterators that the loop settles, besides those that it runs over.
        std::vector<Expr> settles = {};
    };

    NestWriter(const RegionOptions& options, NameSupply& names, ScheduledRegion& result)
        : options(options), names_(names), result_(result) {}

    /// A loop over the values of `row`, around what `inner` makes of one iteration.
    Stmt loop(const NestWork& work, const Row& row, const Shape& shape, const Inner& inner);
    Stmt loop(const NestWork& work, const Expr& iterator, LoopKind kind, const Inner& inner,
              int width = 1);
    /// A parallel loop that gives each thread one run of the values of `iterator`, which stays
    /// free. `inner` also gets the thread's number.
    Stmt shares(const NestWork& work, const Expr& iterator, int multiple,
                const std::function<Stmt(const NestWork&, const Expr&)>& inner);

    /// Defines a bool that says whether the work is worth threads.
    Let thread_test(const NestWork& work);

    /// One piece that has no free iterator.
    Stmt statement(const NestWork& work);
    /// Replaces the iterators that are not free by the variables of their loops.
    static Rewriter settled(const NestWork& work, const Piece& piece);

    Expr fresh_index(std::string_view hint) { return variable(names_.fresh(hint), index_type); }
    Symbol fresh_name(std::string_view hint) { return names_.fresh(hint); }
    /// Storage that lasts for the whole region.
    void add_storage(Realize storage) { storage_.push_back(std::move(storage)); }
    const std::vector<Realize>& storage() const { return storage_; }

    /// For `explain`. A region with no gains stays as written.
    void gain(std::string decision);
    void remark(std::string decision);
    bool has_gains() const { return has_gains_; }
    void draw(const NestWork& work, std::string_view line);

    const RegionOptions& options;

private:
    Stmt with_thread_test(const NestWork& work, const Expr& var, const Stmt& loop);

    NameSupply& names_;
    ScheduledRegion& result_;
    std::vector<Realize> storage_;
    bool has_gains_ = false;
};

/// "S1, S2".
std::string labels_of(const NestWork& work);
/// `body` under a test for each part of a conjunction, so that each can move out on its own.
Stmt only_if(const Expr& condition, const Stmt& body);
/// A loop from 0.
For counted(const Expr& var, const Expr& count, const Stmt& body, LoopKind kind = LoopKind::serial,
            int width = 1);
/// An array of the compiler's own, with coordinates from 0.
Realize scratch(Symbol name, Type type, const std::vector<int>& extents);

}  // namespace tilewright::core
