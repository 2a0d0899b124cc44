"""Use every feature once on generated posts, so that every kernel is compiled for the types that it is called with.

`fastsum compile` runs this, and so does the build of a wheel. A new kernel must be reached from here.
"""

import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import fastsum
from fastsum.io import write_posts

MANY_POSTS = 80_000  # more different texts than a sample holds, since counting the rest has kernels of its own
FEW_POSTS = 300
_POSTS_PER_VIRAL_COPY = 25
_VIRAL_TEXT = "A seal has moved into the harbour master's boat, and refuses to leave"
_ODD_TEXTS = [
    "港口的渡轮今天又晚点了，站台上挤满了{}人",
    "港のフェリーがまた遅れていて、ホームは満員です {}",
    "El ferri del puerto llega tarde otra vez y el andén está lleno {}",
    "Ｔｈｅ ferry costs £10 &amp; is late 🇦🇺 example.org/{}",
    "RT @user1: The harbour ferry is running late again, and the platform is pa…",
]
_SEARCH = '"the bridge" OR #transit OR £10 OR 🇦🇺 OR anden OR 渡轮 OR @user1 OR url:example.org OR has:links'


def rehearse() -> None:
    with tempfile.TemporaryDirectory(prefix="fastsum-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        many = folder / "many.parquet"
        pq.write_table(_many_posts(), many)
        few = folder / "few.parquet"
        pq.write_table(_mixed_posts(), few)
        for path in (many, few):
            _ask_questions(fastsum.Corpus(path), folder)
            _run_stream(path, folder)
        _use_formats(few, folder)
        _use_methods(few)
        _use_matrices(many)
        _use_public_kernels()


def _many_posts() -> pa.Table:
    """Return many generated posts, among which one has gone viral."""
    posts = fastsum.datasets.generate(MANY_POSTS)
    is_viral = np.arange(MANY_POSTS) % _POSTS_PER_VIRAL_COPY == 0
    texts = pc.if_else(is_viral, _VIRAL_TEXT, posts["text"])
    return posts.set_column(posts.column_names.index("text"), "text", texts)


def _mixed_posts() -> pa.Table:
    """Return a few generated posts, half of them with the scripts and markup that the generator does not write."""
    posts = fastsum.datasets.generate(FEW_POSTS)
    texts = posts["text"].to_pylist()
    for number, row in enumerate(range(0, FEW_POSTS, 2)):
        texts[row] = _ODD_TEXTS[number % len(_ODD_TEXTS)].format(row)
    return posts.set_column(posts.column_names.index("text"), "text", pa.array(texts))


def _ask_questions(corpus: fastsum.Corpus, folder: Path) -> None:
    str(fastsum.summarize(corpus))
    fastsum.summarize(corpus, about=_SEARCH, since="5d", by="day", contrast=True)
    topics = fastsum.topics(corpus, k=3)
    str(topics)
    topics.assign(nearest=True)
    str(fastsum.topics(corpus, using={"Ferries": "ferry"}))
    fastsum.search(corpus, about=_SEARCH).top("hashtag")
    fastsum.search(corpus, like="the night bus").top("domain")
    str(fastsum.subset(corpus))
    fastsum.subset(corpus, k=10, unique=True, given=[0])
    fastsum.subset(corpus, method="e-model")
    str(fastsum.duplicates(corpus))
    fastsum.duplicates(corpus, about="-is:spam", within="1d").pairs(min_posts=1)
    str(fastsum.timeline(corpus))
    fastsum.report.write(corpus, folder / "report.html", anonymous=True)


def _run_stream(path: Path, folder: Path) -> None:
    stream = fastsum.Stream()
    stream.update(path)
    stream.save(folder / "state")
    stream = fastsum.Stream.load(folder / "state")
    stream.update(fastsum.read(path)[-1:])
    str(stream.summary())
    str(stream.summary(since="1d", method="tcv-rank"))
    str(stream.timeline())
    stream.timeline(detector="sum-vol")


def _use_formats(path: Path, folder: Path) -> None:
    index = folder / "posts.index"
    fastsum.Corpus.index(path, index)
    for name in ("posts.csv", "posts.json", "posts.jsonl"):
        write_posts(path, folder / name)
        fastsum.subset(folder / name, k=10).write(folder / f"fewer-{name}")
    _ask_questions(fastsum.Corpus.index(folder / "posts.jsonl", index, add=True), folder)


def _use_methods(path: Path) -> None:
    for method in fastsum.METHODS:
        str(fastsum.summarize(path, method=method))
    fastsum.user_rank([("ada", "ben"), ("ben", "cy")])


def _use_matrices(path: Path) -> None:
    counts, vocabulary = fastsum.vectorize(path)
    fastsum.vectorize(_ODD_TEXTS, vocabulary=vocabulary)
    fastsum.select(counts, FEW_POSTS)
    if find_spec("sklearn"):  # an extra
        fastsum.Vectorizer(ngram_range=(1, 2), max_features=10).fit(_ODD_TEXTS).transform(_ODD_TEXTS)


def _use_public_kernels() -> None:
    """Call the kernels that only other packages call from Python, as docs/kernels.md does."""
    kernels = fastsum.kernels
    counts, vocabulary = fastsum.vectorize(_ODD_TEXTS)
    matrix = kernels.from_scipy(counts)
    weights = np.ones(len(vocabulary))
    objective = kernels.new_objective(matrix, weights, row_weights=np.empty(0), curve=np.array([1.0, 0.0]))
    kernels.lazy_greedy(objective, 1)
    kernels.marginal_gain(objective, 0)
    kernels.uncovered_gain(matrix, 0, weights, objective.covered)
