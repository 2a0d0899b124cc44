"""fastsum's Numba kernels: arrays in, arrays out, callable from Python or from your own `@njit` code.

They check no index, and release the GIL. docs/kernels.md has examples.
"""

from typing import TYPE_CHECKING

from fastsum._util.lazy import lazy_names

if TYPE_CHECKING:
    from fastsum.clusters.assignment import add_posts as add_posts
    from fastsum.clusters.tcv import Clusters as Clusters
    from fastsum.clusters.tcv import Rules as Rules
    from fastsum.clusters.tcv import expire as expire
    from fastsum.clusters.tcv import grow_clusters as grow_clusters
    from fastsum.clusters.tcv import merge_down as merge_down
    from fastsum.clusters.tcv import new_clusters as new_clusters
    from fastsum.corpus.counts import count_tokens as count_tokens
    from fastsum.corpus.counts import count_words as count_words
    from fastsum.greedy.custom import lazy_greedy as lazy_greedy
    from fastsum.greedy.objective import Objective as Objective
    from fastsum.greedy.objective import clear_coverage as clear_coverage
    from fastsum.greedy.objective import marginal_gain as marginal_gain
    from fastsum.greedy.objective import new_objective as new_objective
    from fastsum.greedy.objective import record_pick as record_pick
    from fastsum.greedy.objective import uncovered_gain as uncovered_gain
    from fastsum.kernels.bitset import cover as cover
    from fastsum.kernels.bitset import is_covered as is_covered
    from fastsum.kernels.bitset import new_bitset as new_bitset
    from fastsum.kernels.heap import Heap as Heap
    from fastsum.kernels.heap import heap_pop as heap_pop
    from fastsum.kernels.heap import heap_push as heap_push
    from fastsum.kernels.heap import heap_replace as heap_replace
    from fastsum.kernels.heap import new_heap as new_heap
    from fastsum.kernels.scipy_matrix import from_scipy as from_scipy
    from fastsum.kernels.scipy_matrix import to_scipy as to_scipy
    from fastsum.kernels.sparse import Csr as Csr
    from fastsum.kernels.sparse import Tokens as Tokens
    from fastsum.text.arrow import string_buffers as string_buffers
    from fastsum.text.arrow import words_from_arrow as words_from_arrow
    from fastsum.text.arrow import words_to_arrow as words_to_arrow
    from fastsum.text.characters import character_classes as character_classes
    from fastsum.text.split import split_posts as split_posts
    from fastsum.text.split import split_strings as split_strings
    from fastsum.text.word_table import Words as Words
    from fastsum.text.word_table import WordTable as WordTable
    from fastsum.text.word_table import add_words as add_words
    from fastsum.text.word_table import find_words as find_words
    from fastsum.text.word_table import new_word_table as new_word_table
    from fastsum.text.word_table import number_words as number_words
    from fastsum.text.word_table import with_room as with_room
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "corpus.counts": "count_tokens count_words",
            "kernels.bitset": "cover is_covered new_bitset",
            "text.characters": "character_classes",
            "clusters.assignment": "add_posts",
            "greedy.objective": "Objective clear_coverage marginal_gain new_objective record_pick uncovered_gain",
            "greedy.custom": "lazy_greedy",
            "kernels.heap": "Heap heap_pop heap_push heap_replace new_heap",
            "kernels.scipy_matrix": "from_scipy to_scipy",
            "text.arrow": "string_buffers words_from_arrow words_to_arrow",
            "kernels.sparse": "Csr Tokens",
            "text.split": "split_posts split_strings",
            "clusters.tcv": "Clusters Rules expire grow_clusters merge_down new_clusters",
            "text.word_table": "Words WordTable add_words find_words new_word_table number_words with_room",
        },
    )
    __all__ = __dir__()
