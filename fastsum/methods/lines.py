"""The lines of one summary, from its sample: first a flood and viral posts, and then the topics of the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.corpus.sample import positions
from fastsum.corpus.scope import Scope
from fastsum.greedy.engine import Selection, joined, no_picks
from fastsum.methods.digest import LEAST_GAIN, choose, completeness, pick_posts, preferred
from fastsum.methods.job import NO_WORDS
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.fit import Fit, fit_to_posts, fit_topics, usual_count
from fastsum.topic_model.key_words import key_words
from fastsum.topic_model.model import Model
from fastsum.topic_model.products import own_dots, product
from fastsum.topic_model.repetition import flood_accounts, line_size, viral_families
from fastsum.topic_model.settings import DEFAULTS, Settings
from fastsum.topic_model.terms import Terms

Encoder: TypeAlias = Callable[[list[str]], ArrayLike]

MOST_LINES = 500
VIRAL = "Copies and near-copies of this post"
_ENCODED_A_TOPIC, _LEAST_ENCODED = 100, 5000
_DISTINCTIVE = 0.3  # the share of a repeated post's words that a contrast must find
_PIVOT = 4


@dataclass(frozen=True)
class Question:
    """Asks for `k` lines, or for `words` words. With neither, the posts decide."""

    scope: Scope
    k: int | None = None
    words: int | None = None
    weights: Floats | None = None  # by place: each post's worth as a pick
    counts: Floats | None = None  # by place: how many posts each stands for
    against: Scope | None = None  # these posts and the rest, for a contrast
    encoder: Encoder | None = None
    stop_words: StopWords = "auto"
    seed: int = 0
    settings: Settings = DEFAULTS


class Outline(NamedTuple):
    picks: Selection  # a quote for each line, as its place in the question's scope
    words: list[list[str]]
    remarks: list[str]
    labels: Array  # each post's line, or -1
    model: Model | None
    has_topics: bool  # or else a line counts the posts that are similar to its pick
    note: str = ""

    def only(self, lines: Int64s) -> "Outline":
        """These lines, in this order."""
        numbers = np.full(len(self.words) + 1, -1, np.int32)
        numbers[lines] = np.arange(len(lines))
        return self._replace(
            picks=Selection(self.picks.rows[lines], self.picks.gains[lines]),
            words=[self.words[line] for line in lines],
            remarks=[self.remarks[line] for line in lines],
            labels=numbers.astype(np.int16)[self.labels],
            model=self.model and self.model.renumbered(numbers),
        )


class Draft:
    """`lines` has each sampled text's line. The first lines are those of repetition, which have `remarks`."""

    def __init__(self, question: Question, terms: Terms, stress: Floats | None) -> None:
        """`stress` is each stem's part in a contrast."""
        self.question, self.terms, self.stress = question, terms, stress
        self.factors, self.k = preferred(terms, question.weights), question.k
        if question.words:
            usual = terms.lengths.sum() / max(1, len(terms))
            self.k = int(np.clip(question.words / (1.1 * usual + 1), 1, MOST_LINES))
        self.lines, self.remarks = np.full(len(terms), -1, np.int32), list[str]()
        self.flood, self.viral = np.empty(0, np.int64), np.empty(0, np.int64)
        self.distinctive = np.ones(len(terms))
        if stress is not None:
            stressed = product(terms.matrix, np.pad(stress, (0, terms.count - terms.width))[:, None])
            self.distinctive = stressed[:, 0] / terms.sizes.clip(1)

    def outline(self) -> Outline:
        """Its `labels` are empty unless the sample has every text."""
        terms, everyone = self.terms, self.terms.sample.everyone
        if not terms.width:
            labels = np.full(len(everyone.texts) if everyone else 0, -1)
            return Outline(no_picks(), [], [], labels, None, False, NO_WORDS)
        self._set_repetition_apart()
        apart, rest = len(self.remarks), self.lines < 0
        fit, picks = self._fit(rest)
        count = apart + int(fit.topics.max()) + 1
        self.lines[rest] = np.where(fit.labels < 0, -1, fit.labels + apart)[rest]
        key = key_words(terms, self.lines, terms.votes, count, fit.salience)
        quotes = self._quote(fit, key.scores, count if picks is None else apart)
        quotes = quotes if picks is None else joined([quotes, picks])

        by_line = Selection(np.zeros(count, np.int64), np.zeros(count))
        quoted = self.lines[quotes.rows].astype(np.int64)
        by_line.rows[quoted], by_line.gains[quoted] = terms.sample.places[quotes.rows], quotes.gains
        if self.question.words:
            quoted = quoted[np.cumsum(terms.lengths[quotes.rows]) <= self.question.words]
        remarks, note = self.remarks + [""] * (count - apart), "" if len(quoted) else self._cause()
        if picks is None and count < (self.question.k or 0):
            note = f"Only {counted(count - apart, 'topic')} can be told from chatter in these posts."
        return Outline(by_line, key.words, remarks, self._labels(), self._model(fit), picks is None, note).only(quoted)

    def _set_repetition_apart(self) -> None:
        terms, sample, k = self.terms, self.terms.sample, self.k or usual_count(len(self.terms))
        least, posts = line_size(terms, k), sample.posts * (self.distinctive > _DISTINCTIVE)
        if len(flood := flood_accounts(terms, least)):
            flooded = positions(sample.users, flood) >= 0
            if posts[flooded].sum() >= least:
                self.flood, self.lines[flooded] = flood, 0
                self.remarks.append(f"A flood from {counted(len(flood), 'account')}")
        self.viral = viral_families(terms, posts * (self.lines < 0), least)[: k - len(self.remarks)]
        for leader in self.viral:
            self.lines[(terms.families == leader) & (self.lines < 0)] = len(self.remarks)
            self.remarks.append(VIRAL)

    def _viral_lines(self) -> Int64s:
        return np.arange(len(self.remarks) - len(self.viral), len(self.remarks))

    def _viral_texts(self) -> Int64s:
        return np.flatnonzero(np.isin(self.lines, self._viral_lines()))

    def _fit(self, rest: Bools) -> tuple[Fit, Selection | None]:
        """Topics, where each would have enough texts. Otherwise posts are picked one by one, and returned too."""
        question, terms, k = self.question, self.terms, None if self.k is None else self.k - len(self.remarks)
        weights = terms.weights * rest
        quotable = (weights > 0) & (terms.lengths <= (question.words or np.inf))
        if question.weights is not None and question.weights.any():
            quotable &= question.weights[terms.sample.places] > 0
        texts = int(np.count_nonzero(np.bincount(terms.families[quotable])))
        is_enough = k != 0 and texts >= question.settings.small_set + question.settings.texts_a_line * (k or 0)
        if is_enough and (fit := fit_topics(terms, weights, k, question.seed, self.stress, self._encoded(k))):
            return fit, None
        wanted, words = usual_count(texts) if k is None else k, None
        if question.words:
            wanted, words = MOST_LINES, question.words - int(terms.lengths[self.viral].sum())
        factors = self.factors * rest * (self.distinctive > 0)
        picks = pick_posts(
            terms, factors, terms.votes * rest, wanted, per_word=words is not None, words=words, stress=self.stress
        )
        return fit_to_posts(terms, picks.rows, self.stress), picks

    def _encoded(self, k: int | None) -> Array | None:
        if self.question.encoder is None:
            return None
        places = self.terms.sample.places[: max(_LEAST_ENCODED, _ENCODED_A_TOPIC * (k or 0))]
        vectors = np.asarray(self.question.encoder(self.question.scope.take(places, ["text"])["text"].to_pylist()))
        is_table = vectors.ndim == 2 and len(vectors) == len(places) and vectors.dtype.kind in "fiu"
        if not is_table or not np.isfinite(vectors).all():
            raise InputError(
                f"encoder must return a row of finite numbers for each of {len(places):,} texts, "
                f"and returned {vectors.dtype} of shape {vectors.shape}"
            )
        return vectors

    def _quote(self, fit: Fit, scores: Array, count: int) -> Selection:
        """For each of the first `count` lines, a post with many of its key words that is near its meaning."""
        if not count:
            return no_picks()
        terms, question, lines, apart = self.terms, self.question, self.lines, len(self.remarks)
        scores[terms.width :] = 0  # a phrase would favour the posts that repeat a formula
        merits = (own_dots(terms.matrix, lines, scores) + LEAST_GAIN) / np.sqrt(terms.sizes + _PIVOT)
        merits *= np.sqrt(completeness(terms)) * np.where(
            lines < apart, 1, fit.closeness.clip(LEAST_GAIN) ** question.settings.closeness_power
        )
        viral = self._viral_texts()
        whole = ~terms.sample.form.cut[viral]  # the commonest version that is not cut off
        merits[viral] = terms.sample.copies[viral] * np.where(whole, 1, LEAST_GAIN / len(question.scope))
        merits *= self.factors * (lines >= 0) * (lines < count)
        if question.words:
            merits *= np.where(terms.lengths * count <= question.words, 1, LEAST_GAIN / terms.lengths)
        return choose(terms, np.zeros(terms.count), merits, lines + 1, count, question.words)

    def _labels(self) -> Int32s:
        if (everyone := self.terms.sample.everyone) is None:
            return np.empty(0, np.int32)
        labels: Int32s = np.append(self.lines, np.int32(-1))[everyone.texts]
        if len(self.flood):  # its line counts the accounts' own posts, and not those that others copied from them
            labels[labels == 0] = -1
            labels[positions(everyone.users, self.flood) >= 0] = 0
        return labels

    def _cause(self) -> str:
        if self.stress is not None and not self.stress.any():
            return "These posts use no word clearly more than the rest do."
        return f"No post fits in {self.question.words} words." if self.question.words else NO_WORDS

    def _model(self, fit: Fit) -> Model:
        terms, apart, none = self.terms, len(self.remarks), np.int32(-1)
        hashes, wordy = terms.lexicon.hashes[terms.words], ~terms.lexicon.numeric[terms.words]
        rows, versions = np.append(fit.columns[: terms.width], none)[terms.stem_of], self._viral_texts()
        leaders = (terms.tokens.ids[slice(*terms.tokens.indptr[text : text + 2])] for text in self.viral)
        return Model(
            table=fit.table,
            least=fit.least,
            words=hashes[rows >= 0],
            rows=np.append(rows[rows >= 0], none),
            lines=np.where(fit.topics < 0, none, fit.topics + apart),
            viral_words=[hashes[words[wordy[words]]] for words in leaders],
            viral_texts=terms.sample.hashes[versions],
            viral_lines=np.concatenate([self._viral_lines(), self.lines[versions], [none]]).astype(np.int32),
            flood=self.flood,
            flood_line=0 if len(self.flood) else -1,
        )
