#include "lower/portable.h"

#include <bit>

#include "ir/simplify.h"
#include "lower/masks.h"

namespace tilewright::core {

Machine without_masks(Machine machine) {
    machine.arch = Target::X86;
    machine.vector_bytes = 16;
    machine.has_byte_permutes = false;
    machine.has_dot_products = false;
    return machine;
}

Stmt fit_registers(const Stmt& body, int register_bytes, Lowering& lowering) {
    const auto* loop = body.as<For>();
    if (loop == nullptr || loop->kind != LoopKind::vector) {
        return map_children(body, [&](const Stmt& child) {
            return fit_registers(child, register_bytes, lowering);
        });
    }
    const int most = std::max(register_bytes / widest_lane_bytes(*loop), 2);
    Block pieces;
    for (int first = 0; first < loop->width;) {
        For piece = *loop;
        piece.width = static_cast<int>(
            std::bit_floor(static_cast<unsigned>(std::min(loop->width - first, most))));
        if (piece.width == loop->width) return body;
        piece.max = index_constant(piece.width - 1);
        piece.var = piece.width == 1
                        ? index_constant(0)
                        : lowering.fresh_index(loop->var->name.str(), {0, piece.width - 1});
        piece.body = substitute(loop->body, loop->var, piece.var + first);
        pieces.stmts.push_back(piece.width == 1 ? piece.body : piece);
        first += piece.width;
    }
    return pieces;
}

}  // namespace tilewright::core
