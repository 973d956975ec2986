"""The keys of a source whose path stands for the files of several subjects."""

from pydantic import Field

from rsaflow.study.base import Section, Texts


class FileSource(Section):
    subjects: Texts = Field(default_factory=list)
    """The values of {subject} in the path; by default, those that have a file."""
    sessions: Texts = Field(default_factory=list)
    """The values of {session}, for every subject."""
    ignore: Texts = Field(default_factory=list)
    """Conditions in the files that are not to be analysed."""
