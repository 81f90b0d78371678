/* Marsaglia and Tsang's method, in vectors. Each trial takes one normal value, and Box and Muller's method
 * makes two at once. */
#include "algos/dirichlet/variates.h"
#include "core/series.h"
#include "variants/vectors.h"

enum { MOST_TRIALS = 64, LANES = 16 };

typedef struct {
    double d, step; /* a trial with the normal value x offers d·(1 + step·x)³ */
    float x[MOST_TRIALS], normals[MOST_TRIALS];
    uint32_t uniforms[MOST_TRIALS];
    double gammas[MOST_TRIALS];
    int64_t sure[MOST_TRIALS]; /* to be accepted */
} trials;

static inline double uniform_of(uint32_t word) {
    return ((int32_t)(word >> 1) + 0.5) * 0x1p-31;
}

/* With t = step·x, the logarithm of a trial's chance is at least -3d·t⁴ / (4·min(1, 1 + t)). */
static inline __attribute__((always_inline)) void make_trials(hb_sequence sequence, int count, trials *made) {
    uint32_t radii[MOST_TRIALS], angles[MOST_TRIALS];
    for (int i = 0; i < count; i++) {
        const hb_random bits =
            hb_random_draw(sequence.seed, HB_RANDOM_ALGORITHM, sequence.sweep, sequence.index + i);
        radii[i] = bits.words[0];
        angles[i] = bits.words[1];
        made->uniforms[i] = bits.words[3];
    }
    const double d = made->d, step = made->step;
    for (int i = 0; i < count; i++) {
        const float radius = sqrtf(-2 * hb_series_log((float)uniform_of(radii[i])));
        float sine, cosine; /* of a quarter of the angle */
        hb_series_sincos((float)(int32_t)angles[i] * (float)(M_PI_4 * 0x1p-31), &sine, &cosine);
        const float half_sine = 2 * sine * cosine, half_cosine = 1 - 2 * sine * sine;
        made->x[i] = radius * (1 - 2 * half_sine * half_sine);
        made->normals[i] = radius * 2 * half_sine * half_cosine;
        const double t = step * made->x[i], root = 1 + t, least = root < 1 ? root : 1;
        made->gammas[i] = d * root * root * root;
        made->sure[i] = (1 - uniform_of(made->uniforms[i])) * least > 0.75 * d * (t * t) * (t * t);
    }
}

static bool is_accepted(const trials *made, int i) {
    const double x = made->x[i], v = made->gammas[i] / made->d;
    return v > 0 && log(uniform_of(made->uniforms[i])) < x * x / 2 + made->d * (1 - v + log(v));
}

HB_VECTORISED static void draw(hb_sequence *sequence, double shape, int64_t count, double *gammas,
                               double *normals) {
    trials made;
    made.d = shape - 1.0 / 3;
    made.step = 1 / sqrt(9 * made.d);
    for (int64_t done = 0; done < count;) {
        const int size =
            (int)(count - done <= 2 ? count - done : hb_min(MOST_TRIALS, hb_round_up(count - done, LANES)));
        make_trials(*sequence, size, &made);
        int i = 0;
        for (; i < size && done < count; i++) {
            gammas[done] = made.gammas[i];
            normals[done] = made.normals[i];
            done += made.sure[i] || is_accepted(&made, i);
        }
        sequence->index += (uint64_t)i;
    }
}

void hb_draw_gammas_and_normals(hb_sequence *sequence, double shape, int64_t count, double *gammas,
                                double *normals) {
    draw(sequence, shape, count, gammas, normals);
}

double hb_draw_log_gamma(hb_sequence *sequence, double shape) {
    const double boost = shape < 1 ? log(hb_next_uniform(sequence)) / shape : 0;
    double gamma, normal;
    draw(sequence, shape < 1 ? shape + 1 : shape, 1, &gamma, &normal);
    return boost + log(gamma);
}
