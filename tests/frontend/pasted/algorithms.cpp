#include "frontend/pasted/algorithms.h"

#include "frontend/api/build_program.h"
#include "support_machine.h"
#include "tilewright/iterate.h"

namespace tilewright {
namespace {

/// Anonymous and implicit Vars, a boundary condition, and names that collide or are no identifiers.
Pipeline stencils(bool is_pasted) {
    const ImageParam photo(UInt(8), 2, "photo");
    const Var x, y;
    Func wide, first("int"), second("int"), third("3 \"by\" 3\\\n*/ é?\?/"), blur("blur");
    wide(_) = cast<uint16_t>(BoundaryConditions::repeat_edge(photo)(_));
    const auto box = [&](const Func& f) {
        return f(x - 2, y) + f(x, y - 2) + f(x, y) * 3 + f(x + 2, y) + f(x, y + 2);
    };
    first(x, y) = box(wide);
    second(x, y) = box(first);
    third(x, y) = box(second);
    blur(x, y) = box(third);
    if (!is_pasted) return blur;
#if __has_include("stencils.inc")
#include "stencils.inc"
#endif
    return blur;
}

/// Sums that the user has no variable for, in a pipeline that is partly scheduled.
Pipeline sums(bool is_pasted) {
    ImageParam a(Float(32), 2), b(Float(32), 2);
    const Var x("x"), y("y");
    const RDom k(0, a.width()), window(-2, 5);
    Func product, smooth;
    product(x, y) = sum(a(k, y) * b(x, k));
    smooth(x, y) = maximum(product(x + window, y)) + sum(product(x, y + window));
    smooth.set_estimates({{0, 512}, {0, 512}});
    Pipeline pipeline(smooth);
    if (!is_pasted) {
        product.compute_root();
        return pipeline.autoschedule();
    }
#if __has_include("sums.inc")
#include "sums.inc"
#endif
    return pipeline;
}

/// Reductions that are factored, and two outputs.
Pipeline histogram(bool is_pasted) {
    ImageParam grey(UInt(8), 2, "grey");
    grey.set_estimates({{0, 4000}, {0, 3000}});
    const RDom r(grey);
    Func counts("counts"), total("total");
    counts(Var()) = 0;
    counts(cast<int>(grey(r.x, r.y))) += 1;
    counts.set_estimates({{0, 256}});
    total() = sum(cast<int>(grey(r.x, r.y)));
    if (!is_pasted) return {counts, total};
#if __has_include("histogram.inc")
#include "histogram.inc"
#endif
    return {counts, total};
}

Pipeline scans(bool is_pasted) {
    const ImageParam in(Float(32), 2, "in");
    const Var x("x"), y;
    const RDom across(1, in.width() - 1, "across"), down(1, in.height() - 1);
    Func table("Var"), area("area");
    table(x, y) = in(x, y);
    table(across, y) += table(across - 1, y);
    table(x, down) += table(x, down - 1);
    area(x, y) = table(x + 8, y + 8) - table(x, y + 8) - table(x + 8, y) + table(x, y);
    if (!is_pasted) return area;
#if __has_include("scans.inc")
#include "scans.inc"
#endif
    return area;
}

/// Every kind of directive, and of expression in one.
Pipeline directives(bool is_pasted) {
    ImageParam in(Int(32), 2, "in"), extra(Int(32), 2, "extra");
    const Param<int> rows("rows");
    const Param<float> gain("gain");
    const Param<uint64_t> key("key");
    const Var x("x"), y("y"), xi, yi, t, u, v;
    const RDom r(0, 8, 0, 6);
    Func a("a"), b("b"), c("c"), d("d"), e("e"), g("g"), h("h"), line("line"), out("out");
    a(x, y) = in(x, y) + rows + cast<int>(gain) + cast<int>(key);
    b(x, y) = in(x, y) * 2 + Func(extra)(x, y);
    c(x, y) = a(x, y) + b(x, y);
    d(x, y) = a(x + 1, y);
    e(x, y) = 0;
    e(x, y) += c(x + r.x, y + r.y);
    g(x) = 0;
    g(x) += d(x + r.x, r.y);
    Func start("start"), step("step");
    start(x) = x;
    step(x) = start(x) * 3;
    h(x) = iterate(step, start, rows, {{0, 4096}})(x);
    line(x, y) = e(x, y) + g(x) + a(x, y);
    out(x, y) = line(x, y) + line(x, y + 1) + h(x);
    if (is_pasted) {
#if __has_include("directives.inc")
#include "directives.inc"
#endif
        return out;
    }
    a.compute_root().split(x, x, xi, 8, TailStrategy::GuardWithIf).vectorize(xi).serial(y);
    b.compute_root().split(x, x, xi, 8, TailStrategy::GuardWithIf).vectorize(xi);
    b.compute_with(a, y, {{y, LoopAlignStrategy::AlignStart}}).prefetch(in, y, y, rows);
    a.clone_in(line).compute_root().fuse(x, y, t).reorder_storage(y, x).stream_stores();
    c.compute_root().store_in(MemoryType::Heap).align_storage(x, 16).align_bounds(x, 4, 1);
    c.never_partition_all().prefetch(b, y, 2).specialize(in.dim(0).stride() == 1).unroll(x, 2);
    c.specialize(!(gain * 0.5f < -sqrt(gain)) || (key ^ Expr(uint64_t{1} << 63)) >> 2 != 0)
        .specialize(out.output_buffer().width() % 4 == 0 && gain < INFINITY)
        .parallel(y, max(rows, 1));
    c.specialize_fail("no \"branch\"\n");
    c.align_extent(y, 2);
    d.compute_root().compute_inline();
    const RVar outer, inner;
    Func parts =
        e.compute_root().update().split(r.x, outer, inner, 4).rfactor({{outer, u}, {r.y, v}});
    parts.compute_at(LoopLevel(e, y, 1))
        .hoist_storage_root()
        .bound_extent(u, 2)
        .bound_storage(u, 2);
    parts.update().partition(x, Partition::Always).allow_race_conditions().reorder({VarOrRVar(x)});
    g.compute_root().update().rfactor(r.y, u).compute_root();
    g.update().atomic(true).parallel(r.y);
    parts.update().pad(inner).pack(c, x, {1, 0}).hoist(c, e.update(), y);
    g.vectorize(x, 4).split(x, x, xi, 2).pad(xi, -INFINITY).pad(xi, INT64_MIN);
    step.tile_time(1);
    Func(extra).hexagon();
    e.update().skew();
    LoopLevel later;
    h.compute_at(later).hoist_storage(out, y);
    line.compute_at(out, yi).store_at(out, y).fold_storage(y, 4).rename(x, v);
    out.split(y, y, yi, 16).always_partition_all();
    Func(extra).compute_root().store_root();
    in.in({a, b}).compute_root().vectorize(_0, 4);
    later.set(LoopLevel(h.in().set_name("copy").compute_at(out, yi), Var::outermost()));
    return out;
}

}  // namespace

std::vector<Algorithm> pasted_algorithms() {
    return {{"stencils", stencils},
            {"sums", sums},
            {"histogram", histogram},
            {"scans", scans},
            {"directives", directives}};
}

core::Compilation compile_described(const core::Program& program,
                                    const core::Directives& directives,
                                    const std::optional<core::AutoscheduleRequest>& request) {
    const core::ExecutableOptions options{.machine = core::described_machine(8),
                                          .autoschedule = request};
    return core::Executable(program, directives, Target("x86-64-linux-hvx"), options).compile();
}

core::Compilation compile_described(const Pipeline& pipeline) {
    const detail::BuiltProgram built = detail::build_program(pipeline, {});
    return compile_described(built.program, built.directives, built.autoschedule);
}

}  // namespace tilewright
