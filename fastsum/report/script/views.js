// The four kinds of view. Each gives its `title`, its `content`, the `trail` of links above it, and its neighbours.

const rangeTrail = (range) => lineage(range).map((own) => [address.range(own), own.name || DATA.title]);
const restSeries = (counts) => ({ counts, name: "On none of these", colour: DATA.colours.at(-1) });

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

function rangeView(range) {
  const series = range.series.map((counts, topic) =>
    DATA.topics[topic] ? { counts, name: topicName(topic, 3), colour: DATA.colours[topic] } : restSeries(counts),
  );
  const total = [html("b", {}, postCount(range.total, range.exact)), DATA.description];
  const figure = chart(range, `Posts per ${range.axis?.unit}, by topic`, series, { marked: true, exact: range.axis?.exact });
  const stories = range.stories.length > 0 && section("stories", "Main stories", storyList(range.stories));
  return {
    title: range.title,
    trail: rangeTrail(range).slice(0, -1),
    steps: steps(range, address.range),
    content: [
      header(null, range.title || DATA.title, facts("facts", total, range.covers, range.axis && !stories && "no story stands out")),
      html("div", { class: "overview" }, withLinks(figure, range, address.range), stories, section("topics", "Topics", topicList(range))),
    ],
  };
}

function subtopicSeries(topic) {
  const series = topic.subtopics.map((own, at) => ({ counts: own.trend, name: named(own, 3, "Other"), colour: DATA.colours[at] }));
  const rest = topic.trend.map((count, bar) => Math.max(0, count - sum(series.map(({ counts }) => counts[bar]))));
  return [...series, restSeries(rest)];
}

function subtopicList(topic) {
  const one = (own, at) =>
    entry(
      "subtopic",
      swatch(DATA.colours[at]),
      html("bdi", {}, named(own, 4, "Other")),
      sizeOf(own.count, topic.count),
      own.remark && note(own.remark),
      own.posts.map(quote),
    );
  const rest = restEntry(topic.count - sum(topic.subtopics.map(({ count }) => count)), topic.count);
  return section("", "Subtopics", html("ol", {}, topic.subtopics.map(one), rest));
}

/** What was said on a topic in the few bars of a range's chart that have most of it, in time order. */
function highlights(number, range, most = 6) {
  const parts = [...new Set(range.axis?.targets)].map((part) => DATA.ranges[part]).filter((part) => part?.gists[number]);
  const busiest = new Set(parts.toSorted((one, other) => other.counts[number] - one.counts[number]).slice(0, most));
  const one = (part) =>
    entry(
      "part",
      null,
      link(address.topic(number, part), {}, part.title),
      postCount(part.counts[number]),
      wordLinks("Stands out:", newWords(number, part)),
      part.gists[number].posts.slice(0, 1).map(quote),
    );
  const entries = parts.filter((part) => busiest.has(part)).map(one);
  return entries.length > 0 && section("", parts.length > most ? "At its busiest" : "Over time", html("ol", {}, entries));
}

function topicView(number, range) {
  const [topic, count] = [DATA.topics[number], range.counts[number]];
  const open = (other) => address.topic(number, other);
  const isSplit = range === WHOLE && topic.subtopics.length > 1;
  const own = [{ counts: range.series[number], name: topicName(number), colour: DATA.colours[number] }];
  const heading = `Posts per ${range.axis?.unit}${isSplit ? ", by subtopic" : ""}`;
  const figure = chart(range, heading, isSplit ? subtopicSeries(topic) : own, { open });
  const posts = [...(range === WHOLE ? topic.posts : []), ...(range.gists[number]?.posts ?? [])];
  const size = [html("b", {}, postCount(count)), ` on this topic, ${share(count, range.total)} of all`];
  const whole = range !== WHOLE && link(open(WHOLE), {}, "The whole topic");
  const said = posts.length ? quotes(posts) : note("The report quotes only the largest topics of so short a range.");
  return {
    title: [topicName(number), range.title].filter(Boolean).join(" · "),
    trail: rangeTrail(range),
    steps: steps(range, open),
    content: [
      header(
        "Topic",
        topicName(number, 6),
        facts("facts", size, range.title || range.covers, topic.remark, whole),
        range !== WHOLE && wordLinks("Stands out:", newWords(number, range)),
      ),
      withLinks(figure, range, open),
      html(
        "div",
        { class: "columns" },
        isSplit && subtopicList(topic),
        html("div", {}, count > 0 && section("", "What people said", said), isSplit && highlights(number, range)),
        !isSplit && highlights(number, range),
      ),
    ],
  };
}

function storyView(number) {
  const story = DATA.stories[number];
  const home = DATA.ranges[story.home];
  const [own, others] = story.trend;
  const series = [
    { counts: own, name: "In this story", colour: DATA.colours[0] },
    { counts: others, name: "Before and after it", colour: DATA.colours.at(-1) },
  ];
  const heading = `Posts per ${home.axis.unit} with ${story.search}${home.depth ? `, ${home.title}` : ""}`;
  const size = [html("b", {}, postCount(story.count, story.exact)), own && [" with ", html("bdi", {}, story.search)]];
  const [headline, ...more] = story.posts;
  return {
    title: storyName(number),
    trail: rangeTrail(DATA.ranges[story.start]),
    steps: story.neighbours.map((other) => other !== null && address.story(other)),
    content: [
      header("Story", storyName(number), facts("facts", size, story.span), wordLinks("Key words:", story.words)),
      headline !== undefined && html("div", { class: "headline" }, quote(headline)),
      own && chart(home, heading, series, { key: true }),
      more.length > 0 && section("", "What else people said", quotes(more)),
    ],
  };
}

function wordView(word) {
  const [name, ...forms] = word.forms;
  const series = [{ counts: word.trend, name, colour: DATA.colours[0] }];
  const peak = word.trend.indexOf(Math.max(...word.trend));
  const busiest = WHOLE.axis && DATA.ranges[WHOLE.axis.targets[peak]];
  const size = [html("b", {}, postCount(word.count)), `, ${share(word.count, WHOLE.total)} of all`];
  const stories = [...DATA.stories.keys()].filter((story) =>
    DATA.stories[story].words.slice(0, 3).some((own) => word.forms.includes(own)),
  );
  return {
    title: `“${name}”`,
    trail: rangeTrail(WHOLE),
    content: [
      header(
        "Word",
        name,
        facts(
          "facts",
          size,
          forms.length > 0 && ["also counting ", html("bdi", {}, forms.join(", "))],
          word.trend[peak] > 0 && ["peak: ", link(busiest && address.range(busiest), {}, WHOLE.axis.names[peak])],
        ),
        wordLinks("Often with:", word.words),
      ),
      chart(WHOLE, `Posts per ${WHOLE.axis?.unit} with this word`, series),
      html(
        "div",
        { class: "columns" },
        section("", "What people said", quotes(word.posts)),
        stories.length > 0 && section("", "Stories with this word", storyList(stories)),
      ),
    ],
  };
}
