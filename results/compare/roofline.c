#include "results/compare/roofline.h"

const hb_rates *hb_rates_for(const hb_run_record *run, const hb_case *one) {
    const hb_ceilings *ceilings = hb_run_host(run)->ceilings;
    const size_t gpu = (size_t)hb_max(one->plan.gpu, 0);
    const bool program = one->command && !hb_case_is_contender(one);
    if (!ceilings) {
        return NULL;
    }
    if (program ? !one->device : hb_same(one->variant, "openmp")) {
        return ceilings->cpu;
    }
    const bool one_gpu =
        hb_same(one->variant, "cuda") || (hb_same(one->variant, "mpi-cuda") && one->ranks == 1);
    return (program || one_gpu) && gpu < ceilings->gpus.count ? ceilings->gpus.items[gpu] : NULL;
}

const char *hb_bound_name(hb_bound bound) {
    static const char *const names[] = {NULL, "arithmetic", "memory", "bus", "latency"};
    return names[bound];
}

/* A phase under this share of both ceilings spends most of its time waiting: for launches, barriers, the host
 * or single loads. A faster ceiling does not shorten that. */
static const double least_bound_share = 0.5;

/* A phase that beats its floor by more than the ceilings' own error has skipped declared work, or found it in
 * a cache. */
static const double most_bound_share = 1.15;

static bool is_transfer(const hb_phase_record *phase) {
    return hb_same(phase->name, "upload") || hb_same(phase->name, "download");
}

/* Only a phase whose every ceiling is known, and could have been reached, can be said to fall short of them.
 * The built-in algorithms declare no work for a step that has next to none, but a program may just not say.
 */
static bool is_fully_placed(const hb_case *one, const hb_phase_record *phase, const hb_rates *rates,
                            const hb_roofline *place) {
    const bool declared = phase->operations > 0 || phase->bytes > 0 || (!one->command && !is_transfer(phase));
    return declared && !(phase->operations > 0 && !(place->arithmetic_ceiling > 0)) &&
           place->path_ceiling > 0 && (one->device || one->threads * hb_max(one->ranks, 1) >= rates->threads);
}

/* A built-in algorithm's transfer is copied through page-locked buffers, so the host reads and writes each
 * byte. NaN for a program, which may have locked its own memory. */
static double relay_ceiling(const hb_run_record *run, const hb_case *one) {
    const hb_rates *host = hb_run_host(run)->ceilings->cpu;
    return host && !one->command ? host->memory / 2 : NAN;
}

hb_roofline hb_roofline_of(const hb_run_record *run, const hb_case *one, const hb_phase_record *phase) {
    const hb_rates *rates = hb_rates_for(run, one);
    static const char *const kinds[] = {"float64", "float32", "tf32", "float16", NULL};
    const double peaks[] = {rates->float64, rates->float32, rates->tf32, rates->float16};
    const int kind = hb_position(kinds, phase->arithmetic);
    const double bus = hb_same(phase->name, "upload") ? rates->upload_locked : rates->download_locked;
    const double relay = relay_ceiling(run, one);
    const bool by_bus = is_transfer(phase) && !(relay < bus);
    hb_roofline place = {.arithmetic_ceiling = kind < 0 ? NAN : peaks[kind],
                         .path_ceiling = by_bus               ? bus
                                         : is_transfer(phase) ? relay
                                                              : rates->memory};
    const double computing = phase->operations / place.arithmetic_ceiling;
    place.floor_seconds = fmax(computing, phase->bytes / place.path_ceiling);
    place.share = place.floor_seconds / phase->seconds;
    if (place.share > most_bound_share) {
        return place;
    }
    if (place.share >= least_bound_share) {
        place.bound = computing == place.floor_seconds ? HB_BOUND_ARITHMETIC
                      : by_bus                         ? HB_BOUND_BUS
                                                       : HB_BOUND_MEMORY;
    } else if (is_fully_placed(one, phase, rates, &place)) {
        place.bound = HB_BOUND_LATENCY;
    }
    return place;
}

hb_phase_record hb_whole_run(const hb_case *one) {
    const hb_metric_record *operations = hb_case_metric(one, "operations_per_second"),
                           *bytes = hb_case_metric(one, "bytes_per_second");
    const double seconds = one->outcome.seconds;
    return (hb_phase_record){"whole run", seconds, operations ? operations->value * seconds : NAN,
                             bytes ? bytes->value * seconds : NAN,
                             .arithmetic =
                                 one->outcome.phases.count ? one->outcome.phases.items[0]->arithmetic : NULL};
}

static bool has_ceiling(hb_bound bound) {
    return bound != HB_BOUND_UNKNOWN && bound != HB_BOUND_LATENCY;
}

hb_phase_ratios hb_explain_ratio(hb_arena *arena, const hb_run_record *run_a, const hb_case *a,
                                 const hb_run_record *run_b, const hb_case *b) {
    hb_phase_ratios ratios = {0};
    if (!hb_rates_for(run_a, a) || !hb_rates_for(run_b, b)) {
        return ratios;
    }
    HB_EACH (in_a, a->outcome.phases) {
        const hb_phase_record *in_b = hb_case_phase(b, in_a->name);
        if (in_b && in_a->seconds > 0 && in_b->seconds > 0) {
            const hb_roofline on_a = hb_roofline_of(run_a, a, in_a), on_b = hb_roofline_of(run_b, b, in_b);
            const bool predictable = has_ceiling(on_a.bound) && has_ceiling(on_b.bound);
            HB_ADD(arena, ratios,
                   {in_a, in_b, on_a.bound, on_b.bound, in_b->seconds / in_a->seconds,
                    predictable ? on_b.floor_seconds / on_a.floor_seconds : NAN});
        }
    }
    return ratios;
}
