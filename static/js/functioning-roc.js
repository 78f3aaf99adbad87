// The ROC curve of a functioning model, beside those that it was compared with.

import { colour, dataIn, draw, escaped, keepFitted } from "./plots.js";

const LINES = [{ color: colour("link"), width: 2.5 }, { color: colour("abnormal"), dash: "dash" }, { color: colour("history"), dash: "dot" }];
const plot = document.getElementById("roc");

const curve = ([name, [x, y]], at) => ({
  name,
  x: [0, ...x],
  y: [0, ...y],
  mode: "lines",
  line: LINES[at],
  hoverinfo: "all",
  customdata: [0, ...x].map(() => "#figures"),
  hovertemplate: `<b>${escaped(name)}</b><br>Sensitivity %{y:.2f}<br>1 − specificity %{x:.2f}<extra></extra>`,
});

function render() {
  const axis = (text) => ({ title: { text }, range: [-0.01, 1.01], fixedrange: true, gridcolor: "#edf0f3", zeroline: false });
  draw(plot, Object.entries(dataIn("roc-data")).map(curve), {
    width: Math.min(plot.clientWidth, 420),
    height: 320,
    margin: { t: 8, r: 8, b: 44, l: 48 },
    showlegend: true,
    legend: { x: 0.98, y: 0.04, xanchor: "right" },
    shapes: [{ type: "line", layer: "below", x0: 0, y0: 0, x1: 1, y1: 1, line: { color: colour("line") } }],
    xaxis: axis("1 − specificity"),
    yaxis: axis("Sensitivity"),
  });
}

render();
keepFitted(render);
