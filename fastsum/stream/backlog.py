"""The batches that have their clusters, and wait to be searched for events and stored."""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum.clusters.live import Lineage
from fastsum.corpus.live_vocabulary import LONGEST_BATCH, TokenBatch
from fastsum.kernels.rows import stacked
from fastsum.kernels.sparse import Csr

_MAX_BATCHES = 256
_SMALL_BATCH = 1024  # posts


class Clustered(NamedTuple):
    """A batch with the vector and the cluster of each post."""

    batch: TokenBatch
    vectors: Csr
    cluster_ids: Int64s
    fold_lineage: Lineage | None  # the merges so far, if the pyramid is to fold after this batch


def _should_join(earlier: Clustered, later: Clustered) -> bool:
    are_small = max(len(earlier.cluster_ids), len(later.cluster_ids)) < _SMALL_BATCH
    return are_small and earlier.fold_lineage is None and later.batch.can_follow(earlier.batch)


def _joined(run: list[Clustered]) -> Clustered:
    if len(run) == 1:
        return run[0]
    return Clustered(
        batch=TokenBatch.joined([piece.batch for piece in run]),
        vectors=stacked([piece.vectors for piece in run]),
        cluster_ids=np.concatenate([piece.cluster_ids for piece in run]),
        fold_lineage=run[-1].fold_lineage,
    )


class Backlog:
    """Consecutive batches. Small ones come out joined, since one post costs the later stages as much as hundreds."""

    def __init__(self) -> None:
        self._batches: list[Clustered] = []
        self.posts = 0

    @property
    def is_full(self) -> bool:
        return len(self._batches) >= _MAX_BATCHES or self.posts >= LONGEST_BATCH

    def append(self, clustered: Clustered) -> None:
        self._batches.append(clustered)
        self.posts += len(clustered.cluster_ids)

    def take_all(self) -> list[Clustered]:
        """Empty the backlog, and return its posts in order."""
        runs: list[list[Clustered]] = []
        for clustered in self._batches:
            if runs and _should_join(runs[-1][-1], clustered):
                runs[-1].append(clustered)
            else:
                runs.append([clustered])
        self._batches = []
        self.posts = 0
        return [_joined(run) for run in runs]
