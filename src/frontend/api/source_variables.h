#pragma once

#include <map>
#include <set>

#include "frontend/api/directory.h"
#include "frontend/api/source_syntax.h"

namespace tilewright::detail {

/// The variables of a schedule in C++ or Python. Each is declared when it is first asked for. All
/// names that these methods take are the program's.
class SourceVariables {
public:
    SourceVariables(const PipelineState& pipeline, const SourceSyntax& syntax)
        : directory_(pipeline), syntax_(syntax) {}

    /// Notes a stage that a directive adds, which is then for the caller to declare.
    std::string add_stage(core::Symbol name, core::Symbol origin);
    /// The name that the API knows the array by, and builds the names of added stages from.
    const std::string& own_name(core::Symbol array);
    /// Notes that `made` comes from the loop `from`, and so is an RVar if that is.
    void derive(core::Symbol stage, core::Symbol from, core::Symbol made);

    /// A Func or an ImageParam.
    std::string array(core::Symbol name);
    bool is_input(core::Symbol name) const { return directory_.find<InputState>(name) != nullptr; }
    std::string param(core::Symbol name);
    /// A Var or an RVar.
    std::string loop(core::Symbol stage, core::Symbol name);
    std::string var(core::Symbol stage, core::Symbol name) { return loop(stage, name, false); }
    std::string rvar(core::Symbol stage, core::Symbol name) { return loop(stage, name, true); }
    /// Declares a further variable, after the others.
    std::string temporary(std::string_view type, std::string_view hint, std::string_view value);

    /// They come before any directive, since one that adds a stage could change other names.
    std::string declarations() const { return arrays_text_ + loops_text_ + temporaries_text_; }

private:
    /// An axis or a reduction variable of the algorithm.
    struct Original {
        core::Symbol symbol;
        /// How to get it, unless its name is enough.
        std::string source;
        bool is_rvar = false;
    };

    std::string fresh(std::string_view hint);
    /// The array of the algorithm that `stage` is, or was added to.
    const ArrayState& base(core::Symbol stage) const;
    std::optional<Original> find_original(core::Symbol stage, core::Symbol name);
    std::string loop(core::Symbol stage, core::Symbol name, bool is_rvar);

    Directory directory_;
    const SourceSyntax& syntax_;
    std::set<std::string> taken_;
    /// Arrays and Params.
    std::map<core::Symbol, std::string> entities_;
    std::map<core::Symbol, core::Symbol> origins_;
    /// By the name that the API has for it, and whether it is an RVar.
    std::map<std::pair<core::Symbol, bool>, std::string> loops_;
    std::set<std::pair<const ArrayState*, core::Symbol>> reduction_loops_;
    std::string arrays_text_;
    std::string loops_text_;
    std::string temporaries_text_;
};

}  // namespace tilewright::detail
