// Alone in a static library, so that it is linked only into a program that has no other main().
#include "tilewright/generator_command.h"

int main(int argc, char** argv) {
    return tilewright::generate_filter_main(argc, argv);
}
