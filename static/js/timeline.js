// The mental-state timeline. Row labels are real buttons, set beside the plot at the same row height.

import { colour, dataIn, draw, escaped, keepFitted, wrapped } from "./plots.js";

const ROW = 25;
const HEADER = 46;
const PRINTED_LABELS = 170;
const COLUMN = { least: 46, most: 110 };
const MARKERS = {
  abnormal: { symbol: "square", size: 14, color: colour("abnormal") },
  normal: { symbol: "circle-open", size: 10, color: colour("normal"), line: { width: 1.8 } },
  history: { symbol: "diamond-open", size: 9, color: colour("history"), line: { width: 1.8 } },
  neutral: { symbol: "x-thin-open", size: 8, color: colour("neutral"), line: { width: 1.8 } },
  blank: { symbol: "circle", size: 3, color: colour("edge") },
  unread: {},
};
const UNREAD = { waiting: "Waiting to be read", failed: "The note could not be read", unreadable: "Not read: no English text" };

const data = dataIn("timeline-data");
const plot = document.getElementById("timeline-plot");
const labels = document.getElementById("timeline-labels");
const opened = new Set();

function markFor(row, cell, column) {
  const when = `${column.date} · ${column.contact}`;
  if (cell) {
    const copied = cell.copied_from && `<br>Copied forward from ${cell.copied_from}`;
    const text = `<b>${cell.labels.map(escaped).join("<br>")}</b><br>${wrapped(`“${cell.quote}”`)}${copied}<br>${when}`;
    return { kind: cell.kind, text, url: cell.url };
  }
  const unread = UNREAD[column.progress];
  const text = `<b>${unread ?? `${escaped(row.name)}: not documented`}</b><br>${when}`;
  return { kind: unread ? "unread" : "blank", text, url: column.url };
}

function traces(rows) {
  const marks = rows.flatMap((row, y) => row.cells.map((cell, x) => ({ x, y, ...markFor(row, cell, data.columns[x]) })));
  return Object.entries(MARKERS).map(([kind, marker]) => {
    const own = marks.filter((mark) => mark.kind === kind);
    const values = (key) => own.map((mark) => mark[key]);
    const look = kind === "unread" ? { mode: "text", text: "?", textfont: { color: colour("warning") } } : { marker };
    return { name: kind, x: values("x"), y: values("y"), hovertext: values("text"), customdata: values("url"), ...look };
  });
}

function labelFor(row, shaded) {
  const isCategory = row.factors.length > 0;
  const label = document.createElement(isCategory ? "button" : "div");
  label.textContent = label.title = row.name;
  label.className = `plain${shaded ? " shaded" : ""}`;
  if (isCategory) {
    label.ariaExpanded = opened.has(row);
    label.onclick = async () => {
      opened.delete(row) || opened.add(row);
      await render();
      labels.querySelector(`button[title="${row.name}"]`).focus();
    };
  }
  return label;
}

function render(paperWidth) {
  const blocks = data.rows.map((row) => (opened.has(row) ? [row, ...row.factors] : [row]));
  const rows = blocks.flat();
  const shaded = blocks.flatMap((block, position) => block.map(() => position % 2 === 0));
  labels.replaceChildren(...rows.map((row, y) => labelFor(row, shaded[y])));

  const needed = data.columns.length * COLUMN.least;
  const width = paperWidth ? paperWidth - PRINTED_LABELS : Math.max(plot.parentElement.clientWidth, needed);
  const cramped = width < needed;
  const band = { type: "rect", layer: "below", line: { width: 0 } };
  const stripes = shaded.flatMap((is, y) =>
    is ? { ...band, xref: "paper", x0: 0, x1: 1, y0: y - 0.5, y1: y + 0.5, fillcolor: colour("ground") } : [],
  );
  const stays = data.columns.flatMap((column, x) =>
    column.is_admission ? { ...band, yref: "paper", y0: 0, y1: 1, x0: x - 0.5, x1: x + 0.5, fillcolor: colour("admission"), opacity: 0.4 } : [],
  );
  const axis = { fixedrange: true, showgrid: false, zeroline: false };
  return draw(plot, traces(rows), {
    width,
    height: HEADER + rows.length * ROW,
    margin: { t: HEADER, r: 0, b: 0, l: 0 },
    shapes: [...stripes, ...stays],
    yaxis: { ...axis, visible: false, range: [rows.length - 0.5, -0.5] },
    xaxis: {
      ...axis,
      side: "top",
      tickangle: cramped ? -90 : 0,
      tickfont: { size: cramped ? 8 : 11 },
      range: [-0.5, Math.max(data.columns.length, width / COLUMN.most) - 0.5],
      tickvals: data.columns.map((_, x) => x),
      ticktext: data.columns.map(({ date }) => date.replace(/ \d\d(\d\d)$/, cramped ? " $1" : "<br>$&")),
    },
  });
}

if (data) {
  labels.style.cssText = `--row: ${ROW}px; padding-top: ${HEADER}px`;
  await render();
  plot.parentElement.scrollLeft = plot.parentElement.scrollWidth;
  keepFitted(render);
}
