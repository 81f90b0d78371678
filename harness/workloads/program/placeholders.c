#include "harness/workloads/program/placeholders.h"

#include "core/system/words.h"

/* Takes the next piece off a text: a placeholder's name, or else literal characters. */
static const char *next_piece(hb_arena *arena, const char **text, bool *is_name) {
    const char *start = *text;
    const bool doubled = hb_after(start, "{{") || hb_after(start, "}}");
    *is_name = *start == '{' && !doubled;
    const size_t length = doubled ? 1 : *is_name ? strcspn(start + 1, "}") : 1 + strcspn(start + 1, "{}");
    *text += doubled ? 2 : *is_name ? 1 + length + (start[1 + length] == '}') : length;
    return hb_format(arena, "%.*s", (int)length, start + *is_name);
}

void hb_placeholders_in(hb_arena *arena, const char *text, hb_texts *names) {
    while (text && *text) {
        bool is_name;
        const char *piece = next_piece(arena, &text, &is_name);
        if (is_name) {
            hb_texts_include(arena, names, piece);
        }
    }
}

hb_status hb_fill_text(hb_arena *arena, const char *text, hb_values values, const char **filled) {
    hb_texts pieces = {0};
    for (const char *rest = text; rest && *rest;) {
        bool is_name;
        const char *piece = next_piece(arena, &rest, &is_name);
        if (is_name && !hb_values_have(values, piece)) {
            return HB_FAIL(HB_BAD_INPUT, "{%s} has no value: give it one with `%s`, or write {{ for a brace",
                           piece, hb_same(piece, "data") ? "data" : "param");
        }
        HB_ADD(arena, pieces, is_name ? hb_value_typed(arena, hb_values_get(values, piece)) : piece);
    }
    *filled = text ? hb_join_all(arena, pieces, "") : NULL;
    return HB_OK;
}

hb_status hb_fill_command(hb_arena *arena, const char *command, hb_values values, const char **filled) {
    hb_texts words = {0};
    HB_TRY(command ? hb_split_words(arena, command, &words) : HB_OK);
    for (size_t i = 0; i < words.count; i++) {
        HB_TRY(hb_fill_text(arena, words.items[i], values, &words.items[i]));
    }
    *filled = command ? hb_quote_words(arena, words) : NULL;
    return HB_OK;
}
