// The plots of a cohort's results. A suppressed number arrives as a word, and is not drawn.

import { colour, dataIn, draw, escaped, keepFitted } from "./plots.js";

const tables = dataIn("result-data");
const AXIS = { fixedrange: true, gridcolor: "#edf0f3", zeroline: false, automargin: true, ticklabelstandoff: 6 };
const NAMES = { ...AXIS, type: "category", autorange: "reversed", showgrid: false, ticks: "" };
const PERCENT = { ...AXIS, ticksuffix: "%", rangemode: "tozero" };
const LEGEND = { showlegend: true, legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" } };

const number = (value) => (typeof value === "number" ? value : null);
const percent = (value) => (number(value) === null ? "suppressed" : value < 1 ? "< 1%" : `${Math.round(value)}%`);
const unique = (values) => [...new Set(values)];

function bars(rows, label, value, color, name) {
  return {
    type: "bar",
    orientation: "h",
    name,
    y: rows.map((row) => escaped(row[label])),
    x: rows.map((row) => number(row[value]) ?? 0),
    text: rows.map((row) => percent(row[value])),
    textposition: "outside",
    constraintext: "none",
    hoverinfo: "skip",
    marker: { color: colour(color) },
  };
}

const PLOTS = {
  means(rows, width) {
    const isNarrow = width < 64 * rows.length;
    const side = (from, to) => {
      const part = rows.slice(from, to);
      const shown = (words) => part.map((row) => (number(row.mean) === null ? null : words(row)));
      return {
        mode: "lines+markers",
        x: part.map((_, at) => from + at),
        y: shown((row) => row.mean),
        error_y: { array: shown((row) => row.high - row.mean), color: colour("edge"), thickness: 1.5 },
        hovertext: shown((row) => `<b>${row.time}</b><br>${row.mean.toFixed(2)} (${row.low.toFixed(2)} to ${row.high.toFixed(2)})`),
        marker: { size: 9, color: colour("navy") },
        line: { width: 1.5, color: colour("navy") },
      };
    };
    const middle = rows.length / 2 - 0.5;
    const heading = (text, x) => ({ text, x, y: 1, yref: "paper", yanchor: "bottom", showarrow: false });
    const ticktext = rows.map((row) => `${row.time.replace(/ \w+$/, "")}${isNarrow ? ", " : "<br>"}${number(row.patients) ? `n = ${row.patients.toLocaleString("en-GB")}` : "n < 5"}`);
    return [
      [side(0, rows.length / 2), side(rows.length / 2, rows.length)],
      {
        height: 380,
        xaxis: { ...AXIS, tickvals: rows.map((_, at) => at), ticktext, tickangle: isNarrow ? -90 : 0, showgrid: false, range: [-0.5, rows.length - 0.5] },
        yaxis: { ...AXIS, title: { text: "Mean, with 95% interval" }, rangemode: "nonnegative" },
        shapes: [{ type: "line", x0: middle, x1: middle, yref: "paper", y0: 0, y1: 1, line: { width: 8, color: colour("admission") } }],
        annotations: [heading("Before", middle / 2), heading("<b>Admission</b>", middle), heading("After", middle * 1.5)],
      },
    ];
  },

  shares: (rows) => [[bars(rows, "group", "percent", "normal")], { height: 60 + 28 * rows.length, xaxis: PERCENT, yaxis: NAMES }],

  prevalence: (rows) => [
    [bars(rows, "syndrome", "written_percent", "navy", "Written in notes"), bars(rows, "syndrome", "coded_percent", "abnormal", "Coded in diagnoses")],
    { ...LEGEND, height: 80 + 40 * rows.length, xaxis: PERCENT, yaxis: NAMES },
  ],

  grid(rows) {
    const [groups, syndromes] = ["group", "syndrome"].map((name) => unique(rows.map((row) => row[name])));
    const cells = (value) => syndromes.map((syndrome) => rows.filter((row) => row.syndrome === syndrome).map(value));
    const words = (value) => (number(value) === null ? "–" : percent(value));
    return [
      [
        {
          type: "heatmap",
          x: groups.map(escaped),
          y: syndromes,
          z: cells((row) => number(row.written_percent) ?? -1),
          text: cells((row) => `${words(row.written_percent)} / ${words(row.coded_percent)}`),
          texttemplate: "%{text}",
          textfont: { size: 12, color: colour("ink") },
          colorscale: [[0, colour("paper")], [0.005, colour("link-wash")], [1, "#8fb4d9"]],
          zmin: -1,
          zmax: Math.max(10, ...rows.map((row) => number(row.written_percent) ?? 0)),
          showscale: false,
          hoverinfo: "skip",
          xgap: 2,
          ygap: 2,
        },
      ],
      { height: 400, xaxis: { ...AXIS, type: "category", side: "top", showgrid: false, title: { text: "Written / coded; a dash is suppressed" } }, yaxis: NAMES },
    ];
  },

  factors(rows) {
    const labels = [];
    const placed = unique(rows.map((row) => row.diagnosis)).flatMap((diagnosis) => {
      labels.push("", `<b>${diagnosis}</b>`);
      const own = rows.filter((row) => row.diagnosis === diagnosis).sort((a, b) => b.weight - a.weight);
      return own.map((row) => ({ ...row, y: labels.push(escaped(row.factor)) - 1 }));
    });
    const side = (direction, name, color) => {
      const own = placed.filter((row) => row.direction === direction);
      const hovertext = own.map((row) => `${escaped(row.factor)}: ${row.weight.toFixed(2)}`);
      return { type: "bar", orientation: "h", name, x: own.map((row) => row.weight), y: own.map((row) => row.y), hovertext, marker: { color: colour(color) } };
    };
    return [
      [side("for", "For", "abnormal"), side("against", "Against", "normal")],
      {
        ...LEGEND,
        barmode: "overlay",
        height: 80 + 17 * labels.length,
        xaxis: { ...AXIS, zeroline: true, title: { text: "Weight" } },
        yaxis: { ...AXIS, showgrid: false, range: [labels.length, 0.3], tickvals: labels.map((_, at) => at), ticktext: labels },
      },
    ];
  },
};

function render(paperWidth) {
  for (const element of document.querySelectorAll("[data-plot]")) {
    const width = Math.min(paperWidth ?? Infinity, element.clientWidth);
    const [traces, layout] = PLOTS[element.dataset.plot](tables[element.dataset.table], width);
    draw(element, traces, { width, margin: { t: 28, r: 44, b: 30, l: 10 }, ...layout });
  }
}

render();
keepFitted(render);
