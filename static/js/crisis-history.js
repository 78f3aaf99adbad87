// A patient's rank in each weekly list. Ranks can be compared across models, as their scores cannot.

import { colour, dataIn, draw, escaped } from "./plots.js";

const points = dataIn("crisis-data").reverse();
const lowest = Math.max(10, ...points.map(({ rank }) => rank ?? 1));
const axis = { fixedrange: true, gridcolor: "#edf0f3", zeroline: false };
const trace = (shown, y, look) => ({
  x: shown.map(({ date }) => date),
  y: shown.map(y),
  hovertext: shown.map(({ words }) => escaped(words)),
  customdata: shown.map(({ url }) => url),
  ...look,
});
const unscored = points.filter(({ rank }) => !rank);
const ticks = [1, 3, 10, 30, 100, 300, 1000, 10000];

draw(
  document.getElementById("crisis-plot"),
  [
    trace(points, ({ rank }) => rank, {
      mode: "lines+markers",
      line: { width: 1, color: colour("edge") },
      marker: { size: 9, color: colour("navy"), symbol: points.map(({ listed }) => (listed ? "circle" : "circle-open")) },
    }),
    trace(unscored, () => 0.4, { marker: { symbol: "x-thin-open", size: 8, color: colour("warning"), line: { width: 1.8 } } }),
  ],
  {
    height: 170,
    margin: { t: 8, r: 24, b: 28, l: 84 },
    xaxis: { ...axis, type: "date", tickformat: "%-d %b %Y", nticks: 5 },
    yaxis: {
      ...axis,
      type: "log",
      range: [Math.log10(lowest) + 0.1, unscored.length ? -0.5 : -0.1],
      tickvals: [0.4, ...ticks],
      ticktext: ["Not scored", ...ticks.map((rank) => `Rank ${rank}`)],
    },
  },
);
