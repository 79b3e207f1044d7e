// The two products of a step of biconjugate gradients: q = A p and s = A'r.
void kernel_bicg(int m, int n, double A[n][m], double s[m], double q[n], double p[m], double r[n]) {
    int i, j;
#pragma scop
    for (i = 0; i < m; i++) s[i] = 0;
    for (i = 0; i < n; i++) {
        q[i] = 0.0;
        for (j = 0; j < m; j++) {
            s[j] = s[j] + r[i] * A[i][j];
            q[i] = q[i] + A[i][j] * p[j];
        }
    }
#pragma endscop
}
