// The whole C++ API. docs/cpp.md is its reference.
#pragma once

#include "tilewright/boundary_conditions.h"
#include "tilewright/buffer.h"
#include "tilewright/callable.h"
#include "tilewright/concise_casts.h"
#include "tilewright/error.h"
#include "tilewright/expr.h"
#include "tilewright/func.h"
#include "tilewright/image_param.h"
#include "tilewright/lambda.h"
#include "tilewright/messages.h"
#include "tilewright/operators.h"
#include "tilewright/param.h"
#include "tilewright/pipeline.h"
#include "tilewright/reductions.h"
#include "tilewright/target.h"
#include "tilewright/type.h"
