// Copies libclang's tokens and syntax tree into a `CFile`.

#include <algorithm>
#include <unordered_map>

#include "frontend/c/clang_unit.h"
#include "frontend/c/syntax.h"
#include "frontend/c/usage.h"
#include "support/error.h"

namespace tilewright::core::nests {
namespace {

/// Everything here recurses over the syntax, which must fit the stack.
constexpr int deepest_syntax = 600;

std::vector<CXCursor> children_of(CXCursor parent) {
    std::vector<CXCursor> children;
    clang_visitChildren(
        parent,
        [](CXCursor child, CXCursor, CXClientData list) {
            static_cast<std::vector<CXCursor>*>(list)->push_back(child);
            return CXChildVisit_Continue;
        },
        &children);
    return children;
}

CType type_from(CXType given) {
    const CXType type = clang_getCanonicalType(given);
    CType result;
    if (type.kind == CXType_Invalid) return result;
    const CXType plain =
        type.kind == CXType_Enum
            ? clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)))
            : clang_getUnqualifiedType(type);
    if (plain.kind == CXType_Invalid) return result;
    result.spelling = taken(clang_getTypeSpelling(plain));
    result.is_volatile = clang_isVolatileQualifiedType(type) != 0;
    // libclang crashes on the size of a builtin function's type, which it does not expose.
    if (plain.kind == CXType_Unexposed) return result;
    result.bytes = clang_Type_getSizeOf(type);
    const auto number = [&](Type::Code code, int64_t bits) {
        result.kind = CType::arithmetic;
        result.number = Type(code, static_cast<int>(bits));
    };
    if (plain.kind == CXType_Bool) {
        number(Type::UInt, 1);
    } else if (plain.kind >= CXType_Char_U && plain.kind <= CXType_ULongLong) {
        number(Type::UInt, 8 * result.bytes);
    } else if (plain.kind >= CXType_Char_S && plain.kind <= CXType_LongLong) {
        number(Type::Int, 8 * result.bytes);
    } else if (plain.kind == CXType_Float || plain.kind == CXType_Double) {
        number(Type::Float, 8 * result.bytes);
    } else if (plain.kind == CXType_Pointer) {
        result.kind = CType::pointer;
        result.element = std::make_shared<CType>(type_from(clang_getPointeeType(type)));
    } else if (const CXType inner = clang_getArrayElementType(type); inner.kind != CXType_Invalid) {
        result.kind = CType::array;
        result.element = std::make_shared<CType>(type_from(inner));
        if (plain.kind == CXType_ConstantArray) result.count = clang_getArraySize(type);
    } else if (plain.kind == CXType_Record) {
        result.kind = CType::record;
    }
    return result;
}

/// Makes a literal of an expression that has no effects, if it is a constant.
bool fold_into(Syntax& e, CXCursor cursor) {
    if (e.type.kind != CType::arithmetic) return false;
    const std::unique_ptr<void, decltype(&clang_EvalResult_dispose)> result(
        clang_Cursor_Evaluate(cursor), clang_EvalResult_dispose);
    const CXEvalResultKind kind =
        result ? clang_EvalResult_getKind(result.get()) : CXEval_UnExposed;
    if (kind != CXEval_Int && kind != CXEval_Float) return false;
    e.kind = Syntax::literal;
    e.value = kind == CXEval_Int
                  ? Scalar::of_int(e.type.number, clang_EvalResult_getAsLongLong(result.get()))
                  : Scalar::of_float(e.type.number, clang_EvalResult_getAsDouble(result.get()));
    return true;
}

size_t offset_of(CXSourceLocation place, int* line = nullptr) {
    unsigned offset = 0;
    unsigned row = 0;
    clang_getExpansionLocation(place, nullptr, &row, nullptr, &offset);
    if (line != nullptr) *line = static_cast<int>(row);
    return offset;
}

bool ends_line(std::string_view gap) {
    bool is_escaped = false;
    for (size_t i = 0; i < gap.size(); ++i) {
        if (gap[i] == '\\') is_escaped = true;
        if (gap[i] != '\n' && (gap[i] != '\r' || gap.substr(i).starts_with("\r\n"))) continue;
        if (!std::exchange(is_escaped, false)) return true;
    }
    return false;
}

class Importer {
public:
    Importer(CXTranslationUnit unit, CFile& file)
        : unit_(unit), main_(clang_getFile(unit, file.path.c_str())), file_(file) {}

    void run() {
        read_tokens();
        const std::vector<CXCursor> top = children_of(clang_getTranslationUnitCursor(unit_));
        for (const CXCursor& cursor : top) note_names(cursor);
        for (const CXCursor& cursor : top) {
            if (cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor) != 0 &&
                is_in_file(clang_getCursorLocation(cursor)))
                read_function(cursor);
        }
        clang_getInclusions(
            unit_,
            [](CXFile header, CXSourceLocation*, unsigned depth, CXClientData self) {
                if (depth > 0) static_cast<Importer*>(self)->find_regions_in(header);
            },
            this);
    }

private:
    bool is_in_file(CXSourceLocation place) const {
        CXFile holder = nullptr;
        clang_getExpansionLocation(place, &holder, nullptr, nullptr, nullptr);
        return clang_File_isEqual(holder, main_) != 0;
    }

    /// Gives the directives of `source`, and passes its other tokens to `visit`.
    std::vector<Directive> scan(CXFile source, std::string_view text,
                                const std::function<void(const Token&, bool is_comment)>& visit) {
        std::vector<std::pair<size_t, size_t>> skipped;
        CXSourceRangeList* ranges = clang_getSkippedRanges(unit_, source);
        skipped.reserve(ranges->count);
        for (const CXSourceRange& range : std::span(ranges->ranges, ranges->count)) {
            skipped.emplace_back(offset_of(clang_getRangeStart(range)),
                                 offset_of(clang_getRangeEnd(range)));
        }
        clang_disposeSourceRangeList(ranges);

        CXToken* tokens = nullptr;
        unsigned count = 0;
        clang_tokenize(unit_,
                       clang_getRange(clang_getLocationForOffset(unit_, source, 0),
                                      clang_getLocationForOffset(unit_, source, text.size())),
                       &tokens, &count);
        std::vector<Directive> directives;
        bool starts_line = true;
        bool is_in_directive = false;
        size_t previous = 0;
        for (const CXToken& one : std::span(tokens, count)) {
            const CXSourceRange range = clang_getTokenExtent(unit_, one);
            int line = 0;
            const size_t begin = offset_of(clang_getRangeStart(range), &line);
            const size_t end = offset_of(clang_getRangeEnd(range));
            const Token token{text.substr(begin, end - begin), begin, end,
                              clang_getTokenKind(one) == CXToken_Identifier};
            if (ends_line(text.substr(previous, begin - previous))) {
                starts_line = true;
                is_in_directive = false;
            }
            previous = end;
            const bool is_comment = clang_getTokenKind(one) == CXToken_Comment;
            const bool is_skipped = std::ranges::any_of(
                skipped, [&](const auto& gap) { return gap.first <= begin && begin < gap.second; });
            if (is_in_directive) {
                if (!is_comment) directives.back().words.push_back(token.text);
                directives.back().end = end;
            } else if (starts_line && token.text == "#") {
                directives.push_back({{}, begin, end, line, is_skipped});
                is_in_directive = true;
            } else if (!is_skipped) {
                visit(token, is_comment);
            }
            starts_line &= is_comment;
        }
        clang_disposeTokens(unit_, tokens, count);
        return directives;
    }

    void read_tokens() {
        file_.directives = scan(main_, file_.text, [&](const Token& token, bool is_comment) {
            (is_comment ? file_.comments : file_.tokens).push_back(token);
            if (token.is_identifier) file_.identifiers.emplace(token.text);
        });
    }

    void find_regions_in(CXFile header) {
        size_t size = 0;
        const char* bytes = clang_getFileContents(unit_, header, &size);
        const std::string_view text(bytes, size);
        if (text.find("endscop") == text.npos) return;
        for (const Directive& directive : scan(header, text, [](const Token&, bool) {})) {
            if (directive.is_pragma("scop") && !directive.is_skipped)
                file_.included_regions.push_back(
                    {taken(clang_getFileName(header)), directive.line});
        }
    }

    void note_names(CXCursor cursor) {
        if (cursor.kind == CXCursor_MacroExpansion) {
            const CXSourceRange range = clang_getCursorExtent(cursor);
            if (is_in_file(clang_getRangeStart(range)))
                macro_ends_[offset_of(clang_getRangeStart(range))] =
                    offset_of(clang_getRangeEnd(range));
            return;
        }
        const std::string name = taken(clang_getCursorSpelling(cursor));
        file_.identifiers.insert(name);
        if (cursor.kind == CXCursor_MacroDefinition) file_.macros.insert(name);
        if (cursor.kind != CXCursor_EnumDecl) return;
        for (const CXCursor& constant : children_of(cursor)) note_names(constant);
    }

    void read_function(CXCursor cursor) {
        Function function{taken(clang_getCursorSpelling(cursor)),
                          {},
                          offset_of(clang_getRangeStart(clang_getCursorExtent(cursor)))};
        obstacle_.clear();
        const size_t first_own = file_.variables.size();
        for (const CXCursor& child : children_of(cursor)) {
            if (child.kind == CXCursor_ParmDecl) variable_of(child);
            if (child.kind == CXCursor_CompoundStmt) function.body = read(child, 0);
        }
        if (clang_Cursor_isFunctionInlined(cursor) != 0 &&
            clang_getCursorLinkage(cursor) == CXLinkage_External)
            obstacle_ = "an inline function that is not static may not call a static one";
        function.obstacle = obstacle_;
        std::vector<Variable*> own;
        own.reserve(file_.variables.size() - first_own);
        for (size_t i = first_own; i < file_.variables.size(); ++i)
            own.push_back(&file_.variables[i]);
        note_uses(function.body, own);
        file_.functions.push_back(std::move(function));
    }

    const Variable* variable_of(CXCursor declaration) {
        const CXCursor first = clang_getCanonicalCursor(declaration);
        auto& bucket = variables_[clang_hashCursor(first)];
        for (const auto& [known, variable] : bucket) {
            if (clang_equalCursors(known, first) != 0) return variable;
        }
        Variable& variable =
            file_.variables.emplace_back(Variable{taken(clang_getCursorSpelling(declaration)),
                                                  type_from(clang_getCursorType(declaration))});
        bucket.emplace_back(first, &variable);
        const bool is_parameter = declaration.kind == CXCursor_ParmDecl;
        variable.is_automatic =
            is_parameter || clang_Cursor_hasVarDeclGlobalStorage(declaration) == 0;
        variable.is_register = clang_Cursor_getStorageClass(declaration) == CX_SC_Register;
        if (variable.is_automatic && variable.type.is_address())
            variable.sizes = sizes_in(declaration, variable.type);
        if (is_parameter && variable.type.kind == CType::array) {
            variable.type.kind = CType::pointer;
            variable.type.count.reset();
            variable.type.bytes = sizeof(void*);
        }
        return &variable;
    }

    std::vector<Syntax> sizes_in(CXCursor declaration, const CType& type) {
        const CXCursor first_value = clang_Cursor_getVarDeclInitializer(declaration);
        std::vector<Syntax> sizes;
        bool is_hidden = false;
        for (const CXCursor& child : children_of(declaration)) {
            if (child.kind == CXCursor_TypeRef) {
                is_hidden |= type_from(clang_getCursorType(child)).is_address();
            } else if (clang_isExpression(child.kind) != 0 &&
                       clang_equalRanges(clang_getCursorExtent(child),
                                         clang_getCursorExtent(first_value)) == 0) {
                sizes.push_back(read(child, 0));
                is_hidden |= !sizes.back().type.is_integer();
            }
        }
        size_t rows = 0;
        for (const CType* row = type.element.get(); row->kind == CType::array;
             row = row->element.get())
            ++rows;
        // typeof would add expressions of its own.
        const std::string spelling = taken(clang_getTypeSpelling(clang_getCursorType(declaration)));
        if (is_hidden || sizes.size() < rows || spelling.find("typeof") != spelling.npos) return {};
        return sizes;
    }

    Syntax placed(CXCursor cursor) {
        Syntax syntax;
        const CXSourceRange range = clang_getCursorExtent(cursor);
        const CXSourceLocation last = clang_getRangeEnd(range);
        syntax.begin = offset_of(clang_getRangeStart(range), &syntax.line);
        syntax.end = offset_of(last);
        // What ends in a macro's argument is placed at the macro's start.
        unsigned written_at = 0;
        clang_getFileLocation(last, nullptr, nullptr, nullptr, &written_at);
        if (const auto use = macro_ends_.find(syntax.end);
            use != macro_ends_.end() && written_at != syntax.end)
            syntax.end = use->second;
        if (!is_in_file(clang_getRangeStart(range)) || !is_in_file(last))
            obstacle_ = "part of its function comes from an #include";
        return syntax;
    }

    Syntax read(CXCursor cursor, int depth) {
        const std::vector<CXCursor> children = children_of(cursor);
        if (depth > deepest_syntax) {
            obstacle_ = fmt::format("its function is nested more than {} deep", deepest_syntax);
            return {};
        }
        Syntax syntax = placed(cursor);
        if (cursor.kind == CXCursor_ParenExpr && children.size() == 1) {
            Syntax inner = read(children[0], depth + 1);
            inner.begin = syntax.begin;
            inner.end = syntax.end;
            return inner;
        }
        if (cursor.kind == CXCursor_VarDecl)
            return read_definition(std::move(syntax), cursor, depth);
        for (const CXCursor& child : children) {
            if (clang_isReference(child.kind) == 0) syntax.parts.push_back(read(child, depth + 1));
        }
        syntax.kind = Syntax::other;
        syntax.is_expression = clang_isExpression(cursor.kind) != 0;
        if (syntax.is_expression) {
            syntax.type = type_from(clang_getCursorType(cursor));
            classify_expression(syntax, cursor, children);
        } else {
            classify_statement(syntax, cursor);
        }
        return syntax;
    }

    Syntax read_definition(Syntax syntax, CXCursor cursor, int depth) {
        syntax.variable = variable_of(cursor);
        syntax.kind = Syntax::definition;
        const CXCursor first_value = clang_Cursor_getVarDeclInitializer(cursor);
        const std::vector<CXCursor> children = children_of(cursor);
        const auto is_attribute = [](const CXCursor& c) { return clang_isAttribute(c.kind) != 0; };
        if (syntax.variable->type.bytes >= 0 && std::ranges::none_of(children, is_attribute) &&
            (!syntax.variable->type.element || syntax.variable->type.element->bytes >= 0)) {
            if (clang_Cursor_isNull(first_value) == 0)
                syntax.parts.push_back(read(first_value, depth + 1));
            return syntax;
        }
        syntax.kind = Syntax::other;
        syntax.text = "a declaration with an attribute or a variable size";
        for (const CXCursor& child : children) {
            if (clang_isExpression(child.kind) != 0) syntax.parts.push_back(read(child, depth + 1));
        }
        return syntax;
    }

    void classify_expression(Syntax& e, CXCursor cursor, const std::vector<CXCursor>& children) {
        e.text = "an expression of an unusual kind";
        switch (cursor.kind) {
        case CXCursor_IntegerLiteral:
        case CXCursor_FloatingLiteral:
        case CXCursor_CharacterLiteral:
        case CXCursor_CXXBoolLiteralExpr:
        case CXCursor_UnaryExpr:
            if (fold_into(e, cursor)) e.parts.clear();
            break;
        case CXCursor_DeclRefExpr: classify_name(e, cursor); break;
        case CXCursor_UnexposedExpr:
            if (children.size() == 1 && e.parts.size() == 1 &&
                clang_equalRanges(clang_getCursorExtent(cursor),
                                  clang_getCursorExtent(children[0])) != 0)
                e.kind = Syntax::conversion;
            break;
        case CXCursor_CStyleCastExpr:
            if (e.parts.size() == 1) e.kind = Syntax::conversion;
            break;
        case CXCursor_UnaryOperator: {
            const CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(cursor);
            e.text = taken(clang_getUnaryOperatorKindSpelling(op));
            e.kind = e.text == "++" || e.text == "--" ? Syntax::step : Syntax::unary;
            e.is_postfix = op == CXUnaryOperator_PostInc || op == CXUnaryOperator_PostDec;
            break;
        }
        case CXCursor_BinaryOperator:
        case CXCursor_CompoundAssignOperator: {
            const CXBinaryOperatorKind op = clang_getCursorBinaryOperatorKind(cursor);
            e.text = taken(clang_getBinaryOperatorKindSpelling(op));
            const bool assigns = op >= CXBinaryOperator_Assign && op <= CXBinaryOperator_OrAssign;
            e.kind = assigns ? Syntax::assignment : Syntax::binary;
            break;
        }
        case CXCursor_ConditionalOperator: e.kind = Syntax::ternary; break;
        case CXCursor_ArraySubscriptExpr:
            e.kind = Syntax::subscript;
            if (e[0].type.is_integer()) std::swap(e.parts[0], e.parts[1]);
            break;
        case CXCursor_MemberRefExpr: classify_member(e, cursor, children); break;
        case CXCursor_CallExpr: classify_call(e, cursor); break;
        case CXCursor_StmtExpr: e.text = "a statement expression"; break;
        case CXCursor_InitListExpr: e.text = "an initialiser list"; break;
        case CXCursor_GenericSelectionExpr: e.text = "a generic selection"; break;
        default: break;
        }
    }

    void classify_name(Syntax& e, CXCursor cursor) {
        const CXCursor target = clang_getCursorReferenced(cursor);
        if (target.kind == CXCursor_EnumConstantDecl) fold_into(e, cursor);
        if (target.kind != CXCursor_VarDecl && target.kind != CXCursor_ParmDecl) return;
        e.kind = Syntax::name;
        e.variable = variable_of(target);
        e.text = e.variable->name;
        e.type = e.variable->type;
        // Its address may still be taken, so it keeps its variable.
        if (clang_isConstQualifiedType(clang_getCanonicalType(clang_getCursorType(target))) != 0 &&
            !e.type.is_volatile)
            fold_into(e, cursor);
    }

    static void classify_member(Syntax& e, CXCursor cursor, const std::vector<CXCursor>& children) {
        e.text = "a bit-field or an unnamed member";
        const std::string name = taken(clang_getCursorSpelling(cursor));
        if (e.parts.size() != 1 || clang_Cursor_isBitField(clang_getCursorReferenced(cursor)) != 0)
            return;
        CXType holder = clang_getCanonicalType(clang_getCursorType(children.back()));
        if (holder.kind == CXType_Pointer) {
            holder = clang_getPointeeType(holder);
        } else if (holder.kind != CXType_Record) {
            holder = clang_getArrayElementType(holder);
        }
        const int64_t bits = name.empty() ? -1 : clang_Type_getOffsetOf(holder, name.c_str());
        if (bits < 0) return;
        e.kind = Syntax::member;
        e.text = name;
        e.offset = bits / 8;
    }

    static void classify_call(Syntax& e, CXCursor cursor) {
        const CXCursor callee = clang_getCursorReferenced(cursor);
        e.text = "a call through a pointer";
        if (callee.kind != CXCursor_FunctionDecl) return;
        e.kind = Syntax::call;
        e.text = taken(clang_getCursorSpelling(callee));
        e.parts.erase(e.parts.begin());
        e.is_external = clang_Cursor_isNull(clang_getCursorDefinition(callee)) != 0;
        // INFINITY, HUGE_VAL and NAN.
        for (const char* constant : {"__builtin_inf", "__builtin_huge_val", "__builtin_nan"}) {
            if (e.text.starts_with(constant) && fold_into(e, cursor)) e.parts.clear();
        }
    }

    void classify_statement(Syntax& s, CXCursor cursor) const {
        const auto set = [&](Syntax::Kind kind, const char* text = "") {
            s.kind = kind;
            s.text = text;
        };
        switch (cursor.kind) {
        case CXCursor_NullStmt: return set(Syntax::nothing);
        case CXCursor_CompoundStmt: return set(Syntax::block);
        case CXCursor_DeclStmt: return set(Syntax::declaration);
        case CXCursor_IfStmt: return set(Syntax::branch);
        case CXCursor_ForStmt:
            return complete_loop(s) ? set(Syntax::loop)
                                    : set(Syntax::other_loop, "a `for` that lacks a clause");
        case CXCursor_WhileStmt: return set(Syntax::other_loop, "a `while` loop");
        case CXCursor_DoStmt: return set(Syntax::other_loop, "a `do` loop");
        case CXCursor_LabelStmt:
        case CXCursor_CaseStmt:
        case CXCursor_DefaultStmt: return set(Syntax::label, "a label");
        case CXCursor_BreakStmt: return set(Syntax::jump, "`break`");
        case CXCursor_ContinueStmt: return set(Syntax::jump, "`continue`");
        case CXCursor_ReturnStmt: return set(Syntax::jump, "`return`");
        case CXCursor_GotoStmt:
        case CXCursor_IndirectGotoStmt: return set(Syntax::jump, "`goto`");
        case CXCursor_SwitchStmt: return set(Syntax::other, "a `switch`");
        case CXCursor_AsmStmt: return set(Syntax::other, "assembly");
        case CXCursor_UnexposedStmt: return set(Syntax::other, "a statement with a hint");
        default: return set(Syntax::other, "a statement or a declaration of an unusual kind");
        }
    }

    /// libclang leaves out the clauses that are missing, so the semicolons must tell which.
    bool complete_loop(Syntax& loop) const {
        if (loop.parts.size() == 4) return true;
        auto token = std::ranges::lower_bound(file_.tokens, loop.begin, {}, &Token::begin);
        if (token == file_.tokens.end() || token->text != "for") return false;
        std::vector<size_t> semicolons;
        for (; token != file_.tokens.end() && token->begin < loop.parts.back().begin; ++token) {
            if (token->text == ";") semicolons.push_back(token->begin);
        }
        if (semicolons.size() != 2) return false;
        std::vector<Syntax> parts(4);
        parts[3] = std::move(loop.parts.back());
        loop.parts.pop_back();
        for (Syntax& clause : loop.parts) {
            const auto slot = std::ranges::lower_bound(semicolons, clause.begin);
            parts[slot - semicolons.begin()] = std::move(clause);
        }
        loop.parts = std::move(parts);
        return true;
    }

    CXTranslationUnit unit_;
    CXFile main_;
    CFile& file_;
    /// By where each use of a macro starts.
    std::unordered_map<size_t, size_t> macro_ends_;
    std::unordered_map<unsigned, std::vector<std::pair<CXCursor, const Variable*>>> variables_;
    std::string obstacle_;
};

}  // namespace

CFile parse_c(const std::string& path, std::string_view text,
              const std::vector<std::string>& flags) {
    const ClangUnit unit(path, text, flags);
    CFile file{path, text};
    Importer(unit.get(), file).run();
    return file;
}

}  // namespace tilewright::core::nests
