// Suicidality, GAF, its estimate and CGI-S on one time axis, with admissions shaded.

import { colour, dataIn, draw, escaped, keepFitted, spelled, timeAxis } from "./plots.js";

const LANES = {
  unread: { label: "Not read", symbol: "hourglass-open", color: colour("warning") },
  not_documented: { label: "Not documented", symbol: "circle", size: 5, color: colour("edge") },
  not_assessed: { label: "Not assessed", symbol: "x-thin-open", color: colour("neutral") },
  denied: { label: "Denied", symbol: "circle-open", color: colour("normal") },
  1: { label: "1 Ideation or passive wish", short: "1 Ideation, wish" },
  2: { label: "2 Intent" },
  3: { label: "3 Plan" },
  4: { label: "4 Attempt" },
};
const DISCLOSED = { symbol: "square", size: 11, color: colour("danger") };
const plot = document.getElementById("trends-plot");
const series = dataIn("trends-data");

function trace(points = [], yaxis, look) {
  return {
    x: points.map(([date]) => date),
    y: points.map(([, value]) => value),
    hovertext: points.map(([date, , words]) => `<b>${escaped(words)}</b><br>${spelled(date)}`),
    customdata: points.map(([, , , url]) => url),
    yaxis,
    ...look,
  };
}

function render(paperWidth) {
  const width = paperWidth ?? plot.clientWidth;
  const isNarrow = width < 600;
  const left = isNarrow ? 106 : 190;
  const { suicidality = [], admissions = [], questionnaires = [] } = series;
  const lanes = ["unread", "not_documented", "not_assessed", "denied", "1", "2", "3", "4"].filter(
    (lane) => lane !== "unread" || suicidality.some(([, value]) => value === lane),
  );
  const inLanes = lanes.map((lane, y) => {
    const points = suicidality.filter(([, value]) => value === lane);
    const { label, short, ...marker } = LANES[lane];
    const look = marker.symbol ? { size: 9, line: { width: 1.8, color: marker.color }, ...marker } : DISCLOSED;
    return trace(points, "y", { name: label, y: points.map(() => y), marker: look });
  });
  const rated = { mode: "lines+markers", line: { width: 1, color: colour("edge") }, marker: { size: 7, color: colour("navy") } };
  const stated = { marker: { symbol: "triangle-up-open", size: 11, color: colour("link"), line: { width: 1.6 } } };
  const flagged = { marker: { symbol: "diamond", size: 9, color: colour("abnormal") } };
  const unflagged = { marker: { symbol: "diamond-open", size: 7, color: colour("neutral") } };
  const admitted = { y: admissions.map(() => lanes.length), marker: { symbol: "triangle-down", size: 11, color: colour("warning") } };
  const screened = { y: questionnaires.map(() => lanes.length), marker: { symbol: "star", size: 12, color: colour("history") } };

  const days = [...Object.values(series).flat().map(([date]) => date), ...admissions.map(([, end]) => end)].sort();
  const axis = { fixedrange: true, gridcolor: "#edf0f3", zeroline: false, ticklabelstandoff: 6 };
  const heading = (text, y) => ({ text: `<b>${text}</b>`, x: 0, y, xref: "paper", yref: "paper", xanchor: "left", xshift: -left, yshift: isNarrow ? 7 : 0, yanchor: "bottom", showarrow: false, font: { color: colour("ink"), size: 13 } });
  const missing = (text, y) => ({ text, x: 0.5, y, xref: "paper", yref: "paper", showarrow: false });
  const stay = ([start, end]) => ({ type: "rect", layer: "below", yref: "paper", y0: 0, y1: 1, x0: start, x1: end, fillcolor: colour("admission"), opacity: 0.5, line: { width: 1, color: colour("admission") } });

  draw(
    plot,
    [
      ...inLanes,
      trace(admissions, "y", admitted),
      trace(questionnaires, "y", screened),
      trace(series.rated_gaf, "y2", rated),
      trace(series.stated_gaf, "y2", stated),
      trace(series.cgi_s, "y3", rated),
      trace(series.other_estimates, "y4", unflagged),
      trace(series.flagged_estimates, "y4", flagged),
    ],
    {
      width,
      height: 650,
      margin: { t: isNarrow ? 22 : 16, r: 12, b: 40, l: left },
      shapes: admissions.map(stay),
      annotations: [
        heading("Suicidality", 0.985),
        heading("GAF (functioning)", 0.63),
        heading(isNarrow ? "Severe impairment (an estimate, not a rating)" : "Chance of severe impairment (an estimate, not a rating)", 0.405),
        heading("CGI-S (severity)", 0.185),
        ...(series.rated_gaf || series.stated_gaf ? [] : [missing("No GAF has been recorded", 0.56)]),
        ...(series.flagged_estimates || series.other_estimates ? [] : [missing("No note has an estimate", 0.33)]),
        ...(series.cgi_s ? [] : [missing("No CGI-S has been recorded", 0.09)]),
      ],
      xaxis: { ...axis, ...timeAxis(days[0], days.at(-1)), tickangle: 0, nticks: isNarrow ? 4 : 0 },
      yaxis: { ...axis, domain: [0.7, 1], range: [-0.5, lanes.length + 0.2], tickvals: lanes.map((_, y) => y), ticktext: lanes.map((lane) => (isNarrow && LANES[lane].short) || LANES[lane].label) },
      yaxis2: { ...axis, domain: [0.46, 0.645], range: [0, 100], tickvals: [10, 30, 50, 70, 90] },
      yaxis3: { ...axis, domain: [0, 0.19], range: [0.5, 7.5], tickvals: [1, 3, 5, 7], ticktext: ["1 not ill", "3 mild", "5 marked", "7 extreme"] },
      // Upside down, so that a decline falls here as it does in the GAF above.
      yaxis4: { ...axis, domain: [0.25, 0.385], range: [105, -5], tickvals: [0, 50, 100], ticktext: ["0%", "50%", "100%"] },
    },
  );
}

if (series) {
  render();
  keepFitted(render);
}
