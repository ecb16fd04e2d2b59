"""What all records share."""

from typing import Self

from pydantic import BaseModel, ConfigDict

_set = object.__setattr__


class Record(BaseModel):
    # Building validators on first use keeps the import cheap.
    model_config = ConfigDict(defer_build=True, populate_by_name=True)

    def but(self, **changes: object) -> Self:
        """A shallow copy, unvalidated like `model_copy`, and several times as quick."""
        copy = object.__new__(type(self))
        _set(copy, "__dict__", self.__dict__ | changes)
        _set(copy, "__pydantic_fields_set__", self.__pydantic_fields_set__)
        _set(copy, "__pydantic_extra__", None)
        _set(copy, "__pydantic_private__", None)
        return copy
