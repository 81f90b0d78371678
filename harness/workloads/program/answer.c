#include "harness/workloads/program/answer.h"

#include "core/files.h"
#include "core/fingerprint.h"
#include "datasets/formats/npy.h"
#include "results/statistics/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const char separators[] = " \t\r\n,;[]()";

/* Appends a text's numbers. False, with none appended, if it holds anything else. */
static bool add_numbers(hb_arena *arena, const char *text, hb_reals *numbers) {
    const size_t before = numbers->count;
    while (*(text += strspn(text, separators))) {
        char *end;
        const double number = strtod(text, &end);
        if (end == text || !strchr(separators, *end)) {
            numbers->count = before;
            return false;
        }
        HB_ADD(arena, *numbers, number);
        text = end;
    }
    return numbers->count > before;
}

static hb_status check_finite(const hb_program_answer *answer) {
    for (size_t i = 0; i < answer->numbers.count; i++) {
        if (!isfinite(answer->numbers.items[i])) {
            return HB_FAIL(HB_BAD_INPUT, "number %zu of the answer is %g", i + 1, answer->numbers.items[i]);
        }
    }
    return HB_OK;
}

static void add_hash(hb_program_answer *answer, const char *fingerprint) {
    answer->hash = (answer->hash * 31 + strtoull(fingerprint, NULL, 16)) | 1;
}

/* A match that is no number, such as a checksum, must be equal to the letter. So must a whole number that
 * float64 cannot hold. */
hb_status hb_answer_add_printed(hb_arena *arena, hb_texts matches, hb_program_answer *answer) {
    enum { EXACT_DIGITS = 15 };
    HB_EACH (match, matches) {
        const size_t length = strlen(match);
        const bool digest = length > EXACT_DIGITS && strspn(match, "0123456789abcdefABCDEF") == length;
        if (digest || !add_numbers(arena, match, &answer->numbers)) {
            add_hash(answer, hb_fingerprint(arena, match, length));
        }
    }
    answer->printed = answer->numbers.count;
    return matches.count ? check_finite(answer) : HB_FAIL(HB_BAD_INPUT, "it printed no answer");
}

static void unmap(void *item) {
    const hb_reals *numbers = item;
    munmap(numbers->items, numbers->count * sizeof(double));
}

void hb_answer_move(hb_arena *arena, hb_program_answer *answer) {
    const size_t count = answer->numbers.count, bytes = count * sizeof(double);
    if (!count) {
        return;
    }
    double *items = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (items == MAP_FAILED ||
        hb_arena_own(arena, HB_MAKE(arena, hb_reals, items, count, count), unmap) != HB_OK) {
        hb_out_of_memory();
    }
    madvise(items, bytes, MADV_DONTFORK);
    answer->numbers = (hb_reals){memcpy(items, answer->numbers.items, bytes), count, count};
}

static hb_status add_file(hb_arena *arena, const char *path, hb_program_answer *answer) {
    HB_SCOPED_ARENA(scratch);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_size) {
        return HB_FAIL(HB_BAD_INPUT, "it wrote nothing to its answer file %s", basename(path));
    }
    if (hb_same(strrchr(path, '.'), ".npy")) {
        hb_npy_array array;
        HB_TRY(hb_npy_read(&scratch, path, HB_NPY_FLOAT64, &array));
        const hb_reals before = answer->numbers;
        const size_t added = (size_t)(array.rows * array.cols), count = before.count + added;
        answer->numbers = (hb_reals){hb_allocate(arena, count + 1, sizeof(double)), count, count};
        for (size_t i = 0; i < count; i++) {
            answer->numbers.items[i] =
                i < before.count ? before.items[i] : ((const double *)array.values)[i - before.count];
        }
        return check_finite(answer);
    }
    char *text;
    size_t size;
    HB_TRY(hb_read_file(&scratch, path, &text, &size));
    if (strlen(text) == (size_t)file.st_size && add_numbers(arena, text, &answer->numbers)) {
        return check_finite(answer);
    }
    const char *fingerprint = hb_file_fingerprint(&scratch, path);
    HB_TRY(fingerprint ? HB_OK : HB_FAIL(HB_BAD_INPUT, "cannot read %s: %s", path, strerror(errno)));
    add_hash(answer, fingerprint);
    return HB_OK;
}

hb_status hb_answer_add_file(hb_arena *arena, const char *path, hb_program_answer *answer) {
    HB_SCOPED_ARENA(growing);
    const hb_status status = add_file(&growing, path, answer);
    hb_answer_move(arena, answer);
    return status;
}

/* Sums that nearly cancel differ widely for their size, so a file's numbers are measured against its median
 * magnitude where they are smaller than that. */
static double typical_magnitude(const hb_program_answer *answer) {
    HB_SCOPED_ARENA(scratch);
    hb_reals magnitudes = {0};
    for (size_t i = answer->printed; i < answer->numbers.count; i++) {
        HB_ADD(&scratch, magnitudes, fabs(answer->numbers.items[i]));
    }
    return hb_summarise(magnitudes.items, (int64_t)magnitudes.count).median;
}

const char *hb_answer_difference(hb_arena *arena, const hb_program_answer *answer,
                                 const hb_program_answer *reference, double tolerance) {
    if (answer->hash != reference->hash) {
        return "its bytes are not the same";
    }
    if (answer->numbers.count != reference->numbers.count) {
        return hb_format(arena, "it has %zu numbers, not %zu", answer->numbers.count,
                         reference->numbers.count);
    }
    double typical = NAN; /* sorting a large file is put off until it is needed */
    for (size_t i = 0; i < answer->numbers.count; i++) {
        const double own = answer->numbers.items[i], right = reference->numbers.items[i],
                     error = fabs(own - right);
        if (error <= tolerance * fabs(right)) {
            continue;
        }
        typical = isnan(typical) ? typical_magnitude(reference) : typical;
        if (i < reference->printed || !(error <= tolerance * typical)) {
            return hb_format(arena, "number %zu is %.15g, not %.15g (the tolerance is %g)", i + 1, own, right,
                             tolerance);
        }
    }
    return NULL;
}

/* The weights tell numbers in another order, or of another sign, from the right ones. */
hb_signature hb_answer_signature(const hb_program_answer *answer, double tolerance) {
    const double golden = 0.6180339887498949;
    hb_signature signature = {.hash = answer->hash + 2 * answer->numbers.count, .tolerance = 16 * tolerance};
    for (size_t i = 0; i < answer->numbers.count; i++) {
        const double number = answer->numbers.items[i];
        signature.value += (1 + golden * (double)i - (double)(int64_t)(golden * (double)i)) *
                           (number < 0 ? -0.7 * number : number) / (double)answer->numbers.count;
    }
    return signature;
}
