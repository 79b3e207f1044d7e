#include "frontend/c/optimize.h"

#include <regex>
#include <utility>

#include "codegen/c/region_source.h"
#include "frontend/c/regions.h"
#include "ir/simplify.h"
#include "lower/lower_region.h"

namespace tilewright::core {
namespace {

using nests::CFile;
using nests::Region;

/// Stands before the new functions, and keeps a second run from rewriting them.
constexpr std::string_view output_mark = "/* Loops rewritten by tilewright optimize. */";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// New text for the bytes from `begin` up to `end`.
struct Edit {
    size_t begin;
    size_t end;
    std::string text;
};

nests::Findings findings_in(const CFile& file) {
    const auto mark = std::ranges::find(file.comments, output_mark, &nests::Token::text);
    if (mark == file.comments.end()) return nests::find_regions(file);
    return {{}, {{{file.path}, "the file stays as it is, since it has been optimised already"}}};
}

ScheduledRegion schedule_of(const Region& region, const RegionOptions& options) {
    NameSupply names;
    if (region.nest.region.body) return schedule_region(region.nest.region, options, names);
    return {{}, {}, {"It stays as written, since nothing uses what it computes."}};
}

std::string remark_text(const nests::Remark& remark) {
    return fmt::format("{}: remark: {}", remark.where.to_string(), remark.text);
}

size_t line_start(std::string_view text, size_t offset) {
    return offset == 0 ? 0 : text.find_last_of("\r\n", offset - 1) + 1;
}

/// After the line that `offset` is in, if only blanks are left of it.
std::optional<size_t> next_line(std::string_view text, size_t offset) {
    const size_t end = text.find_first_not_of(" \t", offset);
    if (end == text.npos || (text[end] != '\n' && text[end] != '\r')) return std::nullopt;
    return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

/// Ahead of the function's comment, attributes and pragmas: after whatever else precedes it.
Edit room_before(const nests::Function& function, const CFile& file) {
    auto first = std::ranges::lower_bound(file.tokens, function.begin, {}, &nests::Token::begin);
    while (first != file.tokens.begin() && first[-1].text != ";" && first[-1].text != "}") --first;
    const size_t start = file.text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    size_t offset = first == file.tokens.begin() ? start : first[-1].end;
    for (const nests::Directive& directive : file.directives) {
        if (directive.begin >= offset && directive.end <= first->begin) {
            if (directive.is_pragma("omp")) break;
            offset = directive.end;
        }
    }
    if (offset == start) return {start, start, ""};
    for (const nests::Token& comment : file.comments) {
        if (comment.begin == file.text.find_first_not_of(" \t", offset)) offset = comment.end;
    }
    if (const auto next = next_line(file.text, offset)) return {*next, *next, "\n"};
    return {offset, offset, "\n\n"};
}

/// C that does not compile if the macro is defined as another number. Empty for other values.
std::string macro_guard(const std::string& name, const std::string& value) {
    static const std::regex integers(R"(([-+*/()<> ]*(0[xX][\da-fA-F]+|\d+)[uUlL]*(?!\w))+[) ]*)");
    static const std::regex real(R"([-+(]*(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[fFlL]?\)*)");
    if (std::regex_match(value, integers)) {
        return fmt::format(
            "#if defined({0}) && ({0}) != ({1})\n"
            "#error \"these loops were optimised for {0}={1}\"\n#endif\n",
            name, value);
    }
    if (!std::regex_match(value, real)) return "";
    // The preprocessor has no floats, and a division by zero is no constant.
    return fmt::format(
        "#ifdef {0}\n__attribute__((unused)) static const int tw_same_{0} = 1 / (({0}) == ({1}));"
        " /* these loops were optimised for {0}={1} */\n#endif\n",
        name, value);
}

/// The new loops hold the values of macros, so compiling them with others must fail.
std::string macro_guards(std::span<const std::string> flags) {
    static const std::regex definition(R"(-D(\w{1,200})=(.{1,200}))");
    // The last definition of a name holds.
    std::map<std::string, std::string> values;
    for (size_t i = 0; i < flags.size(); ++i) {
        const std::string flag =
            flags[i] + (flags[i] == "-D" && i + 1 < flags.size() ? flags[i + 1] : "");
        if (std::smatch parts; std::regex_match(flag, parts, definition))
            values[parts[1]] = parts[2];
    }
    std::string text;
    for (const auto& [name, value] : values) text += macro_guard(name, value);
    return text;
}

class FileRewriter {
public:
    FileRewriter(const CFile& file, const RegionOptions& options, std::string guards)
        : file_(file), options_(options), guards_(std::move(guards)) {}

    void replace(const Region& region, const ScheduledRegion& scheduled) {
        const std::string_view text = file_.text;
        const size_t start = line_start(text, region.begin);
        const size_t margin = text.find_first_not_of(" \t", start);
        const std::string indent(text.substr(start, margin - start));
        const nests::Nest& nest = region.nest;
        const Expr is_long =
            options_.least_accesses == 0
                ? truth(true)
                : make(Op::Le, Bool(),
                       {int_constant(Float(32), options_.least_accesses), scheduled.accesses});
        const RegionSetting setting{
            names_.fresh(nests::identifier_for(region.function->name)).str(),
            nest.addresses,
            nest.values,
            make(Op::And, Bool(), {nest.assumptions.condition, is_long}),
            fmt::format("{}{}\n", indent, text.substr(region.begin, region.end - region.begin)),
            indent,
            file_.identifiers,
            file_.macros};
        const RegionSource source =
            region_source(nest.region, lower_region(nest.region, scheduled, options_), setting);

        if (region.function != function_) {
            function_ = region.function;
            room_ = edits_.size();
            edits_.push_back(room_before(*function_, file_));
            edits_.back().text += fmt::format("{}\n{}", output_mark, std::exchange(guards_, {}));
        }
        for (const std::string& definition : source.definitions) {
            if (defined_.insert(definition).second) edits_[room_].text += definition;
        }
        // It takes the place of the region's own bytes, which need not be whole lines.
        std::string statement = source.statement.substr(source.statement.find_first_not_of(" \t"));
        statement.erase(statement.find_last_not_of('\n') + 1);
        // An `else` may follow.
        if (!region.is_in_block) statement = fmt::format("{{ {} }}", statement);
        edits_.push_back({region.begin, region.end, std::move(statement)});
    }

    std::string text() const {
        const std::string_view old = file_.text;
        const size_t first_end = old.find('\n');
        const bool has_returns = first_end != old.npos && old.substr(0, first_end).ends_with('\r');
        std::string result;
        size_t done = 0;
        for (const Edit& edit : edits_) {
            result += old.substr(done, edit.begin - done);
            for (const char c : edit.text) {
                if (c == '\n' && has_returns && !result.ends_with('\r')) result += '\r';
                result += c;
            }
            done = edit.end;
        }
        return result += old.substr(done);
    }

private:
    const CFile& file_;
    const RegionOptions& options_;
    std::string guards_;
    NameSupply names_;
    std::set<std::string> defined_;
    std::vector<Edit> edits_;
    const nests::Function* function_ = nullptr;
    /// The edit that holds the definitions for `function_`.
    size_t room_ = 0;
};

void add_section(std::string& text, std::string_view title, const std::vector<std::string>& items) {
    text += fmt::format("  {}\n", title);
    if (items.empty()) text += "    none\n";
    for (const std::string& item : items) {
        for (size_t start = 0; start < item.size();) {
            const size_t end = std::min(item.find('\n', start), item.size());
            text += fmt::format("    {}\n", item.substr(start, end - start));
            start = end + 1;
        }
    }
}

/// The loops and statements, with subscripts in C's order.
void list_statements(const Stmt& stmt, const AffineRegion& region, const std::string& indent,
                     size_t& count, std::vector<std::string>& lines) {
    const auto inside = [&](const Stmt& body) {
        list_statements(body, region, indent + "  ", count, lines);
    };
    Rewriter in_c([](const Expr& e, std::vector<Expr> args) {
        if (e->op != Op::Call) return with_args(e, std::move(args));
        std::string name = e->name.str();
        for (size_t d = args.size(); d-- > 0;) name += fmt::format("[{}]", to_string(args[d]));
        return variable(Symbol(name), e->type);
    });
    if (const auto* store = stmt.as<Store>()) {
        lines.push_back(fmt::format("{}S{} (line {}): {} = {}", indent, count + 1,
                                    region.places[count].line, to_string(in_c(store->target)),
                                    to_string(in_c(store->value))));
        ++count;
    } else if (const auto* loop = stmt.as<For>()) {
        lines.push_back(fmt::format("{}for {} in [{}, {}]", indent, loop->var->name,
                                    to_string(loop->min), to_string(loop->max)));
        inside(loop->body);
    } else if (const auto* test = stmt.as<If>()) {
        lines.push_back(fmt::format("{}if {}", indent, to_string(test->condition)));
        inside(test->then);
        if (test->otherwise) lines.push_back(indent + "else");
        inside(test->otherwise);
    } else if (const auto* block = stmt.as<Block>()) {
        for (const Stmt& part : block->stmts) list_statements(part, region, indent, count, lines);
    }
}

}  // namespace

OptimizedC optimize_c(const CSource& source, const RegionOptions& options) {
    const CFile file = nests::parse_c(source.path, source.text, source.flags);
    nests::Findings findings = findings_in(file);
    FileRewriter rewriter(file, options, macro_guards(source.flags));
    for (const Region& region : findings.regions) {
        const ScheduledRegion scheduled = schedule_of(region, options);
        if (scheduled.body) {
            rewriter.replace(region, scheduled);
        } else {
            findings.remarks.push_back(
                {{file.path, region.line},
                 fmt::format("the nest is affine. {}", fmt::join(scheduled.decisions, " "))});
        }
    }
    if (findings.regions.empty() && findings.remarks.empty())
        findings.remarks.push_back({{file.path}, "the file has no loops"});
    std::ranges::sort(findings.remarks, {}, [](const nests::Remark& remark) {
        return std::tie(remark.where.file, remark.where.line, remark.text);
    });
    OptimizedC result{rewriter.text(), std::vector<std::string>(findings.remarks.size())};
    std::ranges::transform(findings.remarks, result.remarks.begin(), remark_text);
    return result;
}

std::string explain_c(const CSource& source, const RegionOptions& options) {
    const CFile file = nests::parse_c(source.path, source.text, source.flags);
    const nests::Findings findings = findings_in(file);
    std::string text;
    for (const Region& region : findings.regions) {
        const ScheduledRegion scheduled = schedule_of(region, options);
        text += fmt::format("{}{}:{}: region in `{}`\n", text.empty() ? "" : "\n", file.path,
                            region.line, region.function->name);
        std::vector<std::string> statements;
        size_t count = 0;
        list_statements(region.nest.region.body, region.nest.region, "", count, statements);
        add_section(text, "statements", statements);
        add_section(text, "assumptions", region.nest.assumptions.descriptions);
        add_section(text, "dependences", scheduled.dependences);
        if (scheduled.body) add_section(text, "tree", {scheduled.tree});
        add_section(text, "decisions", scheduled.decisions);
    }
    if (!text.empty() && !findings.remarks.empty()) text += '\n';
    for (const nests::Remark& remark : findings.remarks) text += remark_text(remark) + '\n';
    return text.empty() ? remark_text({{file.path}, "the file has no loops"}) + '\n' : text;
}

}  // namespace tilewright::core
