/* Reading the reports of Google Benchmark and nvbench. */
#include "results/exchange/benchmarks.h"

#include "core/testing.h"
#include "results/exchange/exchange.h"
#include "results/json.h"

#include <unistd.h>

/* The reports below are written with ' for ". */
static int next_byte(void *source) {
    const char **text = source;
    const int byte = **text ? (unsigned char)*(*text)++ : -1;
    return byte == '\'' ? '"' : byte;
}

static hb_cases cases_of(hb_arena *arena, const char *text, size_t count) {
    hb_value report;
    hb_cases cases;
    assert_ok(hb_report_json(arena, next_byte, &text, &report));
    assert_ok(hb_report_cases(arena, report.members, &cases));
    HB_REQUIRE(cases.count == count, "%zu cases, not %zu", cases.count, count);
    return cases;
}

static const char *params_of(hb_arena *arena, const hb_case *one) {
    return hb_json_line(arena, hb_object(NULL, one->params));
}

static void a_name_gives_a_workload_parameters_and_threads(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    const hb_case *one =
        hb_benchmark_case(&arena, "copy<std::byte>/small/8/-1/stride:2/min_time:0.100/real_time/threads:4");
    assert_string_equal(one->workload, "copy<std::byte>/small");
    assert_string_equal(params_of(&arena, one), "{\"arg0\":8,\"arg1\":-1,\"stride\":2}");
    assert_int_equal(one->threads, 4);
}

static const char google_report[] =
    "{'context': {'date': '2024-05-01T12:00:00+02:00', 'host_name': 'NaN \\' -Infinity\\\\', 'num_cpus': 8},"
    " 'benchmarks': ["
    "  {'name': 'a/8', 'run_name': 'a/8', 'real_time': 2, 'cpu_time': 1, 'time_unit': 'us', "
    "'bytes_per_second': 5},"
    "  {'name': 'a/8', 'run_name': 'a/8', 'real_time': 4, 'cpu_time': 1, 'time_unit': 'us', 'misses': -NaN, "
    "'gain': -3},"
    "  {'name': 'a/8_mean', 'run_name': 'a/8', 'aggregate_name': 'mean', 'real_time': 3, 'time_unit': 'us'},"
    "  {'name': 'a/8_cv', 'run_name': 'a/8', 'aggregate_name': 'cv', 'real_time': NaN, 'misses': Infinity},"
    "  {'name': 'a_BigO', 'run_name': 'a', 'aggregate_name': 'BigO', 'real_coefficient': 3},"
    "  {'name': 'b_mean', 'run_name': 'b', 'aggregate_name': 'mean', 'real_time': 9, 'time_unit': 'ms'},"
    "  {'name': 'b_median', 'run_name': 'b', 'aggregate_name': 'median', 'real_time': 7, 'time_unit': 'ms'},"
    "  {'name': 'b/real_time', 'real_time': 0, 'time_unit': 'ns'},"
    "  {'name': 'c', 'real_time': 1, 'time_unit': 's'},"
    "  {'name': 'c', 'error_occurred': true, 'error_message': 'no file', 'real_time': 0, 'time_unit': 's'},"
    "  {'name': 'c', 'real_time': 1, 'time_unit': 's'},"
    "  {'name': 'd', 'skipped': true, 'skip_message': 'no AVX', 'real_time': 0, 'time_unit': 's'}]}";

static void repetitions_are_samples_and_errors_are_failures(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    hb_case **cases = cases_of(&arena, google_report, 5).items;
    const hb_samples samples = cases[0]->outcome.timings;
    assert_int_equal(samples.count, 2);
    assert_true(samples.items[0]->seconds == 2e-6 && samples.items[1]->seconds == 4e-6);
    assert_string_equal(hb_case_metric(cases[0], "bytes_per_second")->unit, "B/s");
    assert_true(hb_value_number(hb_values_get(samples.items[1]->metrics, "gain")) == -3);
    assert_null(hb_case_metric(cases[0], "misses"));

    assert_true(cases[1]->outcome.timings.count == 1 && cases[1]->outcome.timings.items[0]->seconds == 7e-3);
    assert_string_equal(params_of(&arena, cases[2]), "{\"benchmark\":\"b/real_time\"}");
    assert_string_equal(hb_status_name(cases[2]), "failed");
    assert_true(hb_case_is(cases[3], HB_CASE_FAILED) && cases[3]->outcome.timings.count == 0);
    assert_string_equal(cases[3]->outcome.reason, "no file");
    assert_string_equal(hb_status_name(cases[4]), "skipped");
}

static void nvbench_numbers_are_strings(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    hb_case **cases =
        cases_of(&arena,
                 "{'meta': {'version': {'json': {'major': 1}}}, 'devices': [{'id': 0, 'name': 'A'}, {'id': "
                 "1, 'name': 'B'}],"
                 " 'benchmarks': [{'name': 'copy', 'states': ["
                 "  {'name': 'Device=1 N=2^53', 'device': 1, 'is_skipped': false, 'axis_values': ["
                 "    {'name': 'N', 'type': 'int64', 'value': '9007199254740993'},"
                 "    {'name': 'T', 'type': 'string', 'value': '32'}, {'name': 'f', 'type': 'float64', "
                 "'value': '0.5'}],"
                 "   'summaries': ["
                 "    {'tag': 'nv/cold/time/cpu/mean', 'data': [{'name': 'value', 'type': 'float64', "
                 "'value': '9'}]},"
                 "    {'tag': 'nv/cold/time/gpu/mean', 'data': [{'name': 'value', 'type': 'float64', "
                 "'value': '2e-05'}]},"
                 "    {'tag': 'nv/cold/bw/item_rate', 'data': [{'name': 'value', 'type': 'float64', 'value': "
                 "'7'}]}]},"
                 "  {'name': 'x', 'axis_values': null, 'summaries': null, 'is_skipped': true, 'skip_reason': "
                 "'odd'},"
                 "  {'name': 'y', 'is_skipped': true, 'skip_reason': 'Unexpected error: out of memory'},"
                 "  {'name': 'z', 'summaries': [{'tag': 'nv/cold/time/gpu/mean',"
                 "    'data': [{'name': 'value', 'type': 'float64', 'value': 'nan'}]}]}]}]}",
                 4)
            .items;
    assert_string_equal(params_of(&arena, cases[0]), "{\"N\":9007199254740993,\"T\":\"32\",\"f\":0.5}");
    assert_string_equal(cases[0]->device, "B");
    assert_true(cases[0]->outcome.timings.items[0]->seconds == 2e-5);
    assert_non_null(hb_case_metric(cases[0], "items_per_second"));
    assert_string_equal(hb_status_name(cases[1]), "skipped");
    assert_string_equal(hb_status_name(cases[2]), "failed");
    assert_string_equal(hb_status_name(cases[3]), "failed");
}

static hb_status import_text(hb_store *into, const char *text, hb_merge_counts *counts) {
    HB_SCOPED_ARENA(scratch);
    char path[] = "/tmp/hetbench-report-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    for (int byte; (byte = next_byte(&text)) >= 0;) {
        fputc(byte, file);
    }
    fclose(file);
    hb_store *from;
    const hb_status status = hb_open_results(&scratch, path, &from);
    unlink(path);
    *counts = (hb_merge_counts){0};
    return status == HB_OK ? hb_import(from, into, counts) : status;
}

static void a_report_is_imported_once(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    hb_store *store;
    hb_merge_counts counts;
    assert_ok(hb_store_open(&arena, HB_NO_DATABASE, HB_STORE_WRITE, &store));
    assert_ok(import_text(store, google_report, &counts));
    assert_true(counts.runs_added == 1 && counts.cases_added == 5);
    assert_ok(import_text(store, google_report, &counts));
    assert_true(counts.runs_added == 0 && counts.cases_known == 5);

    hb_texts ids;
    hb_run_record *run;
    assert_ok(hb_store_run_ids(&arena, store, &ids));
    assert_ok(hb_store_read_run(&arena, store, ids.items[0], &run));
    assert_string_equal(run->started_at, "2024-05-01T10:00:00.000Z");
    assert_string_equal(hb_run_host(run)->hostname, "NaN \" -Infinity\\");
    assert_near(run->cases.items[0]->outcome.seconds, 3e-6, 1e-18);
    assert_int_equal(run->cases.items[0]->derived.verified, 0);

    assert_fails(import_text(store, "{'benchmarks': []}", &counts), HB_BAD_INPUT, "no benchmarks");
    assert_fails(import_text(store, "{'benchmarks': [{'name': 'a'}, 3]}", &counts), HB_BAD_INPUT,
                 "2 has no name");
    assert_fails(import_text(store, "{'benchmarks': [{'name': 'a', 'real_time': Nope}]}", &counts),
                 HB_BAD_INPUT, ":1:");
    assert_fails(
        import_text(store, "{'meta': {'version': {'json': {'major': 2}}}, 'benchmarks': []}", &counts),
        HB_BAD_INPUT, "newer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_gives_a_workload_parameters_and_threads),
        cmocka_unit_test(repetitions_are_samples_and_errors_are_failures),
        cmocka_unit_test(nvbench_numbers_are_strings),
        cmocka_unit_test(a_report_is_imported_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
