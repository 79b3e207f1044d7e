// y = A'(A x).
void kernel_atax(int m, int n, double A[m][n], double x[n], double y[n], double ax[m]) {
    int i, j;
#pragma scop
    for (i = 0; i < n; i++) y[i] = 0;
    for (i = 0; i < m; i++) {
        ax[i] = 0.0;
        for (j = 0; j < n; j++) ax[i] = ax[i] + A[i][j] * x[j];
        for (j = 0; j < n; j++) y[j] = y[j] + A[i][j] * ax[i];
    }
#pragma endscop
}
