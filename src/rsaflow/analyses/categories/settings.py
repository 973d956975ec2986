"""The figures of categories."""

from typing import Annotated, Literal

from pydantic import Field

from rsaflow.study.base import Text, Texts
from rsaflow.study.schema import ByCategory, PairSpec


class CategoryFigure(ByCategory):
    kind: Literal["category_effect", "discriminant"]
    rdms: Annotated[Texts, Field(min_length=1, max_length=100)]
    category: Text


class SetContrast(PairSpec):
    kind: Literal["set_contrast"]
    category: Text
    sets: Annotated[Texts, Field(min_length=2, max_length=2)]
    """Two of its categories: the first RDM's own, then the second's."""

    @property
    def columns(self) -> list[str]:
        return [self.category]
