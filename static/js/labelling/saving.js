// Requests go one at a time and in order, while the screen moves on without waiting for them.

import { showProblem } from "../site.js";
import { byId } from "./elements.js";

const UNREACHABLE = "MindChart cannot be reached, so that was not saved. Try again in a moment.";
let last = Promise.resolve();
let unsaved = 0;

export const isSaving = () => unsaved > 0;

/** Resolves to the server's answer, which has a `problem`, already shown, if it did not go through. */
export async function post(url, fields) {
  const entries = Object.entries(fields).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  const headers = { "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1], "HX-Request": "true" };
  let answer;
  try {
    const response = await fetch(url, { method: "POST", headers, body: new URLSearchParams(entries) });
    const type = response.headers.get("Content-Type") ?? "";
    if (type.includes("json")) answer = { status: response.status, ...(await response.json()) };
    else answer = { problem: type.includes("text/plain") ? await response.text() : UNREACHABLE };
  } catch {
    answer = { problem: UNREACHABLE };
  }
  if (answer.problem) showProblem(answer.problem);
  return answer;
}

/** `fields` is called when the turn comes, so that it can use the answers before it. Null sends nothing. */
export function save(url, fields) {
  unsaved += 1;
  byId("saving").textContent = "Saving…";
  last = last.then(async () => {
    const given = fields();
    const answer = given ? await post(url, given) : {};
    unsaved -= 1;
    if (!unsaved) byId("saving").textContent = answer.problem ? "The last change was not saved." : "Saved.";
    return answer;
  });
  return last;
}

window.addEventListener("beforeunload", (event) => isSaving() && event.preventDefault());
