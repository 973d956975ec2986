"""Kriegeskorte et al. 2008: the authors' 92 stimuli and their RDMs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image
from scipy.io import loadmat
from scipy.spatial.distance import squareform

from rsaflow.arrays import Floats
from rsaflow.datasets.download import fetch
from rsaflow.io.files import replacing
from rsaflow.io.matrices import write_square
from rsaflow.io.results import Row, write_table

SUPPLEMENT = "Kriegeskorte_Neuron2008_supplementalData"
CATEGORIES = {
    "human bodypart": "human body",
    "human face": "human face",
    "nonhuman bodypart": "animal body",
    "nonhuman face": "animal face",
    "natural inanimate": "natural object",
    "artificial inanimate": "artificial object",
}
AMBIGUOUS = (5, 60)  # the back of a head and the eggplant, counting from 1
# The file's HMAX is not the model of Fig. S7, which has a file of its own.
MODELS = {
    "EVA": "EVC",
    "V1": "authors_v1",
    "Silhouette": "authors_silhouette",
    "RADON": "authors_radon",
    "HMAX": "authors_hmax_other",
    "animacy": "authors_animacy",
    "FaceBodyManmadeNatobj": "authors_categories",
}


def write_inputs(folder: Path) -> None:
    files = {path.stem: loadmat(path, squeeze_me=True) for path in fetch("kriegeskorte2008")}
    conditions = list(_conditions(files[SUPPLEMENT]))
    for row, pixels in zip(conditions, files[SUPPLEMENT]["stimuli_92objs"]["image"], strict=True):
        with replacing(folder / row["image"]) as partial:
            Image.fromarray(pixels).save(partial, "PNG")
    ids = [row["id"] for row in conditions]
    for name, matrix in _rdms(files):
        write_square(folder / "rdms" / f"{name}.tsv", matrix.astype(float), ids)
    write_table(folder / "conditions.tsv", conditions)


def _conditions(supplement: dict[str, Any]) -> Iterator[Row]:
    vectors = dict(zip(supplement["categoryLabels"], supplement["categoryVectors"].T, strict=True))
    for index, category in enumerate(supplement["stimuli_92objs"]["category"]):
        has = {name for name, vector in vectors.items() if vector[index]}
        species = "human" if "human" in has else "monkey or ape" if "monkeyape" in has else ""
        yield {
            "id": str(index + 1),
            "image": f"images/{index + 1:02d}.png",
            "animacy": "animate" if "animate" in has else "inanimate",
            "category": CATEGORIES[category],
            "face_set": f"{species} faces" if species and "face" in has else "",
            "face": "face" if "face" in has else "",
            "ambiguous": "ambiguous" if index + 1 in AMBIGUOUS else "",
        }


def _rdms(files: dict[str, Any]) -> Iterator[tuple[str, Floats]]:
    yield "monkeyIT", squareform(files[SUPPLEMENT]["RDMs_mIT_hIT_fig1"]["RDM"][0])
    for session in files["92_brainRDMs"]["RDMs"].ravel():
        _, subject, number = session["name"].split(" | ")
        yield f"humanIT_sub-{subject}_ses-{number.removeprefix('Session: ')}", session["RDM"]
    for subject, judged in enumerate(files["92_behavRDMs"]["rdms_behav_92"], start=1):
        yield f"judgements_sub-{subject:02d}", judged["RDM"]
    for model in files["92_modelRDMs"]["Models"]:
        if model["name"] in MODELS:
            yield MODELS[model["name"]], model["RDM"]
    yield "authors_hmax", files["rdm92_HMAXnatImPatch"]["rdm92_HMAXnatImPatch"]
