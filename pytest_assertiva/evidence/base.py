"""What all records share."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Building validators on first use keeps the import cheap.
    model_config = ConfigDict(defer_build=True, populate_by_name=True)
