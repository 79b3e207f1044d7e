#pragma once

#include "fuzz/random.h"
#include "fuzz/trial.h"

namespace tilewright::core::fuzz {

/// Hands a trial to the autoscheduler: with some of its directives, if it has any, and with
/// estimates and a machine that have nothing to do with its calls.
void make_automatic(Trial& trial, Random& random);

}  // namespace tilewright::core::fuzz
