"""The papers' measures of quality, for choosing a method and a ratio on your own posts."""

from fastsum.evaluate.comparison import average, compare
from fastsum.evaluate.judge import TopicJudge, TopicScores
from fastsum.evaluate.measures import Score, hashtag_accuracy, timeline_score, topic_divergence
from fastsum.evaluate.overlap import rouge
from fastsum.evaluate.plotting import check_plot, plot

__all__ = [
    "Score",
    "TopicJudge",
    "TopicScores",
    "average",
    "check_plot",
    "compare",
    "hashtag_accuracy",
    "plot",
    "rouge",
    "timeline_score",
    "topic_divergence",
]
