#pragma once

#include "program/program.h"

namespace tilewright::core {

/// An operation on `Undef` is undefined too, except that a select is defined where it picks a
/// defined side. Nothing is stored where a value, a coordinate or a condition is undefined.
///
///   f(r) = select(r < 3, g(r), undef) + 1      becomes      f(r) = g(r) + 1 where r < 3
///
/// `rewrite_algorithm` says where `Undef` remains.
void remove_undef(Stage& stage);

}  // namespace tilewright::core
