// Between our expressions and isl's. For this folder alone.
#pragma once

#include <isl/aff_type.h>
#include <isl/ast_type.h>
#include <isl/id_type.h>
#include <isl/map_type.h>
#include <isl/val_type.h>

#include "polyhedral/integer_set.h"

namespace tilewright::core {

template <typename T>
using Owned = std::unique_ptr<T, T* (*)(T*)>;

/// isl passes a failure on as null.
template <typename T>
Owned<T> owned(T* object, T* (*free)(T*)) {
    if (object == nullptr) throw IslSession::OutOfBudget();
    return {object, free};
}

bool checked(isl_bool answer);

// Each gives a new reference, and takes those that it is given.

isl_id* to_isl_id(const Expr& var);
/// Both are over parameters alone.
isl_set* to_isl_set(const Expr& condition);
isl_pw_aff* to_isl_function(const Expr& index);
/// Variables as the coordinates of a tuple.
isl_multi_id* to_isl_tuple(const std::string& name, std::span<const Expr> vars);
/// The map from one tuple to another that holds where `pairs` does. Takes both tuples.
isl_map* to_isl_map(const IntegerSet& pairs, isl_multi_id* from, isl_multi_id* to);

int64_t from_isl(isl_val* value);
Expr from_isl(isl_ast_expr* expression);

}  // namespace tilewright::core
