// Pearson's correlations between the m columns of n samples, which are standardised in place.
#include <math.h>

void kernel_correlation(int m, int n, double count, double data[n][m], double corr[m][m],
                        double mean[m], double spread[m]) {
    int i, j, k;
    double least = 0.1;
#pragma scop
    for (j = 0; j < m; j++) {
        mean[j] = 0.0;
        for (i = 0; i < n; i++) mean[j] += data[i][j];
        mean[j] /= count;
    }
    for (j = 0; j < m; j++) {
        spread[j] = 0.0;
        for (i = 0; i < n; i++) spread[j] += (data[i][j] - mean[j]) * (data[i][j] - mean[j]);
        spread[j] /= count;
        spread[j] = sqrt(spread[j]);
        // A nearly constant column is not scaled.
        spread[j] = spread[j] <= least ? 1.0 : spread[j];
    }
    for (i = 0; i < n; i++)
        for (j = 0; j < m; j++) {
            data[i][j] -= mean[j];
            data[i][j] /= sqrt(count) * spread[j];
        }
    for (i = 0; i < m - 1; i++) {
        corr[i][i] = 1.0;
        for (j = i + 1; j < m; j++) {
            corr[i][j] = 0.0;
            for (k = 0; k < n; k++) corr[i][j] += data[k][i] * data[k][j];
            corr[j][i] = corr[i][j];
        }
    }
    corr[m - 1][m - 1] = 1.0;
#pragma endscop
}
