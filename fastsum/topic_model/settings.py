"""The tunable values of the topic model and of the digest. `benchmarks/quality` shows what each rule buys."""

from typing import NamedTuple

MAX_LINES = 500  # of a summary by subjects, or of a list of topics


class Settings(NamedTuple):
    # The sample.
    max_texts: int = 40_000  # different texts
    min_sample: int = 6000  # the fewest texts that are drawn, and those of each of many groups
    long_post: int = 60  # words; of longer posts fewer are drawn, so that the words stay as many
    copy_power: float = 0.75  # n near-copies have n to this power votes for their words

    # Clustering.
    vocabulary_size: int = 10_000  # the commonest stems
    dimensions: int = 48  # of a word's vector; fewer for a small sample
    coherence_power: float = 0.5  # how much less a word counts if it turns up in any company
    search_share: float = 0.15  # a word of little coherence in this share of the posts is what they were found by
    clusters: int = 192
    texts_per_cluster: int = 15  # fewer clusters are made of a small sample
    smoothing: float = 0.25  # the part of a post's score that comes from word vectors, and not from shared words
    min_score: float = 0.1  # for a post to be near a cluster
    cluster_words: int = 100  # the key words by which clusters are compared
    min_cluster_cosine: float = 0.15  # of those, for two clusters to be merged
    formula_share: float = 0.4  # a cluster is chatter if formulas have this share of its leading words' scores

    # Writing searches.
    candidates: int = 40  # a cluster's best terms, of which its clauses are made
    max_phrase_words: int = 3  # a pair with more stop words between its stems is no key word, and is in no search
    fixed_phrase: float = 0.85  # a pair is sought as a phrase if it is written one way this often
    precision: float = 0.6  # of what a clause newly finds, over this share must be in the cluster
    head_recall: float = 0.5  # but a cluster's best term is a clause too if this share of the cluster has it,
    head_precision: float = 0.5  # if this share of its texts are in the cluster,
    head_lead: float = 6.0  # and if those are so many times as many as any other cluster has
    name_share: float = 0.075  # a word in this share of the texts is a clause although no one cluster holds it,
    name_coherence: float = 1.4  # if it is this coherent
    word_preference: float = 1.1  # the factor on the gain of one word, against that of two together
    phrase_preference: float = 1.2  # and that of a phrase
    min_clause_gain: float = 1.5  # in texts
    min_clause_share: float = 0.0075  # the same, as a share of the cluster
    max_clauses: int = 8
    min_new_share: float = 0.02  # how much more a clause must find than the larger ones of its search
    min_relevance: float = 0.35  # the estimated share of the texts that a clause adds which must be on the subject
    relevance_prior: float = 3.0  # that estimate starts from so many texts that are on the subject

    # Subjects.
    clause_words: int = 40  # the key words by which clauses are compared
    clause_cap: int = 2  # so many of those count no more than the next, so that a clause's own words do not decide
    min_clause_cosine: float = 0.42  # of those key words, for clauses to be of one subject
    cluster_prior: float = 10.0  # a clause that finds so many posts starts half way to the others of its cluster
    min_evidence: float = 8.0  # the log-likelihood ratio by which a subject's words must go together
    min_texts: int = 8  # different texts that a subject needs
    min_share: float = 0.001  # and the share of all
    min_distinctness: float = 1.15  # about how many key words a post of a subject must have
    base_distinctness: float = 0.9  # subjects are ranked by size times the root of their distinctness less this
    nearest_rounds: int = 4  # of k-means, by which each post finds its nearest topic
    min_nearest_score: float = 0.05  # for a post to have one

    # Lines that are no subjects.
    viral_share: float = 0.02  # copies or a flood get a line from this share on
    flood_cosine: float = 0.15  # a busy account floods if its posts are this alike, beyond what all posts share
    flood_rate: float = 10.0  # and if it sends this many a day

    # Choosing posts.
    closeness_power: float = 2.0  # of a quote's cosine with its line by word vectors, beside that by words
    neighbour_share: float = 0.75  # the part that the posts around a line have in where its middle is
    pair_weight: float = 10.0  # of two neighbouring stems, against a single stem
    saturation: float = 0.5  # what a term keeps of its weight at each pick that has it
    length_power: float = 0.6  # a post's gain is divided by its length to this power
    retweet_factor: float = 2.0  # for a post that was passed on
    flaw_factor: float = 0.5  # for one that is a reply or is cut off; its square root for one that asks or shouts
    prose_power: float = 2.0  # the factor for tags, mentions and bare keywords is the share of prose to this power

    def for_lines(self, k: int | None) -> "Settings":
        """Return these settings, or finer ones if so many lines are wanted that they would give too few subjects."""
        if k is None or 2 * k <= self.clusters:
            return self
        return self._replace(
            clusters=2 * k,
            min_share=0,
            min_texts=4,
            min_cluster_cosine=2 * self.min_cluster_cosine,
            min_clause_cosine=0.55,
        )


DEFAULTS = Settings()
