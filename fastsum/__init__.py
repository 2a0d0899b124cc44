"""Summaries, topic-preserving subsets and timelines of millions of tweets, on one machine."""

from typing import TYPE_CHECKING

from fastsum._util.errors import InputError as InputError
from fastsum._util.lazy import lazy_names

if TYPE_CHECKING:
    from fastsum import datasets as datasets
    from fastsum import evaluate as evaluate
    from fastsum import kernels as kernels
    from fastsum import reference as reference
    from fastsum import report as report
    from fastsum._jit.cache import cache_folder as cache_folder
    from fastsum._util.parallel import threads as threads
    from fastsum._util.progress import progress as progress
    from fastsum._util.workers import executor as executor
    from fastsum.api.batch import subset as subset
    from fastsum.api.batch import summarize as summarize
    from fastsum.api.duplicates import duplicates as duplicates
    from fastsum.api.follow import follow as follow
    from fastsum.api.matrices import select as select
    from fastsum.api.matrices import vectorize as vectorize
    from fastsum.api.reading import read as read
    from fastsum.api.reading import read_batches as read_batches
    from fastsum.api.search import search as search
    from fastsum.api.stream import Stream as Stream
    from fastsum.api.timeline import timeline as timeline
    from fastsum.api.topics import topics as topics
    from fastsum.api.user_rank import user_rank as user_rank
    from fastsum.api.vectorizer import Vectorizer as Vectorizer
    from fastsum.api.weights import social_scores as social_scores
    from fastsum.corpus.corpus import Corpus as Corpus
    from fastsum.greedy.engine import Selection as Selection
    from fastsum.methods.registry import METHODS as METHODS
    from fastsum.results.duplicates import Duplicates as Duplicates
    from fastsum.results.hits import Hits as Hits
    from fastsum.results.markdown import to_markdown as to_markdown
    from fastsum.results.pairs import Pairs as Pairs
    from fastsum.results.summary import Summary as Summary
    from fastsum.results.timeline import Timeline as Timeline
    from fastsum.results.topics import Topics as Topics
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "api.batch": "subset summarize",
            "api.duplicates": "duplicates",
            "results.duplicates": "Duplicates",
            "results.markdown": "to_markdown",
            "results.pairs": "Pairs",
            "api.follow": "follow",
            "api.matrices": "select vectorize",
            "api.search": "search",
            "results.hits": "Hits",
            "api.stream": "Stream",
            "results.summary": "Summary",
            "api.timeline": "Timeline timeline",
            "api.topics": "topics",
            "results.topics": "Topics",
            "api.user_rank": "user_rank",
            "api.vectorizer": "Vectorizer",
            "api.weights": "social_scores",
            "_jit.cache": "cache_folder",
            "_util.errors": "InputError",
            "corpus.corpus": "Corpus",
            "api.reading": "read read_batches",
            "_util.parallel": "threads",
            "greedy.engine": "Selection",
            "methods.registry": "METHODS",
            "_util.workers": "executor",
            "_util.progress": "progress",
            **dict.fromkeys(["datasets", "evaluate", "kernels", "reference", "report"], ""),
        },
    )
    __all__ = [name for name in __dir__() if name != "Vectorizer"]  # it needs an extra
