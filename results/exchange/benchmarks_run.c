/* A report of Google Benchmark or nvbench as a run. It says little of its host, so its ids are hashes of that
 * little: they match those of other reports from the host, and never those of a run that hetbench measured.
 */
#include "results/exchange/benchmarks.h"
#include "results/json.h"
#include "results/model/identity.h"
#include "results/model/record.h"

#include <inttypes.h>
#include <xxhash.h>

static const char *hash_of(hb_arena *arena, hb_values values) {
    const char *text = hb_json_line(arena, hb_array_of(NULL, values));
    return hb_format(arena, "%016" PRIx64, (uint64_t)XXH64(text, strlen(text), 0));
}

static int64_t integer_in(hb_values object, const char *name) {
    const hb_value value = hb_values_get(object, name);
    return value.kind == HB_VALUE_INTEGER ? value.integer : HB_NONE;
}

static hb_host *host_of(hb_arena *arena, hb_values context, hb_values devices) {
    hb_host *host = HB_RECORD(arena, hb_host);
    host->hostname = hb_value_text(hb_values_get(context, "host_name"));
    host->cpu.threads = integer_in(context, "num_cpus");
    hb_values hardware =
        HB_VALUES(arena, hb_values_get(context, "num_cpus"), hb_values_get(context, "caches"));
    HB_EACH (device, devices) {
        const hb_values fields = hb_value_members(device);
        hb_gpu_record *gpu = HB_RECORD(arena, hb_gpu_record);
        gpu->index = integer_in(fields, "id");
        gpu->name = hb_or(hb_value_text(hb_values_get(fields, "name")), "GPU");
        gpu->memory_bytes = integer_in(fields, "global_memory_size");
        gpu->multiprocessors = integer_in(fields, "number_of_sms");
        HB_ADD(arena, host->gpus, gpu);
        HB_ADD(arena, hardware, hb_text(NULL, gpu->name));
    }
    host->hardware_id = hash_of(arena, hardware);
    host->machine_id =
        hash_of(arena, HB_VALUES(arena, hb_text(NULL, host->hardware_id), hb_text(NULL, host->hostname)));
    return host;
}

/* Google Benchmark writes 2024-05-01T12:00:00+02:00. Before 1.5.1 it wrote no zone, and a space for the T. */
static time_t start_of(const char *date, time_t otherwise) {
    struct tm time = {0};
    const char *day_ends = strptime(hb_or(date, ""), "%F", &time);
    const char *zone = day_ends && *day_ends ? strptime(day_ends + 1, "%T", &time) : NULL;
    if (!zone) {
        return otherwise;
    }
    const long offset = strptime(zone, "%z", &time) ? time.tm_gmtoff : 0;
    return timegm(&time) - offset;
}

static const char *utc(hb_arena *arena, time_t when, bool compact) {
    char text[64];
    struct tm parts = {0};
    gmtime_r(&when, &parts);
    strftime(text, sizeof text, compact ? "%Y%m%d-%H%M%S" : "%FT%T.000Z", &parts);
    return hb_copy_text(arena, text);
}

hb_status hb_report_run(hb_arena *arena, hb_values report, time_t modified, hb_run_record **made) {
    const hb_values context = hb_value_members(hb_values_get(report, "context"));
    const time_t start = start_of(hb_value_text(hb_values_get(context, "date")), modified);
    const char *format = hb_report_format(report);
    hb_run_record *run = *made = HB_RECORD(arena, hb_run_record);
    HB_TRY(hb_report_cases(arena, report, &run->cases));
    if (!run->cases.count) {
        return HB_FAIL(HB_BAD_INPUT, "it holds no benchmarks");
    }
    run->run_id = hb_format(arena, "%s-%.10s", utc(arena, start, true), hash_of(arena, report));
    run->started_at = utc(arena, start, false);
    HB_ADD(arena, run->hosts, host_of(arena, context, hb_value_members(hb_values_get(report, "devices"))));
    HB_EACH (word, hb_value_members(hb_values_get(hb_value_members(hb_values_get(report, "meta")), "argv"))) {
        HB_ADD(arena, run->command, hb_or(hb_value_text(word), ""));
    }
    if (!run->command.count) {
        HB_ADD(arena, run->command, hb_or(hb_value_text(hb_values_get(context, "executable")), format));
    }
    HB_EACH (one, run->cases) {
        one->case_id = one_place - run->cases.items + 1;
        one->variant = one->baseline = format;
        one->command = run->command.items[0];
        one->outcome.finished_at = run->started_at;
        one->outcome.signature = NULL; /* no suite gives it a tolerance */
        hb_identify_problem(arena, one, (hb_values){0}, false);
    }
    return HB_OK;
}
