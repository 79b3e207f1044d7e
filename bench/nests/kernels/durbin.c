// Durbin's recursion for the Yule-Walker equations, whose Toeplitz matrix has 1, r[0], r[1], ...
void kernel_durbin(int n, double r[n], double y[n]) {
    double next[n];
    double reflection, error, sum;
    int i, k;
#pragma scop
    y[0] = -r[0];
    error = 1.0;
    reflection = -r[0];
    for (k = 1; k < n; k++) {
        error = (1 - reflection * reflection) * error;
        sum = 0.0;
        for (i = 0; i < k; i++) sum += r[k - i - 1] * y[i];
        reflection = -(r[k] + sum) / error;
        for (i = 0; i < k; i++) next[i] = y[i] + reflection * y[k - i - 1];
        for (i = 0; i < k; i++) y[i] = next[i];
        y[k] = reflection;
    }
#pragma endscop
}
