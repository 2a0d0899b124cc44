// The search box, which suggests the report's common words.

const SUGGESTIONS = 8;
const PLAIN_FORMS = DATA.words.map((word) => word.forms.map(plain));

/** The words that are one of the text's, then those that start with one, then those that have one within. */
function matches(text) {
  const parts = text.split(/[\s,]+/).map(plain).filter(Boolean);
  const tests = [(form, part) => form === part, (form, part) => form.startsWith(part), (form, part) => form.includes(part)];
  const passing = (test) =>
    DATA.words.filter((_, at) => PLAIN_FORMS[at].some((form) => parts.some((part) => test(form, part))));
  return [...new Set(parts.length ? tests.flatMap(passing) : DATA.words)].slice(0, SUGGESTIONS);
}

function searchBox() {
  const label = "Look up a word";
  const input = html("input", {
    ...{ type: "search", placeholder: label, autocomplete: "off", autocapitalize: "off", spellcheck: "false", dir: "auto" },
    ...{ role: "combobox", "aria-label": label, "aria-controls": "suggestions", "aria-expanded": "false" },
  });
  const list = html("div", { id: "suggestions", role: "listbox", hidden: "" });
  let options = [];
  let chosen = 0;

  function choose(at) {
    chosen = (at + options.length) % options.length;
    options.forEach((option, own) => option.setAttribute("aria-selected", own === chosen));
    input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
  }

  function toggle(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function suggest() {
    options = matches(input.value).map((word, at) => {
      const attributes = { id: `suggestion-${at}`, role: "option", tabindex: -1 };
      return link(address.word(word), attributes, html("bdi", {}, word.forms[0]), html("span", {}, number(word.count)));
    });
    const none = note(`That is not among the ${number(DATA.words.length, true)} commonest words, which are all that this page knows.`);
    list.replaceChildren(...(options.length ? options : [none]));
    choose(0);
    toggle(true);
  }

  const keys = {
    ArrowDown: () => choose(chosen + 1),
    ArrowUp: () => choose(chosen - 1),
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
