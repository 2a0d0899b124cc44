"""The sentence encoder all-MiniLM-L6-v2, on ONNX Runtime. It is downloaded from huggingface.co on first use."""

import html
import re
import time
from functools import cache
from itertools import groupby

import numpy as np

_MODEL, _LONGEST = "Xenova/all-MiniLM-L6-v2", 64
_NOT_WORDS = re.compile(r"^RT |https?://\S*|@\w+:?|#")


@cache
def _model():
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer, options = Tokenizer.from_file(hf_hub_download(_MODEL, "tokenizer.json")), onnxruntime.SessionOptions()
    tokenizer.enable_truncation(_LONGEST)
    tokenizer.no_padding()
    options.intra_op_num_threads = 1  # idle threads spin, which would count as CPU time
    return tokenizer, onnxruntime.InferenceSession(hf_hub_download(_MODEL, "onnx/model.onnx"), options)


def encode(texts):
    """A unit vector for each text. Texts of equal length go through the model together, so none is padded."""
    tokenizer, session = _model()
    ids = [tokenizer.encode(_NOT_WORDS.sub(" ", html.unescape(text))).ids for text in texts]
    vectors, by_length = np.empty((len(ids), 384), np.float32), sorted(range(len(ids)), key=lambda row: len(ids[row]))
    for _, rows in groupby(enumerate(by_length), lambda pair: (pair[0] // 64, len(ids[pair[1]]))):
        rows = [row for _, row in rows]
        batch = np.array([ids[row] for row in rows])
        inputs = {"input_ids": batch, "attention_mask": np.ones_like(batch), "token_type_ids": np.zeros_like(batch)}
        vectors[rows] = session.run(None, inputs)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Remembered:
    """Encodes some texts once. As an encoder it then looks them up, and adds what they cost to `seconds`."""

    def __init__(self, texts):
        _model()
        start = time.process_time()
        self._vectors, self._rows = encode(texts), {text: row for row, text in enumerate(texts)}
        self._each, self.seconds = (time.process_time() - start) / len(texts), 0.0

    def __call__(self, texts):
        self.seconds += self._each * len(texts)
        return self._vectors[[self._rows[text] for text in texts]]
