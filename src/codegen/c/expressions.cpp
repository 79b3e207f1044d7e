#include "codegen/c/expressions.h"

#include <cmath>

#include "codegen/c/plain_form.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Characters. A longer value gets a name, and a short index is repeated instead.
constexpr size_t longest_unnamed = 160;
constexpr size_t longest_repeated = 28;
/// A gather of more lanes is written as a loop.
constexpr int most_listed_lanes = 16;

bool is_affine_sum(const Expr& e) {
    return e->type == index_type && (e->op == Op::Add || e->op == Op::Sub ||
                                     (e->op == Op::Mul && (is_const(e[0]) || is_const(e[1]))));
}

/// C computes with these in `int`.
bool is_promoted(Type type) {
    return type.is_scalar() && type.bits() < 32;
}

std::string_view sign_of(Op op) {
    switch (op) {
    case Op::Add: return "+";
    case Op::Sub: return "-";
    case Op::Mul: return "*";
    case Op::Div: return "/";
    case Op::Mod: return "%";
    case Op::Eq: return "==";
    case Op::Ne: return "!=";
    case Op::Lt: return "<";
    case Op::Le: return "<=";
    case Op::And: return "&";
    case Op::Or: return "|";
    default: return "^";
    }
}

CText::Binding binding_of(Op op) {
    return op == Op::Add || op == Op::Sub ? CText::sum : CText::product;
}

/// Whether `target op= operand` says what the store does.
bool is_update(const Store& store) {
    const Expr& value = store.value;
    const Type type = value->type;
    const bool is_direct = type.is_float() || (type.is_uint() && !is_promoted(type));
    return is_direct && value->op >= Op::Add &&
           value->op <= (type.is_float() ? Op::Div : Op::Mul) && value[0] == store.target &&
           store.target->op == Op::Load;
}

std::vector<Store> stores_of(const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>()) return {*store};
    std::vector<Store> stores;
    for_each_child(stmt, [&](const Stmt& store) { stores.push_back(*store.as<Store>()); });
    return stores;
}

}  // namespace

void CExpressions::bind(const Expr& leaf, std::string text) {
    leaves_[{leaf->op, leaf->name, leaf->bits}] = std::move(text);
}

void CExpressions::bind_buffer(Symbol buffer, std::string pointer, bool is_void) {
    buffers_[buffer] = {std::move(pointer), {}, is_void};
}

void CExpressions::bind_registers(Symbol buffer, std::map<int64_t, std::string> variables) {
    buffers_[buffer] = {{}, std::move(variables)};
}

void CExpressions::begin(const std::vector<Expr>& values) {
    step_ = 0;
    first_steps_.clear();
    shared_.clear();
    known_.clear();
    ages_.clear();
    for (const Expr& value : values) count(value);
}

CText CExpressions::alone(const Expr& e) {
    begin({e});
    return (*this)(e);
}

/// A C compiler may fuse a product only with a sum in the same expression.
bool CExpressions::is_fusable(const Expr& sum, const Expr& term) const {
    return !dialect_.is_exact && sum->type.is_float() && term->op == Op::Mul &&
           (sum->op == Op::Add || sum->op == Op::Sub);
}

void CExpressions::count(const Expr& e) {
    if (e->op == Op::Broadcast) return count(e[0]);
    if (is_affine_sum(e)) {
        for (const Affine::Term& term : affine(e).terms) count(term.atom);
        return;
    }
    const auto [first, is_new] = first_steps_.try_emplace(e, step_);
    if (is_new) return count_operands(e);
    shared_.emplace(first->second, &*e);
}

void CExpressions::count_operands(const Expr& e) {
    for (const Expr& arg : e->args) is_fusable(e, arg) ? count_operands(arg) : count(arg);
}

void CExpressions::forget_reads_of(Symbol buffer) {
    const auto reads = [&](const auto& entry) {
        const Expr& e = entry.first;
        if ((e->names_read & name_bit(buffer)) == 0) return false;
        return e->op != Op::Load || e->name == buffer || e[0]->reads_memory;
    };
    std::erase_if(first_steps_, reads);
    std::erase_if(known_, reads);
}

std::string CExpressions::local(const Expr& e, const CText& value) {
    const std::string type = prelude_.type(e->type);
    const std::string name = listing_.name("t", type);
    listing_.declare(name, fmt::format("const {} {} = {};", type, name, value.text));
    return name;
}

CText CExpressions::operator()(const Expr& e) {
    if (const auto known = known_.find(e); known != known_.end()) return known->second;
    CText value = spell(e);
    if (is_in_lane_loop_ || e->args.empty() || listing_.age_of(value.text) != 0) return value;
    const bool is_shared = shared_.contains({step_, &*e});
    const bool repeats = e->type == index_type && value.text.size() <= longest_repeated;
    if (value.text.size() > longest_unnamed || (is_shared && !repeats))
        return known_[e] = {local(e, value)};
    return is_shared ? known_[e] = value : value;
}

/// For what is used twice in one piece of text.
CText CExpressions::named(const Expr& e) {
    CText value = (*this)(e);
    if (is_const(e) || listing_.age_of(value.text) != 0) return value;
    return known_[e] = {local(e, value)};
}

CText CExpressions::spell(const Expr& e) {
    if (e->op == Op::Var || is_shape(e)) {
        const auto leaf = leaves_.find({e->op, e->name, e->bits});
        if (leaf == leaves_.end()) bug(fmt::format("`{}` is not defined", to_string(e)));
        return is_shape(e) ? cast_to(e->type, {leaf->second}) : CText{leaf->second};
    }
    if (is_affine_sum(e)) return affine_sum(e);
    if (e->op == Op::Cast && e->type == index_type && is_shape(e[0]))
        return {leaves_.at({e[0]->op, e[0]->name, e[0]->bits})};
    switch (e->op) {
    case Op::Const: return literal(e->value());
    case Op::Address: return cast_to(index_type, {buffers_.at(e->name).pointer});
    case Op::Load: return access(e);
    case Op::Gather: return gather(e);
    case Op::Shuffle: return shuffle(e);
    case Op::Lanes:
        return {fmt::format("({}){{{}}}", prelude_.type(e->type), fmt::join(e->lanes, ", ")),
                CText::unary};
    case Op::Broadcast:
        return {fmt::format("{}({})", prelude_.helper("splat", e->type), lane_value(e[0]).text)};
    case Op::Cast:
    case Op::Reinterpret: return conversion(e);
    case Op::Select: return choice(e);
    case Op::Math: return e->type.is_vector() ? by_lanes(e) : call(e->name.str(), e->args);
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le: return infix(e, sign_of(e->op), CText::comparison);
    default: break;
    }
    ensure(e->op >= Op::Add && e->op <= Op::Trunc, "C takes flat, unmasked code");
    if (e->type.is_bool()) return on_bools(e);
    return e->type.is_float() ? on_floats(e) : on_integers(e);
}

/// A scalar that meets a vector must have the type of its lanes, and not a promoted one.
CText CExpressions::lane_value(const Expr& scalar) {
    const CText value = (*this)(scalar);
    const bool is_exact = !is_promoted(scalar->type) || is_const(scalar) ||
                          value.binding == CText::primary || scalar->op == Op::Cast;
    return is_exact ? value : cast_to(scalar->type, value);
}

CText CExpressions::operand(const Expr& e, size_t i) {
    if (is_fusable(e, e[i])) return spell(e[i]);
    const bool is_scalar = e[i]->op == Op::Broadcast && e[1 - i]->op != Op::Broadcast;
    return is_scalar ? lane_value(e[i][0]) : (*this)(e[i]);
}

CText CExpressions::infix(const Expr& e, std::string_view sign, CText::Binding binding) {
    const auto tighter = static_cast<CText::Binding>(binding - 1);
    const CText::Binding right = binding == CText::loose ? CText::unary : tighter;
    const std::string a = operand(e, 0).at_most(binding <= CText::sum ? binding : right);
    return {fmt::format("{} {} {}", a, sign, operand(e, 1).at_most(right)), binding};
}

CText CExpressions::call(const std::string& function, const std::vector<Expr>& args) {
    std::vector<std::string> texts;
    texts.reserve(args.size());
    for (const Expr& arg : args) {
        // The commas of a list of lanes would split a macro's argument.
        const CText value = (*this)(arg);
        const bool has_list = value.text.find('{') != std::string::npos;
        texts.push_back(value.at_most(has_list ? CText::primary : CText::loose));
    }
    return {fmt::format("{}({})", function, fmt::join(texts, ", "))};
}

CText CExpressions::cast_to(Type type, const CText& value) {
    return {fmt::format("({}){}", prelude_.type(type), value.at_most(CText::unary)), CText::unary};
}

CText CExpressions::literal(const Scalar& value) {
    const Type type = value.type;
    std::string text;
    if (is_small_float(type)) {
        text = fmt::format("{:#06x}", value.bits);
    } else if (type.is_float()) {
        const char* size = type.bits() == 32 ? "f" : "";
        const double real = value.as_double();
        if (std::isnan(real)) {
            const Type bits = type.with_code(Type::UInt);
            return {fmt::format("{}({:#x}u)", prelude_.conversion(Op::Reinterpret, type, bits),
                                value.bits)};
        }
        text = std::isinf(real) ? fmt::format("{}__builtin_inf{}()", real < 0 ? "-" : "", size)
                                : value.to_string() + size;
    } else {
        const Wide whole = value.as_int();
        const std::string size = fmt::format("{}{}", type.is_uint() && type.bits() >= 32 ? "u" : "",
                                             type.bits() == 64 && !is_index(type) ? "l" : "");
        if (is_signed(type) && type.bits() >= 32 && whole == range_of(type).lo)
            return {fmt::format("{}{} - 1", whole + 1, size), CText::sum};
        text = fmt::format("{}{}", whole, size);
    }
    return {text, text.starts_with('-') ? CText::unary : CText::primary};
}

size_t CExpressions::age_of(const Expr& e) {
    if (const auto known = ages_.find(e); known != ages_.end()) return known->second;
    const auto leaf = leaves_.find({e->op, e->name, e->bits});
    size_t age = leaf == leaves_.end() ? 0 : listing_.age_of(leaf->second);
    for (const Expr& arg : e->args) age = std::max(age, age_of(arg));
    return ages_[e] = age;
}

/// In the order that people write: rows before columns, and outer loops before inner ones.
CText CExpressions::affine_sum(const Expr& e) {
    Affine form = affine(e);
    std::ranges::sort(form.terms, {}, [this](const Affine::Term& term) {
        return std::tuple(term.factor < 0, term.atom->op != Op::Mul, age_of(term.atom),
                          term.atom->hash);
    });
    CText total{"", CText::sum};
    const auto append = [&](bool is_negative, const std::string& size) {
        if (!total.text.empty()) total.text += is_negative ? " - " : " + ";
        total.text += total.text.empty() && is_negative ? "0 - " + size : size;
    };
    const bool constant_leads = form.terms.empty() || form.terms.front().factor < 0;
    const auto append_constant = [&] {
        const CText size = literal(Scalar::of_int(index_type, form.constant));
        const bool is_negative = size.binding == CText::unary && !total.text.empty();
        append(is_negative, is_negative ? size.text.substr(1) : size.at_most(CText::unary));
    };
    if (constant_leads) append_constant();
    for (const auto& [atom, factor] : form.terms) {
        const Wide size = factor == INT64_MIN || factor > 0 ? factor : -Wide{factor};
        const CText value = (*this)(atom);
        append(size != factor,
               size == 1
                   ? value.at_most(CText::product)
                   : fmt::format("{} * {}",
                                 literal(Scalar::of_int(index_type, size)).at_most(CText::unary),
                                 value.at_most(CText::unary)));
    }
    if (!constant_leads && form.constant != 0) append_constant();
    return total;
}

CText CExpressions::conversion(const Expr& e) {
    const Type from = e[0]->type;
    const Type to = e->type;
    const auto is_real = [](Type type) { return type.is_float() && !is_small_float(type); };
    if (e->op == Op::Reinterpret) {
        if (to.is_vector() || is_real(from) == is_real(to)) return cast_to(to, (*this)(e[0]));
        return call(prelude_.conversion(e->op, to, from), e->args);
    }
    if (is_small_float(from) || is_small_float(to) ||
        (from.is_float() && !to.is_float() && e->bits == 0))
        return to.is_vector() ? by_lanes(e) : call(prelude_.conversion(e->op, to, from), e->args);
    if (to.is_scalar() || (from.bits() == to.bits() && from.is_float() == to.is_float()))
        return cast_to(to, (*this)(e[0]));
    return call(prelude_.helper("convert", to), e->args);
}

CText CExpressions::on_floats(const Expr& e) {
    if (e->op <= Op::Div) return infix(e, sign_of(e->op), binding_of(e->op));
    if (e->op == Op::Neg) return {'-' + (*this)(e[0]).at_most(CText::primary), CText::unary};
    if (e->type.is_vector()) return by_lanes(e);
    const auto builtin = [&](std::string_view name) {
        return call(fmt::format("__builtin_{}{}", name, e->type.bits() == 32 ? "f" : ""), e->args);
    };
    switch (e->op) {
    case Op::Abs: return builtin("fabs");
    case Op::Fma: return builtin("fma");
    case Op::Sqrt: return builtin("sqrt");
    case Op::Floor: return builtin("floor");
    case Op::Ceil: return builtin("ceil");
    case Op::Round: return builtin("rint");
    case Op::Trunc: return builtin("trunc");
    default: return call(prelude_.operation(e->op, e->type), e->args);
    }
}

CText CExpressions::on_bools(const Expr& e) {
    if (e->op == Op::Not) return {'!' + (*this)(e[0]).at_most(CText::primary), CText::unary};
    const CText::Binding binding = e->op == Op::And  ? CText::both
                                   : e->op == Op::Or ? CText::either
                                                     : CText::comparison;
    const auto side = [&](size_t i) {
        const CText value = (*this)(e[i]);
        if (e->op == Op::Xor) return value.at_most(CText::primary);
        return value.binding == binding ? value.text : value.at_most(CText::comparison);
    };
    const std::string a = side(0);
    const char* sign = e->op == Op::And ? "&&" : e->op == Op::Or ? "||" : "!=";
    return {fmt::format("{} {} {}", a, sign, side(1)), binding};
}

CText CExpressions::on_integers(const Expr& e) {
    const Type type = e->type;
    switch (e->op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
        if (type == index_type && age_of(e[0]) < age_of(e[1]))
            return infix(with_args(e, {e[1], e[0]}), "*", CText::product);
        if (cannot_wrap(e) || (type.is_uint() && !is_promoted(type)))
            return infix(e, sign_of(e->op), binding_of(e->op));
        if (type.is_scalar()) break;
        return call(prelude_.helper(e->op == Op::Add   ? "add"
                                    : e->op == Op::Sub ? "sub"
                                                       : "mul",
                                    type),
                    e->args);
    case Op::Div:
    case Op::Mod:
        // A lane that is not active may break a range, and must not trap.
        if (e[0]->range.lo < 0 || e[1]->range.lo <= 0 ||
            (type != index_type && !uniform_value(e[1])))
            break;
        return infix(e, sign_of(e->op), CText::product);
    case Op::And:
    case Op::Or:
    case Op::Xor: return infix(e, sign_of(e->op), CText::loose);
    case Op::Not: {
        const CText flipped{'~' + (*this)(e[0]).at_most(CText::primary), CText::unary};
        return is_promoted(type) ? cast_to(type, flipped) : flipped;
    }
    case Op::Shl:
    case Op::Shr: return shift(e);
    default: break;
    }
    if (type.is_vector()) return by_lanes(e);
    return call(prelude_.operation(e->op, e[0]->type), e->args);
}

CText CExpressions::shift(const Expr& e) {
    const Type type = e->type;
    const bool is_left = e->op == Op::Shl;
    if (!Range{0, type.bits() - 1}.contains(e[1]->range) || (is_left && is_promoted(type))) {
        if (type.is_vector()) return by_lanes(e);
        Expr amount = e[1];
        if (amount->range.hi > INT64_MAX)
            amount = make(Op::Min, amount->type, {amount, int_constant(amount->type, 64)});
        return call(prelude_.operation(e->op, type), {e[0], amount});
    }
    const Type shifted = is_left ? type.with_code(Type::UInt) : type;
    CText value = (*this)(e[0]);
    if (shifted != type || (is_index(type) && is_const(e[0]))) value = cast_to(shifted, value);
    CText amount = (*this)(uniform_value(e[1]) && type.is_vector() ? e[1][0] : e[1]);
    if (type.is_vector() && !uniform_value(e[1]) && e[1]->type != shifted)
        amount = cast_to(shifted, amount);
    const CText result{fmt::format("{} {} {}", value.at_most(CText::unary), is_left ? "<<" : ">>",
                                   amount.at_most(CText::unary)),
                       CText::loose};
    return shifted == type ? result : cast_to(type, result);
}

CText CExpressions::choice(const Expr& e) {
    if (e->type.is_vector()) {
        named(e[0]);
        return call(prelude_.helper("select", e->type), e->args);
    }
    // clang 22 keeps what a condition says of a helper's operands after it has moved the call out.
    for (const int side : {1, 2}) {
        if (!find_all(e[side], Op::Min).empty() || !find_all(e[side], Op::Max).empty() ||
            !find_all(e[side], Op::Abs).empty())
            named(e[side]);
    }
    const std::string condition = (*this)(e[0]).at_most(CText::either);
    std::string a = (*this)(e[1]).at_most(CText::sum);
    const std::string b = (*this)(e[2]).at_most(CText::sum);
    // An index's literal has no suffix, and two of them would make an `int`.
    if (is_index(e->type) && is_const(e[1]) && is_const(e[2]) && !a.ends_with(')')) a += 'l';
    return {fmt::format("{} ? {} : {}", condition, a, b), CText::loose};
}

std::string CExpressions::element(const Expr& access) {
    const Buffer& buffer = buffers_.at(access->name);
    if (buffer.pointer.empty()) return buffer.registers.at(*as_int(access[0]));
    const std::string pointer =
        buffer.is_void
            ? fmt::format("(({} *){})", prelude_.loose_type(access->type), buffer.pointer)
            : buffer.pointer;
    return fmt::format("{}[{}]", pointer, (*this)(access[0]).text);
}

CText CExpressions::access(const Expr& e) {
    const std::string first = element(e);
    if (e->type.is_scalar() || buffers_.at(e->name).pointer.empty()) return {first};
    return {fmt::format("{}({})", prelude_.helper("at", e->type), first)};
}

CText CExpressions::gather(const Expr& e) {
    if (e[1]->op != Op::Lanes || e->type.lanes() > most_listed_lanes) return by_lanes(e);
    const Expr first = stand_in(e[0], named(e[0]).text);
    std::vector<std::string> elements;
    elements.reserve(e[1]->lanes.size());
    for (const int offset : e[1]->lanes)
        elements.push_back(element(with_args(e, {first + offset})));
    return {fmt::format("({}){{{}}}", prelude_.type(e->type), fmt::join(elements, ", ")),
            CText::unary};
}

CText CExpressions::shuffle(const Expr& e) {
    const int length = e[0]->type.lanes();
    if (e->type.is_scalar()) {
        const int lane = e->lanes.front();
        return {fmt::format("{}[{}]", named(e[lane / length]).text, lane % length)};
    }
    if (length == 1) {
        std::vector<std::string> lanes;
        lanes.reserve(e->lanes.size());
        for (const int lane : e->lanes) lanes.push_back(named(e[lane]).text);
        return {fmt::format("({}){{{}}}", prelude_.type(e->type), fmt::join(lanes, ", ")),
                CText::unary};
    }
    const std::string a = (e->args.size() == 1 ? named(e[0]) : (*this)(e[0])).text;
    const std::string b = e->args.size() == 1 ? a : (*this)(e[1]).text;
    return {fmt::format("__builtin_shufflevector({}, {}, {})", a, b, fmt::join(e->lanes, ", "))};
}

/// A scalar variable that is spelt `text`.
Expr CExpressions::stand_in(const Expr& e, std::string text) {
    const Expr var = variable(Symbol(fmt::format("#{}", stand_ins_++)), e->type.element_of());
    bind(var, std::move(text));
    return var;
}

/// One lane of `e`. Indices are computed there, since vectors of them fill several registers.
Expr CExpressions::in_lane(const Expr& e) {
    if (e->op == Op::Broadcast) return is_const(e[0]) ? e[0] : stand_in(e, named(e[0]).text);
    if (e->op == Op::Lanes) {
        const int step = e->lanes[1] - e->lanes[0];
        const auto jumps = [&](int a, int b) { return b - a != step; };
        if (is_index(e->type) && std::ranges::adjacent_find(e->lanes, jumps) == e->lanes.end())
            return (stand_in(e, lane_) * step) + e->lanes[0];
    }
    const bool is_arithmetic =
        (e->op >= Op::Add && e->op <= Op::Mul) || (e->op == Op::Cast && !e[0]->type.is_float());
    if (!is_index(e->type) || !is_arithmetic || known_.contains(e) ||
        shared_.contains({step_, &*e}))
        return stand_in(e, fmt::format("{}[{}]", named(e).text, lane_));
    std::vector<Expr> args = e->args;
    for (Expr& arg : args) arg = in_lane(arg);
    return make(e->op, index_type, std::move(args));
}

std::string CExpressions::lane_loop(int lanes, const std::function<std::string()>& statement) {
    is_in_lane_loop_ = true;
    const std::string text = statement();
    is_in_lane_loop_ = false;
    return fmt::format("for ({0} {1} = 0; {1} < {2}; {1}++) {3};", prelude_.type(index_type), lane_,
                       lanes, text);
}

CText CExpressions::by_lanes(const Expr& e) {
    Expr scalar;
    if (e->op == Op::Gather) {
        const Expr first = stand_in(e[0], named(e[0]).text);
        scalar = core::named(Op::Load, e->type.element_of(), e->name, {first + in_lane(e[1])});
    } else {
        std::vector<Expr> args = e->args;
        for (Expr& arg : args) arg = in_lane(arg);
        scalar = core::named(e->op, e->type.element_of(), e->name, std::move(args));
    }
    const std::string type = prelude_.type(e->type);
    const std::string name = listing_.name("t", type);
    const std::string loop = lane_loop(e->type.lanes(), [&] {
        return fmt::format("{}[{}] = {}", name, lane_, (*this)(scalar).text);
    });
    listing_.declare(name, fmt::format("{} {} = {{0}};\n{}", type, name, loop));
    return known_[e] = {name};
}

void CExpressions::write(const Store& store) {
    const Expr& target = store.target;
    const Expr& value = store.value;
    if (target->op == Op::Gather) {
        const Expr lane = in_lane(value);
        const Expr first = stand_in(target[0], named(target[0]).text);
        const Expr place = with_args(target, {first + in_lane(target[1])});
        return listing_.add(lane_loop(target->type.lanes(), [&] {
            return fmt::format("{} = {}", element(place), (*this)(lane).text);
        }));
    }
    const bool updates = is_update(store);
    const std::string operand_text = (updates ? operand(value, 1) : (*this)(value)).text;
    const std::string place = access(target).text;
    // A compiler would warn of a variable that is assigned to itself.
    if (!updates && operand_text == place) return;
    std::string text =
        fmt::format("{} {}= {};", place, updates ? sign_of(value->op) : "", operand_text);
    const std::string& pointer = buffers_.at(target->name).pointer;
    listing_.assign(pointer.empty() ? place : pointer, std::move(text));
}

void CExpressions::write_stores(const std::vector<Stmt>& stmts) {
    begin({});
    for (const Stmt& stmt : stmts) {
        const std::vector<Store> stores = stores_of(stmt);
        for (const Store& store : stores) {
            count_operands(store.target);
            if (stores.size() > 1 || !is_update(store)) {
                count(store.value);
            } else {
                const Expr& term = store.value[1];
                is_fusable(store.value, term) ? count_operands(term) : count(term);
            }
        }
        for (const Store& store : stores) forget_reads_of(store.target->name);
        ++step_;
    }
    step_ = 0;
    for (const Stmt& stmt : stmts) {
        std::vector<Store> stores = stores_of(stmt);
        // All that a tuple reads is read before any of it is written.
        const auto settled = [this](const Expr& e) {
            if (!e->reads_memory) return e;
            const Expr copy = variable(Symbol(fmt::format("#{}", stand_ins_++)), e->type);
            bind(copy, local(e, (*this)(e)));
            return copy;
        };
        for (Store& store : std::span(stores).first(stores.size() > 1 ? stores.size() : 0)) {
            std::vector<Expr> places = store.target->args;
            for (Expr& place : places) place = settled(place);
            store = {with_args(store.target, std::move(places)), settled(store.value)};
        }
        for (const Store& store : stores) write(store);
        for (const Store& store : stores) forget_reads_of(store.target->name);
        ++step_;
    }
}

}  // namespace tilewright::core
