// The lengths of the shortest paths between all pairs of vertices, in place.
void kernel_floyd_warshall(int n, int length[n][n]) {
    int i, j, k;
#pragma scop
    for (k = 0; k < n; k++)
        for (i = 0; i < n; i++)
            for (j = 0; j < n; j++)
                length[i][j] = length[i][j] < length[i][k] + length[k][j]
                                   ? length[i][j]
                                   : length[i][k] + length[k][j];
#pragma endscop
}
