// Reads whose coordinates depend on data.

#include "driver/every_size.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string table_of(const std::string& type, int entries) {
    return fmt::format(
        "input a: u8[x]\ntable(i) = {0}(i * 37 % 101)\n"
        "output o(x) = table((i32(a(x)) * 7 + x) % {1} - 3)",
        type, entries);
}

TEST(Lookups, AreRightInTablesOfEachTypeAndLength) {
    for (const Target& target : {get_host_target(), Target("x86-64-linux")}) {
        for (const char* type : {"u8", "i16", "f32", "f64", "bool"}) {
            for (const int entries : {5, 33, 200, 1000}) {
                const std::string schedule = fmt::format(
                    "\nschedule\ntable.compute_root()\no.vectorize(x, {})", entries < 99 ? 5 : 16);
                EXPECT_TRUE(agrees_at_every_size(table_of(type, entries) + schedule, target));
            }
        }
    }
}

TEST(Lookups, AreRightInGridsOfAnyLayout) {
    expect_agreement(
        "input a: u8[x, y]\ngrid(x, y, z) = i32(a(x, y)) * z + x\nbin(x, y) = i32(a(x, y)) % 6\n"
        "output o(x, y) = grid(x / 4, y, bin(x, y)) - grid(x / 4 + 1, y, bin(x, y) + 1)",
        {
            "grid.compute_root()\no.vectorize(x, 16)",
            "grid.compute_at(o, y).reorder_storage(z, x, y)\no.vectorize(x, 8)",
            "grid.compute_at(o, x)\no.vectorize(x, 8)",
        });
}

TEST(Lookups, PermuteASmallTableAndGatherFromALargeOne) {
    const std::string schedule = "\nschedule\ntable.compute_root()\no.vectorize(x, 16)";
    EXPECT_THAT(Compiled(table_of("u8", 16) + schedule, Target("x86-64-linux")).assembly(),
                AllOf(HasSubstr("pshufb"), Not(HasSubstr("pinsrb"))));
    EXPECT_THAT(Compiled(table_of("u8", 5000) + schedule, Target("x86-64-linux")).assembly(),
                HasSubstr("pinsrb"));
}

}  // namespace
}  // namespace tilewright::core
