#include "harness/workloads/program/benchmarks.h"

#include "harness/machine/host.h"
#include "harness/workloads/grid.h"
#include "harness/workloads/program/format.h"
#include "harness/workloads/program/sample.h"
#include "results/exchange/benchmarks.h"
#include "results/json.h"
#include "results/model/identity.h"
#include "variants/gpu.h"

static const double listing_timeout = 3600, trial_timeout = 30;

/* A kernel that uses hetbench.h is tried once, to learn which parameters it reads and on which GPU it runs.
 */
typedef struct {
    hb_values given, read;
    const char *gpu;
    bool has_work;
} trial;

typedef HB_LIST(trial) trials;

typedef struct {
    hb_arena *arena;
    const char *folder;
    hb_map listings; /* by folder and command */
    hb_map trials;   /* by those and the benchmark */
    hb_map firsts;   /* the first case of each problem */
    hb_map known;    /* the key of every case */
    hb_texts read;   /* the parameters that any kernel has read */
    hb_cases cases;
} finder;

static hb_case *copy_of(hb_arena *arena, const hb_case *planned, const char *command, const char *benchmark) {
    hb_case *one = hb_duplicate(arena, planned, sizeof *one);
    one->command = command;
    one->plan.program = hb_duplicate(arena, planned->plan.program, sizeof *one->plan.program);
    one->plan.extra = hb_values_copy(arena, planned->plan.extra);
    if (benchmark) {
        hb_values_set(arena, &one->plan.extra, hb_text(HB_BENCHMARK_NAME, benchmark));
    }
    return one;
}

static double timeout_of(const hb_case *one) {
    return isnan(one->plan.timeout) ? listing_timeout : one->plan.timeout;
}

/* Empty if the program fails. */
static const hb_listing *listing_of(finder *found, const hb_case *planned, const char *command) {
    hb_arena *arena = found->arena;
    hb_map_entry *entry = hb_map_at(arena, &found->listings, hb_join(arena, found->folder, "\n", command));
    hb_program *program;
    if (!entry->value) {
        hb_listing *listing = entry->value = HB_MAKE(arena, hb_listing, .together = false);
        if (command && hb_program_open(arena, copy_of(arena, planned, command, NULL), found->folder,
                                       &program) == HB_OK) {
            (void)hb_program_list(arena, program, timeout_of(planned), listing);
        }
    }
    return entry->value;
}

/* An earlier trial serves if it differs only in parameters that the kernel did not read. */
static bool serves(trial earlier, hb_values given) {
    HB_EACH (param, earlier.read) {
        if (!hb_value_equal(hb_values_get(earlier.given, param.name), hb_values_get(given, param.name))) {
            return false;
        }
    }
    return true;
}

/* A kernel that does not get as far as a report is taken to read all that it is given. */
static trial try_kernel(finder *found, const hb_case *planned, const char *command, const char *name,
                        hb_values given) {
    hb_arena *arena = found->arena;
    trials *earlier = hb_map_ensure(
        arena, &found->trials, hb_format(arena, "%s\n%s\n%s", found->folder, command, name), sizeof *earlier);
    HB_EACH (other, *earlier) {
        if (serves(other, given)) {
            return other;
        }
    }
    hb_case *one = copy_of(arena, planned, command, name);
    one->plan.program->params = given;
    trial tried = {given, .read = given};
    hb_program *program;
    const hb_case *reported;
    if (hb_program_open(arena, one, found->folder, &program) == HB_OK &&
        hb_program_try(arena, program, fmin(timeout_of(one), trial_timeout), &reported) == HB_OK) {
        tried = (trial){given, reported->params, reported->device,
                        hb_case_metric(reported, "operations_per_second") ||
                            hb_case_metric(reported, "bytes_per_second")};
    }
    HB_EACH (param, tried.read) {
        hb_texts_include(arena, &found->read, param.name);
    }
    HB_ADD(arena, *earlier, tried);
    return tried;
}

/* A kernel that is timed on a GPU needs no `gpu` in its suite. */
static hb_status place_by_uuid(hb_arena *arena, const char *uuid, hb_case *one) {
    for (int index = 0; uuid && index < hb_gpus_here(); index++) {
        hb_gpu gpu;
        if (hb_gpu_describe(index, &gpu) == HB_OK && hb_same(gpu.uuid, uuid)) {
            one->plan.gpu = index;
            one->plan.program->gpu = true;
            return hb_gpu_label(arena, index, true, &one->device);
        }
    }
    return HB_OK;
}

/* As with placeholders, what the first program reads defines the problem, and the rest is tuning. */
static void set_params(hb_arena *arena, const hb_case *benchmark, trial first, trial own, hb_case *one) {
    const hb_texts planned_tuning = one->tuning;
    hb_values params = hb_values_copy(arena, one->params);
    one->tuning = (hb_texts){0};
    HB_EACH (param, own.read) {
        if (!hb_values_have(first.read, param.name) && !hb_values_have(params, param.name)) {
            HB_ADD(arena, one->tuning, param.name);
        }
    }
    HB_EACH (name, planned_tuning) {
        if (!hb_values_have(first.read, name)) {
            HB_ADD(arena, one->tuning, name);
        }
    }
    hb_values_update(arena, &params, benchmark->params);
    hb_values_update(arena, &params, first.read);
    hb_values_update(arena, &params, own.read);
    one->params = hb_value_sorted(arena, hb_object(NULL, params)).members;
}

/* Where the first program lacks the problem, the first that has it is its baseline. */
static void add_case(finder *found, bool has_reference, hb_case *one) {
    hb_arena *arena = found->arena;
    hb_identify_problem(arena, one, (hb_values){0}, false);
    hb_map_entry *entry =
        hb_map_at(arena, &found->firsts, hb_join(arena, one->problem_id, " ", one->baseline));
    const hb_case *first = entry->value = entry->value ? entry->value : one;
    if (!has_reference) {
        one->baseline = first->variant;
        one->plan.program->reference = first->command;
        one->plan.program->reference_file = first->plan.program->answer_file;
    }
    const char *key =
        hb_format(arena, "%s\n%s\n%s\n%s\n%s", hb_case_key(arena, one), one->command, hb_benchmark_name(one),
                  hb_or(one->plan.paper, ""), hb_join_all(arena, one->plan.experiments, "\n"));
    if (!hb_map_get(&found->known, key)) {
        hb_map_at(arena, &found->known, key)->value = one;
        HB_ADD(arena, found->cases, one);
    }
}

static hb_status add_benchmark(finder *found, const hb_case *planned, const hb_case *benchmark,
                               hb_values given) {
    hb_arena *arena = found->arena;
    const char *name = hb_benchmark_name(benchmark), *reference = planned->plan.program->reference;
    const hb_listing *listing =
        listing_of(found, planned, hb_case_is(planned, HB_CASE_SKIPPED) ? NULL : planned->command);
    const bool has_reference = hb_benchmark_among(listing_of(found, planned, reference)->benchmarks, name);
    trial own = {0}, first = {0};
    if (hb_uses_header(planned)) {
        own = listing->benchmarks.count ? try_kernel(found, planned, planned->command, name, given) : own;
        first = has_reference ? try_kernel(found, planned, reference, name, given) : own;
    }
    hb_case *one = copy_of(arena, planned, planned->command, name);
    one->workload = benchmark->workload;
    one->threads = benchmark->threads > 1 ? benchmark->threads : one->threads;
    one->plan.program->params = given;
    one->plan.program->together = listing->together;
    one->plan.program->has_work = own.has_work;
    set_params(arena, benchmark, first, own, one);
    if (benchmark->plan.gpu != HB_NONE && !planned->plan.program->only_gpu) {
        one->plan.gpu = benchmark->plan.gpu;
        one->device = benchmark->device;
    }
    HB_TRY(one->device ? HB_OK : place_by_uuid(arena, own.gpu, one));
    add_case(found, has_reference, one);
    return HB_OK;
}

/* A program that cannot run here, or cannot list its benchmarks, is taken to hold those of the first. */
static hb_status add_program(finder *found, hb_case *planned) {
    hb_arena *arena = found->arena;
    const hb_listing *listing =
        listing_of(found, planned, hb_case_is(planned, HB_CASE_SKIPPED) ? NULL : planned->command);
    listing =
        listing->benchmarks.count ? listing : listing_of(found, planned, planned->plan.program->reference);
    if (!listing->benchmarks.count) {
        HB_ADD(arena, found->cases, planned);
        return HB_OK;
    }
    hb_grid_points points = hb_grid(arena);
    HB_EACH (param, planned->plan.program->params) {
        HB_TRY(hb_cross_param(arena, &points, param));
    }
    HB_EACH (benchmark, listing->benchmarks) {
        HB_EACH (point, points) {
            HB_TRY(add_benchmark(found, planned, benchmark, point.params));
        }
    }
    return HB_OK;
}

/* A misspelt parameter would leave its kernel at the default. A program that is not tried may read any. */
static void tell_unread(finder *found) {
    HB_EACH (one, found->cases) {
        if (hb_uses_header(one) && (hb_case_is(one, HB_CASE_SKIPPED) || !hb_benchmark_name(one))) {
            return;
        }
    }
    HB_EACH (one, found->cases) {
        HB_EACH (param, hb_uses_header(one) ? one->plan.program->params : (hb_values){0}) {
            if (!hb_texts_have(found->read, param.name) && !hb_values_have(one->params, param.name)) {
                hb_tell("no benchmark reads the parameter %s", param.name);
                HB_ADD(found->arena, found->read, param.name);
            }
        }
    }
}

hb_status hb_find_benchmarks(hb_arena *arena, hb_cases *cases, const char *const *folders) {
    finder found = {.arena = arena};
    for (size_t i = 0; i < cases->count; i++) {
        hb_case *one = cases->items[i];
        if (one->plan.program && one->plan.program->format && !hb_benchmark_name(one)) {
            found.folder = folders ? folders[i] : one->plan.program->folder;
            HB_TRY(add_program(&found, one));
        } else {
            HB_ADD(arena, found.cases, one);
        }
    }
    tell_unread(&found);
    *cases = found.cases;
    return HB_OK;
}
