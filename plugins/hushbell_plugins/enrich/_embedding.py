"""A sentence-embedding model in ONNX form, on one core."""

import re
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from hushbell import Reason, SettingsError

MOST_TOKENS = 256
_FILES = ("tokenizer.json", "onnx/model.onnx")
Vector = NDArray[np.float32]


def _in_folder(folder: Path) -> list[Path]:
    tokenizer, weights = (folder / name for name in _FILES)
    paths = [tokenizer, weights if weights.exists() else folder / weights.name]
    for path in paths:
        if not path.is_file():
            raise SettingsError("enrichers.triage.folder: %(folder)s has no %(file)s", folder=folder, file=path.name)
    return paths


def fetch(model: str) -> list[Path]:
    from huggingface_hub import hf_hub_download

    name, _, revision = model.partition("@")
    try:
        return [Path(hf_hub_download(name, file, revision=revision or None)) for file in _FILES]
    except Exception as error:
        reason = Reason(
            "enrichers.triage.model: cannot fetch %(tokenizer)s and %(weights)s of %(model)s (%(cause)s)",
            tokenizer=_FILES[0],
            weights=_FILES[1],
            model=model,
            cause=type(error).__name__,
        )
        raise SettingsError(reason) from None


class Embedder:
    def __init__(self, model: str, folder: Path | None) -> None:
        tokenizer, weights = _in_folder(folder) if folder else fetch(model)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self._unknown = {self._tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
            self.size = len(self.embed("test")[0])
        except Exception as error:  # both libraries raise plain exceptions
            raise SettingsError(
                "enrichers.triage: cannot load the model %(model)s: %(cause)s", model=folder or model, cause=error
            ) from None

    def embed(self, text: str) -> tuple[Vector, bool]:
        """A unit vector, and whether the model read all of the text.

        Texts that differ only past the cut, or in words that the model does not know, get the same vector.
        """
        encoding = self._tokenizer.encode(text, padding=None, truncation=Truncation(max_length=MOST_TOKENS))
        given = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        tokens = self._session.run(None, {name: np.array([given[name]], np.int64) for name in self._inputs})[0][0]
        vector = np.atleast_2d(tokens).mean(axis=0)
        without_emoji = re.sub(r"\W+", " ", text)
        words = self._tokenizer.encode(without_emoji, padding=None, truncation=None)
        read = len(encoding) < MOST_TOKENS and self._unknown.isdisjoint(words.ids)
        return (vector / np.linalg.norm(vector)).astype(np.float32), read
