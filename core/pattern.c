#include "core/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct hb_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

static void release(void *item) {
    hb_pattern *pattern = item;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
}

static const char *describe(hb_arena *arena, int error) {
    enum { ROOM = 200 };
    char *text = hb_allocate(arena, ROOM, 1);
    pcre2_get_error_message(error, (PCRE2_UCHAR *)text, ROOM);
    return text;
}

hb_status hb_pattern_compile(hb_arena *arena, const char *text, hb_pattern **pattern) {
    int error;
    PCRE2_SIZE offset;
    /* With ANYCRLF, $ also matches before the \r that some programs end their lines with. */
    const char *whole = hb_format(arena, "(*ANYCRLF)%s", text);
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)whole, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE, &error, &offset, NULL);
    if (!code) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is no pattern: %s, at character %zu", text, describe(arena, error),
                       offset - (strlen(whole) - strlen(text)));
    }
    *pattern = HB_MAKE(arena, hb_pattern, code, pcre2_match_data_create_from_pattern(code, NULL));
    return hb_arena_own(arena, *pattern, release);
}

int hb_pattern_groups(const hb_pattern *pattern) {
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return (int)count;
}

hb_status hb_pattern_find(hb_arena *arena, const hb_pattern *pattern, const char *bytes, size_t size,
                          size_t most, hb_texts *found) {
    *found = (hb_texts){0};
    for (size_t start = 0; start <= size && found->count < most;) {
        const int count = pcre2_match(pattern->code, (PCRE2_SPTR)bytes, size, start, 0, pattern->match, NULL);
        if (count < 0) {
            return count == PCRE2_ERROR_NOMATCH
                       ? HB_OK
                       : HB_FAIL(HB_FAILED, "a pattern could not be matched: %s", describe(arena, count));
        }
        const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(pattern->match);
        for (const PCRE2_SIZE *span = spans + (count > 1 ? 2 : 0); span < spans + 2 * (size_t)count;
             span += 2) {
            if (span[0] != PCRE2_UNSET) {
                HB_ADD(arena, *found, hb_format(arena, "%.*s", (int)(span[1] - span[0]), bytes + span[0]));
            }
        }
        start = spans[1] > start ? spans[1] : start + 1;
    }
    return HB_OK;
}
