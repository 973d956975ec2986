"""Whether every session's runs are folds, which decides the default distance before any job."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rsaflow.errors import InputError
from rsaflow.io.files import read_text, write_text
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.observing import run_folds
from rsaflow.sources.fmri.readers.runs import Run, run_files
from rsaflow.sources.fmri.rois import split_runs
from rsaflow.sources.fmri.session import Session
from rsaflow.workflow.fingerprints import code_fingerprint, text_fingerprint


class Folds:
    """`load` gives a session, or None if its files are yet to be made.

    Every job on a cluster plans anew, so the answers are kept in `memo` for as long as the
    `settings` and the files stay the same.
    """

    def __init__(
        self,
        sessions: Mapping[Member, Sequence[Run]],
        load: Callable[[Member], Session | None],
        settings: Sequence[str],
        memo: Path,
    ) -> None:
        self._sessions, self._load, self._memo = sessions, load, memo
        files = (Path(file) for runs in sessions.values() for file in run_files(runs))
        stamps = (f"{file} {file.stat().st_ctime_ns}" for file in files if file.exists())
        parts = [*settings, repr(sessions), code_fingerprint(__name__), *stamps]
        self._state, self._known = text_fingerprint(parts), dict[str, bool]()
        with suppress(InputError, ValueError):
            self._known = json.loads(read_text(memo)).get(self._state, {})

    def __contains__(self, part: str) -> bool:
        """For a key of `split_runs`."""
        if part not in self._known:
            self._known[part] = all(self._has(member, part) for member in self._sessions)
            if self._memo.parent.is_dir():
                write_text(self._memo, json.dumps({self._state: self._known}))
        return self._known[part]

    def _has(self, member: Member, part: str) -> bool:
        if len(split_runs(self._sessions[member])[part]) < 2:
            return False
        try:  # a session that cannot be read is reported with the study's other problems
            return not (session := self._load(member)) or bool(run_folds(session.part(part)))
        except InputError:
            return False
