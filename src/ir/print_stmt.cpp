#include "ir/stmt.h"
#include "support/overloaded.h"

namespace tilewright::core {
namespace {

std::string to_string(const Box& box) {
    std::string text;
    for (const Interval& side : box) {
        text += fmt::format(" [{}, {}]", core::to_string(side.lo), core::to_string(side.hi));
    }
    return text;
}

/// The statement's own line, without what is nested in it.
std::string heading(const Stmt& stmt) {
    const auto text = [](const Expr& e) { return core::to_string(e); };
    const auto describe = Overloaded{
        [](const Block&) { return std::string(); },
        [&](const Let& s) { return fmt::format("let {} = {}", text(s.var), text(s.value)); },
        [&](const For& s) {
            std::string line =
                fmt::format("for {} in [{}, {}]", text(s.var), text(s.min), text(s.max));
            if (s.kind != LoopKind::serial) line += fmt::format(" {}", core::to_string(s.kind));
            return s.width > 1 ? fmt::format("{} {}:", line, s.width) : line + ":";
        },
        [&](const If& s) { return fmt::format("if {}:", text(s.condition)); },
        [&](const Store& s) {
            const char* verb = s.mode == StoreMode::streaming ? "stream"
                               : s.mode == StoreMode::atomic  ? "atomic"
                                                              : "store";
            return fmt::format("{} {} = {}", verb, text(s.target), text(s.value));
        },
        [](const Together&) { return std::string("together:"); },
        [](const Print& s) { return fmt::format("print {:?}", s.message); },
        [&](const Prefetch& s) { return fmt::format("prefetch {}", text(s.target)); },
        [&](const Copy& s) {
            return fmt::format("copy {} from {} to {}", text(s.count), text(s.from), text(s.to));
        },
        [&](const Transfer& s) {
            std::string line = s.hook();
            for (const Expr& place : s.places) line += " " + text(place);
            for (const Expr& value : s.values) line += ", " + text(value);
            return line;
        },
        [](const Realize& s) { return fmt::format("realize {}{}", s.stage, to_string(s.box)); },
        [](const Produce& s) { return fmt::format("produce {}:", s.stage); },
        [&](const Allocate& s) {
            return fmt::format("allocate {}: {}[{}]", s.name, s.type.to_string(), text(s.count));
        },
        [](const Free& s) { return fmt::format("free {}", s.name); },
        [&](const Check& s) { return fmt::format("check {}", text(s.condition)); },
    };
    return std::visit(describe, (*stmt).kind);
}

void print(const Stmt& stmt, int depth, std::string& out) {
    if (!stmt) return;
    const std::string indent(2 * static_cast<size_t>(depth), ' ');
    const bool is_block = stmt.as<Block>() != nullptr;
    if (!is_block) out += indent + heading(stmt) + "\n";
    if (const auto* choice = stmt.as<If>(); choice != nullptr && choice->otherwise) {
        print(choice->then, depth + 1, out);
        out += indent + "else:\n";
        print(choice->otherwise, depth + 1, out);
        return;
    }
    for_each_child(stmt,
                   [&](const Stmt& child) { print(child, is_block ? depth : depth + 1, out); });
}

}  // namespace

std::string to_string(const Stmt& stmt) {
    std::string out;
    print(stmt, 0, out);
    return out;
}

}  // namespace tilewright::core
