// The report's ROC curves, and its comparison of limits on items.

import { colour, dataIn, draw, keepFitted } from "./plots.js";

const CURVES = {
  sequential: { name: "Sequential", color: colour("navy"), dash: "solid" },
  trees: { name: "Two extra-trees", color: colour("abnormal"), dash: "dash" },
  forest_12: { name: "Forest, 12 items", color: colour("history"), dash: "dashdot" },
  forest_all: { name: "Forest, all items", color: colour("normal"), dash: "dot" },
};
const LIMITS = { 6: "trees_6", 12: "trees", 18: "trees_18" };

const axis = (text, more) => ({ title: { text, standoff: 8 }, fixedrange: true, zeroline: false, gridcolor: colour("ground"), ...more });
const chance = (y0, y1) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0, y1, line: { color: colour("edge"), width: 1, dash: "dot" } });
// These marks lead nowhere, so they take no hover and no click.
const shared = { hovermode: false, height: 375, margin: { t: 12, r: 12, b: 44, l: 48 } };

function curve(sensitivities, look) {
  const rates = sensitivities.map((_, step) => step / (sensitivities.length - 1));
  return { mode: "lines", x: [0, ...rates], y: [0, ...sensitivities], ...look };
}

function drawCurves(element, methods) {
  const { some_rocs: splits } = Object.values(methods).find(({ fitted }) => fitted);
  const single = { name: "Single splits", line: { color: colour("line"), width: 1 } };
  const traces = [
    ...splits.map((each, index) => curve(each, { ...single, showlegend: index === 0 })),
    ...Object.entries(CURVES).map(([key, { name, ...line }]) => curve(methods[key].roc, { name, line })),
  ];
  return draw(element, traces, {
    ...shared,
    width: element.clientWidth,
    showlegend: true,
    legend: { x: 1, y: 0.02, xanchor: "right", itemclick: false, itemdoubleclick: false },
    shapes: [chance(0, 1)],
    xaxis: axis("1 − specificity", { range: [0, 1] }),
    yaxis: axis("Sensitivity", { range: [0, 1.01] }),
  });
}

function drawLimits(element, methods) {
  const figures = Object.values(LIMITS).map((key) => methods[key]);
  const trace = {
    x: Object.keys(LIMITS),
    y: figures.map(({ auc }) => auc),
    marker: { color: colour("abnormal"), size: 9 },
    error_y: {
      array: figures.map(({ auc, high }) => high - auc),
      arrayminus: figures.map(({ auc, low }) => auc - low),
      color: colour("abnormal"),
    },
  };
  return draw(element, [trace], {
    ...shared,
    width: element.clientWidth,
    shapes: [chance(0.5, 0.5)],
    xaxis: axis("Most items allowed", { type: "category", range: [-0.5, 2.5] }),
    yaxis: axis("AUC, with 95% interval", { range: [0, 1.01] }),
  });
}

function render() {
  for (const [stage, methods] of Object.entries(dataIn("report-data"))) {
    drawCurves(document.querySelector(`#${stage} [data-plot="roc"]`), methods);
    drawLimits(document.querySelector(`#${stage} [data-plot="limits"]`), methods);
  }
}

render();
keepFitted(render);
