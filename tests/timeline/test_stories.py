"""What is news and what is not, for a file and for a stream."""

import pytest

import fastsum

HOUR, DAY = 3600, 86_400


@pytest.fixture(params=["file", "stream"])
def timeline(request, streams):
    def find(posts, **options):
        posts = sorted(posts, key=lambda post: post[0])
        if request.param == "file":
            return fastsum.timeline(streams.table(posts), **options)
        return streams.stream(posts).timeline(**options)

    return find


def test_stories_run_at_once_each_with_its_own_posts(streams, timeline):
    news = streams.chatter(60, 60, 900, 1, "quake") + streams.chatter(60, 45, 900, 2, "strike")
    found = timeline(streams.chatter(1800, 600) + news).to_arrow().to_pylist()
    assert {event["words"][0]: event["volume"] for event in found} == {"quake": 60, "strike": 45}


@pytest.mark.compiled
def test_small_fast_and_large_slow_stories_share_a_list(streams, timeline):
    news = streams.chatter(2 * DAY, 700, 12 * DAY, 1, "drought") + streams.chatter(300, 25, 5.5 * DAY, 2, "blast")
    found = timeline(streams.chatter(20 * DAY, 6000) + news)
    assert streams.leads(found) == ["blast", "drought"]
    assert found.to_arrow()["volume"].to_pylist() == [25, 700]


def test_k_and_sensitivity_choose_how_much_is_listed(streams, timeline):
    posts = streams.chatter(HOUR, 1200)
    for minute, count in (10, 25), (20, 60), (30, 6), (40, 40):
        posts += streams.chatter(50, count, 60 * minute, minute, f"item{minute}")
    assert streams.minutes(timeline(posts)) == [10, 20, 40]
    assert streams.minutes(timeline(posts, k=2)) == [20, 40]
    assert (
        streams.minutes(timeline(posts, k=4)) == streams.minutes(timeline(posts, sensitivity=2.2)) == [10, 20, 30, 40]
    )
    assert streams.minutes(timeline(posts, sensitivity=0.05)) == []


def test_an_affair_is_one_entry_until_it_takes_a_new_turn(streams, timeline):
    affair = streams.chatter(900, 300, 1200, 1, "mayor scandal")
    turn = streams.chatter(120, 90, 2400, 2, "mayor resigns today")
    assert streams.minutes(timeline(streams.chatter(HOUR, 1200) + affair + turn)) == [20, 40]


def test_the_opening_event_is_found(streams, timeline):
    found = timeline(streams.chatter(1800, 600) + streams.chatter(80, 70, 0, 1, "a quake"))
    assert (streams.minutes(found), streams.leads(found), found.to_arrow()["volume"][0].as_py()) == ([0], ["quake"], 70)


@pytest.mark.compiled
def test_a_daily_bulletin_is_news_once(streams, timeline):
    posts = streams.chatter(8 * DAY, 3000) + streams.chatter(600, 30, 6 * DAY + 19 * HOUR, 99, "a quake")
    for day in range(1, 8):
        posts += streams.chatter(600, 40, day * DAY + 14 * HOUR, day, f"death toll {100 + day}")
    found = timeline(posts)
    assert [minute // 1440 for minute in streams.minutes(found)] == [1, 6]
    assert streams.leads(found)[1] == "quake"


def test_copies_and_one_accounts_posts_are_no_news(streams, timeline):
    chatter = [(*post, f"user{at}") for at, post in enumerate(streams.chatter(1800, 600))]
    copies = [(900 + row / 2, "win a free cruise today", f"bot{row}") for row in range(120)]
    retweets = [(600 + row / 2, "RT @shop: sale", f"fan{row}") for row in range(120)]
    bot = [(*post, "bot") for post in streams.chatter(60, 120, 1200, 1, "casino")]
    assert len(timeline(chatter + copies + retweets + bot)) == 0


def test_a_fashion_in_hashtags_ranks_below_a_smaller_story(streams, timeline):
    news = streams.chatter(60, 60, 600, 1, "#mondaymood") + streams.chatter(60, 45, 1200, 2, "strike")
    assert streams.leads(timeline(streams.chatter(1800, 600) + news, k=1)) == ["strike"]


def test_a_statement_beats_a_reply_a_question_and_a_string_of_hashtags(streams, timeline):
    news = [(900 + at, f"oh{at} ah{at} eh{at} quake lisbon") for at in range(60)]
    news += [
        (905, "#lisbon #quake #omg #wow #now"),
        (906, "@sam @kim Lisbon quake lol"),
        (907, "Quake in Lisbon, really?"),
    ]
    news += [(910, "There was a strong quake in Lisbon")]
    [event] = timeline(streams.chatter(1800, 600) + news).to_arrow().to_pylist()
    assert event["text"] == "There was a strong quake in Lisbon"


def test_one_accounts_archive_has_stories(streams):
    posts = [(*post, "me") for post in streams.hour()]
    assert streams.minutes(fastsum.timeline(streams.table(posts))) == [20, 45]


@pytest.mark.compiled
def test_a_rush_on_every_hour_is_news_once(streams, timeline):
    posts = streams.chatter(4 * HOUR, 14_400)
    for hour in (1, 2, 3):
        posts += streams.chatter(30, 70, hour * HOUR, hour) + streams.chatter(30, 5, hour * HOUR, -hour, f"ad{hour}")
    assert {minute // 60 for minute in streams.minutes(timeline(posts))} == {1}


def test_a_capture_that_is_all_about_one_event_opens_with_it(streams):
    posts = streams.chatter(1500, 1200, 0, 1, "a quake") + streams.chatter(2700, 600, 1500, 2, "a quake")
    found = fastsum.timeline(streams.table(posts))
    assert (streams.minutes(found), streams.leads(found)) == ([0], ["quake"])
    assert len(fastsum.timeline(streams.table(streams.chatter(4200, 1800, about="a quake")))) == 0
