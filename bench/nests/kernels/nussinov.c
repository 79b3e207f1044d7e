// The most base pairs that each stretch of an RNA strand can form without crossings.
typedef char base;  // From 0 to 3. Two that pair add up to 3.

#define PAIRS(a, b) ((a) + (b) == 3 ? 1 : 0)
#define LARGER(a, b) ((a) >= (b) ? (a) : (b))

void kernel_nussinov(int n, base strand[n], int most[n][n]) {
    int i, j, k;
#pragma scop
    for (i = n - 1; i >= 0; i--)
        for (j = i + 1; j < n; j++) {
            if (j - 1 >= 0) most[i][j] = LARGER(most[i][j], most[i][j - 1]);
            if (i + 1 < n) most[i][j] = LARGER(most[i][j], most[i + 1][j]);
            if (j - 1 >= 0 && i + 1 < n) {
                // Neighbours cannot pair.
                if (i < j - 1)
                    most[i][j] =
                        LARGER(most[i][j], most[i + 1][j - 1] + PAIRS(strand[i], strand[j]));
                else
                    most[i][j] = LARGER(most[i][j], most[i + 1][j - 1]);
            }
            for (k = i + 1; k < j; k++)
                most[i][j] = LARGER(most[i][j], most[i][k] + most[k + 1][j]);
        }
#pragma endscop
}
