#include "harness/workloads/program/reference.h"

#include "harness/workloads/program/format.h"

/* Gives NULL where the first program has no answer. */
static hb_status find_reference(hb_references *references, const hb_case *one, double timeout,
                                const hb_program_sample *own, const hb_program_answer **answer) {
    const hb_program_plan *plan = one->plan.program;
    hb_program_sample *first =
        hb_map_ensure(references->arena, &references->by_problem, one->problem_id, sizeof *first);
    if (first->outcome.status == HB_CASE_PENDING && hb_same(one->command, plan->reference)) {
        *first = (hb_program_sample){
            .outcome = {.status = own->outcome.status, .signature = own->outcome.signature},
            .answer = own->answer};
        hb_answer_move(references->arena, &first->answer);
    } else if (first->outcome.status == HB_CASE_PENDING && plan->reference && own->outcome.signature) {
        HB_SCOPED_ARENA(scratch);
        hb_program_plan unchecked = *plan;
        hb_case stand = *one;
        unchecked.check = NULL; /* it was filled in for this case */
        unchecked.answer_file = plan->reference_file;
        stand.command = plan->reference;
        stand.plan.program = &unchecked;
        hb_program *program;
        HB_TRY(hb_program_open(&scratch, &stand, plan->folder, &program));
        HB_TRY(hb_program_run(references->arena, references->arena, program, timeout, first));
    }
    *answer = first->outcome.signature ? &first->answer : NULL;
    return HB_OK;
}

hb_status hb_hold_to_reference(hb_arena *arena, hb_references *references, const hb_case *one, double timeout,
                               hb_program_sample *sample) {
    const hb_program_plan *plan = one->plan.program;
    hb_outcome *outcome = &sample->outcome;
    const hb_program_answer *reference = NULL;
    HB_TRY(plan->answer || plan->answer_file || hb_uses_header(one)
               ? find_reference(references, one, timeout, sample, &reference)
               : HB_OK);
    if (!outcome->signature) {
        return HB_OK;
    }
    if (!reference) {
        outcome->unchecked = true;
        HB_ADD(
            arena, outcome->warnings,
            hb_format(arena, "Answers were not checked where %s gave none to compare with.", one->baseline));
        return HB_OK;
    }
    const char *difference =
        hb_answer_difference(arena, &sample->answer, reference, hb_program_tolerance(one));
    if (difference) {
        outcome->status = HB_CASE_WRONG;
        outcome->reason = hb_format(arena, "the answer differs from that of %s%s: %s", one->baseline,
                                    hb_same(one->command, plan->reference) ? "'s first run" : "", difference);
        if (hb_uses_header(one) && hb_same(one->command, plan->reference)) {
            outcome->reason = hb_join(arena, outcome->reason, "; ",
                                      "does each run reset what the kernel updates in place?");
        }
    }
    return HB_OK;
}
