// The command line of a program that holds generators, in whichever language they are written.
#pragma once

#include "tilewright/generator_context.h"

namespace tilewright {
namespace detail {

/// "uint8", "float32", "bool" and the like, or their `.tw` spellings.
Type type_from_name(const std::string& name, const SourceLocation& where = {});

}  // namespace detail

/// The `main` of a program whose generators are registered.
int generate_filter_main(int argc, char** argv);

/// Compiles a registered generator to be called in this process.
Callable create_callable_from_generator(const GeneratorContext& context, const std::string& name,
                                        const GeneratorParamsMap& parameters = {},
                                        const SourceLocation& where = SourceLocation::current());

}  // namespace tilewright
