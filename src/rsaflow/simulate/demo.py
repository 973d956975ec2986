"""The demo's input files, with the planted truth beside them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rsaflow.io.files import replacing, write_text
from rsaflow.io.matrices import write_square
from rsaflow.io.nifti import write_image
from rsaflow.io.results import Row, write_cells, write_table
from rsaflow.simulate import brain
from rsaflow.simulate.brain import GRID, LOCALIZER
from rsaflow.simulate.pictures import Picture, draw_pictures

SEED = 2008
SUBJECTS, SESSIONS, RUNS = ("01", "02"), 2, 6
UNITS = {"1": 322, "2": 352}
SHORT_OF_TRIALS = ("apple_1", "guitar_2", "sailboat_2", "lamp_2")
PRIMATE_FACES = ("macaque_face", "chimp_face", "gorilla_face")
AMBIGUOUS = ("back_of_head_1", "eggplant_1")


def write_inputs(folder: Path) -> None:
    rng = np.random.default_rng(SEED)
    pictures = draw_pictures()
    ids = [picture.id for picture in pictures]
    for picture in pictures:
        with replacing(folder / "images" / f"{picture.id}.png") as partial:
            picture.image.save(partial, "PNG")
    conditions = [_condition(picture) for picture in pictures]
    face_sets = np.array([row["face_set"] for row in conditions])
    shared = brain.categorical_features(pictures, rng)
    # People take each ambiguous picture half for the other.
    ambiguous = np.flatnonzero(np.isin(ids, AMBIGUOUS))
    as_seen = shared.copy()
    as_seen[ambiguous] = shared[ambiguous].mean(axis=0)
    features = {
        "IT": shared,
        "humanIT": brain.species_features(as_seen, pictures, face_sets == "human faces", rng),
        "monkeyIT": brain.species_features(
            shared, pictures, face_sets == "monkey or ape faces", rng
        ),
        "EVC": brain.retinotopic_features(pictures),
    }
    for name, code in features.items():
        write_square(folder / "truth" / f"{name}.tsv", brain.planted_dissimilarities(code), ids)
    for animal, units in UNITS.items():
        counts = brain.spike_counts(features["monkeyIT"], ids, units, SHORT_OF_TRIALS, rng)
        write_cells(
            folder / "spikes" / f"monkey-{animal}.tsv", [("unit", "condition", "count"), *counts]
        )
    faces = np.array([picture.category.endswith("face") for picture in pictures])
    for subject in tqdm(SUBJECTS, desc="Simulating runs", unit="subject", delay=2):
        slab = brain.make_brain(features["humanIT"], features["EVC"], faces, rng)
        _write_subject(folder, subject, slab, ids, rng)
    write_text(folder / "SIMULATED.txt", "Every file in this folder is simulated.\n")
    write_table(folder / "conditions.tsv", conditions)


def _condition(picture: Picture) -> Row:
    human = picture.category == "human face"
    species = "human" if human else "monkey or ape" if picture.twin in PRIMATE_FACES else ""
    return {
        "id": picture.id,
        "image": f"images/{picture.id}.png",
        "twin": picture.twin,
        "animacy": "animate" if brain.is_animate(picture) else "inanimate",
        "category": picture.category,
        "face_set": species and f"{species} faces",
        "ambiguous": "ambiguous" if picture.id in AMBIGUOUS else "",
    }


def _write_subject(
    folder: Path, subject: str, slab: brain.Brain, ids: Sequence[str], rng: np.random.Generator
) -> None:
    for name, mask in slab.masks.items():
        # FFA and PPA are for the workflow to find.
        place = "masks" if name in ("IT", "EVC") else "truth"
        write_image(folder / place / f"sub-{subject}_{name}.nii.gz", mask, GRID, "simulated")
    subject_folder = folder / f"sub-{subject}"
    for session, run in np.ndindex(SESSIONS, RUNS):
        events = brain.rapid_events(ids, rng)
        data = brain.scan(events, ids, slab.responses, slab.baseline, brain.RAPID_VOLUMES, rng)
        brain.write_run(subject_folder / f"ses-{session + 1}_run-{run + 1}", events, *data, GRID)
    events = brain.block_events(LOCALIZER, rng)
    data = brain.scan(
        events, LOCALIZER, slab.localizer, slab.baseline, brain.LOCALIZER_VOLUMES, rng
    )
    brain.write_run(subject_folder / "localizer", events, *data, GRID)
