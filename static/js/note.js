// Ties a note's highlights to its findings, and opens the picker for adding or changing one.

import { openPicker } from "./picker.js";

const all = (selector) => [...document.querySelectorAll(selector)];
const marksOf = (key) => all(`mark[data-keys~="${CSS.escape(key)}"]`);
const lineOf = (key) => document.querySelector(`.finding[data-key="${CSS.escape(key)}"]`);
const addSelection = document.getElementById("add-selection");

function choose(keys) {
  const [marks, lines] = [keys.flatMap(marksOf), keys.map(lineOf).filter(Boolean)];
  all(".chosen").forEach((element) => element.classList.remove("chosen"));
  [...marks, ...lines].forEach((element) => element.classList.add("chosen"));
  return { mark: marks[0], line: lines[0] };
}

/** A link from the chart ends in a concept's code. */
function showLinkedConcept() {
  const lines = all(".finding:not(.rejected)").filter((line) => `#${line.dataset.code}` === location.hash);
  const { mark, line } = choose(lines.map((each) => each.dataset.key));
  line?.scrollIntoView({ block: "nearest" });
  mark?.scrollIntoView({ block: "center" });
}

/** The selected words and where they start, in code points as the server counts them. */
function selectedWords() {
  const text = document.getElementById("note-text");
  const selection = getSelection();
  if (selection.isCollapsed || !text.contains(selection.anchorNode)) return null;
  const range = selection.getRangeAt(0).cloneRange();
  if (!text.contains(range.startContainer)) range.setStart(text, 0);
  if (!text.contains(range.endContainer)) range.setEnd(text, text.childNodes.length);
  const before = new Range();
  before.setStart(text, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const [, space, words] = range.toString().trimEnd().match(/^(\s*)(.*)$/s);
  return words ? { words, start: [...(before.toString() + space)].length, box: range.getBoundingClientRect() } : null;
}

document.addEventListener("selectionchange", () => {
  if (!addSelection) return;
  const selected = selectedWords();
  addSelection.hidden = !selected;
  if (!selected) return;
  addSelection.style.left = `${selected.box.left + scrollX}px`;
  addSelection.style.top = `${selected.box.bottom + scrollY + 6}px`;
});

// Pressing a button would otherwise clear the selection that it is about.
document.addEventListener("mousedown", (event) => {
  if (event.target.matches("#add-selection, #add-finding")) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const line = target.closest(".finding");
  if (target.matches("#add-selection, #add-finding")) {
    openPicker({ ...selectedWords() });
  } else if (target.matches("[data-change]")) {
    openPicker({ place: line.dataset.key, words: line.querySelector("q b").textContent, group: target.dataset.change });
  } else if (target.matches("mark") && getSelection().isCollapsed) {
    choose(target.dataset.keys.split(" ")).line?.scrollIntoView({ block: "nearest" });
  } else if (target.closest(".label, .finding q")) {
    choose([line.dataset.key]).mark?.scrollIntoView({ block: "center" });
  }
});

// A correction replaces the list, and the keyboard's place in it would be lost.
let lastKey;
document.addEventListener("focusin", ({ target }) => (lastKey = target.closest(".finding")?.dataset.key ?? lastKey));
document.addEventListener("htmx:afterSettle", () => {
  if (document.activeElement !== document.body) return;
  const next = (lastKey && lineOf(lastKey)?.querySelector(".verdicts button")) || document.getElementById("add-finding");
  next?.focus({ preventScroll: true });
});

window.addEventListener("hashchange", showLinkedConcept);
showLinkedConcept();
