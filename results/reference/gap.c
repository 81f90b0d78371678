#include "results/reference/gap.h"

#include "results/compare/roofline.h"

#include <inttypes.h>

/* Sound machines of one model differ by a few percent. */
static const double least_sound_percent = 95, least_sound_rate = 0.9;

static const hb_gpu_record *gpu_of(const hb_run_record *run, const hb_case *one) {
    HB_EACH (gpu, hb_run_host(run)->gpus) {
        if (one->device && gpu->index == hb_max(one->plan.gpu, 0)) {
            return gpu;
        }
    }
    return NULL;
}

/* Virtual machines give one name to several generations of CPU, which their family and part tell apart. */
static bool is_same_model(const hb_run_record *run, const hb_score *score) {
    const hb_case *mine = score->parts.items[0].one, *theirs = score->parts.items[0].reference;
    if (mine->device) {
        const hb_gpu_record *a = gpu_of(run, mine), *b = gpu_of(score->base.run, theirs);
        return a && b && hb_same(a->name, b->name) && mine->ranks == theirs->ranks;
    }
    const hb_cpu_record *a = &hb_run_host(run)->cpu, *b = &hb_run_host(score->base.run)->cpu;
    return hb_same(a->model, b->model) && hb_same(a->family, b->family) && hb_same(a->part, b->part) &&
           mine->threads == theirs->threads;
}

/* Each algorithm weighs the same, as it does in the score. */
static const char *costliest_phase(hb_arena *arena, const hb_score *score) {
    hb_map losses = {0};
    HB_EACH (part, score->parts) {
        HB_EACH (phase, part.one->outcome.phases) {
            const hb_phase_record *theirs = hb_case_phase(part.reference, phase->name);
            double *loss = hb_map_ensure(arena, &losses, phase->name, sizeof *loss);
            *loss += (phase->seconds - (theirs ? theirs->seconds : 0)) / part.one->outcome.seconds;
        }
    }
    const char *costliest = NULL;
    double most = 0;
    HB_EACH (entry, losses) {
        if (*(double *)entry->value > most) {
            most = *(double *)entry->value;
            costliest = entry->key;
        }
    }
    return costliest;
}

/* What either run does not know is no difference. */
static void add_fact(hb_arena *arena, hb_texts *facts, const char *subject, const char *mine,
                     const char *theirs) {
    if (mine && theirs && !hb_same(mine, theirs)) {
        HB_ADD(arena, *facts, hb_format(arena, "%s %s (there %s)", subject, mine, theirs));
    }
}

static const char *amount(hb_arena *arena, const char *before, int64_t number, const char *after) {
    return number > 0 ? hb_format(arena, "%s%" PRId64 "%s", before, number, after) : NULL;
}

static const char *clock_lock(hb_arena *arena, const hb_gpu_record *gpu) {
    return hb_or(amount(arena, "locked at ", gpu->locked_clock_mhz, " MHz"),
                 gpu->max_clock_mhz > 0 ? "free" : NULL);
}

/* For the two functions below, which have `a`, `b` and `facts`. */
#define ADD_AMOUNT(subject, before, member, after)                                                           \
    add_fact(arena, facts, subject, amount(arena, before, a->member, after),                                 \
             amount(arena, before, b->member, after))

static void add_gpu_facts(hb_arena *arena, const hb_gpu_record *a, const hb_gpu_record *b, hb_texts *facts) {
    ADD_AMOUNT("the link at", "Gen", pcie_generation, "");
    ADD_AMOUNT("the link at", "x", pcie_width, "");
    add_fact(arena, facts, "the clock", clock_lock(arena, a), clock_lock(arena, b));
    ADD_AMOUNT("a top clock of", "", max_clock_mhz, " MHz");
    ADD_AMOUNT("a memory clock of", "", memory_clock_mhz, " MHz");
    ADD_AMOUNT("a power limit of", "", power_limit_watts, " W");
    ADD_AMOUNT("multiprocessors numbering", "", multiprocessors, "");
    add_fact(arena, facts, "ECC", a->ecc, b->ecc);
    add_fact(arena, facts, "MIG", a->mig, b->mig);
    add_fact(arena, facts, "the NUMA placement", a->numa_placement, b->numa_placement);
}

static void add_cpu_facts(hb_arena *arena, const hb_cpu_record *a, const hb_cpu_record *b, hb_texts *facts) {
    add_fact(arena, facts, "the governor", a->governor, b->governor);
    ADD_AMOUNT("a top CPU clock of", "", max_clock_mhz, " MHz");
    ADD_AMOUNT("usable cores numbering", "", usable_cores, "");
    ADD_AMOUNT("NUMA nodes in use numbering", "", usable_numa_nodes, "");
}

/* A virtual machine hides most settings, but a low ceiling shows what they cost. */
static void add_low_rate(hb_arena *arena, hb_texts *facts, const char *subject, double mine, double theirs) {
    if (mine < least_sound_rate * theirs) {
        HB_ADD(arena, *facts,
               hb_format(arena, "%s %.0f GB/s (there %.0f)", subject, mine / 1e9, theirs / 1e9));
    }
}

static void add_ceiling_facts(hb_arena *arena, const hb_run_record *run, const hb_score *score,
                              hb_texts *facts) {
    const hb_ceilings *a = hb_run_host(run)->ceilings, *b = hb_run_host(score->base.run)->ceilings;
    if (a && b && a->cpu && b->cpu) {
        add_low_rate(arena, facts, "the host's memory at", a->cpu->memory, b->cpu->memory);
    }
    const hb_score_part first = score->parts.items[0];
    const hb_rates *mine = hb_rates_for(run, first.one),
                   *theirs = hb_rates_for(score->base.run, first.reference);
    if (first.one->device && mine && theirs) {
        add_low_rate(arena, facts, "the bus at", mine->upload_locked, theirs->upload_locked);
        add_low_rate(arena, facts, "the GPU's memory at", mine->memory, theirs->memory);
    }
}

static hb_gap gap_of(hb_arena *arena, const hb_run_record *run, const hb_score *score) {
    const hb_score_part first = score->parts.items[0];
    const hb_gpu_record *gpu = gpu_of(run, first.one), *other = gpu_of(score->base.run, first.reference);
    hb_gap gap = {score->base, gpu ? gpu->name : hb_run_host(run)->cpu.model, score->score,
                  .falls_short = score->score.value < least_sound_percent && score->score.high < 100};
    if (gap.falls_short) {
        gap.phase = costliest_phase(arena, score);
        if (gpu && other) {
            add_gpu_facts(arena, gpu, other, &gap.facts);
        }
        if (!first.one->device && run->build && score->base.run->build) {
            add_fact(arena, &gap.facts, "the BLAS kernel", run->build->blas_kernel,
                     score->base.run->build->blas_kernel);
        }
        add_cpu_facts(arena, &hb_run_host(run)->cpu, &hb_run_host(score->base.run)->cpu, &gap.facts);
        add_ceiling_facts(arena, run, score, &gap.facts);
    }
    return gap;
}

/* Of several references of the model, the fastest shows what it can do. */
hb_gap hb_find_gap(hb_arena *arena, const hb_run_record *run, const char *variant,
                   hb_reference_list references) {
    hb_gap widest = {.percent = HB_NO_ESTIMATE};
    HB_EACH (reference, references) {
        const hb_score score = hb_score_variant(arena, run, variant, reference);
        if (!score.reason && is_same_model(run, &score) && !(score.score.value >= widest.percent.value)) {
            widest = gap_of(arena, run, &score);
        }
    }
    return widest;
}

const char *hb_gap_sentence(hb_arena *arena, hb_gap gap) {
    const char *start = hb_format(arena, "This %s is at %.0f%% of the reference %s",
                                  hb_or(gap.model, "machine"), gap.percent.value, gap.reference.name);
    const char *facts = gap.facts.count ? hb_join(arena, "with", " ", hb_join_all(arena, gap.facts, ", "))
                                        : "with no recorded setting to explain it";
    return hb_format(
        arena, "%s.",
        hb_join(arena, start, ": ", gap.falls_short ? hb_join(arena, gap.phase, ", ", facts) : NULL));
}

hb_value hb_gap_value(hb_arena *arena, const char *name, hb_gap gap) {
    return gap.reference.run ? hb_object(name, HB_VALUES(arena, hb_text("reference", gap.reference.name),
                                                         hb_real("percent", gap.percent.value),
                                                         hb_boolean("falls_short", gap.falls_short),
                                                         hb_text("phase", gap.phase),
                                                         hb_text_array(arena, "facts", gap.facts),
                                                         hb_text("says", hb_gap_sentence(arena, gap))))
                             : hb_null(name);
}
