// Shows the view that the address names, and keeps the reader's place in each entry of the browser's history.

const MAIN = document.querySelector("main");
const TRAIL = html("ol");
const STEPS = html("div", { class: "steps" });
const PLACES = new Map();
let visit = null;

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Returns the item of a list that a part of an address names. Addresses count from 1. */
const itemOf = (list, name) => (/^[1-9]\d*$/.test(name) ? list?.[name - 1] : undefined);

function viewAt(hash) {
  const [start, kind = "", name = "", key = ""] = hash.split("/").map(decoded);
  const bar = key ? key - 1 : undefined;
  const hasBar = !key || itemOf(WHOLE.axis?.names, key);
  const [topic, subtopic] = name.split(".");
  if (start.length > 1) return missingView();
  if (kind === "topic" && itemOf(DATA.topics, name) && RANGES.has(key)) return topicView(name - 1, RANGES.get(key));
  if (kind === "subtopic" && itemOf(itemOf(DATA.topics, topic)?.subtopics, subtopic) && hasBar) {
    return subtopicView(topic - 1, subtopic - 1, bar);
  }
  if (kind === "story" && itemOf(DATA.stories, name)) return storyView(name - 1);
  if (kind === "word" && WORDS.has(name) && hasBar) return wordView(WORDS.get(name), bar);
  return RANGES.has(kind) && !name ? rangeView(RANGES.get(kind)) : missingView();
}

function showBar({ trail, steps }) {
  const crumb = ([href, name], at) =>
    html("li", {}, link(href, { rel: at === trail.length - 1 && "up" }, html("bdi", {}, name)));
  TRAIL.replaceChildren(...trail.map(crumb));
  const [earlier, later] = steps ?? [];
  const button = (href, rel, label) => link(href, { rel, tabindex: !href && -1 }, label);
  const buttons = [button(earlier, "prev", "← Earlier"), button(later, "next", "Later →")];
  STEPS.replaceChildren(...(steps ? buttons : []));
}

const inMain = (selector) => [...MAIN.querySelectorAll(selector)];

function currentPlace() {
  return {
    top: scrollY,
    open: inMain("details").map(({ open }) => open),
    focus: inMain("a").indexOf(document.activeElement),
  };
}

function show() {
  if (visit) PLACES.set(visit, currentPlace());
  const isFirst = !visit;
  visit = history.state?.visit ?? Math.random();
  history.replaceState({ visit }, "");

  const view = viewAt(location.hash);
  document.title = [view.title, DATA.title].filter(Boolean).join(" · ");
  const step = [...STEPS.children].indexOf(document.activeElement);
  showBar(view);
  MAIN.replaceChildren(...view.content.filter(Boolean));

  const { top = 0, open = [], focus } = PLACES.get(visit) ?? {};
  inMain("details").forEach((details, at) => (details.open = open[at]));
  if (!isFirst) (STEPS.children[step] ?? inMain("a")[focus] ?? MAIN).focus({ preventScroll: true });
  scrollTo(0, top);
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  const relation = !event.shiftKey && { Escape: "up", ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (relation) document.querySelector(`.bar a[rel=${relation}]`)?.click();
  if (event.key === "/" && DATA.words.length) {
    event.preventDefault();
    document.querySelector(".search input").focus();
  }
}

history.scrollRestoration = "manual";
MAIN.before(html("nav", { class: "bar", "aria-label": "Views" }, TRAIL, STEPS, DATA.words.length > 0 && searchBox()));
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
addEventListener("beforeprint", () => inMain(".more").forEach((details) => (details.open = true)));
show();
