// The dialog in which a clinician names a finding. One click on an option saves it.

const dialog = document.getElementById("picker");
const form = dialog?.querySelector("form");
const search = document.getElementById("picker-search");
const list = dialog?.querySelector(".options");
const options = [...(list?.children ?? [])].map((element) => ({
  element,
  label: element.querySelector("b").textContent.toLowerCase(),
  text: element.textContent.toLowerCase(),
}));
let nearby = () => false;

function narrow() {
  const words = search.value.toLowerCase().match(/\S+/g) ?? [];
  const hasAll = (text) => words.every((word) => text.includes(word));
  const isLikely = words.length ? (option) => hasAll(option.label) : nearby;
  const matches = options.filter((option) => hasAll(option.text));
  list.replaceChildren(...matches.sort((a, b) => isLikely(b) - isLikely(a)).map((option) => option.element));
  list.scrollTop = 0;
  document.getElementById("picker-empty").hidden = matches.length > 0;
}

/** With a `place` it changes that finding, offering its `group` first; otherwise it adds one for `words`. */
export function openPicker({ place = "", words = "", start = "", group }) {
  form.reset();
  Object.entries({ place, words, start }).forEach(([name, value]) => (form.elements[name].value = value));
  form.elements.words.readOnly = Boolean(place);
  document.getElementById("picker-title").textContent = place ? "Change the finding" : "Add a finding";
  const stems = (words.toLowerCase().match(/\p{L}{4,}/gu) ?? []).map((word) => word.slice(0, 5));
  nearby = (option) =>
    group
      ? option.element.dataset.group === group
      : stems.reduce((sum, stem) => sum + 2 * option.label.includes(stem) + option.text.includes(stem), 0);
  narrow();
  dialog.showModal();
  (words ? search : form.elements.words).focus();
}

search?.addEventListener("input", narrow);
dialog?.querySelector("[data-close]").addEventListener("click", () => dialog.close());
form?.addEventListener("htmx:beforeSend", () => dialog.close());
// Enter would press the form's first option, whatever the user had in mind.
form?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.matches("button")) return;
  event.preventDefault();
  const next = { [search.id]: list.querySelector("button"), "picker-gaf": form.querySelector('[value="gaf"]') };
  (next[event.target.id] ?? search).focus();
});
