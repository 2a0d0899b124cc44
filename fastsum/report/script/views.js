// The views of ranges, topics and stories. Each has a `title`, its `content`, the `trail` of links above it, and the
// `steps` to its neighbours in time.

const HIGHLIGHTS = 6;

const rangeTrail = (range) => lineage(range).map((outer) => [address.range(outer), outer.name || DATA.title]);

function header(kind, title, ...rest) {
  return html("header", {}, kind && html("p", { class: "kind" }, kind), html("h1", { dir: "auto" }, title), rest);
}

function withLinks(figure, range, open) {
  figure?.querySelector(".numbers").before(rangeLinks(range, open) || "");
  return figure;
}

function steps(range, open) {
  if (!range.depth) return null;
  return [-1, 1].map((step) => neighbour(range, step)).map((other) => other && open(other));
}

/** Why a range lists no story. */
function noStory() {
  if (!DATA.capped) return "no story stands out";
  return `none of the ${DATA.stories.length} largest stories runs here, and the page has no room for smaller ones`;
}

function storySection(range) {
  const heading = range === WHOLE ? "Main stories" : "Stories running, with their posts in this range";
  const more = range.unlisted === 1 ? "1 smaller story is" : `${range.unlisted} smaller stories are`;
  const unlisted = range.unlisted > 0 && note(`${more} running too, for which the page has no room here.`);
  return range.stories.length > 0 && section("stories", heading, storyList(range.stories), unlisted);
}

/** A long report has the days of its stories in brief. */
function briefNote(range) {
  const brief = "This report covers so long a time that a day has only its stories and counts.";
  const closer = "For its hours and its topics' quotes, make a report with --since and --until.";
  return range !== WHOLE && !range.axis && note(`${brief} ${closer}`);
}

function rangeView(range) {
  const series = [{ counts: range.axis?.volume, name: "Posts", colour: DATA.colours[0] }];
  const total = [html("b", {}, postCount(range.total, range.exact)), DATA.description];
  const figure = chart(range, `Posts per ${range.axis?.unit}`, series, { marked: true, exact: range.axis?.exact });
  const stories = storySection(range);
  const topics = section("topics", "Topics", topicList(range));
  const rangeFacts = facts("facts", total, range.covers, WHOLE.axis && !stories && noStory());
  return {
    title: range.title,
    trail: rangeTrail(range).slice(0, -1),
    steps: steps(range, address.range),
    content: [
      header(null, range.title || DATA.title, rangeFacts, briefNote(range)),
      html("div", { class: "overview" }, withLinks(figure, range, address.range), stories, topics),
    ],
  };
}

function subtopicList(number) {
  const topic = DATA.topics[number];
  const subtopicEntry = (subtopic, at) =>
    entry(
      "subtopic",
      swatch(topicColour(number)),
      link(address.subtopic(number, at), {}, html("bdi", {}, subtopicName(number, at))),
      sizeOf(subtopic.count, topic.count),
      sparkline(subtopic.trend, topicColour(number)),
      subtopic.remark && note(subtopic.remark),
      subtopic.posts.map(quote),
    );
  return section("", "Subtopics", html("ol", {}, topic.subtopics.map(subtopicEntry)));
}

/** What was said on a topic in the few bars of a range's chart that have most of it, in time order. */
function highlights(number, range) {
  const targets = [...new Set(range.axis?.targets)].filter(Boolean).map((part) => DATA.ranges[part]);
  // The parts are of one length, though a first or last bar may fit in a shorter range, and only some days may open.
  const depth = Math.min(...targets.map((part) => (part.axis ? part.depth : part.depth - 1)));
  const ofOneLength = new Set(targets.map((part) => lineage(part)[depth]));
  const parts = [...ofOneLength].filter((part) => part !== range && part.counts[number]);
  const bySize = parts.toSorted((one, other) => other.counts[number] - one.counts[number]);
  const busiest = new Set(bySize.slice(0, HIGHLIGHTS));
  const partEntry = (part) =>
    entry(
      "part",
      null,
      link(address.topic(number, part), {}, part.title),
      postCount(part.counts[number]),
      wordLinks("Stands out:", newWords(number, part)),
      part.gists[number]?.posts.slice(0, 1).map(quote),
    );
  const entries = parts.filter((part) => busiest.has(part)).map(partEntry);
  const heading = parts.length > HIGHLIGHTS ? "At its busiest" : "Over time";
  return entries.length > 0 && section("", heading, html("ol", {}, entries));
}

function topicView(number, range) {
  const topic = DATA.topics[number];
  const count = range.counts[number];
  const open = (other) => address.topic(number, other);
  const isSplit = range === WHOLE && topic.subtopics.length > 0;
  const series = [{ counts: range.series[number], name: topicName(number), colour: topicColour(number) }];
  const figure = chart(range, `Posts per ${range.axis?.unit} on this topic`, series, { open: toRanges(range, open) });
  const posts = [...(range === WHOLE ? topic.posts : []), ...(range.gists[number]?.posts ?? [])];
  const size = [html("b", {}, postCount(count)), ` on this topic, ${share(count, range.total)} of all`];
  const whole = range !== WHOLE && link(open(WHOLE), {}, "The whole topic");
  const said = posts.length ? quotes(posts) : note("The page has no room to quote this topic in so short a range.");
  return {
    title: [topicName(number), range.title].filter(Boolean).join(" · "),
    trail: rangeTrail(range),
    steps: steps(range, open),
    content: [
      header(
        "Topic",
        topicName(number, 6),
        facts("facts", size, range.title || range.covers, topic.remark, whole),
        searchOf(topic),
        range !== WHOLE && wordLinks("Stands out:", newWords(number, range)),
        briefNote(range),
      ),
      withLinks(figure, range, open),
      html(
        "div",
        { class: "columns" },
        isSplit && subtopicList(number),
        html("div", {}, count > 0 && section("", "What people said", said), isSplit && highlights(number, range)),
        !isSplit && highlights(number, range),
      ),
    ],
  };
}

function storyDays(number) {
  const { days, posts: storyPosts } = DATA.stories[number];
  const entries = days.map(([at, count, exact]) => {
    const day = DATA.ranges[at];
    const posts = day.stories.find(({ story }) => story === number)?.posts ?? [];
    const said = posts.filter((post) => post !== storyPosts[0]).map(quote); // the headline stands above
    return entry("part", null, link(address.range(day), {}, day.title), postCount(count, exact), said);
  });
  return entries.length > 0 && section("days", "Day by day", html("ol", {}, entries));
}

function storyView(number) {
  const story = DATA.stories[number];
  const home = DATA.ranges[story.home];
  const [inside, others] = story.trend;
  const series = [
    { counts: inside, name: "In this story", colour: DATA.colours[0] },
    { counts: others, name: "Before and after it", colour: DATA.colours.at(-1) },
  ];
  const heading = `Posts per ${home.axis.unit} that its search finds${home.depth ? `, ${home.title}` : ""}`;
  const size = html("b", {}, postCount(story.count, story.exact));
  const [headline, ...more] = story.posts;
  const keyWords = wordLinks("Key words:", story.words);
  const moreSaid = more.length > 0 && section("", "What else people said", quotes(more));
  return {
    title: storyName(number),
    trail: rangeTrail(DATA.ranges[story.start]),
    steps: story.neighbours.map((other) => other !== null && address.story(other)),
    content: [
      header("Story", storyName(number), facts("facts", size, story.span), searchOf(story), keyWords),
      headline !== undefined && html("div", { class: "headline" }, quote(headline)),
      inside && chart(home, heading, series),
      html("div", { class: "columns" }, storyDays(number), moreSaid),
    ],
  };
}

/** For an address that names nothing, as one from another report may. */
function missingView() {
  const explanation = note("The address may be from another report, or name a time without posts or a rare word.");
  const wayOut = html("p", {}, link(address.range(WHOLE), {}, "Go to the first screen"));
  return {
    title: "Not found",
    trail: rangeTrail(WHOLE),
    content: [header(null, "This report has no such view", explanation, wayOut)],
  };
}
