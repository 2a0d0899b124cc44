"""The experiment of Zhuang et al.: train LDA on a subset and on all posts, and see how far the two agree."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

import fastsum
from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Array, Floats
from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress
from fastsum.evaluate.extras import load
from fastsum.evaluate.holdout import hold_out
from fastsum.evaluate.measures import TOP_TOPICS, hashtag_accuracy, topic_divergence

# The paper's priors.
ALPHA = 0.5
BETA = 0.01
MAX_TOPICS = 1000
_INFERENCE_SWEEPS = 20
_WORDS_PER_CALL = 1_000_000


class TopicScores(NamedTuple):
    """None stands for what cannot be measured: the last three without hashtags, and all without words."""

    divergence: float | None = None
    """The mean of `topic_divergence` from the model of all posts. Lower is better."""
    accuracy: float | None = None
    """The mean of `hashtag_accuracy` on the posts set aside."""
    chance: float | None = None
    """The accuracy with the hashtags shuffled. A model that puts all posts in few topics scores high on both."""
    p_value: float | None = None
    """Of the paired t-test, over hashtags, that the accuracy equals that of the model of all posts."""


class _Model(NamedTuple):
    topics: Floats  # topics × words
    assigned: Array  # the most probable topic of each post set aside


class TopicJudge:
    """Scores subsets of `posts`, which are a sample of the input without the posts set aside for classification."""

    def __init__(
        self, tweets: Any, *, topics: int = 50, sample: int | None = 50_000, sweeps: int = 200, seed: int = 0
    ) -> None:
        """`sample` is the most posts to use (None: all), and `sweeps` the number of Gibbs iterations for a model."""
        self._lda = load("tomotopy").LDAModel
        self._topics = whole_number("topics", topics, least=2)
        self._sweeps = whole_number("sweeps", sweeps)
        if topics > MAX_TOPICS:
            raise InputError(f"topics must be at most {MAX_TOPICS:,}, not {topics:,}")
        self._seed = whole_number("seed", seed, least=0)
        posts = fastsum.read(tweets)
        rng = np.random.default_rng(seed)
        if sample is not None and whole_number("sample", sample) < len(posts):
            posts = posts.filter(np.isin(np.arange(len(posts)), rng.choice(len(posts), sample, replace=False)))
        self._held = hold_out(posts["text"], rng)
        self.posts = posts.filter(~self._held.excluded)
        self.hashtags = sorted(set(self._held.hashtags))
        self._counts, words = fastsum.vectorize(self.posts)
        if not words:
            raise InputError("no post has a word to learn topics from: check which column is read as the text")
        self._words = np.array(words, object)
        self._columns = {word: column for column, word in enumerate(words)}

    def score(self, rows: ArrayLike, seed: int = 0) -> TopicScores:
        """Train on these rows of `posts`, with a seed that the model of all posts never has, and compare with it."""
        picked = np.unique(np.asarray(rows))
        if len(picked) and (picked.dtype.kind not in "iu" or picked[0] < 0 or picked[-1] >= len(self.posts)):
            raise InputError(f"rows must number the judge's {len(self.posts):,} posts: pick them from judge.posts")
        if not len(picked) or not self._counts[picked].nnz:
            return TopicScores()
        whole = self._whole
        model = self._train(picked, run=whole_number("seed", seed, least=0) + 1)
        divergence = float(topic_divergence(whole.topics, model.topics).mean())
        if not self.hashtags or self._topics <= TOP_TOPICS:
            return TopicScores(divergence)
        shuffled = np.random.default_rng(self._seed).permutation(model.assigned)
        ours, chance, theirs = (
            hashtag_accuracy(self._held.hashtags, assigned) for assigned in (model.assigned, shuffled, whole.assigned)
        )
        p_value = float(stats.ttest_rel(ours, theirs).pvalue) if np.ptp(ours - theirs) > 1e-12 else None
        return TopicScores(divergence, float(ours.mean()), float(chance.mean()), p_value)

    @cached_property
    def _whole(self) -> _Model:
        return self._train(np.arange(len(self.posts)), run=0)

    def _train(self, rows: Array, run: int) -> _Model:
        seed = int(np.random.default_rng([self._seed, run]).integers(1 << 31))
        model = self._lda(k=self._topics, alpha=ALPHA, eta=BETA, seed=seed)
        counts = self._counts[rows]
        model.optim_interval = 0  # keeps the priors fixed
        ends = np.concatenate([[0], np.cumsum(counts.data)])[counts.indptr[1:]]
        for words in np.split(self._words[np.repeat(counts.indices, counts.data)], ends[:-1]):
            if len(words):
                model.add_doc(words.tolist())
        stride = max(1, _WORDS_PER_CALL // int(ends[-1]))
        for done in range(0, self._sweeps, stride):
            report_progress("Learning topics", done, self._sweeps)
            model.train(min(stride, self._sweeps - done), workers=1)  # more workers would change the result
        topics = np.zeros((self._topics, len(self._words)))
        columns = [self._columns[word] for word in model.used_vocabs]
        topics[:, columns] = [model.get_topic_word_dist(topic) for topic in range(self._topics)]
        return _Model(topics, self._classify(model))

    def _classify(self, model: Any) -> Array:
        """A post with no word that the model knows gets a random topic, so that such posts do not count as agreeing."""
        known = set(model.used_vocabs)
        posts = [[word for word in words if word in known] for words in self._held.words]
        assigned = np.random.default_rng(self._seed).integers(self._topics, size=len(posts))
        rows = [row for row, words in enumerate(posts) if words]
        if rows:
            mixes, _ = model.infer([model.make_doc(posts[row]) for row in rows], _INFERENCE_SWEEPS, workers=1)
            assigned[rows] = np.argmax(mixes, axis=1)
        return assigned
