// The codebook in a dialog: type to narrow it, move with the arrows, and choose with Enter.

import { byId, codebook, element } from "./elements.js";

const SHOWN = 60;
const spaced = (text) => ` ${text.toLowerCase().replace(/[^\p{L}\d]+/gu, " ")} `;
const dialog = byId("label-picker");
const search = dialog.querySelector("input");
const list = byId("label-options");
const options = [...codebook.values()]
  .filter((option) => !option.retired)
  .map((option) => ({
    ...option,
    name: spaced(option.label),
    text: spaced(`${option.label} ${option.group} ${option.definition}`),
  }));
let asked, matches, active;

/** Before anything is typed, labels that share words with the text come first, and those of its category. */
function likelihood(option, typed) {
  if (typed.length) {
    const count = (text, ending = "") => typed.filter((word) => text.includes(` ${word}${ending}`)).length;
    // A whole word of a definition is often an abbreviation, such as SI.
    const whole = 5 * count(option.text, " ");
    return whole + 4 * count(option.name) + 2 * count(spaced(option.group)) - option.name.length / 100;
  }
  const shared = asked.stems.reduce((sum, stem) => sum + 2 * option.name.includes(stem) + option.text.includes(stem), 0);
  return shared + 3 * (option.group === asked.group);
}

function narrow() {
  const typed = spaced(search.value).match(/\S+/g) ?? [];
  const found = options.filter((option) => typed.every((word) => option.text.includes(` ${word}`)));
  const scores = new Map(found.map((option) => [option, likelihood(option, typed)]));
  matches = found.sort((a, b) => scores.get(b) - scores.get(a)).slice(0, SHOWN);
  list.replaceChildren(
    ...matches.map((option, at) =>
      element(
        "li",
        { id: `label-option-${at}`, role: "option", className: option.kind, onclick: () => choose(option) },
        element("b", {}, option.label),
        element("span", { className: "quiet" }, ` ${option.group}`),
        element("small", {}, option.definition),
      ),
    ),
  );
  const count = found.length > SHOWN ? `${SHOWN} of ${found.length} labels. Type to narrow them.` : "↓ ↑ move, Enter chooses.";
  byId("label-picker-count").textContent = found.length ? count : "No label matches. A factor can be added in the codebook.";
  activate(0);
}

function activate(at) {
  active = Math.max(0, Math.min(at, matches.length - 1));
  [...list.children].forEach((row, place) => (row.ariaSelected = place === active));
  list.children[active]?.scrollIntoView({ block: "nearest" });
  search.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
}

function choose(option) {
  dialog.close();
  asked.chosen(option.value);
}

export function pickLabel({ words, group, typed = "" }, chosen) {
  const stems = (words.toLowerCase().match(/\p{L}{4,}/gu) ?? []).slice(0, 30).map((word) => word.slice(0, 5));
  asked = { group, stems, chosen };
  byId("label-picker-words").textContent = words;
  dialog.showModal();
  search.value = typed;
  narrow();
}

search.addEventListener("input", narrow);
dialog.addEventListener("keydown", (event) => {
  event.stopPropagation();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || event.target.matches("button") || !(step || event.key === "Enter")) return;
  event.preventDefault();
  if (step) activate(active + step);
  else if (matches.length && !event.repeat) choose(matches[active]);
});
