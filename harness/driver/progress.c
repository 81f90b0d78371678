#include "harness/driver/progress.h"

#include "plots/words.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };
static const char clear_line[] = "\r\033[K";

void hb_progress_begin(hb_progress *progress, const json_t *planned) {
    json_t *variant = hb_case_label(NULL, planned);
    const int64_t processes = hb_json_integer(json_object_get(planned, "plan"), "processes");
    if (processes) {
        hb_words_add(variant, ", ", "%" PRId64 " processes", processes);
    }
    snprintf(progress->label, sizeof progress->label, "%s %s, %s, %" PRId64 " rows of %" PRId64,
             hb_json_text(planned, "algorithm"), json_string_value(variant), hb_json_text(planned, "dataset"),
             hb_json_integer(planned, "n_rows"), hb_json_integer(planned, "n_cols"));
    json_decref(variant);
    progress->started = hb_now();
    hb_progress_tick(progress);
}

void hb_progress_tick(const hb_progress *progress) {
    if (!progress->total || !isatty(STDERR_FILENO)) {
        return;
    }
    char bar[BAR_WIDTH + 1] = "", line[sizeof progress->label + 100];
    for (size_t i = 0; i < BAR_WIDTH; i++) {
        bar[i] = i * progress->total < progress->done * BAR_WIDTH ? '#' : '.';
    }
    snprintf(line, sizeof line, "[%s] %zu/%zu %.0f s  %s", bar, progress->done + 1, progress->total,
             hb_now() - progress->started, progress->label);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "%s%.*s", clear_line, (window.ws_col ? window.ws_col : 80) - 1, line);
}

void hb_progress_end(hb_progress *progress, const json_t *outcome) {
    if (isatty(STDERR_FILENO)) {
        fputs(clear_line, stderr);
    }
    if (!outcome) {
        return;
    }
    fprintf(stderr, "[%zu/%zu] %s: %s", ++progress->done, progress->total, progress->label,
            hb_json_text(outcome, "status"));
    if (hb_json_is(outcome, "status", "ok")) {
        fprintf(stderr, ", %.3g s\n", hb_json_number(json_object_get(outcome, "summary"), "seconds"));
    } else {
        fprintf(stderr, ": %s\n", hb_json_text(outcome, "reason"));
    }
}
