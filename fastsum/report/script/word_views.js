// The views of words and subtopics. They are counted by the bars of the first chart, so each opens in all or in one.

const QUOTES_IN_BAR = 5;

/**
 * What both views share. `subject` has a `count` and a `trend`, and `open` gives its address in a bar or in all.
 * `wider` gives the address that leaves it for a range.
 */
function inBars(subject, bar, { open, wider, heading, colour }) {
  const figure = chart(WHOLE, heading, [{ counts: subject.trend, colour }], { open, chosen: bar });
  if (bar === undefined) return { figure, count: subject.count, total: WHOLE.total };
  const withPosts = [...subject.trend.keys()].filter((other) => subject.trend[other]);
  const neighbours = [withPosts.findLast((other) => other < bar), withPosts.find((other) => other > bar)];
  const range = DATA.ranges[WHOLE.axis.targets[bar]];
  return {
    figure,
    count: subject.trend[bar],
    total: WHOLE.axis.volume[bar],
    period: WHOLE.axis.names[bar],
    range,
    wider: range && wider(range),
    steps: neighbours.map((other) => other !== undefined && open(other)),
  };
}

function subtopicView(number, at, bar) {
  const topic = DATA.topics[number];
  const subtopic = topic.subtopics[at];
  const name = subtopicName(number, at);
  const open = (other) => address.subtopic(number, at, other);
  const { figure, count, period, wider, steps } = inBars(subtopic, bar, {
    open,
    wider: (range) => link(address.topic(number, range), {}, `The whole topic: ${range.title}`),
    heading: `Posts per ${WHOLE.axis?.unit} on this subtopic`,
    colour: topicColour(number),
  });
  const topicCount = period ? topic.trend[bar] : topic.count;
  const size = [html("b", {}, postCount(count)), `, ${share(count, topicCount)} of the topic`];
  const subtopicFacts = facts("facts", size, period, subtopic.remark, wider);
  const trail = [...rangeTrail(WHOLE), [address.topic(number, WHOLE), topicName(number)]];
  if (period) trail.push([open(), name]);
  const posts = subtopic.posts.filter((post) => !period || DATA.postBars[post] === bar);
  return {
    title: [name, period].filter(Boolean).join(" · "),
    trail,
    steps,
    content: [
      header("Subtopic", name, subtopicFacts, searchOf(subtopic), wordLinks("Key words:", subtopic.words)),
      figure,
      posts.length > 0 && section("", "What people said", quotes(posts)),
    ],
  };
}

/** A few of the posts that the page quotes anywhere, which are in a bar and have a word. */
function quotesWith(word, bar) {
  const forms = new Set(word.forms.map(plain));
  function hasWord(post) {
    const [text] = DATA.posts[post];
    return wordsOf(text.replace(/\[link[^\]]*\]|@\w+/g, " ")).some((other) => forms.has(other));
  }
  const posts = [...DATA.postBars.keys()].filter((post) => DATA.postBars[post] === bar && hasWord(post));
  if (!posts.length) return note("The page quotes no post with this word from this time.");
  return quotes(posts.slice(0, QUOTES_IN_BAR));
}

/** Returns a story as a range that held all of it would list it. */
function wholeListing({ count, exact, posts }, story) {
  return { story, count, exact, begins: true, posts: posts.slice(0, 1) };
}

function wordView(word, bar) {
  const [name, ...forms] = word.forms;
  const open = (other) => address.word(word, other);
  const { figure, count, total, period, range, wider, steps } = inBars(word, bar, {
    open,
    wider: (other) => link(address.range(other), {}, `All posts: ${other.title}`),
    heading: `Posts per ${WHOLE.axis?.unit} with this word`,
    colour: DATA.colours[0],
  });
  const peak = word.trend.indexOf(Math.max(...word.trend));
  const size = [html("b", {}, postCount(count)), `, ${share(count, total)} of all`];
  const listings = period ? (range?.stories ?? []) : DATA.stories.map(wholeListing);
  const hasWord = ({ story }) => DATA.stories[story].words.slice(0, 3).some((key) => word.forms.includes(key));
  const stories = listings.filter(hasWord);
  return {
    title: [`“${name}”`, period].filter(Boolean).join(" · "),
    trail: [...rangeTrail(WHOLE), ...(period ? [[open(), name]] : [])],
    steps,
    content: [
      header(
        "Word",
        name,
        facts(
          "facts",
          size,
          period,
          forms.length > 0 && ["also counting ", html("bdi", {}, forms.join(", "))],
          !period && word.trend[peak] > 0 && ["peak: ", link(open(peak), {}, WHOLE.axis.names[peak])],
          wider,
        ),
        !period && wordLinks("Often with:", word.words),
      ),
      figure,
      html(
        "div",
        { class: "columns" },
        section("", "What people said", period ? quotesWith(word, bar) : quotes(word.posts)),
        stories.length > 0 && section("", ["Stories with this word", range && `: ${range.title}`], storyList(stories)),
      ),
    ],
  };
}
