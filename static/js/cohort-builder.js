// Reordering and removing criteria, and counting again whenever they change.

const recount = () => htmx.trigger("#count", "recount");

/** Hides the findings that are neither chosen nor matched by the search. */
function narrow(select, words) {
  for (const group of select.children) {
    const options = [...group.children];
    options.forEach((each) => (each.hidden = !each.selected && !`${group.label} ${each.text}`.toLowerCase().includes(words)));
    group.hidden = options.every((each) => each.hidden);
  }
}

document.addEventListener("input", ({ target }) => {
  // The live count takes over from the complaints of a refused save.
  target.closest(".criterion")?.querySelectorAll(".problem").forEach((problem) => problem.remove());
  if (target.matches("[data-narrows]")) narrow(target.nextElementSibling, target.value.trim().toLowerCase());
  else if (target.closest("#criteria")) recount();
});

// Enter in a criterion would otherwise save a cohort that is half built.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("#criteria input")) event.preventDefault();
});

document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id !== "criteria") return;
  target.lastElementChild.querySelector("select").focus();
  recount();
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.move) return;
  const criterion = target.closest(".criterion");
  if (target.dataset.move === "up") {
    criterion.after(criterion.previousElementSibling);
    criterion.querySelector("select").focus();
  } else {
    criterion.remove();
    document.querySelector("#adding + * button").focus();
  }
  recount();
});
