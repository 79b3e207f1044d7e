#include "frontend/api/schedule_source.h"

#include <sstream>

#include "frontend/api/source_expression.h"
#include "text/spelling.h"
#include "text/text.h"

namespace tilewright::detail {
namespace {

using core::Symbol;
using Texts = std::vector<std::string>;

/// Writes directives as calls of the API.
class DirectiveWriter {
public:
    DirectiveWriter(const SourceSyntax& syntax, SourceVariables& variables)
        : syntax_(syntax), variables_(variables) {}

    std::string write(const core::Directives& directives) {
        for (const core::Directive& directive : directives) declare(directive);
        for (const core::Directives& chain : core::gather_chains(directives)) write_chain(chain);
        return text_ + ending_;
    }

private:
    /// A directive may name a stage or a loop that a later one makes.
    void declare(const core::Directive& directive) {
        const Symbol stage = directive.stage;
        if (const std::optional<Symbol> added = core::stage_added_by(directive.action)) {
            variables_.array(stage);
            variables_.add_stage(*added, stage);
            to_come_.insert(*added);
        } else if (const auto* split = std::get_if<core::Split>(&directive.action)) {
            variables_.derive(stage, split->loop, split->outer);
            variables_.derive(stage, split->loop, split->inner);
        } else if (const auto* fuse = std::get_if<core::Fuse>(&directive.action)) {
            variables_.derive(stage, fuse->inner, fuse->fused);
        } else if (const auto* rename = std::get_if<core::Rename>(&directive.action)) {
            variables_.derive(stage, rename->loop, rename->name);
        }
    }

    void write_chain(const core::Directives& chain) {
        std::string line;
        for (const core::Directive& directive : chain) {
            current_ = &directive;
            const std::string link = std::visit(
                [this](const auto& action) { return this->write(action); }, directive.action);
            if (must_wait(directive)) {
                ending_ += syntax_.statement(subject() + link);
                continue;
            }
            line += line.empty() ? subject() + link : link;
            if (const std::optional<Symbol> added = core::stage_added_by(directive.action)) {
                text_ += syntax_.declaration("Func", variables_.array(*added), line);
                to_come_.erase(*added);
                return;
            }
            // That one gives nothing to go on from.
            if (std::holds_alternative<core::SpecializeFail>(directive.action))
                text_ += syntax_.statement(std::exchange(line, ""));
        }
        if (!line.empty()) text_ += syntax_.statement(line);
    }

    /// Whether it names an array that is still to be added, or follows a directive that did.
    bool must_wait(const core::Directive& directive) {
        const Symbol array = std::visit(
            [](const auto& action) {
                if constexpr (requires { action.array; }) return action.array;
                return Symbol();
            },
            directive.action);
        if (to_come_.contains(array)) waiting_.emplace(directive.stage, array);
        return waiting_.contains({directive.stage, array});
    }

    std::string subject() {
        std::string text = definition(current_->stage, current_->definition);
        for (const core::Expr& condition : current_->branch)
            text += write(core::Specialize{condition});
        return text;
    }

    std::string definition(Symbol stage, int number) {
        return variables_.array(stage) +
               (number == 0 ? "" : method("update", {std::to_string(number - 1)}));
    }

    static std::string method(std::string_view name, const Texts& operands = {}) {
        return '.' + call_text(name, operands);
    }

    std::string loop(Symbol name) { return variables_.loop(current_->stage, name); }
    std::string axis(Symbol name) { return variables_.var(current_->stage, name); }
    std::string value(const core::Expr& e) {
        return expression_source(e, syntax_, variables_, current_->where);
    }

    Texts with_factor(Texts operands, const core::Expr& factor, TailStrategy tail) {
        if (!factor) return operands;
        operands.push_back(value(factor));
        if (tail != TailStrategy::Auto)
            operands.push_back(syntax_.member("TailStrategy", word_for(core::tail_words, tail)));
        return operands;
    }

    /// C++ takes two or more as they are.
    Texts listed(std::string_view type, const Texts& items) const {
        return items.size() < 2 && !syntax_.is_python ? Texts{syntax_.list(type, items)} : items;
    }

    std::string pairs(const Texts& items) const {
        return syntax_.is_python ? syntax_.list("", items)
                                 : fmt::format("{{{}}}", fmt::join(items, ", "));
    }

    /// A LoopLevel. One in a stage that is still to be added is set at the end.
    std::string loop_level(const core::Level& level) {
        Texts operands = {variables_.array(level.stage), variables_.loop(level.stage, level.loop)};
        if (level.definition) operands.push_back(std::to_string(*level.definition));
        std::string place = call_text(syntax_.api("LoopLevel"), operands);
        if (!to_come_.contains(level.stage)) return place;
        std::string later =
            variables_.temporary("LoopLevel", "place", call_text(syntax_.api("LoopLevel")));
        ending_ += syntax_.statement(later + method("set", {place}));
        return later;
    }

    std::string placement(const char* at_loop, const char* at_root, const core::Level& level,
                          Texts operands = {}) {
        if (level.is_root()) return method(at_root, operands);
        if (level.definition || to_come_.contains(level.stage)) {
            operands.push_back(loop_level(level));
        } else {
            operands.push_back(variables_.array(level.stage));
            operands.push_back(variables_.loop(level.stage, level.loop));
        }
        return method(at_loop, operands);
    }

    /// The same names give the same code, so an added stage gets the one that it had.
    std::string naming(Symbol name, const std::string& suffix) {
        if (name.str() == variables_.own_name(current_->stage) + suffix) return "";
        return method("set_name", {string_literal(name.str())});
    }

    std::string write(const core::Split& a) {
        return method("split",
                      with_factor({loop(a.loop), loop(a.outer), loop(a.inner)}, a.factor, a.tail));
    }
    std::string write(const core::Fuse& a) {
        return method("fuse", {loop(a.inner), loop(a.outer), loop(a.fused)});
    }
    std::string write(const core::Rename& a) {
        return method("rename", {loop(a.loop), loop(a.name)});
    }
    std::string write(const core::Reorder& a) {
        Texts loops;
        for (const Symbol name : a.loops) loops.push_back(loop(name));
        return method("reorder", listed("VarOrRVar", loops));
    }
    std::string write(const core::Mark& a) {
        if (a.kind == core::LoopKind::serial && a.factor) {
            const Texts loops = {loop(a.loop), loop(a.loop), call_text(syntax_.api("Var"))};
            return method("split", with_factor(loops, a.factor, a.tail));
        }
        return method(word_for(core::mark_words, a.kind),
                      with_factor({loop(a.loop)}, a.factor, a.tail));
    }
    std::string write(const core::PartitionLoop& a) {
        if (a.loop.empty())
            return method(a.policy == Partition::Never ? "never_partition_all"
                                                       : "always_partition_all");
        const std::string_view policy = word_for(core::partition_words, a.policy);
        return method("partition", {loop(a.loop), syntax_.member("Partition", policy)});
    }
    std::string write(const core::Atomic& a) const {
        return a.skips_proof ? method("atomic", {syntax_.is_python ? "True" : "true"})
                             : method("atomic");
    }
    static std::string write(const core::OnHexagon& /*a*/) { return method("hexagon"); }
    static std::string write(const core::Skew& /*a*/) { return method("skew"); }
    static std::string write(const core::AllowRaces& /*a*/) {
        return method("allow_race_conditions");
    }
    std::string write(const core::Specialize& a) {
        return method("specialize", {value(a.condition)});
    }
    static std::string write(const core::SpecializeFail& a) {
        return method("specialize_fail", {string_literal(a.message)});
    }
    std::string write(const core::ComputeAt& a) {
        return placement("compute_at", "compute_root", a.level);
    }
    static std::string write(const core::ComputeInline& /*a*/) { return method("compute_inline"); }
    std::string write(const core::StoreAt& a) {
        return placement("store_at", "store_root", a.level);
    }
    std::string write(const core::HoistStorage& a) {
        return placement("hoist_storage", "hoist_storage_root", a.level);
    }

    std::string write(const core::ComputeWith& a) {
        const core::Level& level = a.level;
        Texts operands = to_come_.contains(level.stage)
                             ? Texts{loop_level(level)}
                             : Texts{definition(level.stage, level.definition.value_or(0)),
                                     variables_.loop(level.stage, level.loop)};
        Texts alignments;
        for (const auto& [name, alignment] : a.alignments) {
            const std::string word =
                syntax_.member("LoopAlignStrategy", word_for(core::alignment_words, alignment));
            if (name.empty()) {
                operands.push_back(word);
            } else {
                alignments.push_back(syntax_.pair(loop(name), word));
            }
        }
        if (!alignments.empty()) operands.push_back(pairs(alignments));
        return method("compute_with", operands);
    }

    std::string write(const core::StoreIn& a) const {
        return method("store_in",
                      {syntax_.member("MemoryType", word_for(core::memory_words, a.memory))});
    }
    std::string write(const core::ReorderStorage& a) {
        Texts axes;
        for (const Symbol name : a.axes) axes.push_back(axis(name));
        return method("reorder_storage", listed("Var", axes));
    }
    std::string write(const core::SizeAxis& a) {
        Texts operands = {axis(a.axis), value(a.size)};
        if (a.remainder) operands.push_back(value(a.remainder));
        return method(word_for(core::size_words, a.kind), operands);
    }

    std::string write(const core::Wrap& a) {
        Texts readers;
        for (const Symbol reader : a.readers) readers.push_back(variables_.array(reader));
        if (readers.size() > 1) readers = {syntax_.list("Func", readers)};
        std::string suffix = a.is_clone ? "_clone_in" : "_in";
        if (!a.readers.empty()) suffix += '_' + variables_.own_name(a.readers[0]);
        const char* wrap = syntax_.is_python ? "in_" : "in";
        return method(a.is_clone ? "clone_in" : wrap, readers) + naming(a.name, suffix);
    }

    std::string write(const core::RFactor& a) {
        Texts kept;
        for (const auto& [reduced, made] : a.kept) {
            const std::string first = variables_.rvar(current_->stage, reduced);
            const std::string second = axis(made);
            if (a.kept.size() == 1)
                return method("rfactor", {first, second}) + naming(a.name, "_intm");
            kept.push_back(syntax_.pair(first, second));
        }
        return method("rfactor", {pairs(kept)}) + naming(a.name, "_intm");
    }

    static std::string write(const core::TileTime& a) {
        return method("tile_time", {std::to_string(a.steps)});
    }
    static std::string write(const core::StreamStores& /*a*/) { return method("stream_stores"); }
    std::string write(const core::PrefetchAhead& a) {
        return method("prefetch",
                      {variables_.array(a.array), loop(a.loop), std::to_string(a.distance)});
    }
    std::string write(const core::PrefetchRegion& a) {
        return method("prefetch",
                      {variables_.array(a.array), loop(a.at), loop(a.from), value(a.offset)});
    }

    std::string write(const core::Pad& a) {
        Texts operands;
        for (const Symbol name : a.loops) operands.push_back(loop(name));
        if (a.value) operands.push_back(value(a.value));
        return method("pad", operands);
    }
    std::string write(const core::Pack& a) {
        Texts operands = {variables_.array(a.array), loop(a.loop)};
        Texts order;
        for (const int dimension : a.order) order.push_back(std::to_string(dimension));
        if (!order.empty()) operands.push_back(pairs(order));
        return method("pack", operands);
    }
    std::string write(const core::Hoist& a) {
        return placement("hoist", "hoist_root", a.level, {variables_.array(a.array)});
    }

    const SourceSyntax& syntax_;
    SourceVariables& variables_;
    const core::Directive* current_ = nullptr;
    /// The stages that later directives add.
    std::set<Symbol> to_come_;
    /// Each stage whose directives on an array have been put off to the end.
    std::set<std::pair<Symbol, Symbol>> waiting_;
    std::string text_;
    std::string ending_;
};

/// The stages that `iterate` and `tile_time` add have names, but are no Funcs.
bool names_only_funcs(const core::Directives& directives, const Directory& directory) {
    std::set<Symbol> added;
    for (const core::Directive& directive : directives) {
        if (const auto name = core::stage_added_by(directive.action)) added.insert(*name);
    }
    const auto is_func = [&](Symbol name) {
        return name.empty() || added.contains(name) || directory.find<ArrayState>(name) != nullptr;
    };
    return std::ranges::all_of(directives, [&](const core::Directive& directive) {
        const auto other = [](const auto& action) {
            if constexpr (requires { action.array; }) return action.array;
            if constexpr (requires { action.level; }) return action.level.stage;
            return Symbol();
        };
        return is_func(directive.stage) && is_func(std::visit(other, directive.action));
    });
}

std::string as_comment(const core::Directives& directives, const SourceSyntax& syntax) {
    std::string text = syntax.comment(
        "`iterate` adds stages that only .tw text can name, so this applies nothing.");
    std::istringstream lines(print_directives(directives));
    for (std::string line; std::getline(lines, line);) text += syntax.comment(line);
    return syntax.is_python ? text + syntax.statement("pass") : text;
}

/// The user's variables for the outputs, if their names say what those are likely to be.
Texts output_variables(const PipelineState& pipeline) {
    Texts names;
    for (const auto& output : pipeline.outputs) {
        if (!output->is_named || !is_free_identifier(output->name) ||
            std::ranges::count(names, output->name) != 0)
            return {};
        names.push_back(output->name);
    }
    return names;
}

std::string python_source(const Texts& outputs, const std::string& body) {
    const std::string pipeline =
        outputs.empty() ? "pipeline" : fmt::format("hl.Pipeline([{}])", fmt::join(outputs, ", "));
    return fmt::format(
        "import tilewright as hl\n\n\ndef apply_schedule(pipeline):\n{}\n\napply_schedule({})\n",
        body.empty() ? "    pass\n" : body, pipeline);
}

std::string cpp_source(const Texts& outputs, const std::string& body) {
    const std::string pipeline =
        outputs.empty() ? "// `pipeline` is the Pipeline, or its output."
                        : fmt::format("const Pipeline pipeline{{{}}};", fmt::join(outputs, ", "));
    return fmt::format("{{\n    using namespace tilewright;\n    {}\n{}}}\n", pipeline, body);
}

}  // namespace

std::string schedule_source(const PipelineState& pipeline, const core::Directives& directives,
                            const std::string& note, ScheduleLanguage language) {
    if (language == ScheduleLanguage::Tw)
        return (note.empty() ? "" : fmt::format("  # {}\n", note)) + print_directives(directives);
    const SourceSyntax syntax{language == ScheduleLanguage::Python};
    SourceVariables variables(pipeline, syntax);
    std::string body;
    if (names_only_funcs(directives, Directory(pipeline))) {
        body = DirectiveWriter(syntax, variables).write(directives);
        if (!body.empty()) body = variables.declarations() + '\n' + body;
    } else {
        body = as_comment(directives, syntax);
    }
    if (!body.empty() && !note.empty()) body = syntax.comment(note) + body;
    const Texts outputs = output_variables(pipeline);
    return syntax.is_python ? python_source(outputs, body) : cpp_source(outputs, body);
}

}  // namespace tilewright::detail
