// Posts, stories, topics and ranges, as the views list them.

/** Mentions and tags are isolated, so that they do not reorder a right-to-left post. Links are set back. */
function prose(text) {
  return text.split(/(\[link[^\]]{0,50}\]|[@#$]\w+)/).map((piece, at) => {
    return at % 2 ? html("bdi", { class: piece.startsWith("[") && "aside" }, piece) : piece;
  });
}

function quote(post) {
  const [text, direction, author, time, original] = DATA.posts[post];
  const source = original && html("a", { href: original, target: "_blank", rel: "noreferrer" }, "Original");
  return [
    html("blockquote", { dir: direction }, prose(text)),
    facts("byline", author && html("bdi", {}, author), time, source),
  ];
}

function quotes(posts) {
  return html("ul", { class: "quotes" }, [...new Set(posts)].map((post) => html("li", {}, quote(post))));
}

function entry(className, sign, heading, size, ...body) {
  const parts = [sign, html("h3", {}, heading), html("span", { class: "size" }, size), html("div", {}, body)];
  return html("li", { class: `entry ${className}` }, parts);
}

function sizeOf(count, total) {
  return [html("b", {}, share(count, total)), ` ${postCount(count)}`];
}

/** Lists some words after a label. Each is a link if the report knows it. */
function wordLinks(label, words) {
  const wordLink = (word) => link(WORDS.has(word) && address.word(WORDS.get(word)), {}, html("bdi", {}, word));
  const links = words.map((word, at) => [at > 0 && ", ", wordLink(word)]);
  return words.length > 0 && html("p", { class: "words" }, `${label} `, links);
}

/** The search that finds a topic's or a story's posts, as `about` takes it. */
function searchOf({ search }) {
  return search && html("p", { class: "query" }, "Search: ", html("code", {}, search));
}

/** A story with its count and its quote in some range. One that began before that range says since when it runs. */
function storyEntry({ story, count, exact, begins, posts }, rank) {
  const heading = link(address.story(story), {}, html("bdi", {}, storyName(story)));
  const size = [html("b", {}, !begins && "since ", DATA.stories[story].onset), ` ${postCount(count, exact)}`];
  return entry("story", html("span", { class: "rank" }, `${rank + 1}`), heading, size, posts.map(quote));
}

function storyList(listings) {
  const entries = listings.map(storyEntry);
  const more = entries.splice(DATA.shownStories);
  const summary = html("summary", {}, `${more.length} more ${more.length === 1 ? "story" : "stories"}`);
  const folded = more.length > 0 && html("details", { class: "more" }, summary, html("ol", {}, more));
  return [html("ol", {}, entries), folded];
}

function restEntry(count, total) {
  return count > 0 && entry("rest", swatch(DATA.colours.at(-1)), "On none of these", sizeOf(count, total));
}

/** The words of a topic in a range that its name does not have. */
function newWords(topic, range) {
  const known = new Set(DATA.topics[topic].words.flatMap((phrase) => phrase.split(" ")));
  const isNew = (phrase) => !phrase.split(" ").every((word) => known.has(word));
  return (range.gists[topic]?.words ?? []).filter(isNew).slice(0, 4);
}

function topicEntry(number, range) {
  const topic = DATA.topics[number];
  const posts = range === WHOLE ? topic.posts : (range.gists[number]?.posts ?? []);
  return entry(
    "topic",
    swatch(topicColour(number)),
    link(address.topic(number, range), {}, html("bdi", {}, topicName(number))),
    sizeOf(range.counts[number], range.total),
    sparkline(range.series[number] ?? [], topicColour(number)),
    topic.remark && note(topic.remark),
    range === WHOLE && searchOf(topic),
    range !== WHOLE && wordLinks("Stands out:", newWords(number, range)),
    posts.slice(0, 1).map(quote),
  );
}

/** Lists the topics by their size in a range. */
function topicList(range) {
  const numbers = [...range.counts.keys()].filter((topic) => range.counts[topic]);
  numbers.sort((one, other) => range.counts[other] - range.counts[one]);
  if (!range.total || !DATA.topics.length) return note("There is no post to show here.");
  if (!numbers.length) return note("No post here is on a topic.");
  const rest = restEntry(range.rest, range.total);
  return html("ol", {}, numbers.map((topic) => topicEntry(topic, range)), rest);
}

/** Links to the ranges within one. On a phone, these are far easier to hit than bars. */
function rangeLinks(range, open) {
  const children = range.children.map((child) => DATA.ranges[child]);
  const links = children.map((child) => link(open(child), { title: child.title }, child.label));
  return links.length > 0 && html("nav", { class: "ranges", "aria-label": "Shorter ranges" }, links);
}
