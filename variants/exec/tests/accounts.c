/* What a run counts: its memory, its phases and its failures. */
#include "variants/exec/tests/fixtures.h"

static void the_cap_counts_every_byte(void **state) {
    (void)state;
    hb_exec *exec = begin_run("cuda", (hb_exec_options){.device_memory = 1000});
    char *first, *second;
    assert_ok(HB_DEVICE_NEW(exec, first, 600));
    assert_int_equal(hb_device_room(exec), 400);
    assert_fails(HB_DEVICE_NEW(exec, second, 401), HB_NO_MEMORY,
                 "1001 bytes on the device, over --device-memory of 1000; the streaming");
    hb_free(exec, first);
    assert_ok(HB_DEVICE_NEW(exec, second, 1000));
    hb_timing timing;
    assert_ok(hb_exec_end(exec, &timing));
    assert_int_equal(timing.peak_device_bytes, 1000);
    hb_exec_close(exec);
}

static void a_freed_block_serves_the_next_of_its_size_and_is_not_counted(void **state) {
    (void)state;
    enum { BYTES = 8 << 20 };
    hb_exec *exec = begin_run("single", (hb_exec_options){.threads = 1});
    char *first, *second, *larger;
    assert_ok(HB_HOST_NEW(exec, first, BYTES));
    first[BYTES / 2] = 7;
    hb_free(exec, first);
    assert_ok(HB_HOST_NEW(exec, second, BYTES - 100));
    assert_ptr_equal(second, first);
    assert_int_equal(second[BYTES / 2], 7); /* fresh pages would hold zeros */
    hb_free(exec, second);
    assert_ok(HB_HOST_NEW(exec, larger, BYTES + 1));
    larger[BYTES] = 1;
    hb_timing timing;
    assert_ok(hb_exec_end(exec, &timing));
    assert_int_equal(timing.peak_host_bytes, BYTES + 1);
    hb_exec_close(exec);
}

static hb_status refuse_to_wait(hb_device *device, int event) {
    (void)device, (void)event;
    return HB_FAIL(HB_FAILED, "a copy was refused");
}

/* CUDA reports a refused copy only once. */
static void a_failure_seen_at_a_change_of_phase_is_kept(void **state) {
    (void)state;
    hb_exec *exec = begin_run("cuda", (hb_exec_options){.threads = 1});
    const hb_device working = *exec->device;
    exec->device->await = refuse_to_wait;
    for (int change = 0; change < HB_MARKS; change++) {
        hb_phase(exec, change % 2 ? "odd" : "even");
    }
    exec->device->await = working.await;
    hb_timing timing;
    assert_fails(hb_exec_end(exec, &timing), HB_FAILED, "refused");
    hb_exec_close(exec);
}

static void phases_and_the_timeline_are_recorded_in_order(void **state) {
    (void)state;
    hb_exec *exec = begin_run("streaming", (hb_exec_options){.tile_rows = 20});
    for (int i = 0; i < 1000; i++) { /* more changes of phase than there are events */
        hb_phase(exec, i % 2 ? "odd" : "even");
        hb_work(exec, HB_ARITHMETIC_FLOAT32, 2, 3);
    }
    hb_rows *by_row, *by_column;
    numbered_tables(exec, ROWS, &by_row, &by_column);
    hb_timing timing;
    assert_ok(hb_exec_end(exec, &timing));
    assert_int_equal(timing.phase_count, 3);
    assert_string_equal(timing.phases[2].name, "odd");
    assert_near(timing.phases[2].operations, 1000, 0);
    assert_near(timing.phases[2].bytes, 1500, 0);
    assert_true(timing.phases[2].seconds > 0 &&
                timing.phases[1].seconds + timing.phases[2].seconds <= timing.seconds);
    assert_true(isnan(timing.compute_seconds));
    assert_int_equal(timing.span_count, 5 * hb_divide_up(hb_rows_count(by_row), 20));
    for (int64_t i = 0; i < timing.span_count; i++) {
        const hb_span *span = &timing.spans[i];
        assert_string_equal(span->phase, "odd");
        assert_true(span->start <= span->end && span->end <= timing.seconds);
        if (i % 5 == 2 || i % 5 == 3) { /* compute follows upload, and download follows compute */
            assert_true(span[-1].end <= span->start);
        }
    }
    hb_exec_close(exec);
}

int test_accounts(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cap_counts_every_byte),
        cmocka_unit_test(a_freed_block_serves_the_next_of_its_size_and_is_not_counted),
        cmocka_unit_test(a_failure_seen_at_a_change_of_phase_is_kept),
        cmocka_unit_test(phases_and_the_timeline_are_recorded_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
