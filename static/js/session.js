// Idle sign-out. Typing counts as activity. When the session ends, a page is left for the sign-in page, unless
// it holds unsaved work: that stays where it is, hidden, and is never copied to the browser's storage.

const WARNING_SECONDS = 60;
const REPORT_SECONDS = 30;
const cover = document.getElementById("signed-out");
const warning = Object.assign(document.createElement("p"), {
  className: "toast",
  textContent: "You will be signed out in a minute. Press a key or click to stay signed in.",
});
let endsAt = Date.now() + 1000 * cover.dataset.secondsLeft;
let reportedAt = Date.now();
let timer;

async function ask(method = "GET") {
  // Marked like htmx's polls, so that asking does not itself count as activity.
  const headers = { "HX-Request": "true", "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] };
  try {
    const { user, seconds_left } = await (await fetch(cover.dataset.state, { method, headers })).json();
    endsAt = String(user) === cover.dataset.user ? Date.now() + 1000 * seconds_left : 0;
  } catch {
    // With the server out of reach, the last deadline that it gave still holds.
  }
  const left = (endsAt - Date.now()) / 1000;
  if (left > 0 && left <= WARNING_SECONDS) document.getElementById("messages").replaceChildren(warning);
  else warning.remove();
  const mayLeave = left <= 0 && !cover.open && !hasUnsavedWork();
  // Covered even so, as the page may ask before it lets itself be left.
  setCovered(left <= 0);
  if (mayLeave) location.replace(signInAgain());
  askLater(left);
}

function askLater(left) {
  const wait = left <= 0 ? 2 : left > WARNING_SECONDS ? left - WARNING_SECONDS : left;
  clearTimeout(timer);
  // Never longer than a minute: the user may have signed out in another tab, and timers stop during sleep.
  timer = setTimeout(ask, 1000 * Math.min(wait + 0.1, 60));
}

const signInAgain = () => `${cover.querySelector("a").href}?next=${encodeURIComponent(location.pathname)}`;

function hasUnsavedWork() {
  return document.querySelector('[data-warn-on-leave="now"], form[data-touched]') !== null;
}

function setCovered(covered) {
  if (covered === cover.open) return;
  for (const part of document.querySelectorAll("body > :not(dialog)")) part.hidden = covered;
  if (covered) cover.showModal();
  else cover.close();
}

function report() {
  if (cover.open || (Date.now() - reportedAt < 1000 * REPORT_SECONDS && !warning.isConnected)) return;
  reportedAt = Date.now();
  warning.remove();
  ask("POST");
}

for (const kind of ["keydown", "input", "pointerdown", "wheel"]) addEventListener(kind, report, { passive: true });
addEventListener("input", ({ target }) => target.closest("form:not([role=search])")?.toggleAttribute("data-touched", true));
document.addEventListener("visibilitychange", () => document.hidden || ask());
cover.addEventListener("close", () => endsAt <= Date.now() && cover.showModal());
askLater(cover.dataset.secondsLeft);
