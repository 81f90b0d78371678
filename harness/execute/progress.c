#include "harness/execute/progress.h"

#include "plots/names.h"
#include "plots/render/document.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };
static const double redraw_seconds = 0.09;
static const char clear_line[] = "\r\033[K";

const char *hb_progress_label(hb_arena *arena, const hb_case *one) {
    const char *label = hb_format(arena, "%s %s", one->workload, hb_case_label(arena, NULL, one));
    if (one->plan.processes > 0) {
        label = hb_format(arena, "%s, %" PRId64 " processes", label, one->plan.processes);
    }
    label = hb_join(arena, label, ", ", one->dataset);
    return hb_join(arena, label, ", ",
                   one->plan.program
                       ? hb_case_extent(arena, one)
                       : hb_format(arena, "%" PRId64 " rows of %" PRId64, one->n_rows, one->n_cols));
}

void hb_progress_begin(hb_progress *progress, const hb_case *one) {
    progress->current = one;
    progress->started = hb_now();
    progress->drawn = 0;
    hb_progress_tick(progress);
}

void hb_progress_tick(hb_progress *progress) {
    if (!progress->total || hb_now() < progress->drawn + redraw_seconds || !isatty(STDERR_FILENO)) {
        return;
    }
    HB_SCOPED_ARENA(scratch);
    char bar[BAR_WIDTH + 1] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++) {
        bar[i] = i * progress->total < progress->done * BAR_WIDTH ? '#' : '.';
    }
    progress->drawn = hb_now();
    const char *line =
        hb_format(&scratch, "[%s] %zu/%zu %.0f s  %s", bar, progress->done + 1, progress->total,
                  progress->drawn - progress->started, hb_progress_label(&scratch, progress->current));
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fputs(clear_line, stderr);
    hb_print_text(stderr, hb_format(&scratch, "%.*s", (window.ws_col ? window.ws_col : 80) - 1, line));
}

void hb_progress_end(hb_progress *progress, const hb_case *one) {
    HB_SCOPED_ARENA(scratch);
    fputs(isatty(STDERR_FILENO) ? clear_line : "", stderr);
    if (hb_case_is(one, HB_CASE_PENDING)) {
        return;
    }
    const char *detail = hb_case_is(one, HB_CASE_OK)
                             ? hb_format(&scratch, ", %.3g s", one->outcome.seconds)
                             : hb_format(&scratch, ": %s", hb_or(one->outcome.reason, ""));
    hb_print_text(stderr, hb_format(&scratch, "[%zu/%zu] %s: %s%s", ++progress->done, progress->total,
                                    hb_progress_label(&scratch, one), hb_status_name(one), detail));
    fputc('\n', stderr);
}
