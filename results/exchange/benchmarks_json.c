/* Hands on JSON's bytes with null in place of NaN, -NaN, Infinity and -Infinity. */
#include "results/exchange/benchmarks.h"
#include "results/json.h"

typedef struct {
    int (*next)(void *source);
    void *source;
    const char *pending; /* bytes to give before more are read */
    char held[2];        /* the byte after a minus sign */
    bool in_string, escaped;
} filter;

static int give_null(filter *in, const char *rest_of_word) {
    while (*rest_of_word) {
        if (in->next(in->source) != *rest_of_word++) {
            return '?';
        }
    }
    in->pending = "ull";
    return 'n';
}

static int next_filtered(void *context) {
    filter *in = context;
    if (*in->pending) {
        return (unsigned char)*in->pending++;
    }
    const int byte = in->next(in->source);
    if (in->in_string || byte == '"') {
        in->in_string ^= byte == '"' && !in->escaped;
        in->escaped = byte == '\\' && !in->escaped;
        return byte;
    }
    const int letter = byte == '-' ? in->next(in->source) : byte;
    if (letter == 'N' || letter == 'I') {
        return give_null(in, letter == 'N' ? "aN" : "nfinity");
    }
    if (byte == '-' && letter > 0) {
        in->held[0] = (char)letter;
        in->pending = in->held;
    }
    return byte;
}

hb_status hb_report_json(hb_arena *arena, int (*next)(void *source), void *source, hb_value *value) {
    return hb_json_read(arena, next_filtered, &(filter){next, source, .pending = ""}, value);
}
