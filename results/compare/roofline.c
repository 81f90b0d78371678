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
    return (program || hb_same(one->variant, "cuda")) && gpu < ceilings->gpus.count
               ? ceilings->gpus.items[gpu]
               : NULL;
}

hb_roofline hb_roofline_of(const hb_phase_record *phase, const hb_rates *rates) {
    static const char *const kinds[] = {"float64", "float32", "tf32", "float16", NULL};
    const double peaks[] = {rates->float64, rates->float32, rates->tf32, rates->float16};
    const int kind = hb_position(kinds, phase->arithmetic);
    hb_roofline place = {.arithmetic_ceiling = kind < 0 ? NAN : peaks[kind],
                         .path_ceiling = hb_same(phase->name, "upload")     ? rates->upload_locked
                                         : hb_same(phase->name, "download") ? rates->download_locked
                                                                            : rates->memory};
    place.share = fmax(phase->operations / place.arithmetic_ceiling, phase->bytes / place.path_ceiling) /
                  phase->seconds;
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
