"""What a reader should know about the lines of a survey, in sentences."""

import numpy as np

from fastsum._util.wording import counted, share
from fastsum.methods.job import NO_WORDS
from fastsum.methods.question import Question
from fastsum.methods.survey import Survey
from fastsum.text.languages import LANGUAGE_NAMES
from fastsum.topic_model.terms import Terms

_MAIN_SUBJECTS = 10
_MIN_MAIN_SHARE = 0.08  # of the posts that the main subjects need, not to be called small
_MANY_POSTS = 1000
_MIN_LANGUAGE_SHARE = 0.02


def _languages(terms: Terms) -> str:
    """Return a sentence on the languages of the posts, or nothing if they have only one."""
    posts_by_label = np.bincount(terms.languages + 1, terms.sample.posts)
    total = round(posts_by_label.sum())
    posts = posts_by_label[1:]
    codes = terms.lexicon.languages.codes
    common = [at for at in np.argsort(-posts, kind="stable") if posts[at] >= _MIN_LANGUAGE_SHARE * total]
    if len(common) < 2:
        return ""
    listed = ", ".join(f"{LANGUAGE_NAMES[codes[at]]} {share(round(posts[at]), total)}" for at in common)
    return f" Their main languages, by estimate: {listed}."


def caveat(survey: Survey) -> str:
    """Say that the posts have no large subjects, or return nothing if they have."""
    total = survey.terms.sample.posts.sum()
    main = survey.repeated + survey.subjects[:_MAIN_SUBJECTS]
    are_small = sum(survey.match_counts[number] for number in main) < _MIN_MAIN_SHARE * total
    if are_small and total >= _MANY_POSTS and survey.excess is None:
        return f"These posts have no large subjects.{_languages(survey.terms)}"
    return ""


def shortfall_notes(question: Question, survey: Survey, lines: int) -> list[str]:
    """Say why there are only so many `lines`, or only small ones."""
    if survey.excess is not None and not survey.excess.any():
        return ["These posts use no word clearly more than the rest do."]
    if not lines and not question.lists_topics:
        return [f"No post fits in {question.words} words." if question.words else NO_WORDS]
    notes = []
    if question.lists_topics and not lines:
        notes.append("No subject holds up in these posts: too few of them have words in common.")
    elif question.lists_topics and lines < (question.k or 0):
        notes.append(f"Only {counted(len(survey.subjects), 'subject')} can be told apart in these posts.")
    notes.append(caveat(survey))
    return [note for note in notes if note]
