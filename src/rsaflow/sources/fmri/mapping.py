"""The jobs that fit every voxel: realignment, the maps that choose voxels, and a session's maps."""

from rsaflow.distances.noise import white_noise_rdm
from rsaflow.errors import about
from rsaflow.io.matrices import write_square
from rsaflow.io.nifti import write_image
from rsaflow.io.results import write_cells
from rsaflow.sources.fmri import quality, realign
from rsaflow.sources.fmri.readers.sidecars import read_sidecars, read_timing
from rsaflow.sources.fmri.session import load_session
from rsaflow.sources.fmri.settings import Fitting, Localizing, Realigning, Runs
from rsaflow.workflow.runtime import Running


def realign_run(job: Running, settings: Realigning) -> None:
    """One raw run, moved onto its session's first volume, and its six motion parameters."""
    bold, sidecars = settings.run["bold"], settings.run["sidecars"]
    timing = read_timing(bold, sidecars, settings.tr_s)
    fields = {"StartTime": timing.start} | read_sidecars(sidecars)
    realign.realign_run(
        bold, settings.reference, timing.tr, fields, **job.output, description=job.mark
    )


def map_responsiveness(job: Running, runs: Runs) -> None:
    """The t map of the mean response in the selection runs."""
    with about(runs.member.label):
        session = load_session(runs.runs, job.conditions.ids, runs.model)
        (scores,) = session.t_maps(session.mean_of(session.ids)[None])
    write_image(job.output.map, scores, session.grid, job.mark)
    job.write_table(
        job.output.conditions, quality.trial_rows(session, runs.member.label, "selection")
    )


def fit_localizer(job: Running, settings: Localizing) -> None:
    """For each ROI that has a contrast, the t map of one localizer condition minus another."""
    label = settings.runs.member.label
    with about(f"localizer of {label}"):
        session = load_session(settings.runs.runs, None, settings.runs.model)
        fit = session.fit()
        for (roi, (plus, minus)), file in zip(
            settings.contrasts.items(), job.output.maps, strict=True
        ):
            weights = session.mean_of([plus]) - session.mean_of([minus])
            write_image(file, fit.t_maps(weights[None])[0], session.grid, job.mark)
            job.note(session.notes, roi, label)


def map_session(job: Running, settings: Fitting) -> None:
    """Each condition's map from each set of runs, and the session's quality control."""
    label, output = settings.runs.member.label, job.output
    with about(label):
        session = load_session(settings.runs.runs, job.conditions.ids, settings.runs.model)
        parts = {name: session.part(name) for name in settings.parts}
        trials = quality.trial_rows(session.part("selection"), label, "selection") if parts else []
        for at, (name, part) in enumerate(parts.items()):
            write_image(output.maps[at], part.patterns(), session.grid, job.mark)
            for files, squared in ((output.imprints, False), (output.squared_imprints, True)):
                write_square(files[at], white_noise_rdm(part.model.covariance, squared), part.ids)
            rows = quality.trial_rows(part, label, name)
            job.write_table(output.conditions[at], rows)
            trials += rows
        analysed = parts.get("analysed", session)
        mean, shifts = quality.scan_runs(session)
        runs, design = list(quality.run_rows(session)), list(quality.design_rows(analysed))
    write_image(output.mean, mean, session.grid, job.mark)
    write_cells(output.matrix, quality.first_design(analysed))
    motion = list(quality.volume_rows(session))
    for table, rows in {
        "onset_shifts": shifts,
        "runs": runs,
        "design": design,
        "motion": motion,
    }.items():
        job.write_rows(table, ({"member": label, **row} for row in rows))
    job.write_rows("trials", trials)
    job.write_rows("cautions", quality.cautions(label, shifts, runs, design))
    job.note(session.notes, "fmri", label)
