#include "harness/gate/summary.h"
#include "plots/format.h"
#include "results/json.h"

/* XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF. */
static void put(FILE *out, const char *before, const char *text, const char *after) {
    HB_SCOPED_ARENA(scratch);
    text = hb_as_utf8(&scratch, text);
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
static const char *element_of(const hb_gate_result *result, hb_gate_verdict verdict) {
    switch (verdict) {
    case HB_GATE_PASS:
        return "system-out";
    case HB_GATE_NEW:
    case HB_GATE_SKIPPED:
        return "skipped";
    case HB_GATE_INCONCLUSIVE:
        return result->strict ? "failure" : "skipped";
    case HB_GATE_SUSPECTED:
        return result->strict ? "failure" : "error";
    case HB_GATE_UNMEASURED:
    case HB_GATE_PENDING:
        return "error";
    default:
        return "failure";
    }
}

static int count_of(const hb_gate_result *result, const char *element) {
    int count = 0;
    HB_EACH (one, result->gate->cases) {
        count += hb_same(element_of(result, one->verdict), element);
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
void hb_gate_junit(FILE *out, const hb_gate_result *result) {
    HB_SCOPED_ARENA(scratch);
    const char *reason = result->reason;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"hetbench gate\" tests=\"%zu\" failures=\"%d\" errors=\"%d\" skipped=\"%d\" "
            "time=\"%.3f\">\n",
            result->names.count + (reason != NULL), count_of(result, "failure"),
            count_of(result, "error") + (reason != NULL), count_of(result, "skipped"), result->seconds);
    for (size_t i = 0; i < result->names.count; i++) {
        const hb_gate_case *one = result->gate->cases.items[i];
        put_case(out, one->planned->workload, result->names.items[i], element_of(result, one->verdict),
                 hb_gate_sentence(&scratch, one));
    }
    if (reason) {
        put_case(out, "gate", "gate", "error", reason);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
}
