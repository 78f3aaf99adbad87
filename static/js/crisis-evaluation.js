// One model's ROC, precision-recall and calibration plots, with the baseline beside it.

import { colour, dataIn, draw, escaped } from "./plots.js";

const models = dataIn("evaluation-data");
const PLOTS = {
  roc: { x: "1 − specificity", y: "Sensitivity", diagonal: true },
  precision_recall: { x: "Recall", y: "Precision" },
  calibration: { x: "Estimated chance", y: "Share who had a crisis", diagonal: true, mode: "lines+markers" },
};

for (const [id, plot] of Object.entries(PLOTS)) {
  const element = document.getElementById(id);
  if (!element) continue;
  const traces = models
    .filter((model) => model[id])
    .map(({ name, label, [id]: [x, y] }) => ({
      x,
      y,
      mode: plot.mode ?? "lines",
      line: name === "baseline" ? { color: colour("edge"), dash: "dash", width: 1.5 } : { color: colour("link"), width: 2 },
      hovertext: x.map((_, at) => `<b>${escaped(label)}</b><br>${plot.x} ${x[at].toFixed(3)}<br>${plot.y} ${y[at].toFixed(3)}`),
      customdata: x.map(() => "#pooled"),
    }));
  const top = Math.max(...traces.flatMap(({ x, y }) => [...x, ...y]));
  const axis = (text) => ({ title: { text }, fixedrange: true, rangemode: "tozero", gridcolor: "#edf0f3", zerolinecolor: colour("line") });
  const diagonal = { type: "line", layer: "below", x0: 0, y0: 0, x1: top, y1: top, line: { color: colour("line"), width: 1 } };
  draw(element, traces, {
    height: 290,
    margin: { t: 10, r: 10, b: 44, l: 54 },
    xaxis: axis(plot.x),
    yaxis: axis(plot.y),
    shapes: plot.diagonal ? [diagonal] : [],
  });
}
