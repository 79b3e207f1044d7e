// Averages of three neighbours, from A to B and back.
void kernel_jacobi_1d(int steps, int n, double A[n], double B[n]) {
    int t, i;
#pragma scop
    for (t = 0; t < steps; t++) {
        for (i = 1; i < n - 1; i++) B[i] = 0.33333 * (A[i - 1] + A[i] + A[i + 1]);
        for (i = 1; i < n - 1; i++) A[i] = 0.33333 * (B[i - 1] + B[i] + B[i + 1]);
    }
#pragma endscop
}
