// y = alpha A x + beta B x.
void kernel_gesummv(int n, double alpha, double beta, double A[n][n], double B[n][n], double ax[n],
                    double x[n], double y[n]) {
    int i, j;
#pragma scop
    for (i = 0; i < n; i++) {
        ax[i] = 0.0;
        y[i] = 0.0;
        for (j = 0; j < n; j++) {
            ax[i] = A[i][j] * x[j] + ax[i];
            y[i] = B[i][j] * x[j] + y[i];
        }
        y[i] = alpha * ax[i] + beta * y[i];
    }
#pragma endscop
}
