"""Recordings → their stack over time → each model's time course."""

from rsaflow.analyses.time_course.analysis import TestTimeCourse, TimeCourses

courses = plan.part(TimeCourses)

# Rules for each time course, since its source decides which step measures it.
for name in plan.study.time_courses:
    windowing = wiring.jobs(type(courses.windows(name)), f"time/{name}")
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
            notes=windowing.tables["window_notes"],
            stacks=testing.stacks,
            common=wiring.common,
        output:
            **testing.tables,
            rdms=courses.rdms_file(name),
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
