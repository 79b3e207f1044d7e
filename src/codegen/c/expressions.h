// Expressions in plain form, as C.
#pragma once

#include <tuple>

#include "codegen/c/listing.h"
#include "codegen/c/prelude.h"
#include "ir/affine.h"
#include "ir/stmt.h"
#include "ir/walk.h"

namespace tilewright::core {

struct CText {
    /// How loosely it binds. Shifts and bitwise operators are bracketed wherever they are operands.
    enum Binding : uint8_t { primary, unary, product, sum, comparison, both, either, loose };

    std::string text;
    Binding binding = primary;

    /// Bracketed if it binds more loosely than `most`.
    std::string at_most(Binding most) const { return binding > most ? '(' + text + ')' : text; }
};

/// Writes one run of straight code at a time. What the run uses twice gets a local of its own.
class CExpressions {
public:
    CExpressions(const CDialect& dialect, CPrelude& prelude, CListing& listing)
        : dialect_(dialect), prelude_(prelude), listing_(listing), lane_(dialect.prefix + 'l') {}

    /// `leaf` is a variable or a shape. A shape is held as an index, which is its usual use.
    void bind(const Expr& leaf, std::string text);
    void bind_buffer(Symbol buffer, std::string pointer, bool is_void = false);
    /// A buffer that is a variable for each place at which it is accessed.
    void bind_registers(Symbol buffer, std::map<int64_t, std::string> variables);

    /// Starts a run that evaluates these and stores nothing.
    void begin(const std::vector<Expr>& values);
    CText operator()(const Expr& e);
    /// A run of its own.
    CText alone(const Expr& e);
    /// The first element that an access touches, as an lvalue.
    std::string element(const Expr& access);

    /// Writes a run of `Store`s and `Together`s.
    void write_stores(const std::vector<Stmt>& stmts);

private:
    struct Buffer {
        std::string pointer;
        std::map<int64_t, std::string> registers = {};
        bool is_void = false;
    };

    void count(const Expr& e);
    void count_operands(const Expr& e);
    void forget_reads_of(Symbol buffer);
    bool is_fusable(const Expr& sum, const Expr& term) const;

    std::string local(const Expr& e, const CText& value);
    CText named(const Expr& e);
    CText spell(const Expr& e);
    CText operand(const Expr& e, size_t i);
    CText infix(const Expr& e, std::string_view sign, CText::Binding binding);
    CText call(const std::string& function, const std::vector<Expr>& args);
    CText cast_to(Type type, const CText& value);

    CText literal(const Scalar& value);
    CText lane_value(const Expr& scalar);
    CText affine_sum(const Expr& e);
    size_t age_of(const Expr& e);
    CText conversion(const Expr& e);
    CText on_floats(const Expr& e);
    CText on_bools(const Expr& e);
    CText on_integers(const Expr& e);
    CText shift(const Expr& e);
    CText choice(const Expr& e);
    CText access(const Expr& e);
    CText gather(const Expr& e);
    CText shuffle(const Expr& e);

    Expr stand_in(const Expr& e, std::string text);
    Expr in_lane(const Expr& e);
    std::string lane_loop(int lanes, const std::function<std::string()>& statement);
    CText by_lanes(const Expr& e);

    void write(const Store& store);

    const CDialect& dialect_;
    CPrelude& prelude_;
    CListing& listing_;
    std::map<std::tuple<Op, Symbol, uint64_t>, std::string> leaves_;
    std::map<Symbol, Buffer> buffers_;

    /// The statement of the run that is being counted or written.
    size_t step_ = 0;
    /// The step that first evaluates each value that is still good, and those that are used again.
    std::unordered_map<Expr, size_t> first_steps_;
    std::set<std::pair<size_t, const Node*>> shared_;
    std::unordered_map<Expr, CText> known_;
    std::unordered_map<Expr, size_t> ages_;
    /// The counter of loops over lanes.
    std::string lane_;
    bool is_in_lane_loop_ = false;
    int stand_ins_ = 0;
};

}  // namespace tilewright::core
