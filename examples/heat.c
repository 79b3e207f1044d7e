// Heat spreads through a plate. The loops are plain C, and come back tiled in time and space.
//
//   tilewright optimize examples/heat.c -o heat_fast.c
//   cc -O2 -march=native -fopenmp -c heat_fast.c
#include <stddef.h>

void spread(int steps, int n, double now[n][n], double next[n][n]) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                next[i][j] = 0.25 * (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]);
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                now[i][j] = next[i][j];
    }
}
