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

/** An address that names nothing, as one from another report may, gives the first screen. */
function viewAt(hash) {
  const [, kind = "", name = "", key = ""] = hash.split("/").map(decoded);
  if (kind === "topic" && DATA.topics[name - 1] && RANGES.has(key)) return topicView(name - 1, RANGES.get(key));
  if (kind === "story" && DATA.stories[name - 1]) return storyView(name - 1);
  if (kind === "word" && WORDS.has(name)) return wordView(WORDS.get(name));
  return rangeView(RANGES.get(kind) ?? WHOLE);
}

function showBar({ trail, steps }) {
  const crumb = ([href, name], at) =>
    html("li", {}, link(href, { rel: at === trail.length - 1 && "up" }, html("bdi", {}, name)));
  TRAIL.replaceChildren(...trail.map(crumb));
  const [earlier, later] = steps ?? [];
  const buttons = [link(earlier, { rel: "prev" }, "← Earlier"), link(later, { rel: "next" }, "Later →")];
  STEPS.replaceChildren(...(steps ? buttons : []));
}

const inMain = (selector) => [...MAIN.querySelectorAll(selector)];

function currentPlace() {
  return { top: scrollY, open: inMain("details").map(({ open }) => open), focus: inMain("a").indexOf(document.activeElement) };
}

function show() {
  if (visit) PLACES.set(visit, currentPlace());
  const isFirst = !visit;
  visit = history.state?.visit ?? Math.random();
  history.replaceState({ visit }, "");

  const view = viewAt(location.hash);
  document.title = [view.title, DATA.title].filter(Boolean).join(" · ");
  showBar(view);
  MAIN.replaceChildren(...view.content.filter(Boolean));

  const { top = 0, open = [], focus } = PLACES.get(visit) ?? {};
  inMain("details").forEach((details, at) => (details.open = open[at]));
  if (!isFirst) (inMain("a")[focus] ?? MAIN).focus({ preventScroll: true });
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
