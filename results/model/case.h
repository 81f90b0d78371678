/* A case is one workload solving one problem with one implementation in one place. Its outcome is what
 * became of it. docs/architecture.md defines these words, and docs/results.md describes each field.
 *
 * A text that was not measured is NULL, a real is NaN, and an integer is HB_NONE. Each record's `extra`
 * keeps the fields that this release does not know. */
#pragma once

#include "core/signature.h"
#include "core/value.h"

enum { HB_NONE = -1 };

/* The variant that the built-in algorithms' speedups are against. */
#define HB_BUILTIN_BASELINE "single"

/* The parameter by which a built-in algorithm picks an implementation. */
#define HB_DESIGN "design"

/* Metrics that hetbench measures itself. A program's suite can name more. */
#define HB_SECONDS "seconds"
#define HB_JOULES "joules"
#define HB_PEAK_HOST_BYTES "peak_host_bytes"
#define HB_PEAK_DEVICE_BYTES "peak_device_bytes"
#define HB_PEAK_RESIDENT_BYTES "peak_resident_bytes"
#define HB_CPU_SECONDS "cpu_seconds"
#define HB_PAGE_FAULTS "page_faults"
#define HB_CONTEXT_SWITCHES "context_switches"
#define HB_INSTRUCTIONS "instructions"
#define HB_CYCLES "cycles"
#define HB_WALL_SECONDS "wall_seconds"

/* All of those, and the units of a program's own time, each a thousandth of the one before. NULL ends both.
 */
extern const char *const hb_own_metrics[], *const hb_time_units[];

typedef enum {
    HB_CASE_PENDING,
    HB_CASE_OK,
    HB_CASE_APPROXIMATE,
    HB_CASE_WRONG,
    HB_CASE_UNCONVERGED,
    HB_CASE_FAILED,
    HB_CASE_TIMEOUT,
    HB_CASE_SKIPPED
} hb_case_status;

/* What an interval rests on, from the weakest to the strongest. */
typedef enum {
    HB_INTERVAL_NONE,
    HB_INTERVAL_RANGE, /* the extremes of under six samples */
    HB_INTERVAL_WITHIN_PROCESS,
    HB_INTERVAL_BETWEEN_PROCESSES,
    HB_INTERVAL_EXACT, /* a count of bytes, or the bound that a time-out gives */
} hb_interval_kind;

/* Their names in files and tables, each list ended by NULL. */
extern const char *const hb_case_status_names[], *const hb_interval_names[];

/* One meter's reading. */
typedef struct {
    const char *source; /* nvml, rapl, hwmon or estimate */
    const char *covers; /* gpu, cpu, board or node */
    const char *machine_id, *hostname, *device;
    double joules; /* of one run */
    double idle_watts;
    hb_values extra;
} hb_energy_record;

typedef HB_LIST(hb_energy_record *) hb_energy_records;

/* One timed run. */
typedef struct {
    int64_t process; /* which of the case's processes took it, from 0 */
    double seconds, compute_seconds;
    hb_values phase_seconds, metrics;
    hb_reals rank_seconds;
    hb_energy_records energy; /* in the first sample of each process, where a case has several */
    hb_values extra;
} hb_sample_record;

typedef HB_LIST(hb_sample_record *) hb_samples;

typedef struct {
    const char *name;
    double seconds; /* the median */
    double operations, bytes;
    const char *arithmetic;
    hb_values extra;
} hb_phase_record;

typedef struct {
    const char *name, *unit;
    double value, low, high; /* the samples' median, and its interval or their range */
    hb_values extra;
} hb_metric_record;

typedef struct {
    int64_t rank;
    const char *machine_id, *hostname, *device;
    double seconds;
    int64_t peak_host_bytes, peak_device_bytes;
    hb_values extra;
} hb_rank_record;

/* One stage of the streaming pipeline working on one tile. */
typedef struct {
    int64_t rank, tile;
    const char *phase, *stage;
    double start, end;
    hb_values extra;
} hb_span_record;

typedef struct {
    hb_case_status status;
    const char *reason, *finished_at;
    const char *machine_id; /* of rank 0's host */
    hb_texts warnings;
    bool disturbed;     /* other programs kept it waiting for its cores */
    bool out_of_memory; /* why it failed */

    /* The answer. */
    bool unchecked; /* its suite gave no check */
    double error;
    int64_t checked_rows;
    const char *answer_hash;
    hb_signature *signature;
    hb_values summary; /* the answer's own metrics, such as its inertia */

    /* What was measured. */
    double setup_seconds;
    double seconds_at_least; /* of a time-out: how long one run is known to take */
    const char *given_phase; /* a phase of the built-in variants whose result it was handed, untimed */
    hb_samples timings;
    HB_LIST(hb_phase_record *) phases;
    HB_LIST(hb_metric_record *) metrics;
    HB_LIST(hb_rank_record *) per_rank;
    HB_LIST(hb_span_record *) spans;
    hb_energy_records energy;

    /* What hb_outcome_summarise works out from the timings. */
    int64_t samples, processes;
    hb_interval_kind interval_kind;
    double seconds, seconds_low, seconds_high, seconds_min, seconds_max, compute_seconds;
} hb_outcome;

/* What the database's view works out from other cases and lists. Only a case that was read back has it. */
typedef struct {
    const char *hardware_id, *energy_source;
    int64_t verified, peak_host_bytes;
    int64_t baseline_case_id, baseline_samples, speedup_is_lower_bound;
    double baseline_seconds, speedup, speedup_low, speedup_high;
    double gpu_joules, cpu_joules, joules;
} hb_derived;

/* Where a case's input data comes from. */
typedef struct {
    const char *data;
    int64_t cols, default_rows; /* for a generator */
    bool last_column;           /* is the label, where nothing else marks one */
    hb_values options;          /* the data options, such as `labels`, as they were typed */
} hb_source;

typedef struct {
    const char *platform, *device, *binary, *kind, *driver;
    hb_values extra;
} hb_opencl_plan;

/* How a user's program is run, and its output read. Most are the settings of the same names, with their
 * placeholders filled in. */
typedef struct {
    const char *folder; /* where it starts */
    const char *time, *time_unit, *answer, *answer_file, *check;
    hb_texts metrics, expect, reject;
    const char *reference,
        *reference_file; /* the first program's command and answer file, for this problem */
    bool gpu;
    bool only_gpu; /* the other GPUs are hidden from it, since its command does not name its own */

    const char *format;
    hb_values params; /* that hetbench.h offers the kernel; lists, until the benchmarks have been found */
    bool together;    /* each process runs all of the program's benchmarks */
    bool has_work;    /* the kernel counts its operations or bytes */
    hb_values extra;
} hb_program_plan;

/* What a worker needs to know beyond the case's own fields. Most are the settings of the same names. */
typedef struct {
    hb_texts experiments; /* those that share the case */

    hb_program_plan *program; /* NULL for an algorithm's case */
    hb_texts given_params;    /* those that the suite or the user set */

    hb_source source;
    int64_t rows; /* of the sample; HB_NONE for all */
    const char *normalize;
    bool sparse;  /* the rows are staged as sparse ones */
    bool guessed; /* the algorithm chose its method by a guess from the rows, which is timed */

    int64_t gpu; /* HB_NONE where each rank picks its own */
    bool sim;
    const char *launcher;
    hb_opencl_plan *opencl;

    int64_t reps, processes;
    double sampling_time, warm_up_limit, timeout, tolerance, cpu_watts;
    const char *power_sensor;
    bool metered;
    bool metered_once; /* in only the first of its processes */

    const char *paper;
    int64_t repeats; /* the id of the case that this one measures again, in fresh processes */
    hb_values extra;
} hb_plan;

typedef struct hb_case {
    const char *run_id;
    int64_t case_id;

    /* The workload. */
    const char *workload;
    int64_t revision;     /* of its answers; HB_NONE for the first */
    const char *baseline; /* the variant that speedups are against; NULL for HB_BUILTIN_BASELINE */

    /* The problem. Without input data, `dataset` is "" and there is no hash or shape. */
    const char *problem_id, *dataset, *data_hash;
    int64_t n_rows, n_cols, seed;
    hb_values params;

    /* The implementation. */
    const char *variant;
    hb_texts tuning;     /* the parameters, besides HB_DESIGN, that belong to it and not to the problem */
    const char *command; /* of an external program; NULL for a built-in variant */
    const char *code_commit;
    const char *code_id; /* of an external program: a hash of its command and of the files that it names */

    /* The placement. */
    int64_t threads, ranks, device_memory;
    const char *device;

    hb_plan plan;
    hb_outcome outcome;
    hb_derived derived;
    struct hb_case *repeat; /* the case that measures this one again, or NULL */
    hb_values extra;
} hb_case;

typedef HB_LIST(hb_case *) hb_cases;

static inline const char *hb_status_name(const hb_case *one) {
    return hb_case_status_names[one->outcome.status];
}

static inline bool hb_case_is(const hb_case *one, hb_case_status status) {
    return one && one->outcome.status == status;
}

/* Whether its time is that of an acceptable answer. */
static inline bool hb_case_counts(const hb_case *one) {
    return hb_case_is(one, HB_CASE_OK) || hb_case_is(one, HB_CASE_APPROXIMATE);
}

/* Whether it timed out, and that says how long a run takes at least. */
static inline bool hb_case_is_bounded(const hb_case *one) {
    return hb_case_is(one, HB_CASE_TIMEOUT) && one->outcome.seconds_at_least > 0;
}

/* Whether it failed for lack of memory under --device-memory. */
static inline bool hb_case_is_over_cap(const hb_case *one) {
    return one && one->outcome.out_of_memory && one->device_memory > 0;
}

/* Whether it is an external program that solves a built-in algorithm's problem. */
static inline bool hb_case_is_contender(const hb_case *one) {
    return one->command && !one->baseline;
}

/* Ends a case without a measurement. */
void hb_case_end(hb_arena *arena, hb_case *one, hb_case_status status, const char *reason);

/* The variant that its speedup is against. */
const char *hb_case_baseline_name(const hb_case *one);

/* Whether a parameter belongs to its implementation, and not to its problem. */
bool hb_is_tuning(const hb_case *one, const char *name);

/* The value of HB_DESIGN, or NULL. */
const char *hb_case_design(const hb_case *one);

/* Rows times columns; without input data, the product of the problem's numeric parameters. */
double hb_case_size(const hb_case *one);

/* Its dataset without a folder or a generator's settings. */
const char *hb_case_dataset_stem(hb_arena *arena, const hb_case *one);

/* NULL where it has none of that name. */
const hb_phase_record *hb_case_phase(const hb_case *one, const char *name);
const hb_metric_record *hb_case_metric(const hb_case *one, const char *name);

/* A rate is better when higher, and any other metric when lower. */
bool hb_higher_is_better(const char *unit);

/* The value below which a metric's changes do not count: 8 MiB for memory, and next to nothing for any other.
 */
double hb_metric_floor(const char *name);

size_t hb_cases_count(hb_cases cases, hb_case_status status);

/* Groups are a map from a key to the cases that have it. */
void hb_group_add(hb_arena *arena, hb_map *groups, const char *key, hb_case *one);

/* The cases of a group's value, which may be NULL. */
hb_cases hb_group(const void *value);
