"""A stream's clusters against labelled topics, and its detectors against the records of football matches."""

import csv
from datetime import datetime, timedelta

import pyarrow.parquet as pq
from sklearn.metrics import normalized_mutual_info_score

import fastsum
from benchmarks.quality.results import mean, table
from fastsum.evaluate import timeline_score

DETECTORS = ("burst", "summary", "volume", "sum-vol")
LAG, SLACK = timedelta(seconds=30), timedelta(seconds=120)
_SIZES = ("default", "roomy")


def _clusters(path, size):
    posts = pq.read_table(path, columns=["text", "label"])
    stream = fastsum.Stream(*[round(1.1 * len(posts["label"].unique()))] * (size == "roomy"))
    ids = stream.resolve(stream.update(posts["text"]))
    return {"nmi": [normalized_mutual_info_score(posts["label"].to_pylist(), ids)]}


def _events(matches, detector):
    """An event that is near only a card or a substitution counts neither way, nor does one outside the match."""
    found, major = [], []
    for day, match in enumerate(matches):
        shift = day * timedelta(days=1000)  # matches overlap in time
        with open(match / "events.csv", encoding="utf-8") as file:
            record = {datetime.fromisoformat(row["time"]) + LAG: row["major"] == "1" for row in csv.DictReader(file)}
        for time in fastsum.timeline(match / "tweets.parquet", detector=detector).to_arrow()["time"].to_pylist():
            near = [is_major for at, is_major in record.items() if abs(at - time) <= SLACK]
            if any(near) or (not near and min(record) < time < max(record)):
                found.append(time + shift)
        major += [at + shift for at, is_major in record.items() if is_major]
    score = timeline_score(found, major, within=SLACK)
    return {"events": [len(found)]} | {name: [value] for name, value in score._asdict().items()}


def measure(results, labelled, matches):
    for path in labelled:
        for size in _SIZES:
            results.measure("clusters", path.stem, "stream", size, _clusters, path, size)
    for detector in DETECTORS if matches else ():
        results.measure("events", "matches", "stream", detector, _events, matches, detector)


def tables(results, labelled):
    def events(detector):
        values = (
            results.values("events", "matches", "stream", detector, name) for name in ("precision", "recall", "f")
        )
        return [f"`{detector}`", *(mean(value, ".2f") for value in values)]

    def clusters(name):
        return [f"`{name}`", *(mean(results.values("clusters", name, "stream", size, "nmi")) for size in _SIZES)]

    return {
        "events": table(["Detector", "Precision", "Recall", "F"], map(events, DETECTORS)),
        "clusters": table(["Posts", "150 clusters", "1.1 clusters a topic"], map(clusters, labelled)),
    }
