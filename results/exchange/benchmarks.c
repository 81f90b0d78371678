#include "results/exchange/benchmarks.h"

#include "core/number.h"
#include "results/exchange/label.h"
#include "results/json.h"
#include "results/model/record.h"

#include <stdlib.h>

static const char *text_in(hb_values object, const char *name) {
    return hb_value_text(hb_values_get(object, name));
}

static double number_in(hb_values object, const char *name) {
    return hb_value_number(hb_values_get(object, name));
}

static hb_values members_in(hb_values object, const char *name) {
    return hb_value_members(hb_values_get(object, name));
}

static bool flag_in(hb_values object, const char *name) {
    return hb_value_equal(hb_values_get(object, name), hb_boolean(NULL, true));
}

/* A number if the whole text is one. */
static hb_value typed(const char *name, const char *text) {
    double real;
    if (!text || hb_parse_real(text, &real) != HB_OK) {
        return hb_text(name, text);
    }
    char *end;
    const int64_t integer = strtoll(text, &end, 10);
    return *end || fabs(real) > 0x1p63 ? hb_real(name, real) : hb_integer(name, integer);
}

static hb_case *new_case(hb_arena *arena, const char *name) {
    hb_case *one = hb_record_new(arena, &hb_case_type);
    one->dataset = "";
    one->threads = one->ranks = 1;
    one->outcome.unchecked = true;
    hb_values_set(arena, &one->plan.extra, hb_text(HB_BENCHMARK_NAME, name));
    return one;
}

/* Returns NULL, and fails the case, unless the time is positive. */
static hb_sample_record *add_sample(hb_arena *arena, hb_case *one, double seconds) {
    if (!(seconds > 0)) {
        hb_case_end(arena, one, HB_CASE_FAILED, "the benchmark reported no positive time");
        return NULL;
    }
    hb_sample_record *sample = HB_RECORD(arena, hb_sample_record);
    sample->seconds = seconds;
    HB_ADD(arena, one->outcome.timings, sample);
    one->outcome.status = HB_CASE_OK;
    return sample;
}

static void add_metric(hb_arena *arena, hb_case *one, hb_sample_record *sample, hb_value value,
                       const char *unit) {
    if (isnan(hb_value_number(value))) {
        return;
    }
    hb_values_set(arena, &sample->metrics, value);
    if (!hb_case_metric(one, value.name)) {
        hb_metric_record *metric = HB_RECORD(arena, hb_metric_record);
        metric->name = value.name;
        metric->unit = unit;
        HB_ADD(arena, one->outcome.metrics, metric);
    }
}

/* Google Benchmark */

/* The parts of a name that say how a benchmark is timed. */
static bool is_timing_option(const char *part) {
    static const char *const options[] = {"real_time",   "manual_time",      "process_time", "min_time:",
                                          "iterations:", "min_warmup_time:", "repeats:"};
    for (size_t i = 0; i < HB_COUNT(options); i++) {
        if (strchr(options[i], ':') ? hb_after(part, options[i]) != NULL : hb_same(part, options[i])) {
            return true;
        }
    }
    return false;
}

hb_case *hb_benchmark_case(hb_arena *arena, const char *name) {
    hb_case *one = new_case(arena, name);
    char *rest = hb_copy_text(arena, name);
    one->workload = strsep(&rest, "/");
    while (rest) {
        const char *part = strsep(&rest, "/"), *colon = strrchr(part, ':');
        const char *axis = colon ? hb_format(arena, "%.*s", (int)(colon - part), part)
                                 : hb_format(arena, "arg%zu", one->params.count);
        const hb_value argument = typed(axis, colon ? colon + 1 : part);
        if (is_timing_option(part)) {
            continue;
        }
        if (argument.kind != HB_VALUE_INTEGER || hb_values_have(one->params, axis)) {
            one->workload = hb_join(arena, one->workload, "/", part);
        } else if (hb_same(axis, "threads") && argument.integer > 0) {
            one->threads = argument.integer;
        } else {
            HB_ADD(arena, one->params, argument);
        }
    }
    return one;
}

/* The fields of label.h; none for a program that does not use libhetbench. */
static hb_values label_details(hb_arena *arena, hb_values entry) {
    const char *mark = strstr(hb_or(text_in(entry, "label"), ""), HB_LABEL_MARK);
    hb_value details;
    return mark && hb_json_parse(arena, mark + strlen(HB_LABEL_MARK), &details) == HB_OK &&
                   details.kind == HB_VALUE_OBJECT
               ? details.members
               : (hb_values){0};
}

static hb_values named_pairs(hb_arena *arena, hb_values pairs) {
    hb_values named = {0};
    HB_EACH (pair, pairs) {
        const hb_values parts = hb_value_members(pair);
        if (parts.count == 2 && hb_value_text(parts.items[0])) {
            hb_values_set(arena, &named, hb_named(parts.items[0].text, parts.items[1]));
        }
    }
    return named;
}

/* The work is that of a whole run, so a phase has it only if there is no other. */
static void add_phases(hb_arena *arena, hb_case *one, hb_sample_record *sample, hb_values details) {
    sample->phase_seconds = named_pairs(arena, members_in(details, "phases"));
    if (!sample->phase_seconds.count && hb_values_have(details, "operations")) {
        HB_ADD(arena, sample->phase_seconds, hb_real("kernel", sample->seconds));
    }
    HB_EACH (time, sample->phase_seconds) {
        if (!hb_case_phase(one, time.name)) {
            hb_phase_record *phase = HB_RECORD(arena, hb_phase_record);
            phase->name = time.name;
            phase->arithmetic = text_in(details, "arithmetic");
            phase->operations = sample->phase_seconds.count == 1 ? number_in(details, "operations") : NAN;
            phase->bytes = sample->phase_seconds.count == 1 ? number_in(details, "bytes") : NAN;
            HB_ADD(arena, one->outcome.phases, phase);
        }
    }
}

static void add_signature(hb_arena *arena, hb_case *one, hb_values details) {
    const char *hash = text_in(details, "answer_hash");
    if (hash && hb_values_have(details, "answer_value")) {
        one->outcome.signature = HB_MAKE(arena, hb_signature, .hash = strtoull(hash, NULL, 16),
                                         .value = number_in(details, "answer_value"));
    }
}

/* Every number that is not one of the format's own is a counter. The format gives them no units. */
static void add_counters(hb_arena *arena, hb_case *one, hb_sample_record *sample, hb_values entry) {
    static const char *const own[] = {"family_index",
                                      "per_family_instance_index",
                                      "repetitions",
                                      "repetition_index",
                                      "threads",
                                      "iterations",
                                      "real_time",
                                      "cpu_time",
                                      NULL};
    HB_EACH (field, entry) {
        const char *rate = strstr(field.name, "_per_second");
        const char *unit = !rate ? ""
                           : hb_after(field.name, "bytes_")
                               ? "B/s"
                               : hb_format(arena, "%.*s/s", (int)(rate - field.name), field.name);
        if (hb_position(own, field.name) < 0) {
            add_metric(arena, one, sample, field, unit);
        }
    }
}

static void add_entry(hb_arena *arena, hb_case *one, hb_values entry) {
    static const char *const units[] = {"s", "ms", "us", "ns", NULL};
    const int unit = hb_position(units, hb_or(text_in(entry, "time_unit"), "ns"));
    const double per_second = unit < 0 ? NAN : pow(1000, unit);
    const hb_values details = label_details(arena, entry);
    hb_values_update(arena, &one->params, named_pairs(arena, members_in(details, "params")));
    one->device = text_in(details, "gpu");
    if (flag_in(entry, "error_occurred")) {
        hb_case_end(arena, one, hb_values_have(details, "wrong") ? HB_CASE_WRONG : HB_CASE_FAILED,
                    hb_or(text_in(entry, "error_message"), "the benchmark reported an error"));
        return;
    }
    if (flag_in(entry, "skipped")) {
        hb_case_end(arena, one, HB_CASE_SKIPPED,
                    hb_or(text_in(entry, "skip_message"), "the benchmark skipped it"));
        return;
    }
    hb_sample_record *sample = add_sample(arena, one, number_in(entry, "real_time") / per_second);
    if (sample) {
        const double cpu_seconds = one->device ? NAN : number_in(entry, "cpu_time") / per_second;
        add_metric(arena, one, sample, hb_real(HB_CPU_SECONDS, cpu_seconds), "s");
        add_counters(arena, one, sample, entry);
        add_phases(arena, one, sample, details);
        add_signature(arena, one, details);
    }
}

typedef struct {
    hb_case *one;
    hb_values aggregate; /* the median, else the mean, for a report that leaves out the repetitions */
} google_benchmark;

static hb_status google_cases(hb_arena *arena, hb_values entries, hb_cases *cases) {
    hb_map benchmarks = {0};
    HB_EACH (item, entries) {
        const hb_values entry = item.kind == HB_VALUE_OBJECT ? item.members : (hb_values){0};
        const char *name = hb_or(text_in(entry, "run_name"), text_in(entry, "name"));
        const char *aggregate = text_in(entry, "aggregate_name");
        if (!name || !*name) {
            return HB_FAIL(HB_BAD_INPUT, "benchmark %zu has no name",
                           (size_t)(item_place - entries.items) + 1);
        }
        if (aggregate && !hb_same(aggregate, "median") && !hb_same(aggregate, "mean")) {
            continue;
        }
        google_benchmark *benchmark = hb_map_ensure(arena, &benchmarks, name, sizeof *benchmark);
        if (!benchmark->one) {
            benchmark->one = hb_benchmark_case(arena, name);
            HB_ADD(arena, *cases, benchmark->one);
        }
        if (aggregate) {
            benchmark->aggregate =
                !benchmark->aggregate.count || hb_same(aggregate, "median") ? entry : benchmark->aggregate;
        } else if (benchmark->one->outcome.status <= HB_CASE_OK) {
            add_entry(arena, benchmark->one, entry);
        }
    }
    HB_EACH (entry, benchmarks) {
        const google_benchmark *benchmark = entry->value;
        if (hb_case_is(benchmark->one, HB_CASE_PENDING)) {
            add_entry(arena, benchmark->one, benchmark->aggregate);
        }
    }
    return HB_OK;
}

/* nvbench */

/* It writes a list of {name, type, value}, in which even numbers are strings. */
static hb_values named_values(hb_arena *arena, hb_values list) {
    hb_values named = {0};
    HB_EACH (item, list) {
        const hb_values fields = item.kind == HB_VALUE_OBJECT ? item.members : (hb_values){0};
        const char *name = text_in(fields, "name");
        const hb_value value = hb_named(name, hb_values_get(fields, "value"));
        const bool quoted = value.kind == HB_VALUE_TEXT && !hb_same(text_in(fields, "type"), "string");
        if (name) {
            hb_values_set(arena, &named, quoted ? typed(name, value.text) : value);
        }
    }
    return named;
}

static double summary(hb_arena *arena, hb_values state, const char *tag) {
    HB_EACH (item, members_in(state, "summaries")) {
        if (hb_same(text_in(hb_value_members(item), "tag"), tag)) {
            return number_in(named_values(arena, members_in(item.members, "data")), "value");
        }
    }
    return NAN;
}

static void add_summaries(hb_arena *arena, hb_case *one, hb_values state) {
    static const char *const times[] = {"nv/cold/time/gpu/mean", "nv/batch/time/gpu/mean",
                                        "nv/cpu_only/time/cpu/mean"};
    static const struct {
        const char *tag, *name, *unit;
    } metrics[] = {
        {"nv/batch/time/gpu/mean", "batch_seconds", "s"},
        {"nv/cold/bw/item_rate", "items_per_second", "items/s"},
        {"nv/cpu_only/bw/item_rate", "items_per_second", "items/s"},
        {"nv/cold/bw/global/bytes_per_second", "bytes_per_second", "B/s"},
        {"nv/cpu_only/bw/global/bytes_per_second", "bytes_per_second", "B/s"},
    };
    double seconds = NAN;
    for (size_t i = 0; i < HB_COUNT(times) && isnan(seconds); i++) {
        seconds = summary(arena, state, times[i]);
    }
    hb_sample_record *sample = add_sample(arena, one, seconds);
    for (size_t i = 0; sample && i < HB_COUNT(metrics); i++) {
        add_metric(arena, one, sample, hb_real(metrics[i].name, summary(arena, state, metrics[i].tag)),
                   metrics[i].unit);
    }
}

/* A state is one benchmark at one value of each axis, on one device. */
static hb_case *nvbench_case(hb_arena *arena, hb_values report, const char *benchmark, hb_values state) {
    hb_case *one = new_case(arena, hb_join(arena, benchmark, " ", text_in(state, "name")));
    one->workload = benchmark;
    one->params = named_values(arena, members_in(state, "axis_values"));
    HB_EACH (device, members_in(report, "devices")) {
        const hb_value id = hb_values_get(hb_value_members(device), "id");
        if (id.kind == HB_VALUE_INTEGER && hb_value_equal(id, hb_values_get(state, "device"))) {
            one->plan.gpu = id.integer;
            one->device = text_in(device.members, "name");
        }
    }
    const char *reason = hb_or(text_in(state, "skip_reason"), "the benchmark skipped it");
    if (flag_in(state, "is_skipped")) { /* as it also is after an exception */
        hb_case_end(arena, one, hb_after(reason, "Unexpected error") ? HB_CASE_FAILED : HB_CASE_SKIPPED,
                    reason);
    } else {
        add_summaries(arena, one, state);
    }
    return one;
}

static hb_status nvbench_cases(hb_arena *arena, hb_values report, hb_cases *cases) {
    const hb_values version = members_in(members_in(members_in(report, "meta"), "version"), "json");
    if (number_in(version, "major") > 1) {
        return HB_FAIL(HB_BAD_INPUT, "nvbench's format %g is newer than this hetbench reads",
                       number_in(version, "major"));
    }
    HB_EACH (benchmark, members_in(report, "benchmarks")) {
        const char *name = text_in(hb_value_members(benchmark), "name");
        if (!name || !*name) {
            return HB_FAIL(HB_BAD_INPUT, "a benchmark has no name");
        }
        HB_EACH (state, members_in(benchmark.members, "states")) {
            HB_ADD(arena, *cases, nvbench_case(arena, report, name, hb_value_members(state)));
        }
    }
    return HB_OK;
}

/* Both */

const char *hb_report_format(hb_values report) {
    if (hb_values_get(report, "benchmarks").kind != HB_VALUE_ARRAY) {
        return NULL;
    }
    return hb_values_have(report, "meta") || hb_values_have(report, "devices") ? "nvbench" : "gbench";
}

void hb_tell_benchmarks_apart(hb_arena *arena, hb_cases cases) {
    hb_map alike = {0};
    HB_EACH (one, cases) {
        const hb_values key = HB_VALUES(arena, hb_text(NULL, one->workload), hb_object(NULL, one->params),
                                        hb_integer(NULL, one->threads), hb_integer(NULL, one->plan.gpu));
        hb_group_add(arena, &alike, hb_json_line(arena, hb_array_of(NULL, key)), one);
    }
    HB_EACH (entry, alike) {
        const hb_cases group = hb_group(entry->value);
        for (size_t i = 0; group.count > 1 && i < group.count; i++) {
            hb_values_set(arena, &group.items[i]->params,
                          hb_text(HB_BENCHMARK_NAME, hb_benchmark_name(group.items[i])));
        }
    }
}

hb_status hb_report_cases(hb_arena *arena, hb_values report, hb_cases *cases) {
    const char *format = hb_report_format(report);
    *cases = (hb_cases){0};
    if (!format) {
        return HB_FAIL(HB_BAD_INPUT, "it has no list of \"benchmarks\"");
    }
    HB_TRY(hb_same(format, "nvbench") ? nvbench_cases(arena, report, cases)
                                      : google_cases(arena, members_in(report, "benchmarks"), cases));
    HB_EACH (one, *cases) {
        one->outcome.timings.count = hb_case_is(one, HB_CASE_OK) ? one->outcome.timings.count : 0;
    }
    hb_tell_benchmarks_apart(arena, *cases);
    return HB_OK;
}
