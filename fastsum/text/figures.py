"""Which words are figures. Subjects, copies and stories all treat those apart."""

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools
from fastsum.text.arrow import string_buffers


def are_figures(words: pa.Array) -> Bools:
    """Return which words begin with a digit."""
    offsets, data = string_buffers(words)
    initials = data.take(offsets[:-1], mode="clip")
    return np.asarray((initials >= ord("0")) & (initials <= ord("9")))
