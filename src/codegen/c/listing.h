// Lines of C, and the names that are in scope as they are written.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::core {

/// The identifiers in some C, apart from members and what strings and comments hold.
std::vector<std::string> c_identifiers(std::string_view text);

/// `text` as a string literal.
std::string c_string(std::string_view text);

/// `line` after `indent`, broken at spaces where it is long, and ended.
std::string c_line(std::string_view indent, std::string_view line);

class CListing {
public:
    /// A name in scope.
    struct Local {
        std::string name;
        /// What comes before the name where another function takes it as a parameter.
        std::string type;
    };

    /// The body of a function.
    struct Body {
        std::string text;
        /// What it uses of the scopes that are still open, outermost first.
        std::vector<Local> parameters;
    };

    /// No local gets one of the `reserved` names, or one that starts with `prefix`. With
    /// `avoids_capitals`, none looks like a macro of the standard headers.
    CListing(std::set<std::string> reserved, std::string prefix, bool avoids_capitals);

    /// A name like `hint` that hides no other, and lasts until its scope closes.
    std::string name(std::string_view hint, std::string type);
    /// Larger for a name that came into scope later.
    size_t age_of(const std::string& name) const;

    void add(std::string text);
    /// `text` declares `name` and has no other effect, so it is left out if nothing mentions that.
    void declare(const std::string& name, std::string text);
    /// `text` starts with `name`, and only writes it.
    void assign(const std::string& name, std::string text);

    void open_scope();
    void close_scope();
    /// A scope that is also indented. `counter` is what `header` declares, if anything.
    void open(const std::string& header, const std::string& counter = {});
    void close(std::string footer = "}");

    size_t size() const { return lines_.size(); }
    /// Removes the lines from `first` on.
    Body take(size_t first);

private:
    struct Line {
        enum Role : uint8_t { plain, declaration, loop, assignment };

        int depth = 0;
        std::string text;
        Role role = plain;
        std::string name = {};
    };

    std::set<std::string> reserved_;
    std::string prefix_;
    bool avoids_capitals_;
    std::vector<Line> lines_;
    int depth_ = 0;
    std::vector<Local> locals_;
    std::map<std::string, size_t> places_;
    /// For each open scope: the locals before it, and the last number tried after each hint.
    std::vector<std::pair<size_t, std::map<std::string, int>>> scopes_;
    std::map<std::string, int> numbers_;
};

}  // namespace tilewright::core
