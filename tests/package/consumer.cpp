#include <tilewright/tilewright.h>

#include <cstdio>

int main() try {
    const tilewright::Var x("x"), y("y");
    tilewright::Func table("table");
    table(x, y) = x * y + 1;
    const tilewright::Buffer<int> result = table.realize({10, 10});
    std::printf("table(6, 7) = %d\n", result(6, 7));
    return result(6, 7) == 43 ? 0 : 1;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
