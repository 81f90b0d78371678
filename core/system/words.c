#include "core/system/words.h"

#include <ctype.h>

/* Copies one word to `out`, and moves *text past it. False if it leaves a quote open. */
static bool copy_word(const char **text, char *out) {
    char quote = 0;
    while (**text && (quote || !isspace((unsigned char)**text))) {
        const char byte = *(*text)++;
        if (byte == '\\' && **text && (!quote || (quote == '"' && strchr("\"\\$`", **text)))) {
            *out++ = *(*text)++;
        } else if (byte == quote) {
            quote = 0;
        } else if (!quote && (byte == '\'' || byte == '"')) {
            quote = byte;
        } else {
            *out++ = byte;
        }
    }
    *out = '\0';
    return !quote;
}

hb_status hb_split_words(hb_arena *arena, const char *command, hb_texts *words) {
    char *word = hb_copy_text(arena, command);
    *words = (hb_texts){0};
    for (const char *text = command; *(text += strspn(text, " \t\n\v\f\r")); word += strlen(word) + 1) {
        if (!copy_word(&text, word)) {
            return HB_FAIL(HB_BAD_INPUT, "the command leaves a quote open: %s", command);
        }
        HB_ADD(arena, *words, word);
    }
    return words->count ? HB_OK : HB_FAIL(HB_BAD_INPUT, "the command names no program");
}

static const char *fill(hb_arena *arena, const char *word, hb_values values) {
    hb_texts pieces = {0};
    for (const char *brace; (brace = strchr(word, '{'));) {
        const int length = (int)strcspn(brace, "}");
        const hb_value value = hb_values_get(values, hb_format(arena, "%.*s", length - 1, brace + 1));
        const bool known = brace[length] && value.kind != HB_VALUE_NULL;
        HB_ADD(arena, pieces, hb_format(arena, "%.*s", (int)(brace - word), word));
        HB_ADD(arena, pieces, known ? hb_value_typed(arena, value) : "{");
        word = brace + (known ? length : 0) + 1;
    }
    HB_ADD(arena, pieces, word);
    return hb_join_all(arena, pieces, "");
}

hb_status hb_split_and_fill(hb_arena *arena, const char *command, hb_values values, hb_texts *words) {
    HB_TRY(hb_split_words(arena, command, words));
    for (size_t i = 0; i < words->count; i++) {
        words->items[i] = fill(arena, words->items[i], values);
    }
    return HB_OK;
}

const char *hb_quote_words(hb_arena *arena, hb_texts words) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    hb_texts quoted = {0};
    HB_EACH (word, words) {
        const char *start = "'";
        const bool bare = *word && strspn(word, plain) == strlen(word);
        for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
            start = hb_format(arena, "%s%.*s'\\''", start, (int)(quote - word), word);
        }
        HB_ADD(arena, quoted, bare ? word : hb_format(arena, "%s%s'", start, word));
    }
    return hb_join_all(arena, quoted, " ");
}
