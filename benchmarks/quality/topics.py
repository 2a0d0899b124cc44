"""Topics against people's labels, beside BERTopic and k-means, and what each of the model's rules buys."""

import time
from functools import cache
from itertools import permutations
from statistics import fmean

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sklearn.metrics import normalized_mutual_info_score

import fastsum
from benchmarks.quality import minilm, summaries
from benchmarks.quality.results import mean, table
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import find_all
from fastsum.methods.outline import outline
from fastsum.methods.question import Question
from fastsum.topic_model.settings import DEFAULTS

SEEDS = 3
LINES = 10
ABLATIONS = {
    "All rules": {},
    "No word vectors in the scores": {"smoothing": 0.0},
    "No coherence in the weights": {"coherence_power": 0.0},
    "Clusters not merged": {"min_cluster_cosine": 1.0},
    "Formulas' clusters kept": {"formula_share": 2.0},
    "Half of a clause may stray": {"precision": 0.5},
    "No clause for a cluster's best term": {"head_recall": 2.0},
    "No clause for a name that many clusters share": {"name_share": 2.0},
    "Clauses not judged by their other words": {"min_relevance": -1e6},
    "No phrases": {"fixed_phrase": 2.0},
    "Clauses stay with their cluster": {"cluster_prior": 1e9},
    "Small clauses do not lean to it": {"cluster_prior": 1e-9},
    "A clause's own words count in full": {"clause_cap": 0},
    "No test against chance": {"min_evidence": 0.0},
    "Ranked by size alone": {"base_distinctness": -1e6},
    "Quotes without word vectors": {"closeness_power": 0.0},
    "Each copy votes": {"copy_power": 1.0},
    "No word pairs": {"pair_weight": 0.0},
    "No factor for retweets": {"retweet_factor": 1.0},
    "No factor for replies, cuts and questions": {"flaw_factor": 1.0},
    "No factor for tags and keywords": {"prose_power": 0.0},
    "No cost for length": {"length_power": 0.0},
}


@cache
def _labelled(path):
    posts = pq.read_table(path).filter(pc.field("label") != "off-topic")
    labels = np.unique(posts["label"].to_pylist(), return_inverse=True)[1]
    return posts["text"].to_pylist(), labels, int(labels.max()) + 1


@cache
def _encoder(path):
    return minilm.Remembered(_labelled(path)[0])


def _k_means(texts, k, _):
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    return KMeans(k, n_init=1, random_state=0).fit_predict(
        TfidfVectorizer(stop_words="english", min_df=3).fit_transform(texts)
    )


def _bertopic(texts, k, encoder):
    """Its outliers are given the nearest topic, which scores higher than leaving them out."""
    from bertopic import BERTopic
    from umap import UMAP

    reduction, vectors = (
        UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0),
        encoder(texts),
    )
    model = BERTopic(umap_model=reduction, nr_topics=k + 1)
    labels = model.fit_transform(texts, vectors)[0]
    return model.reduce_outliers(texts, labels, strategy="embeddings", embeddings=vectors) if -1 in labels else labels


MODELS = {
    "fastsum": ("`topics`", lambda texts, k, _: fastsum.topics(texts, k).assign(nearest=True)),
    "fastsum-minilm": (
        "`topics` with MiniLM",
        lambda texts, k, f: fastsum.topics(texts, k, encoder=f).assign(nearest=True),
    ),
    "k-means": ("scikit-learn's TF-IDF and k-means", _k_means),
    "bertopic": ("BERTopic with MiniLM", _bertopic),
}


def _compare(path, model):
    (texts, labels, k), run = _labelled(path), MODELS[model][1]
    encoder = _encoder(path) if "MiniLM" in MODELS[model][0] else None
    with fastsum.threads(1):
        run(texts[::10], 5, encoder)  # so that compiling is not timed
        start = time.process_time() + (encoder.seconds if encoder else 0)
        found = run(texts, k, encoder)
    seconds = time.process_time() + (encoder.seconds if encoder else 0) - start
    return {"nmi": [normalized_mutual_info_score(labels, found)], "seconds": [seconds]}


@cache
def _scope(path):
    return Scope.whole(fastsum.Corpus(path))


def _are_alike(places, others):
    """Return whether two searches share half of the posts that either finds."""
    return 3 * len(np.intersect1d(places, others, assume_unique=True)) >= len(places) + len(others)


def _ablate(changes, labelled, corpora, collections):
    def lines(scope, k, seed=0):
        return outline(Question(scope, k, seed=seed, settings=DEFAULTS._replace(**changes)))

    scores = {name: [] for name in ("precision", "recall", "again", "rouge2")}
    for texts, labels, _ in (found for found in map(_labelled, labelled) if found[2] > LINES):
        scope = Scope(fastsum.Corpus(texts))
        for seed in range(SEEDS):
            found = lines(scope, LINES, seed)
            right = np.sum(np.append(labels[found.picks.rows], -1)[found.labels] == labels)
            scores["precision"].append(right / np.sum(found.labels >= 0))
            scores["recall"].append(right / np.sort(np.bincount(labels))[-LINES:].sum())
    for scope in map(_scope, corpora):
        searches = [
            [line.search for line in lines(scope, 2 * LINES, seed).lines if line.search] for seed in range(SEEDS)
        ]
        runs = [[matches.places() for matches in find_all(scope, run)] for run in searches]
        for run, other in permutations(runs, 2):
            scores["again"] += [any(_are_alike(places, others) for others in other) for places in run[:LINES]]
    for collection in collections:
        rouges = []
        for posts, references, size in summaries.topics_of(collection):
            picks = lines(Scope(fastsum.Corpus(posts)), size["k"]).picks.rows
            rouges.append(summaries.rouge_of(tuple(posts["text"].take(picks).to_pylist()), references)["rouge2"].f)
        scores["rouge2"].append(fmean(rouges))
    return {name: [fmean(values)] for name, values in scores.items() if values}


def _with_text(labelled):
    """A set whose posts were stemmed at the source would be unfair to an encoder."""
    return [path for path in labelled if not path.stem.startswith("mstream")]


def measure(results, labelled, corpora, collections):
    for name, changes in ABLATIONS.items():
        results.measure("ablation", "all", "digest", name, _ablate, changes, _with_text(labelled), corpora, collections)
    for path in _with_text(labelled):
        for model in MODELS:
            results.measure(
                "topics", path.stem, "digest" if "fastsum" in model else "peers", model, _compare, path, model
            )


def tables(results, labelled):
    paths = [path for path in labelled if results.values("topics", path.stem, "peers", "bertopic", "nmi")]

    def compared(model):
        rows = [(path.stem, "digest" if "fastsum" in model else "peers", model) for path in paths]
        nmi, seconds = ([results.values("topics", *row, name) for row in rows] for name in ("nmi", "seconds"))
        return [
            MODELS[model][0],
            *(mean(own, ".2f") for own in nmi),
            mean([x for own in nmi for x in own], ".2f"),
            f"{sum(map(sum, seconds)):,.1f}",
        ]

    def ablated(name):
        return [name, *(mean(results.values("ablation", "all", "digest", name, measure)) for measure in measures)]

    measures = {"precision": "Precision", "recall": "Recall", "again": "Found again", "rouge2": "ROUGE-2"}
    header = ["Model", *(f"`{path.stem}`" for path in paths), "Mean", "CPU seconds"]
    return {
        "topics": table(header, map(compared, MODELS)),
        "ablation": table(["", *measures.values()], map(ablated, ABLATIONS)),
    }
