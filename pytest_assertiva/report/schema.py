"""Prints the JSON Schema of a report: `python -m pytest_assertiva.report.schema > docs/audit.schema.json`."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from pytest_assertiva.evidence.report import Report


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def report_schema() -> dict[str, Any]:
    schema = Report.model_json_schema(mode="serialization", schema_generator=_WithoutFieldTitles)
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema}


if __name__ == "__main__":
    print(json.dumps(report_schema(), indent=1))
