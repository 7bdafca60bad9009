"""Sentence embeddings from an ONNX model, which is data and runs no code of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heldout.schema.exceptions import HeldoutError, describe

_BATCH = 16
_TOKENS = 256
_FILES = (("tokenizer.json",), ("onnx/model.onnx", "model.onnx"))


class Embedder:
    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise HeldoutError(
                "`semantic` needs ONNX Runtime. Install heldout with its `semantic` extra."
            ) from None
        onnxruntime.disable_telemetry_events()
        try:
            vocabulary, network = (_fetch(model, names) for names in _FILES)
            self._tokenizer = _tokenizer(tokenizers, vocabulary)
            options = onnxruntime.SessionOptions()
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # slow on a busy machine
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
            self.embed(["A trial, so that the wrong kind of model is refused before the corpus is read."])
        except Exception as error:  # Three libraries, whose errors have no base in common.
            raise HeldoutError(
                f"Could not load the embedding model '{model}' ({describe(error)}). As `embedding_model`, give a "
                "Hugging Face name or a folder that has tokenizer.json and onnx/model.onnx."
            ) from None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A vector of length 1 for each text."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))  # so that little is padding
        batches = [self._batch(distinct[at : at + _BATCH]) for at in range(0, len(distinct), _BATCH)]
        rows = {text: row for row, text in enumerate(distinct)}
        return np.concatenate(batches)[[rows[text] for text in texts]]

    def _batch(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode_batch(texts)
        ids = np.array([text.ids for text in encoded], np.int64)
        mask = np.array([text.attention_mask for text in encoded], np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        names = [output.name for output in self._session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in names else names[0]
        (vectors,) = self._session.run(
            [wanted], {given.name: known[given.name] for given in self._session.get_inputs()}
        )
        if vectors.ndim == 3:
            vectors = (vectors * mask[:, :, None]).sum(axis=1)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def _tokenizer(tokenizers: Any, vocabulary: str) -> Any:
    """One that pads and truncates. Version 1.0 of the library replaced the calls for both."""
    tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
    if hasattr(tokenizer, "enable_padding"):
        tokenizer.enable_padding()
        tokenizer.enable_truncation(_TOKENS)
        return tokenizer
    tokenizer.padding, tokenizer.truncation = tokenizers.Padding(), tokenizers.Truncation(max_length=_TOKENS)
    return tokenizer.compile()


def _fetch(model: str, names: Sequence[str]) -> str:
    folder = Path(model).expanduser()
    if not folder.is_dir():
        from huggingface_hub import hf_hub_download

        return hf_hub_download(model, names[0])
    for name in names:
        if (folder / name).is_file():
            return str(folder / name)
    raise HeldoutError(f"it has no {names[0]}")
