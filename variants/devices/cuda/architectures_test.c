#include "core/testing.h"
#include "variants/gpu.h"

static void a_gpu_needs_machine_code_or_older_ptx(void **state) {
    (void)state;
    static const char usual[] = "75-real;80-real;90a-real;90-virtual";
    const struct {
        const char *architectures;
        int capability;
        bool served;
    } cases[] = {{usual, 70, false},     {usual, 75, true},      {usual, 89, true},    {usual, 120, true},
                 {"80-real", 90, false}, {"86-real", 80, false}, {"80", 90, true},     {"90a", 100, false},
                 {"90a-real", 90, true}, {"100f", 103, true},    {"100f", 120, false}, {"OFF", 70, true}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_int_equal(hb_architectures_serve(cases[i].architectures, cases[i].capability),
                         cases[i].served);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_gpu_needs_machine_code_or_older_ptx)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
