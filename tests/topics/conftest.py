import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from fastsum.methods.question import Question
from fastsum.topic_model.settings import DEFAULTS

SUBJECTS = {
    "ferry": "ferry harbour crossing fog sailing pier captain delayed passengers tide",
    "bakery": "bakery bread oven flour croissant loaf baker dough crust breakfast",
    "match": "match striker goal referee keeper penalty stadium league corner whistle",
    "library": "library books reading shelves novel librarian loan author chapter quiet",
}


def invented(rng):
    return "".join(rng.choice("bcdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4))


def post(rng, words):
    a, *others = words.split()
    b, c, d = rng.sample(others, 3)
    return f"The {a} and the {b} are in {invented(rng)} with a {c} {d} #orlen"


@pytest.fixture(scope="session")
def town():
    """`town(n)` has n posts on four subjects in shares of 4:3:2:1, a minute apart. The smallest comes late."""

    def make(count, seed=0):
        rng, names = random.Random(seed), list(SUBJECTS)
        early = [name for name, share in zip(names, (4, 3, 2), strict=False) for _ in range(count * share // 10)]
        rng.shuffle(early)
        labels = early + [names[3]] * (count - len(early))
        return pa.table(
            {
                "text": [post(rng, SUBJECTS[name]) for name in labels],
                "user": [f"u{rng.randrange(count)}" for _ in labels],
                "created_at": [datetime(2024, 3, 4, tzinfo=UTC) + timedelta(minutes=n) for n in range(count)],
                "subject": labels,
            }
        )

    return make


@pytest.fixture(params=[1000, 170], ids=["whole", "sampled"])
def as_if_large(request, monkeypatch):
    """Puts all of a few hundred posts in the sample, or only some."""
    sizes = {"min_sample": request.param, "max_texts": request.param}

    def question(*arguments, **options):
        return Question(*arguments, **options, settings=DEFAULTS._replace(**sizes))

    monkeypatch.setattr("fastsum.api.request.Question", question)
