"""Recordings → their stack over time → each model's time course."""

from rsaflow.analyses.time_course.analysis import TimeCourses
from rsaflow.analyses.time_course.generalisation import GeneraliseOverTime
from rsaflow.analyses.time_course.testing import TestTimeCourse

courses = plan.part(TimeCourses)

# Rules for each time course, since its source decides which step measures it.
for name, course in courses.courses.items():
    windowing = wiring.jobs(type(course.measuring), f"time/{name}")
    testing = wiring.jobs(TestTimeCourse, name)


    rule:
        name:
            f"measure_windows_{name}"
        input:
            recordings=windowing.files,
            common=wiring.common,
        output:
            stack=plan.stack_file(windowing.key),
            **windowing.tables,
        params:
            job=windowing.params,
        resources:
            **windowing.resources,
        log:
            windowing.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


    rule:
        name:
            f"test_time_course_{name}"
        input:
            windows=plan.stack_file(windowing.key),
            times=windowing.tables["windows"],
            notes=windowing.tables["window_notes"],
            stacks=testing.stacks,
            common=wiring.common,
        output:
            **testing.tables,
            rdms=courses.rdms_file(name),
            snapshots=courses.snapshots_file(name),
        params:
            job=testing.params,
        resources:
            **testing.resources,
        log:
            testing.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


    if (generalising := wiring.jobs(GeneraliseOverTime, name)).steps:


        rule:
            name:
                f"generalise_over_time_{name}"
            input:
                windows=plan.stack_file(windowing.key),
                times=windowing.tables["windows"],
                common=wiring.common,
            output:
                **generalising.tables,
            params:
                job=generalising.params,
            threads: generalising.threads
            resources:
                **generalising.resources,
            log:
                generalising.log,
            conda:
                ENVIRONMENT
            script:
                RUN_JOB
