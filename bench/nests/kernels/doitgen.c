// Multiplies each row of a 3-D array by one matrix, in place, through a row of scratch.
void kernel_doitgen(int nr, int nq, int np, double A[nr][nq][np], double basis[np][np],
                    double row[np]) {
    int r, q, p, s;
#pragma scop
    for (r = 0; r < nr; r++)
        for (q = 0; q < nq; q++) {
            for (p = 0; p < np; p++) {
                row[p] = 0.0;
                for (s = 0; s < np; s++) row[p] += A[r][q][s] * basis[s][p];
            }
            for (p = 0; p < np; p++) A[r][q][p] = row[p];
        }
#pragma endscop
}
