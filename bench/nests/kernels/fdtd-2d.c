// Yee's scheme for a transverse electric wave in a plane, driven along one edge.
void kernel_fdtd_2d(int steps, int nx, int ny, double ex[nx][ny], double ey[nx][ny],
                    double hz[nx][ny], double source[steps]) {
    int t, i, j;
#pragma scop
    for (t = 0; t < steps; t++) {
        for (j = 0; j < ny; j++) ey[0][j] = source[t];
        for (i = 1; i < nx; i++)
            for (j = 0; j < ny; j++) ey[i][j] = ey[i][j] - 0.5 * (hz[i][j] - hz[i - 1][j]);
        for (i = 0; i < nx; i++)
            for (j = 1; j < ny; j++) ex[i][j] = ex[i][j] - 0.5 * (hz[i][j] - hz[i][j - 1]);
        for (i = 0; i < nx - 1; i++)
            for (j = 0; j < ny - 1; j++)
                hz[i][j] = hz[i][j] - 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
    }
#pragma endscop
}
