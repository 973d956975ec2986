"""A model comparison's scores → their maps over an atlas."""

from rsaflow.analyses.parcels.analysis import Parcels
from rsaflow.analyses.parcels.mapping import MapParcels
from rsaflow.io.paths import each_hemisphere

for number, step in enumerate(plan.part(Parcels).steps(), 1):
    painting = wiring.jobs(MapParcels, step.key)


    rule:
        name:
            f"map_parcels_{number}"
        input:
            scores=painting.results,
            atlas_and_grid=painting.files,
            common=wiring.common,
        output:
            **painting.tables,
            maps=each_hemisphere(file for one in step.maps for file in one.files.values()),
        params:
            job=painting.params,
        resources:
            **painting.resources,
        log:
            painting.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
