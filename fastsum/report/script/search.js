// The search box, which suggests the report's common words.

const SUGGESTIONS = 8;
const STOP_WORDS = new Set(DATA.stopWords.map(plain));
const PLAIN_FORMS = DATA.words.map((word) => word.forms.map(plain));
const NOT_WORDS = /https?:\S*|\bwww\.\S*|\S*[@＠]\S*/giu;

/** The report's words that have a form which passes a test. */
const wordsWith = (test) => DATA.words.filter((_, at) => PLAIN_FORMS[at].some(test));

function whyUnknown(word) {
  if (STOP_WORDS.has(word)) return `“${word}” is a stop word, too common for this page to count.`;
  if (/^\d/.test(word)) return `“${word}” starts with a digit, and this page counts no numbers.`;
  const known = number(DATA.words.length, true);
  return `“${word}” is not among the ${known} commonest words, which are all that this page counts.`;
}

/** Returns the `exact` words of a query, `others` that hold one of them, and the `reasons` for what has no answer. */
function lookUp(query) {
  const prose = query.replace(NOT_WORDS, " ");
  const parts = [...new Set(wordsOf(prose))];
  const exact = parts.flatMap((part) => wordsWith((form) => form === part));
  const unknown = parts.filter((part) => !wordsWith((form) => form === part).length);
  const reasons = unknown.map(whyUnknown);
  if (prose !== query) reasons.push("Accounts and links are not words, so this page does not count them.");
  else if (query.trim() && !parts.length) reasons.push("This page counts words, and no signs or emoji.");
  if (parts.length > 1) reasons.push("Each word is counted alone. For the whole phrase, make a report with --about.");

  const unfinished = parts.filter((part) => !/^\d/.test(part));
  const starting = wordsWith((form) => unfinished.some((part) => form.startsWith(part)));
  const holding = wordsWith((form) => unfinished.some((part) => form.includes(part)));
  return { exact, others: query.trim() ? [...starting, ...holding] : DATA.words, reasons };
}

function searchBox() {
  const label = "Look up a word";
  const input = html("input", {
    type: "search",
    placeholder: label,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    dir: "auto",
    role: "combobox",
    "aria-label": label,
    "aria-controls": "suggestions",
    "aria-expanded": "false",
  });
  const list = html("div", { id: "suggestions", role: "listbox", hidden: "" });
  let options = [];
  let chosen = -1;

  function choose(at) {
    chosen = at;
    options.forEach((option, position) => option.setAttribute("aria-selected", position === chosen));
    input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
  }

  function toggle(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function suggest() {
    const { exact, others, reasons } = lookUp(input.value);
    options = [...new Set([...exact, ...others])].slice(0, SUGGESTIONS).map((word, at) => {
      const attributes = { id: `suggestion-${at}`, role: "option", tabindex: -1 };
      return link(address.word(word), attributes, html("bdi", {}, word.forms[0]), html("span", {}, number(word.count)));
    });
    const notes = reasons.map(note);
    if (exact.length) list.replaceChildren(...options, ...notes);
    else list.replaceChildren(...notes, ...options);
    choose(exact.length ? 0 : -1); // Enter opens no word but one that was typed or chosen
    toggle(true);
  }

  const keys = {
    ArrowDown: () => choose(chosen + 1 < options.length ? chosen + 1 : 0),
    ArrowUp: () => choose(chosen > 0 ? chosen - 1 : options.length - 1),
    Enter: () => options[chosen]?.click(),
    Escape: () => input.blur(),
  };
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
  input.addEventListener("input", suggest);
  input.addEventListener("focus", suggest);
  input.addEventListener("blur", () => toggle(false));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // a blur would hide the link before its click
  list.addEventListener("click", (event) => {
    if (!event.target.closest("a")) return;
    input.value = "";
    input.blur();
  });
  return html("div", { class: "search", role: "search" }, input, list);
}
