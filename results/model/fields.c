/* The name of every field of the model in JSON and in the database. A field that the database has no column
 * for is kept in its table's `extra` column, so only one that SQL must see needs a migration. */
#include "results/model/record.h"

/* Left as it is, so that related fields can share a line. */
/* clang-format off */
#define REQUIRED .flags = HB_REQUIRED
#define OPTIONAL .flags = HB_OPTIONAL
#define FIELD(...) HB_FIELD(__VA_ARGS__, )
#define CHOICE(member, names, ...) HB_FIELD_OF(HB_FIELD_CHOICE, #member, member, .choices = (names), __VA_ARGS__)
#define NESTED(kind, member, of, ...) HB_FIELD_OF(HB_FIELD_##kind, #member, member, .type = &of##_type, __VA_ARGS__)
#define TYPE(noun, ...) {noun, sizeof(RECORD), (const hb_field[]){__VA_ARGS__, {0}}, offsetof(RECORD, extra)}

#define RECORD hb_energy_record
const hb_record_type hb_energy_record_type = TYPE("energy reading",
    FIELD(source, REQUIRED), FIELD(covers, REQUIRED), FIELD(machine_id), FIELD(hostname), FIELD(device),
    FIELD(joules, REQUIRED), FIELD(idle_watts));
#undef RECORD

#define RECORD hb_sample_record
const hb_record_type hb_sample_record_type = TYPE("timing",
    FIELD(process), FIELD(seconds, REQUIRED), FIELD(compute_seconds), FIELD(phase_seconds), FIELD(rank_seconds),
    FIELD(metrics, OPTIONAL), NESTED(RECORDS, energy, hb_energy_record, OPTIONAL));
#undef RECORD

#define RECORD hb_phase_record
const hb_record_type hb_phase_record_type = TYPE("phase",
    FIELD(name, REQUIRED), FIELD(seconds), FIELD(operations), FIELD(bytes), FIELD(arithmetic));
#undef RECORD

#define RECORD hb_metric_record
const hb_record_type hb_metric_record_type = TYPE("metric",
    FIELD(name, REQUIRED), FIELD(unit), FIELD(value), FIELD(low), FIELD(high));
#undef RECORD

#define RECORD hb_rank_record
const hb_record_type hb_rank_record_type = TYPE("rank",
    FIELD(rank, REQUIRED), FIELD(machine_id), FIELD(hostname), FIELD(device), FIELD(seconds),
    FIELD(peak_host_bytes), FIELD(peak_device_bytes));
#undef RECORD

#define RECORD hb_span_record
const hb_record_type hb_span_record_type = TYPE("span",
    FIELD(rank), FIELD(phase, REQUIRED), FIELD(stage, REQUIRED), FIELD(tile, REQUIRED), FIELD(start, REQUIRED),
    FIELD(end, REQUIRED));
#undef RECORD

#define RECORD hb_signature
static const hb_record_type hb_signature_type = {"signature", sizeof(RECORD),
    (const hb_field[]){FIELD(hash), FIELD(value), FIELD(tolerance), {0}}, 0};
#undef RECORD

#define RECORD hb_source
const hb_record_type hb_source_type = {"source", sizeof(RECORD), (const hb_field[]){
    FIELD(data, OPTIONAL), FIELD(cols, OPTIONAL), FIELD(default_rows, OPTIONAL),
    HB_FIELD_AS("last-column", last_column, ), {0}}, offsetof(RECORD, options)};
#undef RECORD

#define RECORD hb_opencl_plan
const hb_record_type hb_opencl_plan_type = TYPE("opencl",
    FIELD(platform), FIELD(device), FIELD(binary, OPTIONAL), FIELD(kind), FIELD(driver));
#undef RECORD

#define RECORD hb_program_plan
static const hb_record_type hb_program_plan_type = TYPE("program",
    FIELD(folder, REQUIRED), FIELD(time, OPTIONAL), HB_FIELD_AS("time-unit", time_unit, OPTIONAL),
    FIELD(metrics, OPTIONAL), FIELD(expect, OPTIONAL), FIELD(reject, OPTIONAL), FIELD(answer, OPTIONAL),
    HB_FIELD_AS("answer-file", answer_file, OPTIONAL), FIELD(check, OPTIONAL), FIELD(reference, OPTIONAL),
    HB_FIELD_AS("reference-file", reference_file, OPTIONAL), FIELD(gpu, OPTIONAL),
    HB_FIELD_AS("only-gpu", only_gpu, OPTIONAL), FIELD(format, OPTIONAL), FIELD(params, OPTIONAL),
    FIELD(together, OPTIONAL), HB_FIELD_AS("has-work", has_work, OPTIONAL));
#undef RECORD

#define RECORD hb_plan
static const hb_record_type hb_plan_type = TYPE("plan",
    FIELD(experiments), NESTED(RECORD, program, hb_program_plan, OPTIONAL),
    HB_FIELD_AS("given-params", given_params, OPTIONAL),
    NESTED(EMBEDDED, source, hb_source, OPTIONAL), FIELD(rows, OPTIONAL), FIELD(normalize, OPTIONAL),
    FIELD(sparse, OPTIONAL), FIELD(guessed, OPTIONAL),
    FIELD(gpu, OPTIONAL), FIELD(sim, OPTIONAL), FIELD(launcher, OPTIONAL),
    NESTED(RECORD, opencl, hb_opencl_plan, OPTIONAL),
    FIELD(reps, OPTIONAL), FIELD(processes, OPTIONAL), FIELD(timeout, OPTIONAL), FIELD(tolerance, OPTIONAL),
    HB_FIELD_AS("sampling-time", sampling_time, OPTIONAL), HB_FIELD_AS("warm-up-limit", warm_up_limit, OPTIONAL),
    HB_FIELD_AS("cpu-watts", cpu_watts, OPTIONAL), HB_FIELD_AS("power-sensor", power_sensor, OPTIONAL),
    FIELD(metered), FIELD(metered_once, OPTIONAL), FIELD(paper, OPTIONAL), FIELD(repeats, OPTIONAL));
#undef RECORD

#define RECORD hb_case
#define OUTCOME(member, ...) HB_FIELD_AS(#member, outcome.member, __VA_ARGS__)
#define OUTCOME_OF(kind, member, ...) HB_FIELD_OF(HB_FIELD_##kind, #member, outcome.member, __VA_ARGS__)
#define DERIVED(member) HB_FIELD_AS(#member, derived.member, .flags = HB_DERIVED)
const hb_record_type hb_case_type = TYPE("case",
    FIELD(run_id), FIELD(case_id), FIELD(problem_id), HB_FIELD_AS("algorithm", workload, REQUIRED),
    FIELD(dataset, REQUIRED), FIELD(data_hash), FIELD(n_rows), FIELD(n_cols), FIELD(seed), FIELD(params),
    FIELD(variant, REQUIRED), HB_FIELD_AS("contender", command, ), FIELD(threads), FIELD(ranks),
    OUTCOME(machine_id, ), FIELD(device), FIELD(device_memory), NESTED(EMBEDDED, plan, hb_plan, ),
    OUTCOME_OF(CHOICE, status, .choices = hb_case_status_names, REQUIRED), OUTCOME(reason, ),
    OUTCOME(finished_at, ), OUTCOME(error, ), OUTCOME(checked_rows, ),
    OUTCOME_OF(RECORD, signature, .type = &hb_signature_type), OUTCOME(summary, .flags = HB_NULLABLE), OUTCOME(warnings, ),
    OUTCOME(setup_seconds, ), OUTCOME(seconds_at_least, ), OUTCOME(samples, ), OUTCOME(processes, ),
    OUTCOME_OF(CHOICE, interval_kind, .choices = hb_interval_names), OUTCOME(seconds, ), OUTCOME(seconds_low, ),
    OUTCOME(seconds_high, ), OUTCOME(seconds_min, ), OUTCOME(seconds_max, ), OUTCOME(compute_seconds, ),
    FIELD(baseline, OPTIONAL), FIELD(code_commit, OPTIONAL), OUTCOME(disturbed, OPTIONAL),
    OUTCOME(unchecked, OPTIONAL), OUTCOME(given_phase, OPTIONAL),
    DERIVED(hardware_id), DERIVED(verified), DERIVED(peak_host_bytes), DERIVED(baseline_case_id),
    DERIVED(baseline_seconds), DERIVED(speedup), DERIVED(speedup_low), DERIVED(speedup_high),
    DERIVED(speedup_is_lower_bound), DERIVED(gpu_joules), DERIVED(cpu_joules), DERIVED(joules),
    DERIVED(energy_source), DERIVED(baseline_samples),
    FIELD(revision, OPTIONAL), FIELD(tuning, OPTIONAL), FIELD(code_id, OPTIONAL),
    OUTCOME(answer_hash, OPTIONAL), OUTCOME(out_of_memory, OPTIONAL),
    OUTCOME_OF(RECORDS, timings, .type = &hb_sample_record_type),
    OUTCOME_OF(RECORDS, phases, .type = &hb_phase_record_type),
    OUTCOME_OF(RECORDS, per_rank, .type = &hb_rank_record_type),
    OUTCOME_OF(RECORDS, spans, .type = &hb_span_record_type),
    OUTCOME_OF(RECORDS, energy, .type = &hb_energy_record_type),
    OUTCOME_OF(RECORDS, metrics, .type = &hb_metric_record_type));
#undef RECORD

#define RECORD hb_needs
static const hb_record_type hb_needs_type = TYPE("needs",
    FIELD(hosts, OPTIONAL), FIELD(cores, OPTIONAL), FIELD(fpga, OPTIONAL));
#undef RECORD

#define RECORD hb_claim
const hb_record_type hb_claim_type = TYPE("claim",
    FIELD(id, REQUIRED), FIELD(line), FIELD(says, OPTIONAL), CHOICE(measure, hb_measure_names, OPTIONAL),
    FIELD(threshold, OPTIONAL), CHOICE(at, hb_at_names, OPTIONAL), FIELD(experiment, OPTIONAL),
    FIELD(subject, OPTIONAL), FIELD(baseline, OPTIONAL), FIELD(phase, OPTIONAL), FIELD(metric, OPTIONAL),
    NESTED(EMBEDDED, needs, hb_needs, OPTIONAL), FIELD(processes, OPTIONAL), FIELD(differs, OPTIONAL),
    FIELD(claimed, OPTIONAL), HB_FIELD_AS("subject-seconds", subject_seconds, OPTIONAL), FIELD(hardware, OPTIONAL),
    FIELD(substitutes, OPTIONAL));
#undef RECORD

#define RECORD hb_paper_figure
const hb_record_type hb_paper_figure_type = TYPE("figure",
    FIELD(id, REQUIRED), FIELD(line), FIELD(title, OPTIONAL), FIELD(kind, OPTIONAL), FIELD(experiment, OPTIONAL),
    HB_FIELD_OF(HB_FIELD_ARRAY, "show", show, OPTIONAL), FIELD(baseline, OPTIONAL), FIELD(along, OPTIONAL),
    CHOICE(at, hb_at_names, OPTIONAL), FIELD(phase, OPTIONAL), FIELD(claim, OPTIONAL),
    FIELD(metric, OPTIONAL), HB_FIELD_AS("note", notes, OPTIONAL));
#undef RECORD

#define RECORD hb_paper
const hb_record_type hb_paper_type = TYPE("paper",
    FIELD(name, REQUIRED), FIELD(file), FIELD(title, OPTIONAL), FIELD(citation, OPTIONAL), FIELD(note, OPTIONAL),
    FIELD(scale), FIELD(differs, OPTIONAL), FIELD(hardware, OPTIONAL), FIELD(substitutes, OPTIONAL),
    NESTED(RECORDS, claims, hb_claim, ), NESTED(RECORDS, figures, hb_paper_figure, ));
#undef RECORD

#define RECORD hb_cpu_record
static const hb_record_type hb_cpu_record_type = TYPE("cpu",
    FIELD(model), FIELD(family), FIELD(part), FIELD(architecture), FIELD(vectors), FIELD(packages), FIELD(cores),
    FIELD(threads), FIELD(numa_nodes), FIELD(usable_cores), FIELD(governor, OPTIONAL),
    FIELD(max_clock_mhz, OPTIONAL), FIELD(usable_numa_nodes, OPTIONAL));
#undef RECORD

#define RECORD hb_gpu_record
const hb_record_type hb_gpu_record_type = TYPE("gpu",
    FIELD(index), FIELD(name), FIELD(uuid), FIELD(pci_id), FIELD(memory_bytes), FIELD(compute_capability),
    FIELD(multiprocessors), FIELD(driver), FIELD(pcie_generation, OPTIONAL), FIELD(pcie_width, OPTIONAL),
    FIELD(max_clock_mhz, OPTIONAL), FIELD(memory_clock_mhz, OPTIONAL), FIELD(locked_clock_mhz, OPTIONAL),
    FIELD(power_limit_watts, OPTIONAL), FIELD(ecc, OPTIONAL), FIELD(mig, OPTIONAL), FIELD(numa_placement, OPTIONAL));
#undef RECORD

#define RECORD hb_rates
const hb_record_type hb_rates_type = TYPE("rates",
    FIELD(threads, OPTIONAL), FIELD(index, OPTIONAL), FIELD(float64), FIELD(float32), FIELD(tf32),
    FIELD(float16, OPTIONAL), FIELD(memory), FIELD(upload_locked, OPTIONAL), FIELD(download_locked, OPTIONAL),
    FIELD(upload_pageable, OPTIONAL), FIELD(download_pageable, OPTIONAL));
#undef RECORD

#define RECORD hb_ceilings
const hb_record_type hb_ceilings_type = TYPE("ceilings",
    NESTED(RECORD, cpu, hb_rates, ), NESTED(RECORDS, gpus, hb_rates, ));
#undef RECORD

#define RECORD hb_host
const hb_record_type hb_host_type = TYPE("host",
    FIELD(machine_id, REQUIRED), FIELD(hardware_id, REQUIRED), FIELD(hostname),
    NESTED(RECORD, ceilings, hb_ceilings, ), NESTED(EMBEDDED, cpu, hb_cpu_record, ),
    NESTED(RECORDS, gpus, hb_gpu_record, ), FIELD(kernel), FIELD(memory_bytes), FIELD(os));
#undef RECORD

#define RECORD hb_build
const hb_record_type hb_build_type = TYPE("build",
    FIELD(version), FIELD(git_commit), FIELD(build_id), FIELD(build_type), FIELD(optimised), FIELD(sanitizers),
    FIELD(compilers), FIELD(cuda_architectures, OPTIONAL), FIELD(libraries), FIELD(blas_kernel));
#undef RECORD

#define RECORD hb_run_plan
static const hb_record_type hb_run_plan_type = TYPE("plan",
    FIELD(suite), FIELD(options), FIELD(scale, OPTIONAL), FIELD(out, OPTIONAL),
    NESTED(RECORDS, papers, hb_paper, OPTIONAL), FIELD(score_version, OPTIONAL));
#undef RECORD

#define RECORD hb_run_record
const hb_record_type hb_run_record_type = TYPE("run",
    FIELD(run_id, REQUIRED), FIELD(started_at, REQUIRED), FIELD(tag), FIELD(version), FIELD(git_commit),
    FIELD(command), FIELD(directory), NESTED(RECORD, build, hb_build, ), FIELD(libraries),
    NESTED(EMBEDDED, plan, hb_run_plan, ), FIELD(warnings), FIELD(calibration, OPTIONAL),
    NESTED(RECORDS, hosts, hb_host, ), NESTED(RECORDS, cases, hb_case, ));
#undef RECORD
/* clang-format on */
