"""`duplicates` beside rensa, the fastest MinHash, both from a list of raw texts; and on shapes that strain an index."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import rensa
from scipy import sparse

import fastsum
from benchmarks import inputs
from fastsum.corpus.facts import count_minus_signs, fact_hashes

THRESHOLD, SLOTS, BANDS = 0.8, 128, 8  # the settings of rensa's own benchmark
JUDGED = 4000  # posts that are compared with all the others


def split(texts):
    """The cheapest tokens there are. As a generator it keeps no lists alive for the garbage collector to visit."""
    return (text.lower().split() for text in texts)


def rensa_keeps(documents):
    """The same job as ours: which posts are left without their copies."""
    deduplicator = rensa.RMinHashDeduplicator(threshold=THRESHOLD, num_perm=SLOTS, use_lsh=True)
    return np.array(deduplicator.add_pairs((str(row), words) for row, words in enumerate(documents)))


def rensa_flags(documents):
    """Its fastest path, a smaller job: which posts probably have a copy. It does not say of what, or which to keep."""
    sketches = rensa.RMinHash.digest_matrix_from_token_sets_rho(documents, SLOTS, 0)
    return np.array(rensa.RMinHashLSH(THRESHOLD, SLOTS, BANDS).query_duplicate_flags_matrix_one_shot(sketches))


def test_duplicates(race, posts):
    texts = posts["text"].fill_null("").to_pylist()
    found = race(
        lambda: fastsum.duplicates(texts, THRESHOLD),
        rensa_keeps=lambda: rensa_keeps(split(texts)),
        rensa_flags=lambda: rensa_flags(split(texts)),
    )
    assert found.total == len(texts)


def test_recall_and_precision(posts, capsys):
    """Against the exact Jaccard similarity of sampled posts with all others. Here rensa is given our words.

    A post should be dropped if it is a near-copy of an earlier one that is kept, and flagged if it is of any other.
    Only fastsum is asked to keep the posts that differ in a number or a negation.
    """
    texts = posts["text"].fill_null("").to_pylist()
    corpus = fastsum.Corpus(texts)
    (indptr, ids), words = corpus.tokens(), np.array(corpus.words.to_pylist(), object)
    sets = sparse.csr_array((np.ones(len(ids), np.int32), ids.copy(), indptr.copy()))
    sets.sum_duplicates()
    sets.data[:] = 1
    sizes, by_word, rows = np.diff(sets.indptr), sets.T.tocsr(), np.arange(len(texts))

    facts = fact_hashes(corpus.tokens(), corpus.words) ^ count_minus_signs(corpus.column("text"))

    def documents():
        return (words[ids[indptr[row] : indptr[row + 1]]].tolist() for row in rows)

    keeps = {("fastsum", t): fastsum.duplicates(corpus, t).assign() == rows for t in (1, THRESHOLD, 0.6, 0.4)}
    different = np.flatnonzero(keeps.pop(("fastsum", 1)) & (sizes > 3))  # anything finds the exact copies
    keeps["rensa_keeps", THRESHOLD], flags = rensa_keeps(documents()), rensa_flags(documents())
    verdicts = defaultdict(list)
    for row in np.random.default_rng(0).choice(different, JUDGED):
        shared = sets[[row]] @ by_word
        close = np.flatnonzero(shared.data >= 0.3 * sizes[row])
        others, counts = shared.indices[close], shared.data[close]
        similarity = counts / (sizes[row] + sizes[others] - counts)
        for (name, t), kept in keeps.items():
            is_copy = (similarity >= t) & (others < row)
            if name == "fastsum":
                is_copy &= facts[others] == facts[row]
            verdicts[name, t].append((not kept[row], kept[others[is_copy]].any()))
        verdicts["rensa_flags", THRESHOLD].append((flags[row], (similarity >= THRESHOLD).sum() > 1))
    for (name, t), pairs in verdicts.items():
        said, true = np.array(pairs).T
        recall, precision = ((said & true).sum() / max(1, among.sum()) for among in (true, said))
        with capsys.disabled():
            print(f"\n{name} at {t}: recall {recall:.3f}, precision {precision:.3f}, of {true.sum():,} copies", end="")
        assert (name, t) != ("fastsum", THRESHOLD) or said[true].sum() >= 0.99 * true.sum()


def templates(n, choices=100, slots=4):
    """One sentence with a few numbers, none of them rare, so that most pairs are almost near-copies."""
    numbers = np.random.default_rng(0).integers(choices, size=(slots, n)) + 1000 * np.arange(slots)[:, None]
    parts = [pa.array(column).cast(pa.string()) for column in numbers]
    sentence = "the price of one coin is now up by this much since we last looked at it today"
    return pa.table({"text": pc.binary_join_element_wise(sentence, *parts, " ")})


SHAPES = inputs.SHAPES | {"templates": templates, "long_templates": lambda n: templates(n, 5, 12)}


@pytest.mark.parametrize("by_template", [False, True])
@pytest.mark.parametrize("threshold", [0.8, 0.3])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [250_000, 1_000_000])
def test_shapes(race, size, shape, threshold, by_template):
    corpus = fastsum.Corpus(SHAPES[shape](size))
    assert race(lambda: fastsum.duplicates(corpus, threshold, templates=by_template), rounds=1).total == len(corpus)
