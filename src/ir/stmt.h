// The loop IR. Passes take it from arrays and coordinates down to flat, vectorised memory accesses.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ir/interval.h"
#include "ir/loop_kind.h"
#include "tilewright/schedule_options.h"

namespace tilewright::core {

struct StmtNode;

/// An immutable statement. The default one does nothing.
class Stmt {
public:
    Stmt() = default;
    template <typename Kind, typename = typename Kind::IsStatement>
    Stmt(Kind kind) : node_(std::make_shared<const StmtNode>(std::move(kind))) {}

    explicit operator bool() const { return node_ != nullptr; }
    const StmtNode& operator*() const { return *node_; }
    /// Null for a statement of another kind.
    template <typename Kind>
    const Kind* as() const;

private:
    std::shared_ptr<const StmtNode> node_;
};

/// Statements in order. What `Let`, `Realize` and `Allocate` define lasts to the end of their
/// block.
struct Block {
    using IsStatement = void;
    std::vector<Stmt> stmts;
};

struct Let {
    using IsStatement = void;
    Expr var;
    Expr value;
};

/// What a pass may do with a loop's iterations.
enum class Iterations : uint8_t {
    /// Each runs once, in order. In a vector loop, which is then a reduction, in any order.
    ordered,
    /// Each runs once, in any order.
    independent,
    /// They may also run again.
    repeatable,
};

/// Both ends are included. A vector loop takes `width` iterations at a time, and an unrolled one
/// has at most `width`. No bound within a vector loop depends on its variable.
struct For {
    using IsStatement = void;
    Expr var;
    Expr min;
    Expr max;
    Stmt body;
    LoopKind kind = LoopKind::serial;
    int width = 1;
    Iterations iterations = Iterations::ordered;
    Partition partition = Partition::Auto;
};

struct If {
    using IsStatement = void;
    Expr condition;
    Stmt then;
    Stmt otherwise = {};
};

enum class StoreMode : uint8_t {
    cached,
    /// The schedule asks for streaming, wherever it can be arranged.
    may_stream,
    /// Non-temporal. The vector is aligned to its own size, or to a cache line.
    streaming,
    /// Other threads update the same element. The value reads no other element of that buffer.
    atomic,
};

/// Writes the elements that `target` would read: a `Call`, `Load`, `MaskedLoad` or `Gather`.
struct Store {
    using IsStatement = void;
    Expr target;
    Expr value;
    StoreMode mode = StoreMode::cached;
};

/// The stores of a tuple: all values are evaluated before any is stored.
struct Together {
    using IsStatement = void;
    std::vector<Stmt> stores;
};

/// Fetches the cache line that `target` would read. It never faults, so `target` may lie anywhere.
struct Prefetch {
    using IsStatement = void;
    Expr target;
};

/// Copies `count` elements from one scalar `Load`'s place to another's.
struct Copy {
    using IsStatement = void;
    Expr to;
    Expr from;
    Expr count;
};

/// Starts to move a tile between a scratchpad and main memory, or waits for all that have started.
struct Transfer {
    using IsStatement = void;
    enum Kind : uint8_t { load, store, wait };

    Kind kind = wait;
    /// `Load`s of the first element: in the scratchpad, and then in main memory.
    std::vector<Expr> places = {};
    /// The indices that describe the tile to the hooks of docs/accelerators.md.
    std::vector<Expr> values = {};

    const char* hook() const {
        return kind == load ? "tw_dma_load" : kind == store ? "tw_dma_store" : "tw_dma_wait";
    }
};

/// Storage for `box` of a stage, before it has a layout.
struct Realize {
    using IsStatement = void;
    /// Hoisted storage is a `reserve` outside some loops, and a `view` of that memory within them.
    enum Role : uint8_t { own, reserve, view };

    /// Differs between the places that store one stage.
    Symbol stage;
    /// Of each component.
    std::vector<Type> types;
    Box box;
    /// The dimensions, innermost first.
    std::vector<int> order;
    /// By dimension: the user's ring sizes, and what extents must be multiples of.
    std::map<int, Expr> rings = {};
    std::map<int, Expr> multiples = {};
    MemoryType memory = MemoryType::Auto;
    Role role = own;
    bool may_be_empty = false;
    /// Reported when there is no memory.
    int status = 0;
};

/// Computes `box` of a stage.
struct Produce {
    using IsStatement = void;
    /// Where the storage outlives the `Produce`, `body` covers dimension `dimension` only from
    /// `start` on. The variable `start` is defined by the pass that slides windows.
    struct Window {
        int dimension = 0;
        Expr start;
        /// Its value, where that follows from the loops alone.
        Expr known = {};
        /// Optional: the value that it has most often.
        Expr usual = {};
        /// Whether `body` also computes other stages, and so runs even if nothing is new.
        bool is_shared = false;
    };

    Symbol stage;
    Box box;
    std::optional<Window> window;
    Stmt body;
};

/// The status when there is no memory for a buffer that is not a stage.
constexpr int scratch_status = 1;

/// Within a vector loop, each lane has memory of its own.
struct Allocate {
    using IsStatement = void;
    Symbol name;
    Type type;
    Expr count;
    MemoryType memory = MemoryType::Auto;
    /// If there is no memory, the bytes are reported and this is returned.
    int status = scratch_status;
};

struct Free {
    using IsStatement = void;
    Symbol name;
};

/// Unless `condition` holds, reports the indices `values` and returns `status`.
struct Check {
    using IsStatement = void;
    Expr condition;
    int status = 0;
    std::vector<Expr> values = {};
};

/// Prints a line. `message` has a slot for each of the indices `values`, as a `Failure`'s has.
struct Print {
    using IsStatement = void;
    std::string message;
    std::vector<Expr> values;
};

using StmtKinds = std::variant<Block, Let, For, If, Store, Together, Prefetch, Copy, Transfer,
                               Realize, Produce, Allocate, Free, Check, Print>;

struct StmtNode {
    explicit StmtNode(StmtKinds content) : kind(std::move(content)) {}
    StmtKinds kind;
};

template <typename Kind>
const Kind* Stmt::as() const {
    return node_ ? std::get_if<Kind>(&node_->kind) : nullptr;
}

/// An `If`, or just the side that a constant condition takes.
Stmt branch(const Expr& condition, const Stmt& then, const Stmt& otherwise = {});

/// The iterations of `loop`, one at a time, with another body.
For as_serial(For loop, const Stmt& body);

/// `stmt` with each statement directly inside it replaced.
Stmt map_children(const Stmt& stmt, const std::function<Stmt(const Stmt&)>& map);
/// `stmt` with each expression in it replaced, at any depth, apart from the variables being
/// defined.
Stmt map_exprs(const Stmt& stmt, const std::function<Expr(const Expr&)>& map);
/// The same for just the expressions of `stmt` itself.
Stmt map_own_exprs(const Stmt& stmt, const std::function<Expr(const Expr&)>& map);
/// Replaces a variable, and simplifies.
Stmt substitute(const Stmt& stmt, const Expr& var, const Expr& value);

void for_each_child(const Stmt& stmt, const std::function<void(const Stmt&)>& visit);
/// Visits `stmt` and all within it, outermost first.
void for_each_stmt(const Stmt& stmt, const std::function<void(const Stmt&)>& visit);
/// Visits the expressions of `stmt` itself, not those of the statements inside it.
void for_each_own_expr(const Stmt& stmt, const std::function<void(const Expr&)>& visit);
/// Visits each distinct expression node, at any depth.
void for_each_node(const Stmt& stmt, const std::function<void(const Expr&)>& visit);

std::string to_string(const Stmt& stmt);

}  // namespace tilewright::core
