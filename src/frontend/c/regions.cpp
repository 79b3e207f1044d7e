#include "frontend/c/regions.h"

#include "support/error.h"

namespace tilewright::core::nests {
namespace {

/// What lies between `#pragma scop` and `#pragma endscop`.
struct Marked {
    size_t begin = 0;
    size_t end = 0;
    int line = 0;
    bool has_loops = false;
};

std::vector<Marked> marked_parts(const CFile& file) {
    std::vector<Marked> parts;
    const auto check_closed = [&] {
        if (!parts.empty() && parts.back().end == 0)
            fail({file.path, parts.back().line}, "`#pragma scop` has no `#pragma endscop`");
    };
    for (const Directive& directive : file.directives) {
        if (directive.is_skipped) continue;
        if (directive.is_pragma("scop")) {
            check_closed();
            parts.push_back({directive.end, 0, directive.line});
        } else if (directive.is_pragma("endscop")) {
            if (parts.empty() || parts.back().end != 0)
                fail({file.path, directive.line}, "`#pragma endscop` has no `#pragma scop`");
            parts.back().end = directive.begin;
        }
    }
    check_closed();
    return parts;
}

bool is_any_loop(const Syntax& s) {
    return s.kind == Syntax::loop || s.kind == Syntax::other_loop;
}

bool has_loops(const Syntax& s) {
    return has_part(s, is_any_loop);
}

bool is_threading(const Directive& directive) {
    return directive.is_pragma("omp") || directive.is_pragma("acc");
}

class RegionFinder {
public:
    explicit RegionFinder(const CFile& file) : file_(file), marked_(marked_parts(file)) {}

    Findings run() && {
        for (const SourceLocation& place : file_.included_regions)
            found_.remarks.push_back({place, "a region in a header stays as written"});
        if (marked_.empty()) marked_.push_back({0, file_.text.size(), 0, true});
        for (const Function& function : file_.functions) {
            function_ = &function;
            search_within(function.body);
        }
        for (const Marked& part : marked_) {
            if (!part.has_loops)
                found_.remarks.push_back(
                    {{file_.path, part.line}, "the region holds no whole loop"});
        }
        return std::move(found_);
    }

private:
    Marked* mark_of(const Syntax& s) {
        const auto holds = [&](const Marked& part) {
            return part.begin <= s.begin && s.end <= part.end;
        };
        const auto found = std::ranges::find_if(marked_, holds);
        return found == marked_.end() ? nullptr : &*found;
    }

    auto token_at(size_t offset) const {
        return std::ranges::lower_bound(file_.tokens, offset, {}, &Token::begin);
    }

    std::span<const Directive> directives_in(size_t begin, size_t end) const {
        const auto from = [&](size_t offset) {
            return std::ranges::lower_bound(file_.directives, offset, {}, &Directive::begin);
        };
        return {from(begin), from(std::max(begin, end))};
    }

    /// Those between `s` and the token before it.
    std::span<const Directive> directives_before(const Syntax& s) const {
        const auto first = token_at(s.begin);
        return directives_in(first == file_.tokens.begin() ? 0 : first[-1].end, s.begin);
    }

    /// Whether OpenMP may run `s`. That is so after `_Pragma`, or a macro that could hide one.
    bool is_threaded(const Syntax& s, const Syntax& parent) const {
        if (std::ranges::any_of(directives_before(s), is_threading)) return true;
        auto token = token_at(s.begin);
        if (token == file_.tokens.begin()) return false;
        if ((--token)->text == ")") {
            for (int depth = 1; depth > 0 && token != file_.tokens.begin();) {
                --token;
                depth +=
                    static_cast<int>(token->text == ")") - static_cast<int>(token->text == "(");
            }
            if (token != file_.tokens.begin()) --token;
        }
        const auto holds_token = [&](const Syntax& other) {
            return other.begin <= token->begin && token->begin < other.end;
        };
        return token->is_identifier && token->begin != parent.begin &&
               std::ranges::none_of(parent.parts, holds_token);
    }

    void remark(const Syntax& s, int line, const std::string& reason) {
        // An outer loop has given this reason already.
        if (!remarked_.emplace(line, reason).second) return;
        const std::string which =
            line == s.line ? "the nest" : fmt::format("the nest at line {}", s.line);
        found_.remarks.push_back(
            {{file_.path, line}, fmt::format("{} stays as written: {}", which, reason)});
    }

    void search_within(const Syntax& parent) {
        const Statements parts = parent.parts;
        for (size_t first = 0; first < parts.size();) {
            const Syntax& s = parts[first];
            const Marked* mark = mark_of(s);
            size_t end = first + 1;
            if (s.is_expression || !has_loops(s)) {
            } else if (is_threaded(s, parent)) {
                if (mark != nullptr || !directives_in(s.begin, s.end).empty())
                    leave(s, "it is under an OpenMP directive, or a macro that may be one");
            } else if (mark == nullptr) {
                search_within(s);
            } else {
                while (parent.kind == Syntax::block && end < parts.size() &&
                       mark_of(parts[end]) == mark && !is_threaded(parts[end], parent))
                    ++end;
                divide(parts.subspan(first, end - first), parent);
            }
            first = end;
        }
    }

    void leave(const Syntax& s, const std::string& reason) {
        for (Marked& part : marked_) part.has_loops |= part.begin < s.end && s.begin < part.end;
        remark(s, s.line, reason);
    }

    /// Takes `run` whole if it can, and else cuts it where it fails.
    void divide(Statements run, const Syntax& parent) {
        while (!run.empty() && !has_loops(run.back())) run = run.first(run.size() - 1);
        while (!run.empty()) {
            if (!has_loops(run.front())) {
                run = run.subspan(1);
                continue;
            }
            mark_of(run.front())->has_loops = true;
            try {
                return take(run, parent);
            } catch (const Refusal& refusal) {
                if (run.size() == 1) {
                    if (is_any_loop(run.front())) remark(run.front(), refusal.line, refusal.reason);
                    return search_within(run.front());
                }
                size_t cut = 1;
                while (cut + 1 < run.size() && run[cut + 1].begin <= refusal.offset) ++cut;
                divide(run.first(cut), parent);
                run = run.subspan(cut);
            }
        }
    }

    /// Where `s` ends, with its semicolon.
    size_t end_of(const Syntax& s) const {
        const bool is_compound = is_any_loop(s) || s.kind == Syntax::branch;
        if (is_compound) return std::max(s.end, end_of(s.parts.back()));
        const auto next = token_at(s.end);
        const bool needs_semicolon = s.is_expression || s.kind == Syntax::jump;
        return needs_semicolon && next != file_.tokens.end() && next->text == ";" ? next->end
                                                                                  : s.end;
    }

    void check_text(Statements run, const Syntax& parent, size_t end) const {
        const Syntax& first = run.front();
        const auto shares_bytes = [&](const Syntax& other) {
            return (&other < run.data() || &other > &run.back()) && other.begin < end &&
                   first.begin < other.end;
        };
        if (parent.begin >= first.begin || (parent.kind == Syntax::block && parent.end <= end) ||
            std::ranges::any_of(parent.parts, shares_bytes))
            refuse(first, "it is only part of a macro");
        for (const Directive& directive : directives_before(first)) {
            if (directive.is_pragma() && !directive.is_pragma("scop") &&
                !directive.is_pragma("endscop"))
                refuse(first, "`#pragma {}` applies to it", directive.words[1]);
        }
        int open = 0;
        for (const Directive& directive : directives_in(first.begin, end)) {
            const Syntax at{.begin = directive.begin, .line = directive.line};
            const std::string_view word = directive.words.empty() ? "" : directive.words[0];
            if (is_threading(directive)) refuse(at, "it has an OpenMP directive");
            if (word.starts_with("if")) ++open;
            if (word == "endif") --open;
            if (open < 0 || (word.starts_with("el") && open == 0))
                refuse(at, "it starts within an #if and ends outside");
        }
        if (open > 0) refuse(first, "it starts outside an #if and ends within");
    }

    void take(Statements run, const Syntax& parent) {
        if (!function_->obstacle.empty()) refuse(run.front(), "{}", function_->obstacle);
        const size_t end = end_of(run.back());
        check_text(run, parent, end);
        Nest nest = read_nest(run, *function_, file_.path);
        found_.regions.push_back({function_, run.front().begin, end, run.front().line,
                                  parent.kind == Syntax::block, std::move(nest)});
    }

    const CFile& file_;
    std::vector<Marked> marked_;
    const Function* function_ = nullptr;
    std::set<std::pair<int, std::string>> remarked_;
    Findings found_;
};

}  // namespace

Findings find_regions(const CFile& file) {
    return RegionFinder(file).run();
}

}  // namespace tilewright::core::nests
