#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

struct Product {
    Expr a;
    Expr b;
};

/// A sum, sorted by what a multiply-add of narrow lanes can take.
struct SortedSum {
    /// The types of the two factors.
    Type first;
    Type second;
    std::vector<Product> products = {};
    /// With their weights.
    std::vector<std::pair<Expr, Wide>> others = {};
    /// The instructions for each register of the sum as it is written, and the nodes that they are.
    int cost = 0;
    std::vector<Expr> links = {};
};

/// Where `value` is every second lane of a vector of `bits`: that vector, and which lanes.
std::optional<std::pair<Expr, int>> as_alternate_lanes(const Expr& value, int bits) {
    const Expr e = under_exact_casts(value);
    if (e->op != Op::Shuffle || e->args.size() != 1 || e->type.bits() != bits ||
        e[0]->type.lanes() != 2 * e->type.lanes())
        return std::nullopt;
    for (int lane = 0; lane < e->type.lanes(); ++lane) {
        if (e->lanes[lane] != e->lanes.front() + (2 * lane)) return std::nullopt;
    }
    return std::pair(e[0], e->lanes.front());
}

Range total_range(std::span<const Product> products) {
    Range total;
    for (const auto& [a, b] : products) {
        const Range factors[] = {a->range, b->range};
        const Range product = *exact_range(Op::Mul, factors);
        total = {total.lo + product.lo, total.hi + product.hi};
    }
    return total;
}

/// Writes the products of a sum as primitives, and counts their instructions.
class ProductWriter {
public:
    ProductWriter(const SortedSum& sum, Type type, int vector_bytes)
        : sum_(sum),
          type_(type),
          bits_(2 * sum.first.bits()),
          registers_(((type.lanes() * bits_ / 8) + vector_bytes - 1) / vector_bytes) {}

    /// Gives nothing if that would be no shorter, or might overflow.
    Expr write() {
        add_unpacked(add_adjacent());
        const int additions = (static_cast<int>(parts_.size()) - 1) * registers_;
        if (overflows_ || cost_ + additions >= sum_.cost * registers_) return {};
        Expr total = parts_.front();
        for (const Expr& part : std::span(parts_).subspan(1)) total = operate(Op::Add, total, part);
        return total;
    }

private:
    void add(Primitive kind, std::span<const Product> products, std::vector<Expr> args) {
        for (size_t i = 0; bits_ == 16 && i < products.size(); i += 2)
            overflows_ |= !range_of(Int(16)).contains(total_range(products.subspan(i, 2)));
        const Range range = total_range(products);
        const Type type = holder_of(range, bits_, type_.lanes());
        const bool wraps = !range_of(type).contains(range);
        overflows_ |= wraps && type_.bits() > bits_;
        parts_.push_back(converted(
            type_, primitive(kind, type, std::move(args), wraps ? range_of(type) : range)));
    }

    Product nothing(const Product& beside) const { return {beside.a, splat(beside.b->type, 0)}; }

    /// Takes the products whose factors already lie side by side, and gives the rest.
    std::vector<Product> add_adjacent() {
        struct Pair {
            Expr a;
            Expr b;
            Product sides[2] = {};
        };
        std::vector<Pair> pairs;
        std::unordered_map<Expr, size_t> latest;
        std::vector<Product> rest;
        for (const Product& product : sum_.products) {
            const auto a = as_alternate_lanes(product.a, bits_ / 2);
            const bool is_weight = only_integer(product.b).has_value();
            const auto b = is_weight ? std::nullopt : as_alternate_lanes(product.b, bits_ / 2);
            if (!a || (!is_weight && (!b || b->second != a->second))) {
                rest.push_back(product);
                continue;
            }
            const Expr second = b ? b->first : Expr();
            size_t& at = latest.try_emplace(a->first, pairs.size()).first->second;
            if (at == pairs.size() || pairs[at].b != second || pairs[at].sides[a->second].a) {
                at = pairs.size();
                pairs.push_back({a->first, second});
            }
            pairs[at].sides[a->second] = product;
        }
        for (auto& [a, b, sides] : pairs) {
            if (!sides[0].a || !sides[1].a) {
                const int present = sides[0].a ? 0 : 1;
                if (b) {
                    rest.push_back(sides[present]);
                    continue;
                }
                sides[1 - present] = nothing(sides[present]);
            }
            add(Primitive::adjacent_products, sides,
                {converted(sum_.first, a), b ? converted(sum_.second, b) : alternating(sides)});
            cost_ += registers_;
        }
        return rest;
    }

    Expr alternating(std::span<const Product> sides) const {
        std::vector<int> weights(2 * static_cast<size_t>(type_.lanes()));
        for (size_t i = 0; i < weights.size(); ++i)
            weights[i] = static_cast<int>(sides[i % 2].b->range.lo);
        return with_lanes(Op::Lanes, sum_.second, std::move(weights));
    }

    void add_unpacked(std::vector<Product> products) {
        if (products.empty()) return;
        if (products.size() % 2 != 0) products.push_back(nothing(products.back()));
        // The largest weight goes with the smallest, so that no two overflow.
        std::ranges::sort(products, {}, [](const Product& p) { return p.b->range.hi; });
        std::vector<Product> paired;
        std::vector<Expr> args;
        int instructions = 0;
        for (size_t i = 0; i < products.size() / 2; ++i) {
            const Product two[] = {products[i], products[products.size() - 1 - i]};
            for (const Product& product : two) {
                paired.push_back(product);
                args.insert(args.end(),
                            {converted(sum_.first, product.a), converted(sum_.second, product.b)});
            }
            // Unpack, multiply, and add or put back in order.
            instructions += is_free_vector(two[0].b) && is_free_vector(two[1].b) ? 3 : 4;
        }
        add(Primitive::sum_of_products, paired, std::move(args));
        cost_ += instructions * std::max(registers_, 2);
    }

    const SortedSum& sum_;
    Type type_;
    int bits_;
    int registers_;
    std::vector<Expr> parts_;
    int cost_ = 0;
    bool overflows_ = false;
};

class ProductPairer {
public:
    ProductPairer(const Stmt& body, int vector_bytes) : vector_bytes_(vector_bytes) {
        ExprSet seen;
        for_each_stored(body, [&](const Expr& root) {
            for_each_node(root, seen, [&](const Expr& e) {
                if (e->type.is_scalar()) return;
                for (const Expr& arg : e->args) ++users_[arg];
            });
        });
    }

    Expr rewrite(const Expr& e) {
        if (e->type.is_scalar() && e->op != Op::Shuffle && !e->reads_memory) return e;
        if (const auto known = done_.find(e); known != done_.end()) return known->second;
        Expr result = is_integer_vector(e) && !tried_.contains(e) ? paired(e) : Expr();
        if (!result) {
            std::vector<Expr> args;
            args.reserve(e->args.size());
            for (const Expr& arg : e->args) args.push_back(rewrite(arg));
            result = with_equal_args(e, std::move(args));
        }
        return done_[e] = result;
    }

private:
    Expr paired(const Expr& e) {
        if (e->op != Op::Add && e->op != Op::Sub) return {};
        const int bits = widths_(e);
        if (bits != 16 && bits != 32) return {};
        SortedSum sum = bits == 16 ? SortedSum{UInt(8), Int(8)} : SortedSum{Int(16), Int(16)};
        sort(e, 1, sum);
        tried_.insert(sum.links.begin(), sum.links.end());
        if (sum.products.size() < 2) return {};
        // The other terms cost as much as before.
        for (const auto& [term, weight] : sum.others) sum.cost -= weight * weight == 1 ? 1 : 2;
        for (auto& [a, b] : sum.products) std::tie(a, b) = std::pair(rewrite(a), rewrite(b));
        Expr total = ProductWriter(sum, e->type, vector_bytes_).write();
        if (!total) return {};
        Wide constant = 0;
        for (const auto& [term, weight] : sum.others) {
            if (const auto value = only_integer(term)) {
                constant += wrapped(e->type, wrapped(e->type, *value) * weight);
            } else {
                total = operate(weight < 0 ? Op::Sub : Op::Add, total,
                                operate(Op::Mul, rewrite(term), weight < 0 ? -weight : weight));
            }
        }
        return operate(Op::Add, total, constant);
    }

    static Wide wrapped(Type type, Wide value) {
        return Scalar::of_int(Int(type.bits()), value).as_int();
    }

    void sort(const Expr& e, Wide weight, SortedSum& sum) {
        const bool is_narrow = !is_free_vector(e) && widths_.is_held_in(e, sum.first);
        if (is_narrow && range_of(sum.second).contains({weight, weight})) {
            sum.products.push_back({e, splat(sum.second.with_lanes(e->type.lanes()), weight)});
            ++sum.cost;
            return;
        }
        // A sum that is shared is computed anyway.
        const bool is_link = sum.links.empty() || users_[e] == 1;
        if (is_link && (e->op == Op::Add || e->op == Op::Sub)) {
            sum.links.push_back(e);
            ++sum.cost;
            sort(e[0], weight, sum);
            return sort(e[1], e->op == Op::Add ? weight : -weight, sum);
        }
        for (int side = 0; is_link && e->op == Op::Mul && side < 2; ++side) {
            if (const auto factor = only_integer(e[1 - side])) {
                ++sum.cost;
                return sort(e[side], wrapped(e->type, weight * wrapped(e->type, *factor)), sum);
            }
            if (weight == 1 && !is_free_vector(e[side]) && widths_.is_held_in(e[side], sum.first) &&
                widths_.is_held_in(e[1 - side], sum.second)) {
                sum.cost += is_free_vector(e[1 - side]) ? 2 : 3;
                return sum.products.push_back({e[side], e[1 - side]});
            }
        }
        sum.others.emplace_back(e, weight);
    }

    int vector_bytes_;
    LaneWidths widths_;
    std::unordered_map<Expr, int> users_;
    /// Parts of sums that have been weighed as a whole.
    ExprSet tried_;
    ExprMap done_;
};

}  // namespace

Stmt pair_products(const Stmt& body, Lowering& lowering) {
    ProductPairer pairer(body, lowering.options.machine.vector_bytes);
    return map_stored(body, std::bind_front(&ProductPairer::rewrite, &pairer));
}

}  // namespace tilewright::core
