// Reordering and removing criteria, and counting again whenever they change.

const recount = () => htmx.trigger("#count", "recount");

document.addEventListener("input", ({ target }) => target.closest("#criteria") && recount());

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
