#include "harness/gate/wording.h"
#include "plots/words.h"

#include <string.h>

/* XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF. */
static void put(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    while (*text) {
        const bool banned = strncmp(text, "\xEF\xBF\xBE", 3) == 0 || strncmp(text, "\xEF\xBF\xBF", 3) == 0;
        const size_t dropped = banned ? 3 : hb_control_length(text);
        if (strchr("&<>\"", *text)) {
            fprintf(out, "&#%d;", *text);
        } else {
            fputc(dropped ? ' ' : *text, out);
        }
        text += dropped ? dropped : 1;
    }
    fputs(after, out);
}

/* The element that a test case holds for its verdict. */
static const char *element_of(const json_t *result, const json_t *record) {
    static const char *const elements[][2] = {{"pass", "system-out"},  {"regression", "failure"},
                                              {"wrong", "failure"},    {"broken", "failure"},
                                              {"unmeasured", "error"}, {"pending", "error"}};
    for (size_t i = 0; i < HB_COUNT(elements); i++) {
        if (hb_json_is(record, "verdict", elements[i][0])) {
            return elements[i][1];
        }
    }
    const bool strict = json_is_true(json_object_get(result, "strict"));
    return strict && hb_json_is(record, "verdict", "inconclusive") ? "failure" : "skipped";
}

static int count_of(const json_t *result, const char *element) {
    const json_t *cases = json_object_get(result, "cases");
    int count = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        count += strcmp(element_of(result, json_array_get(cases, i)), element) == 0;
    }
    return count;
}

static void put_case(FILE *out, const char *group, const char *name, const char *element, const char *text) {
    put(out, "    <testcase classname=\"hetbench.", group, "\"");
    put(out, " name=\"", name, "\">\n");
    fprintf(out, "      <%s", element);
    if (strcmp(element, "system-out") != 0) {
        put(out, " message=\"", text, "\"");
    }
    put(out, ">", text, "");
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

/* A failure of the gate as a whole is one more test, so that the file is never greener than the status. */
void hb_gate_junit(FILE *out, const json_t *result) {
    const json_t *cases = json_object_get(result, "cases");
    const char *reason = hb_json_optional(result, "reason");
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"hetbench gate\" tests=\"%zu\" failures=\"%d\" errors=\"%d\" skipped=\"%d\" "
            "time=\"%.3f\">\n",
            json_array_size(cases) + (reason != NULL), count_of(result, "failure"),
            count_of(result, "error") + (reason != NULL), count_of(result, "skipped"),
            hb_json_number(result, "seconds"));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        json_t *sentence = hb_gate_sentence(record);
        put_case(out, hb_json_text(record, "algorithm"), hb_json_text(record, "name"),
                 element_of(result, record), sentence ? json_string_value(sentence) : "");
        json_decref(sentence);
    }
    if (reason) {
        put_case(out, "gate", "gate", "error", reason);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
}
