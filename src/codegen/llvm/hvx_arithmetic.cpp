// The instructions that do the work of several nodes.
#include <array>

#include "codegen/llvm/hvx.h"
#include "ir/simplify.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

using llvm::Value;
using llvm::Intrinsic::ID;

/// One lookup finds this many entries, of a register that holds four times as many.
constexpr int entries_per_lookup = 32;

/// The narrower value that `e` only extends, if there is one.
Expr unwidened(const Expr& e) {
    Expr inner = e;
    while (inner->op == Op::Cast && is_integer(inner[0]->type) &&
           inner[0]->type.bits() <= inner->type.bits() &&
           (fits(inner[0], inner->type) || inner->type.bits() == e->type.bits()))
        inner = Expr(inner[0]);
    return inner->type.bits() < e->type.bits() && !is_free_vector(inner) ? inner : Expr();
}

/// The scalar that is in every lane of `e`, as an i32.
Expr in_every_lane(const Expr& e) {
    if (const std::optional<Wide> value = only_integer(e))
        return int_constant(Int(32), Scalar::of_int(Int(e->type.bits()), *value).as_int());
    if (e->op == Op::Cast && is_integer(e[0]->type) && fits(e[0], e->type))
        return in_every_lane(e[0]);
    return e->op == Op::Broadcast ? cast(Int(32), e[0]) : Expr();
}

/// Takes a sum apart into its terms, each with a scalar weight.
void add_terms(const Expr& e, const Expr& weight, std::vector<std::pair<Expr, Expr>>& terms) {
    const auto scaled = [&](const Expr& factor) {
        return build(Op::Mul, Int(32), {weight, factor});
    };
    const auto is_small = [](const Expr& factor) {
        return range_of(Int(8)).contains(factor->range);
    };
    constexpr size_t most_terms = 128;
    const bool keeps_width =
        e->op == Op::Cast && is_integer(e[0]->type) && e[0]->type.bits() == e->type.bits();
    if (keeps_width) return add_terms(e[0], weight, terms);
    if ((e->op == Op::Add || e->op == Op::Sub) && terms.size() < most_terms) {
        add_terms(e[0], weight, terms);
        return add_terms(e[1], e->op == Op::Add ? weight : scaled(int_constant(Int(32), -1)),
                         terms);
    }
    if (const Wide shift = e->op == Op::Shl ? only_integer(e[1]).value_or(-1) : -1;
        shift >= 0 && shift < 7) {
        const Expr whole = scaled(int_constant(Int(32), 1 << shift));
        if (is_small(whole)) return add_terms(e[0], whole, terms);
    }
    for (int side = 0; e->op == Op::Mul && side < 2; ++side) {
        const Expr factor = in_every_lane(e[1 - side]);
        if (factor && is_small(scaled(factor))) return add_terms(e[side], scaled(factor), terms);
    }
    terms.emplace_back(e, weight);
}

/// Whether there are instructions for this many times a narrow value, in lanes of `bytes`.
bool is_product(const Expr& narrow, const Expr& weight, int bytes) {
    if (!narrow || !range_of(Int(8)).contains(weight->range)) return false;
    return narrow->type.bytes() == 1 ? narrow->range.lo >= 0 : bytes == 4 && fits(narrow, Int(16));
}

}  // namespace

Value* HvxEmitter::special(const Expr& e, const Picks& picks) {
    if (e->op == Op::Gather) return looked_up(e, picks);
    if (e->op == Op::Add || e->op == Op::Sub || e->op == Op::Mul) {
        if (Value* sum = sum_of_products(e, picks)) return sum;
        return e->op == Op::Mul ? widening_product(e, picks) : nullptr;
    }
    const std::optional<Primitive> kind = primitive_of(e);
    if (!kind) return nullptr;
    const int variant = (e->type.bits() == 8 ? 0 : 2) + (e->type.is_int() ? 1 : 0);
    const auto binary = [&](std::array<ID, 4> ids) {
        Value* a = lanes_of(e[0], picks);
        return hvx_(ids[variant], {a, lanes_of(e[1], picks)});
    };
    switch (*kind) {
    case Primitive::saturating_add:
        return binary({HVX(vaddubsat), HVX(vaddbsat), HVX(vadduhsat), HVX(vaddhsat)});
    case Primitive::saturating_sub:
        return binary({HVX(vsububsat), HVX(vsubbsat), HVX(vsubuhsat), HVX(vsubhsat)});
    case Primitive::rounded_mean:
        return binary({HVX(vavgubrnd), HVX(vavgbrnd), HVX(vavguhrnd), HVX(vavghrnd)});
    case Primitive::distance: {
        constexpr ID distances[] = {HVX(vabsdiffub), 0, HVX(vabsdiffuh),
                                    HVX(vabsdiffh),  0, HVX(vabsdiffw)};
        const ID id = distances[(e->type.bytes() / 2 * 2) + (e[0]->type.is_int() ? 1 : 0)];
        if (id != 0) return binary({id, id, id, id});
        return lanes_of(
            operate(Op::Sub, operate(Op::Max, e[0], e[1]), operate(Op::Min, e[0], e[1])), picks);
    }
    case Primitive::rounded_product: return binary({0, 0, 0, HVX(vmpyhvsrs)});
    case Primitive::high_product: {
        Value* pair = binary({0, 0, HVX(vmpyuhv), HVX(vmpyhv)});
        return hvx_(HVX(vshufoh), {hvx_.half(pair, 1), hvx_.half(pair, 0)});
    }
    default: return narrowed(e, picks);
    }
}

Value* HvxEmitter::narrowed(const Expr& e, const Picks& picks) {
    const Primitive kind = *primitive_of(e);
    const Type to = e->type;
    Expr value = e[0];
    if (kind == Primitive::saturate) {
        if (fits(value, to)) return resized(value, picks);
        if (value->type.bits() > 32) return nullptr;
        if (value->type.bits() == 4 * to.bits()) {
            const Type middle = Int(16, to.lanes());
            value = primitive(kind, middle, {value}, range_of(middle));
        } else if (value->type.bits() != 2 * to.bits() || (value->type.is_uint() && to.is_int())) {
            const Range limits = range_of(to);
            if (value->range.lo < limits.lo) value = operate(Op::Max, value, limits.lo);
            if (value->range.hi > limits.hi) value = operate(Op::Min, value, limits.hi);
            return resized(value, picks);
        }
    }
    // By the width, by whether it rounds, and from unsigned, to unsigned or between signed lanes.
    constexpr ID instructions[2][2][3] = {
        {{HVX(vasruhubsat), HVX(vasrhubsat), HVX(vasrhbsat)},
         {HVX(vasruhubrndsat), HVX(vasrhubrndsat), HVX(vasrhbrndsat)}},
        {{HVX(vasruwuhsat), HVX(vasrwuhsat), HVX(vasrwhsat)},
         {HVX(vasruwuhrndsat), HVX(vasrwuhrndsat), HVX(vasrwhrndsat)}}};
    const ID id = instructions[to.bytes() - 1][kind == Primitive::rounding_narrow ? 1 : 0]
                              [to.is_int()            ? 2
                               : value->type.is_int() ? 1
                                                      : 0];
    Value* even = lanes_of(value, alternate_picks(picks, 0));
    Value* odd = lanes_of(value, alternate_picks(picks, 1));
    if (kind != Primitive::saturate) return hvx_(id, {odd, even, values_(e[1])});
    if (id == HVX(vasrhubsat)) return hvx_(HVX(vsathub), {odd, even});
    return hvx_(id, {odd, even, b_.getInt32(0)});
}

/// A table of 16 bits is two of bytes, searched with the low bytes of the keys.
Value* HvxEmitter::looked_up(const Expr& e, const Picks& picks) {
    const Wide entries = e[1]->range.hi + 1;
    const int bytes = e->type.bytes();
    if (e->bits == 0 || entries > 256 || bytes > 2) return nullptr;
    const int length = static_cast<int>(entries) * bytes;
    Value* keys = resized(e[1], picks);
    Value* table = values_.address(e);
    const auto part = [&](int first) {
        if (first >= length) return hvx_.zero();
        return loads_.read_part(e->name, b_.CreatePtrAdd(table, b_.getInt32(first)),
                                std::min(length - first, hvx_bytes));
    };
    std::array<Value*, 2> found{hvx_.zero(), hvx_.zero()};
    for (int byte = 0; byte < bytes; ++byte) {
        Value* piece = nullptr;
        for (int first = 0; first < entries; first += entries_per_lookup) {
            if (first % hvx_bytes == 0) {
                piece = part(first * bytes);
                if (bytes == 2)
                    piece = hvx_(byte == 0 ? HVX(vpackeb) : HVX(vpackob),
                                 {part((2 * first) + hvx_bytes), piece});
                piece = hvx_(HVX(vshuffb), {piece});
            }
            found[byte] = hvx_(HVX(vlutvvb_oracci),
                               {found[byte], keys, piece, b_.getInt32(first / entries_per_lookup)});
        }
    }
    return bytes == 1 ? found[0] : hvx_.low_halves(found[0], found[1], 1);
}

Value* HvxEmitter::widening_product(const Expr& e, const Picks& picks) {
    const int bits = e->type.bits() / 2;
    const auto narrow = [&](const Expr& factor) {
        if (!is_free_vector(factor) || bits_for(factor->range) > bits) return unwidened(factor);
        return converted(holder_of(factor->range, bits), factor);
    };
    Expr a = narrow(e[0]);
    Expr b = narrow(e[1]);
    if (!a || !b || a->type.bits() != bits || b->type.bits() != bits) return nullptr;
    // Of mixed bytes the unsigned come first, and of mixed halfwords the signed.
    if (a->type.is_int() == (bits == 8)) std::swap(a, b);
    const int signs = static_cast<int>(a->type.is_int()) + static_cast<int>(b->type.is_int());
    constexpr ID instructions[2][3] = {{HVX(vmpyubv), HVX(vmpybusv), HVX(vmpybv)},
                                       {HVX(vmpyuhv), HVX(vmpyhus), HVX(vmpyhv)}};
    const std::optional<Progression> even = progression_of(picks);
    if (!even || even->first < 0 || even->stride <= 0 || even->stride % 2 != 0) return nullptr;
    const int stride = even->stride / 2;
    const int phase = even->first / stride % 2;
    const Picks both = Progression{even->first - (phase * stride), stride}.picks(2 * picks.size(),
                                                                                 e->type.lanes());
    Value* first = lanes_of(a, both);
    return hvx_.half(hvx_(instructions[(bits / 8) - 1][signs], {first, lanes_of(b, both)}), phase);
}

Value* HvxEmitter::sum_of_products(const Expr& e, const Picks& picks) {
    const int bytes = lane_bytes(picks);
    if (bytes == 1) return nullptr;
    std::vector<std::pair<Expr, Expr>> all;
    add_terms(e, int_constant(Int(32), 1), all);
    std::map<int, std::vector<Term>> by_width;
    std::vector<Term> in_order;
    std::vector<Term> others;
    const std::optional<Progression> even = progression_of(picks);
    for (const auto& [value, weight] : all) {
        const Expr narrow = unwidened(value);
        const int ratio = is_product(narrow, weight, bytes) ? bytes / narrow->type.bytes() : 0;
        if (ratio != 0 && locate(narrow, picks, ratio).is_dense) {
            by_width[narrow->type.bytes()].push_back({narrow, weight});
        } else if (ratio == 2 && even && even->stride == 1 && even->first >= 0) {
            in_order.push_back({narrow, weight});
        } else {
            others.push_back({value, weight});
        }
    }
    if (2 * others.size() > all.size() || (by_width.empty() && in_order.size() < 2)) return nullptr;
    Value* sum = nullptr;
    for (const auto& [value, weight] : others) {
        Value* term = lanes_of(value, picks);
        if (as_int(weight) != 1) {
            Value* factor = b_.CreateTrunc(values_(weight), term->getType()->getScalarType());
            term = b_.CreateMul(term, b_.CreateVectorSplat(picks.size(), factor));
        }
        sum = sum == nullptr ? term : b_.CreateAdd(sum, term);
    }
    for (auto& [width, terms] : by_width) {
        while (Value* taps = 2 * width == bytes ? take_three_taps(terms, picks) : nullptr)
            sum = sum == nullptr ? taps : b_.CreateAdd(hvx_.in_lanes(sum, bytes), taps);
        if (!terms.empty()) sum = products(terms, picks, sum);
    }
    return zipped_products(std::move(in_order), picks, sum);
}

/// One instruction gives the even and the odd lanes of three neighbouring loads, if the weight of
/// the last is 1.
Value* HvxEmitter::take_three_taps(std::vector<Term>& terms, const Picks& picks) {
    const std::optional<Progression> even = progression_of(picks);
    if (!even || even->first < 0 || even->stride != 2) return nullptr;
    for (const Term& last : terms) {
        if (last.value->op != Op::Load || as_int(last.weight) != 1) continue;
        const auto before = [&](int distance) {
            return std::ranges::find_if(terms, [&](const Term& term) {
                return term.value->op == Op::Load && term.value->name == last.value->name &&
                       as_int(last.value[0] - term.value[0]) == distance;
            });
        };
        const auto first = before(2);
        const auto middle = before(1);
        if (first == terms.end() || middle == terms.end()) continue;
        const int phase = even->first % 2;
        const int start = even->first - phase;
        Value* low = loads_.window(first->value, start);
        Value* both = hvx_(HVX(vcombine), {loads_.window(last.value, start), low});
        Value* pair = hvx_(lane_bytes(picks) == 2 ? HVX(vtmpybus) : HVX(vtmpyhb),
                           {both, packed_weights({first->weight, middle->weight})});
        std::array<std::ptrdiff_t, 3> taken{first - terms.begin(), middle - terms.begin(),
                                            &last - terms.data()};
        std::ranges::sort(taken, std::greater());
        for (const std::ptrdiff_t place : taken) terms.erase(terms.begin() + place);
        return hvx_.in_lanes(hvx_.half(pair, phase), lane_bytes(picks));
    }
    return nullptr;
}

/// Where the lanes are wanted in order, the terms are interleaved two by two, so that one
/// instruction takes both.
Value* HvxEmitter::zipped_products(std::vector<Term> terms, const Picks& picks, Value* sum) {
    // The same tap of two rows makes the best pair, since the other taps share its interleaving.
    const auto tap_of = [&](const Term& term) {
        const Expr load = under_relabelling(term.value);
        return load->op == Op::Load ? -loads_.reach_of(load).lo : -1;
    };
    const bool takes_bytes = lane_bytes(picks) == 2;
    while (!terms.empty()) {
        const Term first = terms.front();
        terms.erase(terms.begin());
        auto other = std::ranges::find(terms, tap_of(first), tap_of);
        if (other == terms.end()) other = terms.begin();
        Term second{first.value, {}};
        if (other != terms.end()) {
            second = *other;
            terms.erase(other);
        }
        std::vector<Value*> args{zipped(first.value, second.value, picks),
                                 packed_weights({first.weight, second.weight})};
        if (sum != nullptr) args.insert(args.begin(), sum);
        sum = hvx_(takes_bytes ? (sum != nullptr ? HVX(vdmpybus_acc) : HVX(vdmpybus))
                               : (sum != nullptr ? HVX(vdmpyhb_acc) : HVX(vdmpyhb)),
                   args);
    }
    return sum;
}

/// The picked lanes of `a` and of `b`, in turn. The picks follow each other.
Value* HvxEmitter::zipped(const Expr& a, const Expr& b, const Picks& picks) {
    const int count = static_cast<int>(picks.size());
    const int bytes = a->type.bytes();
    const int first = progression_of(picks)->first;
    const std::array sides{under_relabelling(a), under_relabelling(b)};
    const bool are_loads = sides[0]->op == Op::Load && sides[1]->op == Op::Load;
    // The lanes that the two registers hold before the first that is wanted.
    int skipped = first % (2 * count) == count ? count : 0;
    if (are_loads) {
        const int before =
            first - std::max(loads_.reach_of(sides[0]).lo, loads_.reach_of(sides[1]).lo);
        if (before <= count) skipped = before;
    }
    const auto whole = [&](const Expr& side) {
        if (are_loads) return loads_.window(side, first - skipped);
        return lanes_of(side,
                        Progression{first - skipped}.picks(2 * picks.size(), side->type.lanes()));
    };
    Value* low = whole(sides[0]);
    Value* pair = hvx_(HVX(vshuffvdd), {whole(sides[1]), low, b_.getInt32(-bytes)});
    if (skipped == count) return hvx_.half(pair, 1);
    return hvx_.window(hvx_.half(pair, 0), hvx_.half(pair, 1), 2 * skipped * bytes);
}

Value* HvxEmitter::packed_weights(const std::vector<Expr>& weights) {
    Expr word = int_constant(UInt(32), 0);
    for (size_t i = 0; i < 4; ++i) {
        const Expr& weight = weights[i % weights.size()];
        if (!weight) continue;
        const Expr byte = cast(UInt(32), cast(UInt(8), weight));
        word = build(Op::Or, UInt(32),
                     {word, build(Op::Shl, UInt(32), {byte, int_constant(UInt(32), Wide{8} * i)})});
    }
    return values_(word);
}

/// The terms that lie in one register take one instruction. Where each has a register to itself,
/// two share one that also serves the lanes between. `sum` may be null.
Value* HvxEmitter::products(const std::vector<Term>& terms, const Picks& picks, Value* sum) {
    const int bytes = lane_bytes(picks);
    const int ratio = bytes / terms[0].value->type.bytes();
    struct Shared {
        Value* lanes;
        std::vector<Expr> weights;
    };
    std::vector<Shared> registers;
    std::set<int> phases;
    for (const auto& [value, weight] : terms) {
        const Located at = locate(value, picks, ratio);
        Value* lanes = lanes_of(at.source, at.picks);
        const auto total = [&](const Shared& one) {
            return one.weights[at.phase] ? build(Op::Add, Int(32), {one.weights[at.phase], weight})
                                         : weight;
        };
        auto found = std::ranges::find_if(registers, [&](const Shared& one) {
            return one.lanes == lanes && range_of(Int(8)).contains(total(one)->range);
        });
        if (found == registers.end())
            found = registers.insert(found, {lanes, std::vector<Expr>(ratio)});
        found->weights[at.phase] = total(*found);
        phases.insert(at.phase);
    }
    const auto add = [&](Value* term) {
        term = hvx_.in_lanes(term, bytes);
        return sum == nullptr ? term : b_.CreateAdd(hvx_.in_lanes(sum, bytes), term);
    };
    if (ratio == 2 && phases.size() == 1 && registers.size() > 1) {
        const int phase = *phases.begin();
        Value* pairs = nullptr;
        for (size_t i = 0; i < registers.size(); i += 2) {
            const bool is_lone = i + 1 == registers.size();
            // A pair of one register would cost a copy.
            if (is_lone && bytes == 2) {
                pairs = hvx_(HVX(vmpybus_acc), {pairs, registers[i].lanes,
                                                packed_weights({registers[i].weights[phase]})});
                break;
            }
            const Shared& second = registers[is_lone ? i : i + 1];
            std::vector<Value*> args{hvx_(HVX(vcombine), {second.lanes, registers[i].lanes}),
                                     packed_weights({registers[i].weights[phase],
                                                     is_lone ? Expr() : second.weights[phase]})};
            if (pairs != nullptr) args.insert(args.begin(), pairs);
            pairs = hvx_(bytes == 2 ? (pairs != nullptr ? HVX(vmpabus_acc) : HVX(vmpabus))
                                    : (pairs != nullptr ? HVX(vmpahb_acc) : HVX(vmpahb)),
                         args);
        }
        return add(hvx_.half(pairs, phase));
    }
    const auto [first, next] = ratio == 4   ? std::pair(HVX(vrmpybus), HVX(vrmpybus_acc))
                               : bytes == 2 ? std::pair(HVX(vdmpybus), HVX(vdmpybus_acc))
                                            : std::pair(HVX(vdmpyhb), HVX(vdmpyhb_acc));
    for (const auto& [lanes, weights] : registers) {
        sum = sum == nullptr ? hvx_(first, {lanes, packed_weights(weights)})
                             : hvx_(next, {sum, lanes, packed_weights(weights)});
    }
    return sum;
}

}  // namespace tilewright::core
