// Solves A x = b: an LU factorisation in place, then forward and back substitution.
void kernel_ludcmp(int n, double A[n][n], double b[n], double x[n], double y[n]) {
    int i, j, k;
    double rest;
#pragma scop
    for (i = 0; i < n; i++) {
        for (j = 0; j < i; j++) {
            rest = A[i][j];
            for (k = 0; k < j; k++) rest -= A[i][k] * A[k][j];
            A[i][j] = rest / A[j][j];
        }
        for (j = i; j < n; j++) {
            rest = A[i][j];
            for (k = 0; k < i; k++) rest -= A[i][k] * A[k][j];
            A[i][j] = rest;
        }
    }
    for (i = 0; i < n; i++) {
        rest = b[i];
        for (j = 0; j < i; j++) rest -= A[i][j] * y[j];
        y[i] = rest;
    }
    for (i = n - 1; i >= 0; i--) {
        rest = y[i];
        for (j = i + 1; j < n; j++) rest -= A[i][j] * x[j];
        x[i] = rest / A[i][i];
    }
#pragma endscop
}
