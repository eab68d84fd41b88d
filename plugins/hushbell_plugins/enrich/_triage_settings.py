"""The settings of `triage`, which can be read without its libraries."""

import re
from importlib.util import find_spec
from typing import Self

from pydantic import Field, model_validator

from hushbell import EnricherSettings, Reason, SettingsPath, Severity

MODEL = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
MOST_MARKS = 5000


class TriageSettings(EnricherSettings):
    model: str = MODEL
    folder: SettingsPath | None = None
    min_examples: int = Field(default=3, ge=1)
    min_similarity: float = Field(default=0.85, gt=0, lt=1)
    real_similarity: float = Field(default=0.7, gt=0, lt=1)
    max_severity: Severity = Severity.ERROR
    lower_to: Severity = Severity.INFO

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?", self.model):
            raise ValueError(
                Reason('model is a name on the hub, "owner/name" or "owner/name@revision"; for files, use folder')
            )
        if self.real_similarity > self.min_similarity:
            raise ValueError(Reason("real_similarity cannot be above min_similarity"))
        if self.lower_to >= self.max_severity:
            raise ValueError(Reason("lower_to must be below max_severity"))
        return self


def lacking_libraries() -> str | None:
    """What to tell the operator, if the extra is not installed."""
    missing = [name for name in ("huggingface_hub", "numpy", "onnxruntime", "tokenizers") if not find_spec(name)]
    advice = Reason(
        'triage needs %(libraries)s; in Hushbell\'s folder, run: pip install ".[triage]"', libraries=", ".join(missing)
    )
    return advice if missing else None
