// The covariances between the m columns of n samples, which are centred in place.
void kernel_covariance(int m, int n, double count, double data[n][m], double cov[m][m],
                       double mean[m]) {
    int i, j, k;
#pragma scop
    for (j = 0; j < m; j++) {
        mean[j] = 0.0;
        for (i = 0; i < n; i++) mean[j] += data[i][j];
        mean[j] /= count;
    }
    for (i = 0; i < n; i++)
        for (j = 0; j < m; j++) data[i][j] -= mean[j];
    for (i = 0; i < m; i++)
        for (j = i; j < m; j++) {
            cov[i][j] = 0.0;
            for (k = 0; k < n; k++) cov[i][j] += data[k][i] * data[k][j];
            cov[i][j] /= count - 1.0;
            cov[j][i] = cov[i][j];
        }
#pragma endscop
}
