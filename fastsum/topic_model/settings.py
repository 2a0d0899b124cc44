"""The tunable values of the topic model and of the digest. `benchmarks/quality` shows what each rule buys."""

from typing import NamedTuple


class Settings(NamedTuple):
    # The sample.
    texts_a_topic: int = 3000  # how many different texts are drawn for each topic, between the next two limits
    least_texts: int = 6000
    most_texts: int = 40_000
    long_post: int = 60  # words; of longer posts fewer are drawn, down to `least_texts`, so that the words stay as many
    copy_power: float = 0.75  # n near-copies have n to this power votes for their words

    # Finding topics.
    small_set: int = 400  # a summary picks posts one by one, and makes no topics, of fewer texts than this
    texts_a_line: int = 30  # and this many more for each line
    words: int = 10_000  # the vocabulary: the commonest stems
    dimensions: int = 48  # of a word's vector; twice as many for 50 topics or more, and fewer for a small sample
    coherence_power: float = 0.5  # how much less a word counts if it turns up in any company
    search_share: float = 0.15  # a word of little coherence in this share of the posts is what they were found by
    clusters: int = 48  # that are merged into topics; at least twice as many as those
    related: float = 0.1  # the cosine that two clusters need to be merged
    smoothing: float = 0.25  # the part of a post's score that comes from word vectors, and not from shared words
    rounds: int = 4  # of k-means after the merge
    chatter: float = 1.1  # a cluster is no topic if a post has fewer of its key words than this, on average
    least_score: float = 0.1  # for a post to be on a topic

    # Lines that are no topics.
    viral_share: float = 0.02  # copies or a flood get a line from this share on, if that is a quarter of an even share
    flood_cosine: float = 0.15  # a busy account floods if its posts are this alike

    # Choosing posts.
    pair_weight: float = 10.0  # of two neighbouring stems, against a single stem
    saturation: float = 0.5  # what a term keeps of its weight at each pick that has it
    length_power: float = 0.6  # a post's gain is divided by its length to this power
    closeness_power: float = 3.0  # how much it matters that a quote is near the middle of its topic
    retweet: float = 2.0  # the factor for a post that was passed on
    flaw: float = 0.5  # for one that is a reply or is cut off; its square root for one that asks or shouts
    prose_power: float = 2.0  # the factor for tags, mentions and bare keywords is the share of prose to this power


DEFAULTS = Settings()
