"""fastsum's Numba kernels: arrays in, arrays out, callable from Python or from your own `@njit` code.

They check no index, release the GIL, and compile on first use. docs/kernels.md has examples.
"""

from typing import TYPE_CHECKING

from fastsum.lazy import lazy_names

if TYPE_CHECKING:
    from fastsum.kernels.bags import count_words as count_words
    from fastsum.kernels.bitset import cover as cover
    from fastsum.kernels.bitset import is_covered as is_covered
    from fastsum.kernels.bitset import new_bitset as new_bitset
    from fastsum.kernels.characters import character_classes as character_classes
    from fastsum.kernels.clustering import add_posts as add_posts
    from fastsum.kernels.gains import Objective as Objective
    from fastsum.kernels.gains import clear_coverage as clear_coverage
    from fastsum.kernels.gains import marginal_gain as marginal_gain
    from fastsum.kernels.gains import new_objective as new_objective
    from fastsum.kernels.gains import record_pick as record_pick
    from fastsum.kernels.gains import uncovered_gain as uncovered_gain
    from fastsum.kernels.greedy import lazy_greedy as lazy_greedy
    from fastsum.kernels.heap import Heap as Heap
    from fastsum.kernels.heap import heap_pop as heap_pop
    from fastsum.kernels.heap import heap_push as heap_push
    from fastsum.kernels.heap import heap_replace as heap_replace
    from fastsum.kernels.heap import new_heap as new_heap
    from fastsum.kernels.sparse import Csr as Csr
    from fastsum.kernels.sparse import Tokens as Tokens
    from fastsum.kernels.split import split_posts as split_posts
    from fastsum.kernels.tcv import Clusters as Clusters
    from fastsum.kernels.tcv import Rules as Rules
    from fastsum.kernels.tcv import expire as expire
    from fastsum.kernels.tcv import grow_clusters as grow_clusters
    from fastsum.kernels.tcv import merge_down as merge_down
    from fastsum.kernels.tcv import new_clusters as new_clusters
    from fastsum.kernels.words import Words as Words
    from fastsum.kernels.words import WordTable as WordTable
    from fastsum.kernels.words import new_word_table as new_word_table
    from fastsum.kernels.words import number_words as number_words
    from fastsum.kernels.words import with_room as with_room
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "bags": "count_words",
            "bitset": "cover is_covered new_bitset",
            "characters": "character_classes",
            "clustering": "add_posts",
            "gains": "Objective clear_coverage marginal_gain new_objective record_pick uncovered_gain",
            "greedy": "lazy_greedy",
            "heap": "Heap heap_pop heap_push heap_replace new_heap",
            "sparse": "Csr Tokens",
            "split": "split_posts",
            "tcv": "Clusters Rules expire grow_clusters merge_down new_clusters",
            "words": "Words WordTable new_word_table number_words with_room",
        },
    )
    __all__ = __dir__()
