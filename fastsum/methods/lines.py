"""From a survey to an outline: choose the lines, label the posts, and quote one for each line."""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.wording import counted, share
from fastsum.corpus.matches import Matches, any_of, first_matches, no_labels
from fastsum.corpus.sample import whole_version
from fastsum.greedy.engine import Selection, no_picks
from fastsum.methods.digest import pick_posts, preferred
from fastsum.methods.job import NO_WORDS
from fastsum.methods.question import SINGLE_POST, Labeller, Line, Mention, Outline, Question, Remainder, count_labels
from fastsum.methods.survey import VIRAL, Survey, distinctive_shares
from fastsum.text.languages import LANGUAGE_NAMES
from fastsum.topic_model.clustering import members_of
from fastsum.topic_model.key_words import CANDIDATES, SHOWN, Scorer, spell_key_words, term_factors
from fastsum.topic_model.nearest import group_subjects, nearest_topics, similar_posts
from fastsum.topic_model.quotes import LEAST_GAIN, Chooser, completeness, quote_merits
from fastsum.topic_model.settings import MOST_LINES
from fastsum.topic_model.typicality import typicality

_NEXT_SUBJECTS = 10
_QUOTE_WORDS = 30  # the key words by which a quote is chosen
_MAIN_SUBJECTS = 10
_LARGE_SUBJECTS = 0.08  # the share of the posts that the main subjects need, not to be called small
_MANY_POSTS = 1000
_LANGUAGE_SHARE = 0.02


class _Quoted(NamedTuple):
    """A line, before the posts are counted under it."""

    text: int
    gain: float
    candidates: list[int]  # those that it joins, the main one first; none for a single post


class _Draft:
    def __init__(self, question: Question, survey: Survey) -> None:
        self.question = question
        self.survey = survey
        self.terms = survey.terms
        self.posts = len(question.scope)
        self.factors = preferred(self.terms, question.weights)
        self.scorer = Scorer.of(self.terms, self.terms.votes)
        self.k = question.k
        if question.words:
            usual_length = self.terms.lengths.mean()
            self.k = int(np.clip(question.words / (1.1 * usual_length + 1), 1, MOST_LINES))
        self.sizes = [candidate.matches.total(question.counts) for candidate in survey.candidates]

        everything = [[number] for number in range(len(self.sizes))]
        labels = self.labels(everything)
        self.on_no_subject = int(count_labels((labels >= 0).view(np.int8), 2, question.counts)[0])
        self.text_labels: Int32s = labels[self.terms.sample.places].astype(np.int32)
        """The first candidate that finds each text."""
        usable = np.unique(self.text_labels[self.text_labels >= 0]).tolist()
        self.repeated = [number for number in usable if survey.candidates[number].remark]
        self.subjects = [number for number in usable if not survey.candidates[number].remark]

    def labels(self, lines: list[list[int]]) -> Array:
        """Give each post the line of the first candidate that finds it, of those that are on a line."""
        line_of = dict(sorted((number, line) for line, numbers in enumerate(lines) for number in numbers))
        matches = [self.survey.candidates[number].matches for number in line_of]
        labels = first_matches(matches, list(line_of.values()), self.posts)
        return labels.astype(no_labels(0, len(lines)).dtype, copy=False)

    def _largest(self, numbers: list[int]) -> list[int]:
        return sorted(numbers, key=lambda number: -self.sizes[number])

    def main_subjects(self, k: int) -> list[list[int]]:
        """Return the candidate for each line. Repetition takes the place of a subject that is smaller."""
        return [[number] for number in self._largest(self.repeated + self.subjects[:k])[:k]]

    def topics(self) -> list[list[int]]:
        """Return the candidates for each line, where every subject is on one."""
        if self.k is None:
            return [[number] for number in self.repeated + self.subjects]
        total = self.terms.sample.posts.sum()
        repeated = [number for number in self._largest(self.repeated) if 4 * self.k * self.sizes[number] >= total]
        repeated = repeated[: self.k - bool(self.subjects)]
        numbers = np.full(len(self.sizes) + 1, -1, np.int32)
        numbers[self.subjects] = np.arange(len(self.subjects))
        groups = group_subjects(self.survey.fit, numbers[self.text_labels], len(self.subjects), self.k - len(repeated))
        grouped = [self._largest([self.subjects[at] for at in group]) for group in members_of(groups)]
        return [[number] for number in repeated] + grouped

    def quote(self, chooser: Chooser, lines: list[list[int]]) -> list[_Quoted]:
        """Quote, for each line, a post that it finds and that has many of its key words."""
        terms = self.terms
        texts_of = members_of(self.text_labels)
        members = [np.concatenate([texts_of[number] for number in numbers]) for numbers in lines]
        key = self.scorer.best(members, term_factors(terms)[: terms.width], _QUOTE_WORDS)
        space = self.survey.fit.space
        if space is None:
            merits = quote_merits(terms)
        else:
            merits = completeness(terms) * typicality(space, members, terms.sample.posts)
        for line, numbers in enumerate(lines):
            if self.survey.candidates[numbers[0]].remark == VIRAL:  # its commonest version that is not cut off
                versions = members[line]
                is_cut = terms.sample.form.cut[versions]
                merits[versions] = terms.sample.copies[versions] * np.where(is_cut, LEAST_GAIN / self.posts, 1)
                key.scores[line] = 0
        merits *= self.factors
        if self.question.words:
            merits *= np.where(terms.lengths * len(lines) <= self.question.words, 1, LEAST_GAIN / terms.lengths)
        return [
            _Quoted(int(quote.rows[0]), float(quote.gains[0]), numbers)
            for quote, numbers in zip(chooser.quote(members, key, merits), lines, strict=True)
            if len(quote.rows)
        ]

    def single_posts(self, chooser: Chooser, quoted: list[_Quoted]) -> Selection:
        """Pick posts one by one, for the lines or the words that the subjects leave."""
        question = self.question
        wanted = (MOST_LINES if question.words else self.k or 0) - len(quoted)
        if question.lists_topics or wanted <= 0 or chooser.words < self.terms.lengths.min():
            return no_picks()
        factors = self.factors * (distinctive_shares(self.terms, self.survey.stress) > 0)
        factors *= ~np.isin(self.text_labels, self.repeated)
        return pick_posts(
            self.terms,
            chooser,
            factors,
            min(wanted, len(self.terms)),
            per_word=bool(question.words),
            quoted=np.array([line.text for line in quoted], np.int64),
            stress=self.survey.stress,
        )

    def add_similar(self, labels: Array, picks: Int64s, first_line: int) -> None:
        """Count each post that is on no line under the single post that it is similar to, if there is one."""
        nearest, text_labels = similar_posts(self.terms, picks)
        everyone = self.terms.sample.everyone
        similar = np.append(text_labels, -1)[everyone.texts] if everyone else nearest.label(self.question.scope)
        is_added = (labels < 0) & (similar >= 0)
        labels[is_added] = similar[is_added].astype(labels.dtype) + first_line

    def places(self, quoted: list[_Quoted], labels: Array) -> Int64s:
        """Return the place of each quote. Where only a cut-off version was drawn, the whole post is looked for."""
        sample = self.terms.sample
        places = sample.places[[line.text for line in quoted]]
        if sample.everyone or self.question.words:
            return places
        for number, line in enumerate(quoted):
            if sample.form.cut[line.text]:
                whole = whole_version(self.question.scope, int(places[number]))
                has_search = any(self.survey.candidates[at].search for at in line.candidates)
                if whole not in places and (labels[whole] == number or not has_search):
                    places[number] = whole
        return places

    def _mention(self, number: int) -> Mention:
        candidate = self.survey.candidates[number]
        return Mention(candidate.words, candidate.search, self.sizes[number])

    def lines(self, quoted: list[_Quoted], labels: Array) -> list[Line]:
        terms = self.terms
        counts = count_labels(labels, len(quoted), self.question.counts).tolist()
        has_subjects = any(line.candidates for line in quoted)
        unnamed = [
            number
            for number, line in enumerate(quoted)
            if not line.candidates or self.survey.candidates[line.candidates[0]].remark
        ]
        texts_of = members_of(labels[terms.sample.places])
        members = [np.union1d([quoted[at].text], texts_of[at] if at < len(texts_of) else []) for at in unnamed]
        factors = term_factors(terms, 1.0 if self.survey.stress is None else self.survey.stress)
        best = self.scorer.best([texts.astype(np.int64) for texts in members], factors, CANDIDATES, min_texts=1)
        words = dict(zip(unnamed, spell_key_words(terms, best), strict=True))

        lines = []
        for number, (count, line) in enumerate(zip(counts, quoted, strict=True)):
            if not line.candidates:
                lines.append(Line(count, count, words[number], remark=SINGLE_POST if has_subjects else ""))
            elif len(line.candidates) == 1:
                _, search, key_words, remark, _ = self.survey.candidates[line.candidates[0]]
                lines.append(Line(count, self.sizes[line.candidates[0]], words.get(number, key_words), search, remark))
            else:
                lines.append(self._grouped_line(count, line.candidates))
        return lines

    def matches(self, numbers: list[int]) -> Matches:
        """Return the posts that any of these candidates finds."""
        return any_of([self.survey.candidates[number].matches for number in numbers], self.posts)

    def _grouped_line(self, count: int, numbers: list[int]) -> Line:
        subjects = [self.survey.candidates[number] for number in numbers]
        matches = self.matches(numbers).total(self.question.counts)
        words = [subject.words[turn] for turn in range(SHOWN) for subject in subjects if turn < len(subject.words)]
        search = " OR ".join(subject.search for subject in subjects)
        return Line(
            count, matches, list(dict.fromkeys(words))[:SHOWN], search, subjects=list(map(self._mention, numbers))
        )

    def remainder(self, quoted: list[_Quoted]) -> Remainder:
        shown = {number for line in quoted for number in line.candidates}
        left = [number for number in self.subjects if number not in shown]
        following = self._largest(left[: min(len(quoted), _NEXT_SUBJECTS)])
        return Remainder(list(map(self._mention, following)), len(left), self.on_no_subject, self._caveat())

    def labeller(self, quoted: list[_Quoted]) -> Labeller:
        candidates = self.survey.candidates
        topics = np.full(len(candidates) + 1, -1, np.int32)
        for number, line in enumerate(quoted):
            topics[line.candidates] = number
        subject_topics = topics.copy()
        subject_topics[self.repeated] = -1
        nearest = nearest_topics(self.terms, self.survey.fit, subject_topics[self.text_labels], len(quoted))
        searches = [candidate.search for candidate in candidates if candidate.search]
        return Labeller(self.survey.viral, searches, topics[:-1].tolist(), nearest)

    def notes(self, quoted: list[_Quoted]) -> list[str]:
        question = self.question
        stress = self.survey.stress
        if stress is not None and not stress.any():
            return ["These posts use no word clearly more than the rest do."]
        if not quoted and not question.lists_topics:
            return [f"No post fits in {question.words} words." if question.words else NO_WORDS]
        notes = []
        if question.lists_topics and not quoted:
            notes.append("No subject holds up in these posts: too few of them have words in common.")
        elif question.lists_topics and len(quoted) < (self.k or 0):
            notes.append(f"Only {counted(len(self.subjects), 'subject')} can be told apart in these posts.")
        return [*notes, self._caveat()] if self._caveat() else notes

    def _caveat(self) -> str:
        total = self.terms.sample.posts.sum()
        main = self.repeated + self.subjects[:_MAIN_SUBJECTS]
        are_small = sum(self.sizes[number] for number in main) < _LARGE_SUBJECTS * total
        if are_small and total >= _MANY_POSTS and self.survey.stress is None:
            return f"These posts have no large subjects.{self._languages()}"
        return ""

    def _languages(self) -> str:
        """Return a sentence on the languages of the posts, or nothing if they have only one."""
        posts = np.bincount(self.terms.languages + 1, self.terms.sample.posts)
        total = round(posts.sum())
        codes = self.terms.lexicon.languages.codes
        common = [at for at in np.argsort(-posts[1:], kind="stable") if posts[at + 1] >= _LANGUAGE_SHARE * total]
        if len(common) < 2:
            return ""
        listed = ", ".join(f"{LANGUAGE_NAMES[codes[at]]} {share(round(posts[at + 1]), total)}" for at in common)
        return f" Their main languages, by estimate: {listed}."


def draft_outline(question: Question, survey: Survey) -> Outline:
    """Return the lines, by falling number of matches."""
    if not survey.terms.width:
        return Outline(no_picks(), [], no_labels(len(question.scope), 0), [NO_WORDS])
    draft = _Draft(question, survey)
    chosen = draft.topics() if question.lists_topics else draft.main_subjects(draft.k or 0)
    chooser = Chooser(survey.terms, draft.k or len(chosen), question.words)
    quoted = draft.quote(chooser, chosen)
    singles = draft.single_posts(chooser, quoted)
    quoted += [_Quoted(text, gain, []) for text, gain in zip(*(part.tolist() for part in singles), strict=True)]

    labels = draft.labels([line.candidates for line in quoted])
    if len(singles.rows):
        draft.add_similar(labels, singles.rows, first_line=len(quoted) - len(singles.rows))
    places = draft.places(quoted, labels)
    labels[places] = np.arange(len(quoted))
    lines = draft.lines(quoted, labels)

    order = sorted(range(len(lines)), key=lambda at: lines[at].rank)
    numbers = no_labels(len(lines) + 1, len(lines))
    numbers[order] = np.arange(len(lines))
    quoted = [quoted[at] for at in order]
    return Outline(
        picks=Selection(places[order], np.array([line.gain for line in quoted])),
        lines=[lines[at] for at in order],
        labels=numbers[labels],
        notes=draft.notes(quoted),
        remainder=draft.remainder(quoted),
        labeller=draft.labeller(quoted) if question.lists_topics else None,
        matches=[draft.matches(line.candidates) for line in quoted] if question.lists_topics else (),
    )
