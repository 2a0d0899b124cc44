// Stacked bars over time, with the values of the bar under the pointer. The shapes are those of results/svg.py.

const PLOT = { height: 190, mark: 22, head: 10, foot: 24, gap: 0.07 };

const percent = (place) => `${(100 * place).toFixed(2)}%`;

/** At most seven round values from 0, of which the last is at least `highest`. */
function levels(highest) {
  for (let power = 1; ; power *= 10) {
    const step = [power, 2 * power, 5 * power].find((size) => 6 * size >= highest);
    if (step) return Array.from({ length: Math.ceil(Math.max(1, highest) / step) + 1 }, (_, at) => at * step);
  }
}

function brief(value) {
  if (value >= 1e6) return `${value / 1e6}M`;
  return value >= 1000 ? `${value / 1000}k` : `${value}`;
}

function frame(axis, values, floor) {
  const rows = values.map((value) => {
    const y = floor - (PLOT.height * value) / values.at(-1);
    return [
      svg("line", { x2: "100%", y1: y, y2: y, stroke: "currentColor", opacity: value ? 0.12 : 0.5 }),
      svg("text", { x: -8, y: y + 4, "text-anchor": "end", opacity: 0.7 }, brief(value)),
    ];
  });
  const ticks = axis.ticks.map(([bar, label, hasRoom]) => {
    const x = percent(bar / axis.names.length);
    const className = hasRoom ? "tick" : "tick wide-only";
    return [
      svg("line", { x1: x, x2: x, y1: floor, y2: floor + 5, stroke: "currentColor", opacity: 0.5 }),
      svg("text", { class: className, x, y: floor + 18, "text-anchor": "middle", opacity: 0.7 }, label),
    ];
  });
  return [rows, ticks];
}

function bars(series, top) {
  const passed = series[0].counts.map(() => 0);
  const width = (1 - 2 * PLOT.gap).toFixed(2);
  return series.map(({ counts, colour }) => {
    const boxes = counts.map((count, bar) => {
      passed[bar] += count;
      return count ? `M${(bar + PLOT.gap).toFixed(2)} ${top - passed[bar]}h${width}v${count}h-${width}z` : "";
    });
    return svg("path", { fill: colour, d: boxes.join("") });
  });
}

/** Each number sits on its own line. The lines come first, so that they pass behind the numbers. */
function marks(range, head) {
  const spots = range.axis.marks.map(([rank, place, row]) => {
    return { rank, x: percent(place), y: head - PLOT.head - PLOT.mark * (row + 0.5) };
  });
  const dashes = { class: "onset", stroke: "currentColor", opacity: 0.4, "stroke-dasharray": "2 3" };
  const line = ({ x, y }) => svg("line", { x1: x, x2: x, y1: y, y2: head + PLOT.height, ...dashes });
  const mark = ({ rank, x, y }) =>
    svg(
      "a",
      { class: "mark", href: address.story(range.stories[rank].story), tabindex: -1 },
      svg("title", {}, storyName(range.stories[rank].story)),
      svg("circle", { cx: x, cy: y, r: 10 }),
      svg("text", { x, y: y + 4, "text-anchor": "middle", "font-weight": 600 }, `${rank + 1}`),
    );
  return [spots.map(line), spots.map(mark)];
}

/** Points at a bar from under the axis, where it cannot be taken for posts. */
function pointer(floor) {
  const triangle = svg("polygon", { points: "0,0 6,7 -6,7" });
  const arrow = svg("svg", { class: "pointer", y: floor + 1, visibility: "hidden" }, triangle);
  arrow.pointAt = (place) => {
    arrow.setAttribute("x", percent(place ?? 0));
    arrow.setAttribute("visibility", place === null ? "hidden" : "visible");
  };
  return arrow;
}

function swatch(colour) {
  return html("span", { class: "swatch", style: `background:${colour}` });
}

/** Shows a bar's values beside it, on the side that has more room. */
function showValues(box, { names, series, totals, exact }, bar) {
  const row = ({ name, colour, counts }) =>
    counts[bar] > 0 && html("p", {}, swatch(colour), html("bdi", {}, name), html("span", {}, number(counts[bar])));
  const heading = html("p", {}, html("b", {}, names[bar]), html("b", {}, number(totals[bar], exact)));
  box.replaceChildren(html("div", {}, heading, series.length > 1 && series.toReversed().map(row)));
  const isInFirstHalf = bar < names.length / 2;
  box.className = `values ${isInFirstHalf ? "right" : "left"}`;
  box.style.setProperty("--place", (isInFirstHalf ? bar + 1 : bar) / names.length);
  box.hidden = false;
}

/** The same values for those who do not point: on a phone, by keyboard, or with a screen reader. */
function valueTable({ names, totals, exact }, target) {
  function row(name, bar) {
    const heading = html("th", { scope: "row" }, link(target(bar), {}, name));
    return html("tr", {}, heading, html("td", {}, number(totals[bar], exact)));
  }
  const table = html("div", {}, html("table", {}, html("tbody", {}, names.map(row))));
  return html("details", { class: "numbers" }, html("summary", {}, "Show the numbers"), table);
}

/** Returns the attributes that stretch a drawing of so many bars and so many posts to fill its box. */
function stretched(barCount, top) {
  return { viewBox: `0 0 ${barCount} ${top}`, preserveAspectRatio: "none" };
}

/** The shape of some counts over time, on a scale of its own. */
function sparkline(counts, colour) {
  const top = Math.max(1, ...counts);
  const attributes = { class: "spark", "aria-hidden": true, ...stretched(counts.length, top) };
  return counts.length > 1 && svg("svg", attributes, bars([{ counts, colour }], top));
}

/** For a range's chart: makes each bar lead to the address that `open` gives for the bar's own range. */
function toRanges(range, open = address.range) {
  return (bar) => range.axis.targets[bar] && open(DATA.ranges[range.axis.targets[bar]]);
}

/** Says why some bars with posts lead nowhere. */
function closedBars(totals, target) {
  if (!totals.some((total, bar) => total && !target(bar))) return null;
  const which = totals.some((_, bar) => target(bar)) ? "Only the days of a story open" : "These bars do not open";
  const advice = "To look closer, make a report with --since and --until.";
  return note(`${which}: the page goes no closer, to stay small. ${advice}`);
}

/**
 * A chart on a range's axis. Each of `series` has a `name`, a `colour` and `counts`. They are stacked, the first
 * lowest, so no post may be in two. `open` gives the address for a bar, `exact` says whether the bars' heights are,
 * and `chosen` is a bar to point at.
 */
function chart(range, heading, series, options = {}) {
  const { open = toRanges(range), marked = false, exact = !DATA.sampled, chosen } = options;
  const { axis } = range;
  if (!axis) return null;
  const totals = axis.names.map((_, bar) => sum(series.map(({ counts }) => counts[bar])));
  const shown = { names: axis.names, series, totals, exact };
  const values = levels(Math.max(...totals));
  const markRows = marked ? new Set(axis.marks.map(([, , row]) => row)).size : 0;
  const head = PLOT.head + PLOT.mark * markRows;
  const floor = head + PLOT.height;
  const top = values.at(-1);
  const target = (bar) => (totals[bar] && open(bar)) || null;

  const box = html("div", { class: "values", hidden: "" });
  const arrow = pointer(floor);
  const resting = chosen === undefined ? null : (chosen + 0.5) / totals.length;
  arrow.pointAt(resting);
  const columns = totals.map((_, bar) => {
    const column = svg("rect", { class: "column", x: bar, width: 1, height: top });
    column.addEventListener("pointerenter", () => {
      showValues(box, shown, bar);
      arrow.pointAt((bar + 0.5) / totals.length);
    });
    return target(bar) ? svg("a", { href: target(bar), tabindex: -1 }, column) : column;
  });
  const plot = svg(
    "svg",
    { y: head, width: "100%", height: PLOT.height, ...stretched(totals.length, top) },
    bars(series, top),
    columns,
  );
  plot.addEventListener("pointerleave", (event) => {
    box.hidden = event.pointerType === "mouse";
    if (box.hidden) arrow.pointAt(resting);
  });
  const picture = svg(
    "svg",
    { class: "chart", "aria-hidden": true, width: "100%", height: floor + PLOT.foot },
    frame(axis, values, floor),
    marked && marks(range, head),
    plot,
    arrow,
  );
  const legend = series.map(({ name, colour }) => html("span", {}, swatch(colour), html("bdi", {}, name)));
  return html(
    "figure",
    {},
    html("h2", {}, heading, !exact && " (estimated)"),
    html("div", { class: "plot" }, picture, box),
    series.length > 1 && html("p", { class: "key" }, legend),
    valueTable(shown, target),
    closedBars(totals, target),
  );
}
