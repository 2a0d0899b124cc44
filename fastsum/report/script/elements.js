// Makes elements. A string only ever becomes a text node or an attribute's value, so no post is read as markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Children are nodes, strings or lists of them. Those that are false, null or empty are left out. */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A link if there is somewhere to go, and plain text if not. */
function link(href, attributes, ...children) {
  return html(href ? "a" : "span", { href, ...attributes }, children);
}

/** Short facts, which the styles set apart with dots. */
function facts(className, ...parts) {
  return html("p", { class: className }, parts.filter(Boolean).map((part) => html("span", {}, part)));
}

function section(className, heading, ...children) {
  return html("section", { class: className }, html("h2", {}, heading), children);
}

function note(text) {
  return html("p", { class: "note" }, text);
}
