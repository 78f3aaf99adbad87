// A box plot of AUROC by factor, for the reader and each reference.

import { colour, dataIn, draw, escaped, keepFitted } from "./plots.js";

const systems = dataIn("auroc-data");
const traces = systems.map(({ label, factors }, at) => ({
  type: "box",
  name: label,
  x: factors.map(([, auroc]) => auroc),
  hovertext: factors.map(([factor, auroc]) => `${escaped(factor)}: ${auroc.toFixed(2)}`),
  customdata: factors.map(() => "#references"),
  hoveron: "points",
  boxpoints: "all",
  pointpos: 0,
  jitter: 0.6,
  line: { color: colour(at ? "neutral" : "link"), width: 1.5 },
  marker: { size: 5, opacity: 0.6 },
}));

function render(width) {
  draw(document.getElementById("aurocs"), traces, {
    width,
    height: 50 + 44 * systems.length,
    margin: { t: 4, r: 16, b: 40 },
    xaxis: { title: { text: "AUROC" }, fixedrange: true, gridcolor: "#edf0f3", autorangeoptions: { include: [0.5, 1], clipmax: 1.01 } },
    yaxis: { autorange: "reversed", fixedrange: true, automargin: true },
  });
}

render();
keepFitted(render);
