// Each labeller's own labels side by side, differences first, for adjudication and afterwards.

import { element, meaningOf } from "./elements.js";

const HIGHEST_SEVERE_RATING = 50;
const isSevere = (rating) => (rating === null ? null : rating <= HIGHEST_SEVERE_RATING);

/** `change` is null where the sheet cannot be edited. */
export function comparisonRows({ originals, sheet, text, change }) {
  const spansOf = (whose, label) => whose.spans.filter((span) => span[2] === label);
  const row = (name, differs, cells) =>
    element("tr", { className: differs ? "differs" : "" }, element("th", { scope: "row" }, name), ...cells.map((cell) => element("td", {}, cell)));

  function labelRow(label) {
    const name = meaningOf(label).label;
    const given = originals.map((each) => spansOf(each, label));
    const cells = given.map(([span]) =>
      span ? element("button", { className: "plain", onclick: () => text.reveal(span) }, `“${text.quoteOf(span, 30)}”`) : "No",
    );
    if (change) {
      const kept = spansOf(sheet, label);
      const onchange = () => change(kept.length ? { remove: kept } : { add: given.find((spans) => spans.length) });
      cells.push(element("input", { id: `keep-${label}`, type: "checkbox", checked: kept.length > 0, ariaLabel: `Keep ${name}`, onchange }));
    }
    return row(name, given.some((spans) => !spans.length), cells);
  }

  function scoreRow(name, field, compared) {
    const values = originals.map((each) => each[field]);
    return row(name, new Set(values.map(compared)).size > 1, [...values.map((value) => value ?? "None"), ...(change ? [""] : [])]);
  }

  const labels = new Set(originals.flatMap((each) => each.spans.map((span) => span[2])));
  const rows = [...[...labels].map(labelRow), scoreRow("Functioning", "rating", isSevere), scoreRow("Stated GAF", "stated_gaf", String)];
  return rows.sort((a, b) => b.className.length - a.className.length);
}
