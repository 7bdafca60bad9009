import json
from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def texts():
    """Draws texts of made-up words with Zipf's frequencies, in sentences of ten."""
    random = np.random.default_rng(0)
    vocabulary = ["".join(map(chr, random.integers(97, 123, random.integers(4, 9)))) for _ in range(5000)]

    def draw(count, size):
        ranks = (len(vocabulary) ** random.random((count, size))).astype(int) - 1
        return [
            " ".join(vocabulary[rank] + "." * (at % 10 == 9) for at, rank in enumerate(row)) for row in ranks
        ]

    return draw


@pytest.fixture
def write_lines(tmp_path):
    def write(name, field, values):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps({field: value}) + "\n" for value in values), encoding="utf-8")
        return path

    return write


@pytest.fixture
def planted(texts):
    """Of 60 items, the corpus has ten at each level. Item i is in document 3 i."""
    items, corpus = texts(60, 30), texts(200, 100)
    for row, item in enumerate(items[:30]):
        words = item.replace(".", "").split()
        copy = [item.upper(), " ".join(words[5:20]), " ".join(reversed(words[3:]))][row // 10]
        corpus[3 * row] += f" {copy}. {texts(1, 50)[0]}"
    levels = [level for level in ("exact", "run", "rephrased") for _ in range(10)] + [None] * 30
    return SimpleNamespace(items=items, corpus=corpus, levels=levels)


@pytest.fixture(scope="session")
def embedding_model():
    pytest.importorskip("onnxruntime")
    hub, name = pytest.importorskip("huggingface_hub"), "Xenova/all-MiniLM-L6-v2"
    try:
        hub.hf_hub_download(name, "onnx/model.onnx")
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")
    return name
