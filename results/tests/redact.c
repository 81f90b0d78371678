#include "results/exchange/redact.h"
#include "results/tests/testing.h"

#define UUID "GPU-c99f1f20-e29b-8800-5175-e2a6a548d43d"

static hb_fixture personal_run(hb_arena *arena) {
    hb_fixture fixture = hb_fixture_begin_with(
        arena, "none", "ada on lovelace",
        "{'directory': '/home/ada/my work', 'command': ['/opt/secret/hetbench', '--data=/home/ada/my "
        "work/a/x.csv'],"
        "'plan': {'suite': 'suites/mine.ini', 'out': 'secret', 'options': {'launcher': 'ssh lovelace'}},"
        "'warnings': ['see /sys/class/powercap; 3 GB/s and 1 / 2'], 'hosts': [{'machine_id': 'm1', "
        "'hardware_id': 'h1',"
        "'hostname': 'lovelace', 'gpus': [{'name': 'H200', 'uuid': '" UUID "'}]}]}");
    fixture.dataset = "/home/ada/my work/a/x.csv";
    hb_fixture_add(&fixture, "single", 9, 2, 1,
                   "{'params': {'out': 'kept', 'file': '/srv/secret/big.txt'}, 'per_rank': [{'rank': 0, "
                   "'hostname': 'lovelace',"
                   "'device': '" UUID "'}, {'rank': 1, 'hostname': 'babbage'}]}");
    hb_fixture_add(&fixture, "peer", 9, 1, 1, "{'contender': 'python3 mine.py'}");
    fixture.dataset = "/home/ada/my work/b/x.csv";
    hb_fixture_add(
        &fixture, "peer", 7, 0, 0,
        "{'status': 'failed', 'contender': 'python3 mine.py',"
        "'reason': 'python3 mine.py on babbage: cannot open /home/ada/my work/b/y.csv (/var/secret/log)'}");
    return fixture;
}

static const char *assert_lacks(hb_arena *arena, const hb_run_record *run, const char *const *words) {
    const char *text = hb_json_line(arena, hb_record_value(arena, NULL, &hb_run_record_type, run));
    for (; *words; words++) {
        HB_REQUIRE(!strstr(text, *words), "\"%s\" is in %s", *words, text);
    }
    return text;
}

static void places_go_and_what_differed_stays_different(void **state) {
    const hb_fixture fixture = personal_run(*state);
    const hb_run_record *run =
        hb_redact(*state, &(hb_redactor){*state, .level = HB_REDACT_PLACES}, hb_fixture_run(&fixture));
    const char *text =
        assert_lacks(*state, run, (const char *[]){"/home", "work", "secret", "c99f1f20", NULL});
    hb_assert_holds(text, "[\"hetbench\",\"--data=x.csv\"]");
    hb_assert_holds(text, "{\"file\":\"big.txt\",\"out\":\"kept\"}");
    assert_string_equal(run->warnings.items[0], "see /sys/class/powercap; 3 GB/s and 1 / 2");
    assert_string_equal(hb_run_host(run)->hostname, "lovelace");
    assert_string_equal(run->cases.items[1]->dataset, "x.csv");
    assert_string_equal(run->cases.items[2]->dataset, "x.csv (2)");
    assert_near(run->cases.items[1]->derived.speedup, 2, 0);
}

static void an_anonymous_copy_keeps_every_measurement(void **state) {
    hb_fixture fixture = personal_run(*state);
    assert_ok(hb_anonymous_copy(*state, fixture.store, (hb_texts){&fixture.run->run_id, .count = 1},
                                &fixture.store));
    const hb_run_record *run = hb_fixture_run(&fixture);
    assert_lacks(*state, run,
                 (const char *[]){"ada", "lovelace", "babbage", "secret", "c99f1f20", "python3", "suites",
                                  "--data", NULL});
    assert_string_equal(run->tag, "user on host1");
    assert_string_equal(run->cases.items[0]->outcome.per_rank.items[1]->hostname, "host2");
    assert_string_equal(run->cases.items[2]->outcome.reason, "the command on host2: cannot open y.csv (log)");
    assert_true(hb_case_is_contender(run->cases.items[1]));
    assert_near(run->cases.items[1]->derived.speedup, 2, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(places_go_and_what_differed_stays_different),
        hb_folder_test(an_anonymous_copy_keeps_every_measurement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
