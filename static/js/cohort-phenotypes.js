// The density of each diagnosis in three chosen components. It is smoothed here from the server's grid cells,
// so no single patient's point ever reaches the browser.

import { DIAGNOSES, colour, dataIn, keepFitted } from "./plots.js";

const { density, loadings, groups } = dataIn("result-data");
const STEPS = Array.from({ length: 25 }, (_, step) => -3.6 + 0.3 * step);
const GRID = STEPS.flatMap((z) => STEPS.flatMap((y) => STEPS.map((x) => [x, y, z])));
const plot = document.getElementById("density-plot");
const selects = [...document.querySelectorAll("#axes select")];
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));
let chosen = selects.map((select) => Number(select.value));

/** The server sends each three components once, in ascending order. */
function cellsOf(diagnosis) {
  const ascending = chosen.toSorted();
  return density
    .filter((cell) => cell.diagnosis === diagnosis && cell.components === ascending.join(" "))
    .map((cell) => ({ ...cell, at: chosen.map((component) => cell["xyz"[ascending.indexOf(component)]]) }));
}

function cloud(name, cells) {
  const spread = 2 * (0.55 * cells[0].width) ** 2;
  const value = GRID.map(([x, y, z]) =>
    cells.reduce((sum, { at, density }) => sum + density * Math.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2 + (z - at[2]) ** 2) / spread), 0),
  );
  const [peak, tone] = [Math.max(...value), DIAGNOSES[name].color];
  const [x, y, z] = [0, 1, 2].map((axis) => GRID.map((point) => point[axis]));
  const hidden = { show: false };
  const surfaces = { isomin: 0.25 * peak, isomax: 0.75 * peak, surface: { count: 3 }, caps: { x: hidden, y: hidden, z: hidden } };
  return { type: "isosurface", name, x, y, z, value, ...surfaces, opacity: 0.25, colorscale: [[0, tone], [1, tone]], flatshading: false, showscale: false, showlegend: true, hoverinfo: "name" };
}

function bubbles(name, cells) {
  const stacks = [...Map.groupBy(cells, ({ at }) => `${at[0]} ${at[1]}`).values()];
  const sums = stacks.map((stack) => stack.reduce((sum, cell) => sum + cell.density, 0));
  const size = sums.map((sum) => 48 * Math.sqrt(sum / Math.max(...sums)));
  const [x, y] = [0, 1].map((axis) => stacks.map(([cell]) => cell.at[axis]));
  return { type: "scatter", mode: "markers", name, x, y, hoverinfo: "name", marker: { size, ...DIAGNOSES[name], opacity: 0.5 } };
}

function describe(component) {
  const weight = (row) => row[`component_${component}`];
  const pole = (title, sign) => {
    const strongest = loadings.filter((row) => sign * weight(row) >= 0.05).sort((a, b) => sign * (weight(b) - weight(a))).slice(0, 5);
    const line = document.createElement("p");
    const words = strongest.map((row) => `${row.factor} (${weight(row).toFixed(2)})`).join("; ");
    line.append(Object.assign(document.createElement("b"), { textContent: title }), words || "nothing");
    return line;
  };
  const column = document.createElement("div");
  column.append(Object.assign(document.createElement("h3"), { textContent: `Component ${component}` }), pole("Higher with: ", 1), pole("Lower with: ", -1));
  return column;
}

function render(paperWidth) {
  const all = groups.map(({ diagnosis }) => [diagnosis, cellsOf(diagnosis)]);
  const missing = all.filter(([, cells]) => !cells.length).map(([name]) => name.toLowerCase());
  const sparse = { hidden: !missing.length, textContent: `Not drawn, as no cell has 5 patients: ${missing.join(", ")}.` };
  Object.assign(document.getElementById("sparse"), sparse);
  document.getElementById("poles").replaceChildren(...chosen.map(describe));

  const [xaxis, yaxis, zaxis] = chosen.map((component) => ({ title: { text: `Component ${component}` }, range: [-3.6, 3.6], showspikes: false, automargin: true }));
  const traces = all.filter(([, cells]) => cells.length).map(([name, cells]) => (hasWebGL ? cloud : bubbles)(name, cells));
  const layout = {
    ...(hasWebGL ? { scene: { xaxis, yaxis, zaxis, aspectmode: "cube", camera: { eye: { x: 1.3, y: -1.5, z: 0.8 }, center: { z: -0.15 } } } } : { xaxis, yaxis, dragmode: false }),
    width: paperWidth ?? plot.clientWidth,
    height: Math.min(560, plot.clientWidth + 40),
    margin: { t: 30, r: 0, b: 0, l: 0 },
    font: { family: getComputedStyle(plot).fontFamily, color: colour("quiet") },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemsizing: "constant" },
    uirevision: "kept",
  };
  Plotly.react(plot, traces, layout, { displayModeBar: false, scrollZoom: false });
}

// Choosing a component that is on another axis swaps the two.
selects.forEach((select, axis) =>
  select.addEventListener("change", () => {
    const other = selects.find((each) => each !== select && each.value === select.value);
    if (other) other.value = chosen[axis];
    chosen = selects.map((each) => Number(each.value));
    render();
  }),
);
document.getElementById("flat").hidden = hasWebGL;
render();
keepFitted(render);
