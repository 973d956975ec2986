"""Public files, by pinned address and hash."""

import os
import shutil
from pathlib import Path
from urllib.parse import quote

import pooch
from tqdm import tqdm

from rsaflow.errors import InputError
from rsaflow.io.files import replacing
from rsaflow.io.results import read_rows

REGISTRY = Path(__file__).with_name("registry.tsv")
SERVER = "https://raw.githubusercontent.com"


def data_folder() -> Path:
    return Path(os.environ.get("RSAFLOW_DATA") or pooch.os_cache("rsaflow")).expanduser().absolute()


def fetch(dataset: str, server: str = SERVER, registry: Path = REGISTRY) -> list[Path]:
    """The data set's files, downloading any that are not there with the right hash."""
    rows = [row for row in read_rows(registry) if row["file"].startswith(f"{dataset}/")]
    urls = {r["file"]: f"{server}/{r['repository']}/{r['commit']}/{quote(r['path'])}" for r in rows}
    hashes = {row["file"]: row["sha256"] for row in rows}
    store = pooch.Pooch(data_folder(), base_url="", registry=hashes, urls=urls)
    pooch.get_logger().setLevel("WARNING")
    files = []
    for name in tqdm(urls, desc=f"Fetching {dataset}", unit="file", delay=2):
        try:
            files.append(Path(store.fetch(name)))
        except (OSError, ValueError) as error:
            target = data_folder() / name
            state = "is damaged" if target.exists() else "is missing"
            failure = f"failed ({type(error).__name__})"
            cause = "has the wrong hash" if isinstance(error, ValueError) else failure
            raise InputError(
                f"{target} {state}, and its download {cause}. Save {urls[name]} there, or set "
                f"RSAFLOW_DATA to a folder that holds {dataset}/. The addresses and hashes of "
                f"all {len(urls)} files are in {registry}."
            ) from None
    return files


def copy_files(files: list[Path], folder: Path) -> None:
    for file in files:
        with replacing(folder / file.name) as partial:
            shutil.copyfile(file, partial)
