// The four symptom scores, and resemblance where the site has switched it on, on one time axis.

import { DIAGNOSES, colour, dataIn, draw, keepFitted, spelled, timeAxis } from "./plots.js";

const [LANE, TALL_LANE] = [46, 110];
// Unlike the dot of a clinician's rating in the plot above.
const COUNTED = { symbol: "cross", size: 8, color: colour("neutral") };
const plot = document.getElementById("symptoms-plot");
const { scores, days } = dataIn("symptoms-data");

function trace(valueOf, words, look) {
  const known = days.filter((day) => Number.isFinite(valueOf(day)));
  return {
    mode: "lines+markers",
    x: known.map((day) => day.date),
    y: known.map(valueOf),
    hovertext: known.map((day) => `<b>${words(day)}</b><br>${spelled(day.date)}`),
    customdata: known.map((day) => day.url),
    ...look,
  };
}

const lanes = Object.entries(scores).map(([name, { label, most }]) => {
  const look = { showlegend: false, line: { width: 1, color: colour("edge") }, marker: COUNTED };
  const traces = [trace((day) => day.scores[name], (day) => `${label}: ${day.scores[name]} of ${most}`, look)];
  return { label, traces, height: LANE, axis: { range: [0, most], tickvals: [0, most] } };
});
const resembled = Object.keys(days.find((day) => Object.keys(day.words).length)?.words ?? {});
if (resembled.length) {
  const traces = resembled.map((name) => {
    const { color, symbol } = DIAGNOSES[name];
    const look = { name, line: { width: 1.5, color }, marker: { size: 8, color, symbol } };
    return trace((day) => day.resemblance[name], (day) => `Resembles ${name.toLowerCase()}: ${day.words[name]}`, look);
  });
  lanes.push({ label: "Resemblance", traces, height: TALL_LANE, axis: { range: [0, 1], tickvals: [0, 0.5, 1], tickformat: ".0%" } });
}

function render(paperWidth) {
  const width = paperWidth ?? plot.clientWidth;
  const isNarrow = width < 600;
  const [left, gap] = isNarrow ? [44, 38] : [190, 20];
  const height = lanes.reduce((sum, lane) => sum + lane.height + gap, 0);
  const axis = { fixedrange: true, gridcolor: colour("line"), zeroline: false, ticklabelstandoff: 6 };
  const layout = { annotations: [], plot_bgcolor: colour("ground"), xaxis: { ...axis, ...timeAxis(days[0].date, days.at(-1).date) } };
  let bottom = height;
  const traces = lanes.flatMap((lane, at) => {
    const top = bottom - gap;
    bottom = top - lane.height;
    layout[`yaxis${at ? at + 1 : ""}`] = { ...axis, ...lane.axis, domain: [bottom / height, top / height] };
    const place = { xref: "paper", yref: "paper", showarrow: false, y: (top + bottom) / 2 / height, yanchor: "middle" };
    const above = isNarrow ? { y: top / height, yanchor: "bottom", yshift: 7 } : {};
    layout.annotations.push({ ...place, text: `<b>${lane.label}</b>`, x: 0, xanchor: "left", xshift: -left, font: { color: colour("ink"), size: 13 }, ...above });
    if (!lane.traces[0].x.length) layout.annotations.push({ ...place, text: "Not documented", x: 0.5 });
    return lane.traces.map((each) => ({ ...each, yaxis: `y${at ? at + 1 : ""}` }));
  });
  const below = resembled.length ? (isNarrow ? 110 : 64) : 40;
  const legend = { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom" };
  draw(plot, traces, { ...layout, width, height: height + below, margin: { t: 0, r: 12, b: below, l: left }, showlegend: resembled.length > 0, legend });
}

render();
keepFitted(render);
