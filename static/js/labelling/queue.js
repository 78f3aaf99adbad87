// The sign queue. Signs are fetched ahead and verdicts saved behind, so a key never waits for the server.

import { byId, dataIn, element, meaningOf, piecesOf } from "./elements.js";
import { pickLabel } from "./picker.js";
import { post, save } from "./saving.js";

const FETCH_WHEN_LEFT = 6;
const TYPING_PAUSE_MS = 150;
const RECENT_SHOWN = 9;
const KEYS = { enter: "accept", a: "accept", c: "change", "/": "add", n: "nothing", s: "skip", u: "undo", z: "undo" };
const form = byId("asked");
const card = byId("sign");
const history = []; // What Undo goes back through: {sign, labels}, with no labels for a skip.
let queue = queueOf(dataIn("signs"));

function queueOf(signs) {
  const fresh = { waiting: [], met: new Set(), after: null, state: "more" };
  if (signs) receive(fresh, signs);
  return fresh;
}

function receive(into, signs) {
  for (const sign of signs.filter(({ id }) => !into.met.has(id))) {
    const labels = sign.verdict?.labels ?? sign.suggestion.map(([, , label]) => label);
    into.met.add(sign.id);
    into.waiting.push({ ...sign, choices: new Map(labels.map((label) => [label, true])) });
  }
  into.after = signs.at(-1)?.place ?? into.after;
  into.state = signs.length ? "more" : "ended";
}

async function fetchAhead() {
  const asking = queue;
  if (asking.state !== "more" || asking.waiting.length > FETCH_WHEN_LEFT) return;
  asking.state = "fetching";
  const { signs } = await post(form.action, { ...Object.fromEntries(new FormData(form)), after: asking.after });
  if (signs) receive(asking, signs);
  else asking.state = "failed";
  if (card.hidden) show();
}

function whyEmpty() {
  if (queue.state === "failed") return "The signs could not be fetched. Reload the page.";
  if (queue.state !== "ended") return "Fetching signs…";
  if (byId("survey").dataset.state === "gathering") return "Signs are being gathered, and will appear here.";
  if (queue.met.size) return "That was the last sign here. Those that you skipped will come again.";
  return form.elements.q.value || form.elements.category.value ? "No sign matches." : "There are no signs here.";
}

function show() {
  const [sign] = queue.waiting;
  const appears = sign && card.hidden;
  [card.hidden, byId("no-sign").hidden] = [!sign, Boolean(sign)];
  if (sign) showSign(sign);
  else [byId("sign-text").textContent, byId("no-sign").textContent] = ["", whyEmpty()];
  if (appears && !form.contains(document.activeElement)) card.focus({ preventScroll: true });
  showHistory();
  fetchAhead();
}

function showSign(sign) {
  const closedUp = (text) => text.trim().replace(/\s*\n\s*/g, "\n");
  const marked = sign.suggestion.filter(([, , label]) => sign.choices.get(label));
  byId("sign-heading").textContent = sign.heading ? `Heading: ${sign.heading}` : "No heading";
  byId("sign-count").textContent = sign.count === 1 ? "Once in the sample" : `${sign.count.toLocaleString("en")} times in the sample`;
  byId("sign-before").textContent = closedUp(sign.before);
  byId("sign-after").textContent = closedUp(sign.after);
  byId("sign-text").replaceChildren(...piecesOf([...sign.text], marked).map(({ node }) => node));
  byId("sign-source").textContent = sign.verdict ? `Judged by ${sign.verdict.author}` : "Suggested";
  const rows = [...sign.choices].map(([label, isOn], at) => {
    const { label: name, group, kind, definition } = meaningOf(label);
    const title = element("span", {}, element("b", {}, name), element("span", { className: "quiet" }, ` · ${group}`));
    const properties = { className: kind, ariaPressed: String(isOn), onclick: () => act(() => toggle(sign, at)) };
    return element("li", {}, element("button", properties, element("kbd", {}, at + 1), title, element("small", {}, definition)));
  });
  const none = element("li", { className: "quiet" }, "No finding. Accept if the sentence says nothing that the codebook covers.");
  byId("sign-labels").replaceChildren(...(rows.length ? rows : [none]));
}

function showHistory() {
  const judged = history.filter(({ labels }) => labels);
  const rows = judged.slice(-RECENT_SHOWN).map(({ sign, labels }) => {
    const names = labels.map((label) => meaningOf(label).label).join(", ");
    return element("li", {}, element("q", {}, sign.text), names || "No finding");
  });
  byId("judged-count").textContent = judged.length;
  byId("judged").replaceChildren(...rows.reverse());
}

function toggle(sign, at) {
  const [label, isOn] = [...sign.choices][at] ?? [];
  if (label) sign.choices.set(label, !isOn);
}

function pick(sign, { replacing }) {
  const [first] = sign.choices.keys();
  pickLabel({ words: sign.text, group: first ? meaningOf(first).group : form.elements.category.value }, (label) =>
    act(() => {
      if (replacing) sign.choices.forEach((_, each) => sign.choices.set(each, false));
      sign.choices.set(label, true);
    }),
  );
}

async function judge(sign, labels) {
  const entry = { sign: queue.waiting.shift(), labels };
  history.push(entry);
  entry.answer = await save(form.dataset.judge, () => ({ sign: sign.id, labels, replaces: sign.verdict?.id }));
  if (!entry.answer.problem || !history.includes(entry)) return;
  history.splice(history.indexOf(entry), 1);
  // It comes again after the sign on the screen, which a key may be on its way to.
  if (entry.answer.status !== 409) queue.waiting.splice(1, 0, sign);
  show();
}

async function undo() {
  const entry = history.pop();
  if (!entry) return;
  const { sign } = entry;
  queue.waiting = [sign, ...queue.waiting.filter(({ id }) => id !== sign.id)];
  if (!entry.labels) return;
  const isOwnWork = ({ is_own, verdict }) => is_own && verdict !== sign.verdict?.id;
  const fields = () => (isOwnWork(entry.answer) ? { sign: sign.id, verdict: entry.answer.verdict } : null);
  if (!(await save(form.dataset.undo, fields)).problem) return;
  history.push(entry);
  queue.waiting = queue.waiting.filter((each) => each !== sign);
  show();
}

const ACTIONS = {
  accept: (sign) => judge(sign, [...sign.choices.keys()].filter((label) => sign.choices.get(label))),
  nothing: (sign) => judge(sign, []),
  skip: () => history.push({ sign: queue.waiting.shift() }),
  add: (sign) => pick(sign, { replacing: false }),
  change: (sign) => pick(sign, { replacing: true }),
  undo,
};

function act(action) {
  if (!queue.waiting.length && action !== undo) return;
  card.focus({ preventScroll: true });
  action(queue.waiting[0]);
  show();
}

function restart() {
  queue = queueOf();
  show();
}

document.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-act]")?.dataset.act;
  if (name) act(ACTIONS[name]);
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const belongsToControl = event.target.matches(key === "enter" ? "input, select, button, a" : "input, select");
  if (belongsToControl || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  const action = /^[1-9]$/.test(key) ? (sign) => toggle(sign, key - 1) : ACTIONS[KEYS[key]];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not accept signs that nobody has read.
  if (!event.repeat) act(action);
});

let typing;
form.addEventListener("input", () => {
  queue = Object.assign(queueOf(), { state: "typing" });
  show();
  clearTimeout(typing);
  typing = setTimeout(restart, TYPING_PAUSE_MS);
});
form.addEventListener("submit", (event) => event.preventDefault());
// Enter in a filter, or choosing with the mouse, hands the keys back to the sign.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.target.blur();
});
form.addEventListener("change", ({ target }) => target.matches("select:hover") && target.blur());

let surveyed = byId("survey").textContent;
document.addEventListener("htmx:afterSettle", () => {
  const hasMoved = surveyed !== (surveyed = byId("survey").textContent);
  if (queue.state === "ended" && hasMoved) Object.assign(queue, { state: "more", after: null });
  if (card.hidden) show();
});

show();
