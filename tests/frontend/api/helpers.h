#pragma once

#include <gmock/gmock.h>

#include "tilewright/tilewright.h"

/// Expects an error that names the line of this macro, which must be written on one line.
#define EXPECT_ERROR_HERE(statement, cause)                                              \
    EXPECT_THAT([&] { statement; },                                                      \
                testing::ThrowsMessage<tilewright::Error>(testing::AllOf(                \
                    testing::StartsWith(__FILE__ ":" + std::to_string(__LINE__) + ": "), \
                    testing::HasSubstr(cause))))

/// With dimension 0 varying fastest.
template <typename T>
std::vector<T> elements(const tilewright::Buffer<T>& buffer) {
    std::vector<T> values;
    buffer.for_each_element([&](const int* at) { values.push_back(buffer(at)); });
    return values;
}
