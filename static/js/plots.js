// What the plots share.

const style = getComputedStyle(document.documentElement);
export const colour = (token) => style.getPropertyValue(`--${token}`).trim();

export const DIAGNOSES = {
  "Major depression": { color: colour("link"), symbol: "circle" },
  Schizophrenia: { color: colour("abnormal"), symbol: "square" },
  Mania: { color: colour("history"), symbol: "diamond" },
};

export const spelled = (date) => new Date(date).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });

const WEEK = 7 * 24 * 60 * 60 * 1000;

/** A time axis below a stack of lanes, with room around its first and last days. */
export function timeAxis(...days) {
  const [first, last] = days.map(Date.parse);
  const pad = Math.max((last - first) * 0.02, WEEK);
  return { type: "date", anchor: "free", position: 0, range: [first - pad, last + pad] };
}

export function dataIn(id) {
  const script = document.getElementById(id);
  return script && JSON.parse(script.textContent);
}

// Plotly reads a subset of HTML in its labels, and a note's words must stay words.
export const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const wrapped = (text) => text.replace(/\s+/g, " ").match(/.{1,60}(\s|$)|.{60}/g).map(escaped).join("<br>");

/** Draws traces. Their `customdata`, if any, is the address that each mark leads to. */
export async function draw(element, traces, layout) {
  const isNew = !element.data;
  const font = { family: style.fontFamily, size: 12, color: colour("quiet") };
  const hoverlabel = { bgcolor: "#fff", bordercolor: colour("edge"), align: "left", font: { ...font, color: colour("ink") } };
  const shared = { font, hoverlabel, showlegend: false, hovermode: "closest", dragmode: false };
  const marks = traces.map((trace) => ({ type: "scatter", mode: "markers", hoverinfo: "text", cliponaxis: false, ...trace }));
  await Plotly.react(element, marks, { ...shared, ...layout }, { displayModeBar: false });
  if (!isNew || !traces.some((trace) => trace.customdata)) return;
  const point = (cursor) => element.querySelectorAll(".nsewdrag").forEach((area) => (area.style.cursor = cursor));
  element.on("plotly_click", ({ points }) => location.assign(points[0].customdata));
  element.on("plotly_hover", () => point("pointer"));
  element.on("plotly_unhover", () => point(""));
}

/** Calls `render` with the width in pixels that fits a printed page, and with none for the screen. */
export function keepFitted(render) {
  window.addEventListener("beforeprint", () => render(690));
  window.addEventListener("afterprint", () => render());
  window.addEventListener("resize", () => matchMedia("print").matches || render());
}
