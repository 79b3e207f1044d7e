// G = (A B)(C D).
void kernel_3mm(int ni, int nj, int nk, int nl, int nm, double AB[ni][nj], double A[ni][nk],
                double B[nk][nj], double CD[nj][nl], double C[nj][nm], double D[nm][nl],
                double G[ni][nl]) {
    int i, j, k;
#pragma scop
    for (i = 0; i < ni; i++)
        for (j = 0; j < nj; j++) {
            AB[i][j] = 0.0;
            for (k = 0; k < nk; ++k) AB[i][j] += A[i][k] * B[k][j];
        }
    for (i = 0; i < nj; i++)
        for (j = 0; j < nl; j++) {
            CD[i][j] = 0.0;
            for (k = 0; k < nm; ++k) CD[i][j] += C[i][k] * D[k][j];
        }
    for (i = 0; i < ni; i++)
        for (j = 0; j < nl; j++) {
            G[i][j] = 0.0;
            for (k = 0; k < nj; ++k) G[i][j] += AB[i][k] * CD[k][j];
        }
#pragma endscop
}
