// Deriche's smoothing: along each axis, the sum of a causal and an anticausal second-order filter.
#include <math.h>

void kernel_deriche(int w, int h, float alpha, float in[w][h], float out[w][h], float causal[w][h],
                    float anticausal[w][h]) {
    int i, j;
    float in1, in2, out1, out2, next_in1, next_in2, next_out1, next_out2;
    float gain, a1, a2, a3, a4, a5, a6, a7, a8, b1, b2, c1, c2;
#pragma scop
    gain = (1.0f - expf(-alpha)) * (1.0f - expf(-alpha)) /
           (1.0f + 2.0f * alpha * expf(-alpha) - expf(-2.0f * alpha));
    a1 = a5 = gain;
    a2 = a6 = gain * expf(-alpha) * (alpha - 1.0f);
    a3 = a7 = gain * expf(-alpha) * (alpha + 1.0f);
    a4 = a8 = -gain * expf(-2.0f * alpha);
    b1 = 2.0f * expf(-alpha);
    b2 = -powf(expf(-alpha), 2.0f);
    c1 = c2 = 1;

    for (i = 0; i < w; i++) {
        out1 = 0.0f;
        out2 = 0.0f;
        in1 = 0.0f;
        for (j = 0; j < h; j++) {
            causal[i][j] = a1 * in[i][j] + a2 * in1 + b1 * out1 + b2 * out2;
            in1 = in[i][j];
            out2 = out1;
            out1 = causal[i][j];
        }
    }
    for (i = 0; i < w; i++) {
        next_out1 = 0.0f;
        next_out2 = 0.0f;
        next_in1 = 0.0f;
        next_in2 = 0.0f;
        for (j = h - 1; j >= 0; j--) {
            anticausal[i][j] = a3 * next_in1 + a4 * next_in2 + b1 * next_out1 + b2 * next_out2;
            next_in2 = next_in1;
            next_in1 = in[i][j];
            next_out2 = next_out1;
            next_out1 = anticausal[i][j];
        }
    }
    for (i = 0; i < w; i++)
        for (j = 0; j < h; j++) out[i][j] = c1 * (causal[i][j] + anticausal[i][j]);

    for (j = 0; j < h; j++) {
        in2 = 0.0f;
        out1 = 0.0f;
        out2 = 0.0f;
        for (i = 0; i < w; i++) {
            causal[i][j] = a5 * out[i][j] + a6 * in2 + b1 * out1 + b2 * out2;
            in2 = out[i][j];
            out2 = out1;
            out1 = causal[i][j];
        }
    }
    for (j = 0; j < h; j++) {
        next_in1 = 0.0f;
        next_in2 = 0.0f;
        next_out1 = 0.0f;
        next_out2 = 0.0f;
        for (i = w - 1; i >= 0; i--) {
            anticausal[i][j] = a7 * next_in1 + a8 * next_in2 + b1 * next_out1 + b2 * next_out2;
            next_in2 = next_in1;
            next_in1 = out[i][j];
            next_out2 = next_out1;
            next_out1 = anticausal[i][j];
        }
    }
    for (i = 0; i < w; i++)
        for (j = 0; j < h; j++) out[i][j] = c2 * (causal[i][j] + anticausal[i][j]);
#pragma endscop
}
