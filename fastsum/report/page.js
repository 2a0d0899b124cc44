// Views are links and CSS, so the page works without this. It adds keys, and keeps the focus where the reader is.
const RELATIONS = { Escape: "up", ArrowLeft: "prev", ArrowRight: "next" };
const shown = () => document.querySelector(".view:target") ?? document.getElementById("all");

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || !RELATIONS[event.key]) return;
  shown().querySelector(`a[rel=${RELATIONS[event.key]}]`)?.click();
});

addEventListener("hashchange", (event) => {
  const cameFrom = new URL(event.oldURL).hash;
  const way = [...shown().querySelectorAll("figure a")].find((link) => link.hash === cameFrom);
  (way ?? shown()).focus({ preventScroll: true });
  scrollTo(0, 0);
});
