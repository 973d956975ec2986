"""Recordings → their stack over time → each model's time course."""

from rsaflow.analyses.time_course.analysis import TimeCourses

WINDOWS = f"{OUT}/work/measure_windows/{{course}}"


rule measure_windows:
    input:
        recordings=wiring.files(schedule.tasks["measure_windows"]),
        common=wiring.common,
    output:
        stack=f"{WINDOWS}/stack.h5",
        notes=f"{WINDOWS}/notes.tsv",
        exclusions=f"{WINDOWS}/exclusions.tsv",
    params:
        job=wiring.params(schedule.tasks["measure_windows"]),
    resources:
        **wiring.resources(schedule.tasks["measure_windows"]),
    log:
        wiring.log(schedule.tasks["measure_windows"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule test_time_course:
    input:
        windows=rules.measure_windows.output.stack,
        notes=rules.measure_windows.output.notes,
        stacks=wiring.stacks(schedule.tasks["test_time_course"]),
        common=wiring.common,
    output:
        **wiring.tables(schedule.tasks["test_time_course"]),
        rdms=plan.part(TimeCourses).rdms_file("{course}"),
    params:
        job=wiring.params(schedule.tasks["test_time_course"]),
    resources:
        **wiring.resources(schedule.tasks["test_time_course"]),
    log:
        wiring.log(schedule.tasks["test_time_course"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
