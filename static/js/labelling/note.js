// Labelling a whole note. Each change is sent as what it adds and removes, and the answer brings in other tabs'.

import { comparisonRows } from "./comparison.js";
import { byId, dataIn, element, meaningOf } from "./elements.js";
import { pickLabel } from "./picker.js";
import { isSaving, save } from "./saving.js";
import { NoteText } from "./text.js";

const note = dataIn("note");
const text = new NoteText(byId("labelled-text"), note.text);
const urls = byId("sheet").dataset;
const scores = [...document.querySelectorAll(".scores input")];
const history = [];
let stored = note.sheet;
let sheet = structuredClone(stored);
let cursor = [0, 0]; // The stretch that was last selected, from which the arrows go on.
let hasLostAChange = false;

function show() {
  const focused = document.activeElement.id;
  text.mark(byId("spans") ? sheet.spans : note.originals.flatMap((each) => each.spans));
  byId("spans")?.replaceChildren(...sheet.spans.map(spanRow));
  byId("no-spans")?.toggleAttribute("hidden", sheet.spans.length > 0);
  const compared = { originals: note.originals, sheet, text, change: note.is_editable ? change : null };
  byId("comparison")?.replaceChildren(...comparisonRows(compared));
  for (const input of scores.filter((each) => !each.dataset.isTyped)) input.value = sheet[input.name] ?? "";
  if (document.activeElement === document.body) (byId(focused) ?? text.container).focus({ preventScroll: true });
}

function spanRow(span) {
  const { label, kind, definition, group } = meaningOf(span[2]);
  const words = text.wordsOf(span);
  const button = (name, onclick) => element("button", { className: "small", ariaLabel: `${name} ${label}`, onclick }, name);
  const relabel = () => pickLabel({ words, group }, (chosen) => change({ remove: [span], add: [[span[0], span[1], chosen]] }));
  const buttons = note.is_editable ? [button("Change", relabel), " ", button("Remove", () => change({ remove: [span] }))] : [];
  return element(
    "li",
    { className: `finding ${kind}` },
    element("button", { className: "plain label", title: definition, onclick: () => text.reveal(span) }, label),
    element("span", { className: "verdicts" }, ...buttons),
    element("q", {}, text.quoteOf(span, 200)),
  );
}

async function send(url, fields) {
  const answer = await save(url, fields);
  stored = answer.sheet ?? stored;
  hasLostAChange ||= Boolean(answer.problem);
  if (!isSaving()) {
    const differs = JSON.stringify({ ...sheet, version: 0 }) !== JSON.stringify({ ...stored, version: 0 });
    sheet = structuredClone(stored);
    if (differs) show();
  }
  return answer;
}

function change({ add = [], remove = [] }, { isUndo = false } = {}) {
  const without = (spans, others) => spans.filter((span) => !others.some((other) => String(other) === String(span)));
  const kept = without(sheet.spans, remove);
  const added = without(add, kept);
  if (!isUndo) history.push({ add: remove, remove: added });
  sheet.spans = [...kept, ...added].sort((a, b) => a[0] - b[0] || a[1] - b[1] || (a[2] < b[2] ? -1 : 1));
  show();
  send(urls.save, () => ({ add: JSON.stringify(added), remove: JSON.stringify(remove) }));
}

function rate(input) {
  if (!input.reportValidity()) return;
  const [seen, value] = [sheet[input.name], input.value ? input.valueAsNumber : null];
  delete input.dataset.isTyped;
  sheet[input.name] = value;
  if (value !== seen) send(urls.save, () => ({ score: input.name, seen, value }));
}

function labelSelection(typed) {
  const stretch = text.selection();
  cursor = stretch;
  pickLabel({ words: text.wordsOf(stretch), typed }, (label) => {
    getSelection().removeAllRanges();
    change({ add: [[...stretch, label]] });
    text.container.focus({ preventScroll: true });
  });
}

async function finish() {
  if (!scores.every((input) => input.reportValidity())) return;
  hasLostAChange = false;
  scores.forEach(rate);
  // Not if a change on its way has failed: the note would be finished without it.
  const answer = await send(urls.finish, () => (hasLostAChange ? null : { version: stored.version }));
  if (answer.status === 200) location.assign(byId("next").href);
}

function movedBy({ key, shiftKey }) {
  const selected = text.selection();
  const [start, end] = selected ?? cursor;
  const isSentence = note.sentences.some((each) => String(each) === String(selected));
  if (key === "ArrowDown") return note.sentences.find(([from]) => from >= end);
  if (key === "ArrowUp") return note.sentences.findLast(([from]) => from < start);
  if (key === "ArrowRight" && shiftKey) return [start, text.wordFrom(end)?.[1] ?? end];
  if (key === "ArrowRight") return text.wordFrom(isSentence ? start : end);
  const previous = text.wordFrom(isSentence && !shiftKey ? end : start, { backwards: true });
  return previous && shiftKey ? [previous[0], end] : previous;
}

function onKey(event) {
  const { key, target } = event;
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && key === "Enter") {
    if (!event.repeat) finish();
  } else if (target.matches("input") || event.altKey) return;
  else if (isCommand && key === "z" && history.length) change(history.pop(), { isUndo: true });
  else if (isCommand || target.matches("button, a")) return;
  else if (key.startsWith("Arrow")) text.reveal((cursor = movedBy(event) ?? cursor));
  else if (text.selection() && /^(Enter|\/|\p{L})$/u.test(key)) labelSelection(/^\p{L}$/u.test(key) ? key : "");
  else return;
  event.preventDefault();
}

function offerToLabel() {
  const button = byId("label-selection");
  button.hidden = !text.selection();
  if (button.hidden) return;
  const { left, bottom } = getSelection().getRangeAt(0).getBoundingClientRect();
  Object.assign(button.style, { left: `${left + scrollX}px`, top: `${bottom + scrollY + 6}px` });
}

/** A link from the validation page ends in `#at-START-END`. */
function revealLinked() {
  const linked = location.hash.match(/^#at-(\d+)-(\d+)$/);
  if (linked) text.reveal(linked.slice(1).map(Number));
}

if (note.is_editable) {
  document.addEventListener("keydown", onKey);
  document.addEventListener("selectionchange", offerToLabel);
  // Pressing the button would otherwise clear the selection that it is about.
  byId("label-selection").addEventListener("mousedown", (event) => event.preventDefault());
  byId("label-selection").addEventListener("click", () => labelSelection());
  byId("finish").addEventListener("click", finish);
  for (const input of scores) {
    input.addEventListener("input", () => (input.dataset.isTyped = true));
    input.addEventListener("change", () => rate(input));
  }
}
window.addEventListener("hashchange", revealLinked);
show();
revealLinked();
