// Peaceman and Rachford's alternating directions for the heat equation, with the edges held at 1.
// Each half step solves a tridiagonal system per line by Thomas's algorithm, through p and q.
void kernel_adi(int steps, int n, double u[n][n], double v[n][n], double p[n][n], double q[n][n]) {
    int t, i, j;
    double dx, dy, dt, diffusion_x, diffusion_y, rx, ry, a, b, c, d, e, f;
#pragma scop
    dx = 1.0 / (double)n;
    dy = 1.0 / (double)n;
    dt = 1.0 / (double)steps;
    diffusion_x = 2.0;
    diffusion_y = 1.0;
    rx = diffusion_x * dt / (dx * dx);
    ry = diffusion_y * dt / (dy * dy);
    a = -rx / 2.0;
    b = 1.0 + rx;
    c = a;
    d = -ry / 2.0;
    e = 1.0 + ry;
    f = d;
    for (t = 1; t <= steps; t++) {
        for (i = 1; i < n - 1; i++) {
            v[0][i] = 1.0;
            p[i][0] = 0.0;
            q[i][0] = v[0][i];
            for (j = 1; j < n - 1; j++) {
                p[i][j] = -c / (a * p[i][j - 1] + b);
                q[i][j] = (-d * u[j][i - 1] + (1.0 + 2.0 * d) * u[j][i] - f * u[j][i + 1] -
                           a * q[i][j - 1]) /
                          (a * p[i][j - 1] + b);
            }
            v[n - 1][i] = 1.0;
            for (j = n - 2; j >= 1; j--) v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
        }
        for (i = 1; i < n - 1; i++) {
            u[i][0] = 1.0;
            p[i][0] = 0.0;
            q[i][0] = u[i][0];
            for (j = 1; j < n - 1; j++) {
                p[i][j] = -f / (d * p[i][j - 1] + e);
                q[i][j] = (-a * v[i - 1][j] + (1.0 + 2.0 * a) * v[i][j] - c * v[i + 1][j] -
                           d * q[i][j - 1]) /
                          (d * p[i][j - 1] + e);
            }
            u[i][n - 1] = 1.0;
            for (j = n - 2; j >= 1; j--) u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
        }
    }
#pragma endscop
}
