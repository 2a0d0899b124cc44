"""The story detector's tunable values."""

from typing import NamedTuple


class StoryRules(NamedTuple):
    """A *span* is two windows in a row. A post's *weight* is 1, or less for a copy or a busy account's post."""

    # Which words burst.
    max_sampled_posts: int = 2048
    """The most posts that a window keeps."""
    words_per_post: int = 24
    """A window's sample has room for so many words for each of those posts."""
    min_window_posts: int = 12
    """A window of under an hour is *thin* if it has fewer posts than this."""
    skip_thin_after: int = 512
    """After this many windows of a size, the thin ones are left to the longer windows, which saves time."""
    memory: float = 16.0
    """The background fades by 1 / `memory` with each window."""
    min_weight: float = 2.5
    """What a word's posts must weigh in a span, for it to burst."""
    min_lift: float = 1.5
    """How many times its share of the background a word must have, for it to burst."""
    subject_share: float = 0.2
    """A word that this share of the posts usually have is what they are all about, and needs twice that lift."""
    min_surprise: float = 3.0
    """The log-likelihood ratio that a burst must reach."""
    min_strength: float = 1.0
    """The surprise that a key word must owe to the story's posts."""
    min_headline_value: float = 2.0
    """How surprising a word must be among the story's posts, to be of value to a headline."""

    # How much a burst matters.
    scale: float = 4.5
    """The factor on every importance, which puts the threshold near 1."""
    excess_weight: float = 0.4
    """What each post beyond the expected adds to the surprise, so that size counts as well as novelty."""
    quiet_posts: float = 100.0
    """This is added to a span's weight, so that a few posts in the small hours are no headline."""
    traffic_power: float = 0.9
    """Surprise is divided by the span's weight to this power, so that quiet weeks can compete with busy ones."""
    size_power: float = 0.12
    """For windows of over two minutes, surprise is multiplied by their size, in those units, to this power."""
    everyday_posts: float = 200.0
    """Surprise is halved for a word that is expected in this many posts, as the share of an everyday word drifts."""
    recent_memory: float = 10.0
    """A *surge* is a rise of all traffic over that of about this many windows."""
    jitter: float = 0.08
    """The share by which traffic wanders in half a minute. It grows as the square root of the time."""
    surge_range: tuple[float, float] = (2.5, 4.0)
    """A surge earns no bonus at the first of these standard deviations, and the full bonus from the second on."""
    surge_bonus: float = 1.125
    """What a full surge adds to the importance of its span's first burst."""
    min_importance: float = 0.35
    """A burst below this is not kept."""

    # Which post heads a story.
    early_hours: float = 6.0
    """The headline is from so many hours at a story's start."""
    min_early_posts: int = 16
    """It is among so many first posts, if those took longer."""
    flaw_factor: float = 0.85
    """The factor on the quotability of a reply or a cut-off post."""
    prose_power: float = 1.0
    """Quotability is multiplied by a post's share of prose to this power."""
    quality_power: float = 3.0
    """A headline's merit is multiplied by its quality to this power."""
    copies_power: float = 0.1
    """It is also multiplied by the number of its near-copies to this power."""
    label_penalty: float = 0.95
    """What a post's quality loses if it has the story's key words only in hashtags that stand outside its sentences."""

    # A story's search and life.
    search_lift: float = 3.0
    """A clause of a search should find so many times the posts that it usually does."""
    min_search_lift: float = 2.0
    """If no clause does, so many times will do."""
    min_clause_share: float = 0.1
    """A clause must add this share of the posts that the burst has beyond the usual."""
    word_preference: float = 0.85
    """The factor on the gain of one word alone, against that of two together."""
    max_clauses: int = 4
    """The most clauses that are chosen for a search."""
    patience: float = 0.5
    """Whether a story has subsided is judged by the time to come: this share of its age, and at least a window."""
    lasting_lift: float = 4.0
    """In a stream, a story lasts through a longer span if its first key word has this lift there."""

    # The talk before an event.
    min_run_up_seconds: float = 3600.0
    """A run-up lasts for more than this. A shorter rise is only the news spreading."""
    min_run_up_windows: float = 0.25
    """It also lasts for more than this share of the story's window."""
    max_run_up_share: float = 0.25
    """It has at most this share of the story's posts."""
    climax_lift: float = 2.0
    """In the climax, the story's share of all posts is at least so many times that in the run-up."""

    # Which bursts are one event.
    reach: float = 1.0
    """Two bursts are near in time if at most this many windows lie between them."""
    same_affair: float = 0.3
    """Two that are near are one event if the cosine of their key words is above this."""
    same_moment: float = 0.1
    """This cosine is enough for two that start within a window of each other."""
    instant_seconds: float = 50.0
    """A burst that starts within this many seconds of a greater one is likely a reaction to the same thing."""
    reaction_power: float = 2.0
    """Its score is then multiplied by its ratio to the other's, to this power."""

    # Which stories mattered most.
    same_echo: float = 0.3
    """An *echo* is a burst of another day, week or year whose key words have a cosine above this with a story's."""
    full_echo: float = 0.6
    """A story was wholly to be expected if its echoes have this share of its importance."""
    score_power: float = 0.35
    """A story's excess is weighted by its score to this power."""
    season_power: float = 0.5
    """It is divided by its season's traffic to this power, as a collection may grow tenfold over the years."""
    busy_day: float = 1.5
    """The busiest day always gets a story if it has this many times the median posts of the days around it."""
    min_score_of_day: float = 0.5
    """Even that story needs this score."""
    bursts_per_story: int = 16
    """For each story that is wanted, so many of the most sudden bursts are looked at, and so many of the largest."""

    # Which stories are listed.
    threshold: float = 1.0
    """The score that puts a story on the default page, at a sensitivity of 1."""
    page: int = 20
    """The most stories on the default page, at a sensitivity of 1."""
    posts_per_noise_post: int = 30_000
    """The more posts a range has, the larger its bursts of spam or chance. Such noise has one post in so many."""
    max_noise_posts: int = 50
    """A burst of noise has at most this many posts."""
    neutral_posts: float = 100.0
    """When noise is allowed for, a larger story than this gains and a smaller one loses."""


RULES = StoryRules()
