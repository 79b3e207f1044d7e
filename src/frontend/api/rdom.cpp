#include "tilewright/rdom.h"

#include <ostream>

#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright {
namespace {

using detail::DomainState;

std::shared_ptr<DomainState> new_domain(const Region& region, const std::string& name,
                                        const SourceLocation& where) {
    if (region.empty()) core::fail(where, "an RDom needs at least one dimension");
    auto domain = std::make_shared<DomainState>(name, "r", where);
    const std::string prefix = name.empty() ? detail::anonymous_name() : name;
    const auto bound = [&](const Operand& value) {
        detail::check_uniform(value, "a bound of an RDom", where);
        detail::keep(*domain, {&value, 1});
        return detail::as_i32(value, "a bound of an RDom", where);
    };
    constexpr std::string_view letters = "xyzw";
    for (size_t d = 0; d < region.size(); ++d) {
        const std::string suffix =
            d < letters.size() ? std::string(1, letters[d]) : std::to_string(d);
        domain->axes.push_back({core::Symbol(fmt::format("{}${}", prefix, suffix)),
                                bound(region[d].min), bound(region[d].extent)});
    }
    return domain;
}

Region region_of(const AnyBuffer& buffer) {
    Region region;
    for (int d = 0; d < buffer.dimensions(); ++d)
        region.emplace_back(buffer.min(d), buffer.extent(d));
    return region;
}

Region region_of(const OutputImageParam& image, const SourceLocation& where) {
    Region region;
    for (int d = 0; d < image.dimensions(); ++d) {
        region.emplace_back(image.dim(d, where).min(), image.dim(d, where).extent());
    }
    return region;
}

const DomainState& defined_state(const RDom& domain, const SourceLocation& where = {}) {
    if (!domain.defined()) core::fail(where, "an undefined RDom is used\n  give it bounds first");
    return *detail::Access::state(domain);
}

void check_dimension(const DomainState& domain, int d) {
    if (d >= 0 && d < std::ssize(domain.axes)) return;
    core::fail(domain.where, "the RDom `{}` has no dimension {}: it has {}, counted from 0",
               domain.label(), d, domain.axes.size());
}

}  // namespace

RVar::RVar() : RVar("") {}

RVar::RVar(const std::string& name) : name_(name.empty() ? detail::anonymous_name() : name) {}

RVar::RVar(std::shared_ptr<DomainState> state, int index)
    : name_(index < std::ssize(state->axes) ? state->axes[index].name.str()
                                            : fmt::format("{}${}", state->name, index)),
      state_(std::move(state)),
      index_(index) {}

Expr RVar::min() const {
    if (!state_) return {};
    check_dimension(*state_, index_);
    return detail::part_of(state_, state_->axes[index_].min);
}

Expr RVar::extent() const {
    if (!state_) return {};
    check_dimension(*state_, index_);
    return detail::part_of(state_, state_->axes[index_].extent);
}

RVar::operator Expr() const {
    if (!state_) {
        core::fail({}, "the RVar `{}` belongs to no RDom, so it can only name a loop", name_);
    }
    check_dimension(*state_, index_);
    return detail::wrap(core::element(Int(32), state_->symbol, index_, {}), {}, {}, state_);
}

RDom::RDom(std::shared_ptr<DomainState> state)
    : x(state, 0), y(state, 1), z(state, 2), w(state, 3), state_(std::move(state)) {}

RDom::RDom(const Region& region, const std::string& name, const SourceLocation& where)
    : RDom(new_domain(region, name, where)) {}

RDom::RDom(const AnyBuffer& buffer, const SourceLocation& where)
    : RDom(region_of(buffer), "", where) {}

RDom::RDom(const OutputImageParam& image, const SourceLocation& where)
    : RDom(region_of(image, where), "", where) {}

int RDom::dimensions() const {
    return static_cast<int>(defined_state(*this).axes.size());
}

RVar RDom::operator[](int d) const {
    check_dimension(defined_state(*this), d);
    return {state_, d};
}

RDom::operator RVar() const {
    if (dimensions() == 1) return x;
    core::fail(state_->where,
               "the RDom `{}` has {} dimensions, but is used as one variable\n"
               "  pick one, as in r.x",
               state_->label(), dimensions());
}

RDom::operator Expr() const {
    return operator RVar();
}

void RDom::where(const Operand& condition) {
    const SourceLocation place = condition.where();
    defined_state(*this, place);
    core::Expr holds = detail::as_condition(condition, "the condition of `where`", place);
    for (const auto& entity : detail::mentioned_entities({&condition, 1})) {
        if (entity == state_ || !dynamic_cast<const DomainState*>(entity.get())) continue;
        core::fail(place,
                   "a condition of the RDom `{}` uses another RDom, `{}`\n"
                   "  give one RDom the dimensions of both",
                   state_->label(), entity->label());
    }
    detail::keep(*state_, {&condition, 1});
    state_->conditions.push_back(std::move(holds));
}

std::ostream& operator<<(std::ostream& out, const RVar& var) {
    return out << var.name() << '(' << var.min() << ", " << var.extent() << ')';
}

std::ostream& operator<<(std::ostream& out, const RDom& domain) {
    out << "RDom(";
    for (int d = 0; domain.defined() && d < domain.dimensions(); ++d) {
        out << (d == 0 ? "" : ", ") << domain[d];
    }
    return out << ')';
}

}  // namespace tilewright
