// What every page shares: requests that fail visibly, and forms that do not lose what was typed.

export function showProblem(text) {
  const toast = Object.assign(document.createElement("p"), { className: "toast error", textContent: text });
  document.getElementById("messages").replaceChildren(toast);
}

// Signing in again from another tab changes the CSRF token, so it is read when the form is sent.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (token && detail.verb === "post") detail.parameters.csrfmiddlewaretoken = token;
});

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isOurs = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showProblem(isOurs ? xhr.responseText : `The server refused the request (${xhr.status}). Nothing was saved.`);
});

document.addEventListener("htmx:sendError", () =>
  showProblem("MindChart cannot be reached. Anything you typed is still here; try again in a moment."),
);

document.addEventListener("click", ({ target }) => target.closest(".toast")?.remove());

const menu = document.getElementById("menu");
menu?.addEventListener("click", () => (menu.ariaExpanded = menu.ariaExpanded !== "true"));

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-warn-on-leave] textarea")) target.form.dataset.warnOnLeave = "now";
});

document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  if (detail.xhr.getResponseHeader("HX-Redirect")) delete detail.elt.dataset.warnOnLeave;
});

window.addEventListener("beforeunload", (event) => {
  if (document.querySelector('[data-warn-on-leave="now"] textarea')?.value) event.preventDefault();
});

// Going Back refetches a form but restores what was typed in it, which must not pass for a fresh edit.
const opened = [...document.querySelectorAll('[name="seen_version"], [name="submission"]')];
if (history.state?.opened && performance.getEntriesByType("navigation")[0].type === "back_forward") {
  opened.forEach((input) => (input.value = history.state.opened[input.name]));
} else if (opened.length) {
  history.replaceState({ opened: Object.fromEntries(opened.map((input) => [input.name, input.value])) }, "");
}

// The stylesheet prints this at the top of every sheet.
const patient = document.querySelector("[data-running-head]")?.dataset.runningHead;
if (patient) document.documentElement.style.setProperty("--running-head", `"${CSS.escape(patient)}"`);
