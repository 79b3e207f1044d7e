#include "affine/product_kernel.h"

#include <bit>

#include "affine/strides.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// Fewer iterations along any role do not repay the copies.
constexpr double fewest_product_trips = 16;
constexpr int product_rows = 6;
constexpr size_t most_column_operands = 3;

/// The largest parts of a term that move with `iterator` and not with `other`.
void add_operands(const Expr& term, const Expr& iterator, const Expr& other,
                  std::vector<Expr>& operands) {
    if (!uses(term, iterator->name) || std::ranges::count(operands, term) != 0) return;
    if (!uses(term, other->name)) return operands.push_back(term);
    for (const Expr& part : term->args) add_operands(part, iterator, other, operands);
}

std::vector<Expr> operands_of(const Expr& term, const Expr& iterator, const Expr& other) {
    std::vector<Expr> operands;
    add_operands(term, iterator, other, operands);
    return operands;
}

/// `sum op term`, with a fused multiply-add for each product that it may.
Expr accumulated(const Expr& sum, const Combination& step) {
    const Expr& term = step.term;
    const Type type = sum->type;
    if (!type.is_float() || !step.commutes || step.merge() != Op::Add)
        return make(step.op, type, {sum, term});
    if (term->op == Op::Add)
        return accumulated(accumulated(sum, {step.op, term[0], true}), {step.op, term[1], true});
    if (term->op != Op::Mul) return make(step.op, type, {sum, term});
    return make(Op::Fma, type,
                {step.op == Op::Sub ? make(Op::Neg, type, {term[0]}) : term[0], term[1], sum});
}

class ProductWriter {
public:
    ProductWriter(NestWriter& writer, const NestWork& work, const ProductRoles& roles,
                  int most_columns, int most_steps)
        : writer_(writer),
          work_(work),
          piece_(work.pieces.front()),
          roles_(roles),
          most_steps_(most_steps),
          most_panels_(((most_columns - 1) / roles.lanes) + 1),
          panel_(writer.fresh_index("panel")),
          strip_(writer.fresh_index("strip")),
          step_(writer.fresh_index(roles.step->name.str())),
          lane_(variable(writer.fresh_name("lane"), index_type, {0, roles.lanes - 1})),
          line_(variable(writer.fresh_name("line"), index_type, {0, roles.rows - 1})) {
        Rewriter here = NestWriter::settled(work, piece_);
        target_ = here(piece_.assignment.target);
        combination_ = *piece_.combination;
        combination_.term = here(combination_.term);
    }

    Stmt write() && {
        Block block;
        columns_ = bounds_of(roles_.column, block);
        rows_ = bounds_of(roles_.row, block);
        steps_ = bounds_of(roles_.step, block);
        const Expr panels = ((columns_.hi - columns_.lo) / roles_.lanes) + 1;
        Block each_strip;
        for (const Expr& operand : operands_of(combination_.term, roles_.column, roles_.row))
            pack_columns(operand, panels, block);
        for (const Expr& operand : operands_of(combination_.term, roles_.row, roles_.column))
            pack_rows(operand, each_strip);
        each_strip.stmts.emplace_back(counted(panel_, panels, register_tile()));
        block.stmts.emplace_back(
            counted(strip_, ((rows_.hi - rows_.lo) / roles_.rows) + 1, each_strip));
        const Assignment& one = piece_.assignment;
        return only_if(one.domain.without(one.iterators).condition(work_.known), block);
    }

private:
    Interval bounds_of(const Expr& iterator, Block& block) const {
        const std::string name = iterator->name.str();
        const Interval bounds =
            work_.span_of(work_.row_of(iterator), writer_.fresh_index("#" + name)).bounds;
        const Interval named{writer_.fresh_index(name + "_first"),
                             writer_.fresh_index(name + "_last")};
        block.stmts.insert(block.stmts.end(), {Let{named.lo, bounds.lo}, Let{named.hi, bounds.hi}});
        return named;
    }

    Expr column() const { return columns_.lo + (panel_ * roles_.lanes) + lane_; }
    Expr row() const { return rows_.lo + (strip_ * roles_.rows) + line_; }
    /// Padding repeats the last column or row, which is always there to read.
    Expr at(const Expr& e, bool is_padded) const {
        return substitution({{roles_.column, is_padded ? min(column(), columns_.hi) : column()},
                             {roles_.row, is_padded ? min(row(), rows_.hi) : row()},
                             {roles_.step, steps_.lo + step_}})(e);
    }

    For each_lane(const Stmt& body, LoopKind kind = LoopKind::vector) const {
        return counted(lane_, index_constant(roles_.lanes), body, kind,
                       kind == LoopKind::vector ? roles_.lanes : 1);
    }
    For each_line(const Stmt& body, LoopKind kind = LoopKind::unrolled) const {
        return counted(line_, index_constant(roles_.rows), body, kind,
                       kind == LoopKind::unrolled ? roles_.rows : 1);
    }
    For each_step(const Stmt& body) const { return counted(step_, steps_.extent(), body); }

    static bool is_dense(const Expr& operand, const Expr& iterator) {
        return std::ranges::all_of(find_all(operand, Op::Call), [&](const Expr& read) {
            return !uses(read, iterator->name) || is_dense_along(read, iterator);
        });
    }

    void pack_columns(const Expr& operand, const Expr& panels, Block& block) {
        const Symbol name = writer_.fresh_name("columns");
        const Expr place = packed_[operand] =
            element(operand->type, name, 0, {lane_, step_, panel_});
        block.stmts.emplace_back(
            scratch(name, operand->type, {roles_.lanes, most_steps_, most_panels_}));
        const Stmt padded = Store{place, at(operand, true)};
        if (!is_dense(operand, roles_.column)) {
            block.stmts.emplace_back(
                counted(panel_, panels, each_step(each_lane(padded, LoopKind::serial))));
            return;
        }
        const Expr is_whole = at_most(columns_.lo + ((panel_ + 1) * roles_.lanes) - 1, columns_.hi);
        const Stmt copy = branch(is_whole, each_lane(Store{place, at(operand, false)}),
                                 each_lane(padded, LoopKind::serial));
        block.stmts.emplace_back(each_step(counted(panel_, panels, copy)));
    }

    /// Rows that run along the steps are read where they are.
    void pack_rows(const Expr& operand, Block& block) {
        if (operand->op == Op::Call && is_dense(operand, roles_.step)) {
            packed_[operand] = at(operand, true);
            return;
        }
        const Symbol name = writer_.fresh_name("rows");
        const bool runs_along = is_dense(operand, roles_.step);
        const Expr place = packed_[operand] =
            element(operand->type, name, 0,
                    runs_along ? std::vector{step_, line_} : std::vector{line_, step_});
        const Stmt copy = Store{place, at(operand, true)};
        if (!runs_along) {
            block.stmts.insert(block.stmts.end(),
                               {scratch(name, operand->type, {roles_.rows, most_steps_}),
                                each_step(each_line(copy))});
            return;
        }
        const int lanes = lanes_for(piece_, writer_.options.machine);
        block.stmts.insert(
            block.stmts.end(),
            {scratch(name, operand->type, {most_steps_, roles_.rows}),
             each_line(counted(step_, steps_.extent(), copy, LoopKind::vector, lanes),
                       LoopKind::serial)});
    }

    Stmt register_tile() {
        const Assignment& one = piece_.assignment;
        std::vector<Expr> others = one.iterators;
        std::erase_if(others, [&](const Expr& e) { return e == roles_.column || e == roles_.row; });
        const IntegerSet present = one.domain.without(others);
        const Expr is_present = at(present.condition(work_.known), false);
        // The points are convex, so the corners speak for a whole tile.
        std::vector<Expr> corners;
        for (const int lane : {0, roles_.lanes - 1}) {
            for (const int line : {0, roles_.rows - 1})
                corners.push_back(substitution(
                    {{lane_, index_constant(lane)}, {line_, index_constant(line)}})(is_present));
        }
        const Expr is_whole = variable(writer_.fresh_name("is_whole"), Bool());
        const Expr left = writer_.fresh_index("#left");
        const Expr top = writer_.fresh_index("#top");
        const auto spans = [](const Expr& x, const Expr& first, int count) {
            return all_of({at_most(first, x), less(x, first + count)});
        };
        const IntegerSet touched = present & spans(roles_.column, left, roles_.lanes) &
                                   spans(roles_.row, top, roles_.rows);
        const Expr is_touched = substitution({{left, column() - lane_}, {top, row() - line_}})(
            touched.without(one.iterators).condition(work_.known));

        const Type type = target_->type;
        const Expr sum = element(type, writer_.fresh_name("sums"), 0, {lane_, line_});
        const Expr edge = element(type, writer_.fresh_name("edge"), 0, {lane_, line_});
        const Expr target = at(target_, false);
        const auto whole = [&](const Expr& to, const Expr& from) {
            return each_line(each_lane(Store{to, from}));
        };
        const auto partial = [&](const Stmt& copy) {
            return each_line(each_lane(only_if(is_present, copy), LoopKind::serial),
                             LoopKind::serial);
        };
        Combination step = combination_;
        step.term =
            at(Rewriter([&](const Expr& e, std::vector<Expr> args) {
                   return packed_.contains(e) ? packed_.at(e) : with_args(e, std::move(args));
               })(step.term),
               true);
        const Block body{{
            Let{is_whole, all_of(corners)},
            scratch(sum->name, type, {roles_.lanes, roles_.rows}),
            scratch(edge->name, type, {roles_.lanes, roles_.rows}),
            branch(is_whole, whole(sum, target),
                   Block{{whole(edge, int_constant(type, 0)), partial(Store{edge, target}),
                          whole(sum, edge)}}),
            each_step(whole(sum, accumulated(sum, step))),
            branch(is_whole, whole(target, sum),
                   Block{{whole(edge, sum), partial(Store{target, edge})}}),
        }};
        return branch(is_touched, body);
    }

    NestWriter& writer_;
    const NestWork& work_;
    const Piece& piece_;
    const ProductRoles& roles_;
    int most_steps_;
    int most_panels_;
    /// The register tile, the step, and the place within the tile.
    Expr panel_;
    Expr strip_;
    Expr step_;
    Expr lane_;
    Expr line_;
    Expr target_;
    Combination combination_;
    Interval columns_;
    Interval rows_;
    Interval steps_;
    ExprMap packed_;
};

}  // namespace

std::optional<ProductRoles> as_product(const NestWork& work, const Piece& piece,
                                       const Machine& machine) {
    const int lanes = lanes_for(piece, machine);
    if (!piece.combination || piece.free.size() < 3 || lanes == 1 ||
        !piece.assignment.domain.is_convex())
        return std::nullopt;
    const Expr& target = piece.assignment.target;
    const Expr& term = piece.combination->term;
    const std::vector<Expr> reads = find_all(term, Op::Call);
    const auto find = [&](const std::function<bool(const Expr&)>& suits) {
        const auto found =
            std::find_if(piece.free.rbegin(), piece.free.rend(), [&](const Expr& iterator) {
                return suits(iterator) && uses(term, iterator->name) &&
                       expected_trips(work.only({piece.id}), {{piece.id, iterator}}) >=
                           fewest_product_trips;
            });
        return found == piece.free.rend() ? Expr() : *found;
    };
    ProductRoles roles;
    roles.column = find([&](const Expr& e) { return is_dense_along(target, e); });
    roles.step = find([&](const Expr& e) { return !uses(target, e->name); });
    if (!roles.column || !roles.step) return std::nullopt;
    roles.row = find([&](const Expr& e) {
        // A row must move a coordinate of its own, or two sums would be one element.
        const auto is_own = [&](const Expr& place) {
            return uses(place, e->name) && !uses(place - e, e->name) != !uses(place + e, e->name);
        };
        const auto has_both = [&](const Expr& read) {
            return uses(read, e->name) && uses(read, roles.column->name);
        };
        return e != roles.column &&
               std::any_of(target->args.begin() + 1, target->args.end(), is_own) &&
               std::ranges::none_of(reads, has_both);
    });
    if (!roles.row) return std::nullopt;
    const std::vector<Expr> columns = operands_of(term, roles.column, roles.row);
    const auto is_stored = [](const Expr& e) { return !is_index(e->type) && e->type != Bool(); };
    if (columns.size() > most_column_operands || !std::ranges::all_of(columns, is_stored) ||
        !std::ranges::all_of(operands_of(term, roles.row, roles.column), is_stored))
        return std::nullopt;
    // Each vector of a row takes a register for each sum, and one for each operand.
    const int each = product_rows + static_cast<int>(columns.size());
    const int vectors = std::max((machine.vector_registers - 2) / each, 1);
    roles.lanes = lanes * static_cast<int>(std::bit_floor(static_cast<unsigned>(vectors)));
    roles.rows = product_rows;
    return roles;
}

IntegerSet where_not_a_product(const Piece& piece, const ProductRoles& roles,
                               std::span<const Expr> outer) {
    const Assignment& one = piece.assignment;
    const std::vector<Expr> plane{roles.column, roles.row};
    std::vector<Expr> inner = one.iterators;
    std::erase_if(inner, [&](const Expr& e) { return std::ranges::count(outer, e) != 0; });
    const IntegerSet product = one.domain.without({&roles.step, 1}) & one.domain.without(plane);
    // Strides would put holes between the corners of a tile.
    if (!one.domain.without({&roles.step, 1}).is_convex() || !one.domain.without(plane).is_convex())
        return {};
    return (product - one.domain).without(inner);
}

Stmt write_product(NestWriter& writer, const NestWork& work, const ProductRoles& roles,
                   int most_columns, int most_steps) {
    writer.draw(
        work, fmt::format("{} in register tiles of {} along `{}` by {} along `{}`", labels_of(work),
                          roles.lanes, roles.column->name, roles.rows, roles.row->name));
    return ProductWriter(writer, work, roles, most_columns, most_steps).write();
}

}  // namespace tilewright::core
