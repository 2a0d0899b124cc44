// The report's data, the addresses of its views, and the way that its figures are written.

const DATA = JSON.parse(document.getElementById("data").textContent);
const WHOLE = DATA.ranges[0];
const RANGES = new Map(DATA.ranges.map((range) => [range.key, range]));

/** A `bar` is one of the chart of all posts, and may be left out. */
const withBar = (path, bar) => (bar === undefined ? path : `${path}/${bar + 1}`);

const address = {
  range: (range) => `#/${range.key}`,
  topic: (topic, range) => `#/topic/${topic + 1}/${range.key}`,
  subtopic: (topic, subtopic, bar) => withBar(`#/subtopic/${topic + 1}.${subtopic + 1}`, bar),
  story: (story) => `#/story/${story + 1}`,
  word: (word, bar) => withBar(`#/word/${encodeURIComponent(word.forms[0])}`, bar),
};

const sum = (values) => values.reduce((total, value) => total + value, 0);

function number(count, exact = !DATA.sampled) {
  return `${exact ? "" : "~"}${count.toLocaleString("en")}`;
}

function postCount(count, exact = !DATA.sampled) {
  return `${number(count, exact)} ${count === 1 ? "post" : "posts"}`;
}

function share(count, total) {
  const percent = (100 * count) / Math.max(total, 1);
  if (percent > 0 && percent < 0.1) return "<0.1%";
  return `${DATA.sampled ? "~" : ""}${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
}

function named(gist, maxWords, otherwise) {
  return gist.words.slice(0, maxWords).join(", ") || otherwise;
}

const topicName = (topic, maxWords = 4) => named(DATA.topics[topic], maxWords, `Topic ${topic + 1}`);
const subtopicName = (topic, at) => named(DATA.topics[topic].subtopics[at], 4, `Subtopic ${at + 1}`);
const topicColour = (topic) => DATA.colours[topic % (DATA.colours.length - 1)];
const storyName = (story) => DATA.stories[story].name;

/** The ranges that hold this one, from all posts down to itself. */
function lineage(range) {
  return range.parent === null ? [range] : [...lineage(DATA.ranges[range.parent]), range];
}

/** The range of the same length before or after this one, whatever its parent. */
function neighbour(range, step) {
  const other = DATA.ranges[DATA.ranges.indexOf(range) + step];
  return other?.depth === range.depth ? other : null;
}
