/* The `topics` generator: sparse rows like the tf-idf vectors of documents.
 *
 * A word is known by its rank in the language, and ranks follow Zipf's law. A class's topic is the same law
 * started at a rank of its own. A row mixes the language, its class's topic and one more topic. */
#include "datasets/generators/kind.h"

#include <inttypes.h>
#include <omp.h>

enum {
    USUAL_NONZEROS = 75,
    MOST_NONZEROS = 1 << 20,
    FIRST_OCTAVE = 3, /* the law starts at rank 8, as if the stop words were gone */
    STOP_WORDS = 1 << FIRST_OCTAVE,
    /* Shares are out of 65,536. */
    TOPICAL_SHARE = 19661,   /* 30% of the words come from a topic */
    LEAST_OWN_SHARE = 27525, /* and from 42% to all of those from the row's own class */
};

/* A prime above any number of columns, so multiplying by it shuffles them. */
static const uint64_t scatter = 2654435761;

/* The words of one row. Two levels of bits list them by rising column without a sort. */
typedef struct {
    struct {
        uint8_t count, rarity;
    } * words;
    uint64_t *present, *blocks; /* a bit for each column, and one for each 64 columns */
} word_bag;

static int octave_of(uint32_t rank) {
    return 31 - __builtin_clz(rank + STOP_WORDS);
}

static uint32_t below(uint32_t word, uint64_t limit) {
    return (uint32_t)(word * limit >> 32);
}

/* Word 0 sets the row's length, word 1 its second topic, and word 2 its own topic's share. */
static hb_random plan_row(const hb_generator_settings *settings, hb_row_key key) {
    return hb_draw_for_row(settings, key, 0);
}

static int64_t row_length(const hb_generator_settings *settings, hb_random plan) {
    const int64_t reach = settings->nonzeros / 2;
    return settings->nonzeros - reach + below(plan.words[0], 2 * reach + 1);
}

/* Returns whether the word is new to the bag. */
static bool add_word(word_bag *bag, uint32_t rank, uint32_t cols) {
    const uint32_t column = (uint32_t)(rank * scatter % cols), count = bag->words[column].count;
    bag->words[column].count += count < UINT8_MAX;
    bag->words[column].rarity = (uint8_t)(octave_of(rank) - 1);
    bag->present[column / 64] |= 1ULL << column % 64;
    bag->blocks[column / 4096] |= 1ULL << column / 64 % 64;
    return count == 0;
}

/* Every octave of ranks is as likely as any other, which is Zipf's law in whole numbers. */
static void fill_bag(const hb_generator_settings *settings, hb_row_key key, int32_t label, word_bag *bag) {
    const hb_random plan = plan_row(settings, key);
    const uint32_t cols = (uint32_t)settings->cols, octaves = octave_of(cols - 1) + 1 - FIRST_OCTAVE;
    const uint32_t own_share =
        TOPICAL_SHARE * (LEAST_OWN_SHARE + below(plan.words[2], 65536 - LEAST_OWN_SHARE)) >> 16;
    const int64_t other = below(plan.words[1], settings->classes);
    const uint32_t starts[] = {(uint32_t)((label + 1) * settings->cols / (settings->classes + 1)),
                               (uint32_t)((other + 1) * settings->cols / (settings->classes + 1)), 0};
    int64_t missing = row_length(settings, plan);
    for (uint32_t step = 1; missing; step++) {
        const hb_random random = hb_draw_for_row(settings, key, step);
        for (int half = 0; half < 4 && missing; half += 2) {
            const uint32_t choices = random.words[half], source = choices & 0xffff;
            const uint32_t first = STOP_WORDS << below(choices, octaves);
            const uint32_t place = first + (random.words[half + 1] & (first - 1)) - STOP_WORDS;
            const uint32_t rank = place + starts[(source >= own_share) + (source >= TOPICAL_SHARE)];
            missing -= place < cols && add_word(bag, rank < cols ? rank : rank - cols, cols);
        }
    }
}

/* A value is the root of the word's count times the logarithm of its rank, before the row is scaled. */
static void empty_bag(word_bag *bag, int64_t cols, hb_entry *entries) {
    hb_entry *next = entries;
    int64_t square = 0;
    for (int64_t block = 0; block < hb_divide_up(cols, 4096); block++) {
        for (uint64_t *groups = &bag->blocks[block]; *groups; *groups &= *groups - 1) {
            const int64_t group = block * 64 + __builtin_ctzll(*groups);
            for (uint64_t *bits = &bag->present[group]; *bits; *bits &= *bits - 1) {
                const int32_t column = (int32_t)(group * 64 + __builtin_ctzll(*bits));
                const int rarity = bag->words[column].rarity,
                          weight = bag->words[column].count * rarity * rarity;
                bag->words[column].count = 0;
                *next++ = (hb_entry){column, (float)weight};
                square += weight;
            }
        }
    }
    for (; entries < next; entries++) {
        entries->value = sqrtf(entries->value / (float)square);
    }
}

static hb_status draw(hb_arena *arena, const hb_generator_settings *settings, uint32_t stream,
                      hb_split *split) {
    int64_t *offsets;
    hb_entry *entries;
    HB_TRY(HB_NEW(arena, offsets, split->rows + 1));
    for (int64_t row = 0; row < split->rows; row++) {
        offsets[row + 1] =
            offsets[row] + row_length(settings, plan_row(settings, hb_row_key_of(settings, stream, row)));
    }
    HB_TRY(HB_NEW(arena, entries, offsets[split->rows]));

    HB_SCOPED_ARENA(scratch);
    /* A bag is as long as the vocabulary, so a thread must have enough words to draw to be worth one. */
    const int threads =
        (int)hb_min(omp_get_max_threads(), 1 + offsets[split->rows] / (split->cols + (1 << 18)));
    word_bag *bags;
    HB_TRY(HB_NEW(&scratch, bags, threads));
    for (int i = 0; i < threads; i++) {
        HB_TRY(HB_NEW(&scratch, bags[i].words, split->cols));
        HB_TRY(HB_NEW(&scratch, bags[i].present, hb_divide_up(split->cols, 64)));
        HB_TRY(
            HB_NEW(&scratch, bags[i].blocks, hb_divide_up(split->cols, 4096) + 16)); /* on lines of its own */
    }
#pragma omp parallel for num_threads(threads)
    for (int64_t row = 0; row < split->rows; row++) {
        word_bag *bag = &bags[omp_get_thread_num()];
        fill_bag(settings, hb_row_key_of(settings, stream, row), split->labels.ids[row], bag);
        empty_bag(bag, split->cols, entries + offsets[row]);
    }
    split->offsets = offsets;
    split->entries = entries;
    return HB_OK;
}

/* The longest rows have one and a half times `nonzeros`, and must find that many different words. */
static hb_status prepare(hb_generator_settings *settings, double *bytes) {
    const int64_t most = hb_min(hb_divide_up(settings->cols, 2), MOST_NONZEROS);
    settings->nonzeros = settings->nonzeros < 0 ? hb_min(USUAL_NONZEROS, most) : settings->nonzeros;
    if (settings->nonzeros < 1 || settings->nonzeros > most) {
        return HB_FAIL(HB_BAD_INPUT, "with %" PRId64 " columns, nonzeros must be from 1 to %" PRId64,
                       settings->cols, most);
    }
    *bytes = ((double)settings->rows + (double)settings->test) * (double)(settings->nonzeros + 1) *
                 sizeof(hb_entry) +
             2.25 * (double)settings->cols;
    return HB_OK;
}

const hb_generator hb_topics = {.name = "topics",
                                .own_settings = "nonzeros, ",
                                .defaults = {.cols = 47236, .classes = 2, .nonzeros = -1},
                                .most_cols = HB_MAX_SPARSE_COLUMNS,
                                .prepare = prepare,
                                .draw = draw};
