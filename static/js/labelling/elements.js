// Building what both labelling screens show. Notes' words go in as text, never as HTML.

export const byId = (id) => document.getElementById(id);
export const dataIn = (id) => JSON.parse(byId(id).textContent);
export const codebook = new Map(dataIn("codebook").map((option) => [option.value, option]));
// A colleague may have added a factor since this page was opened.
export const meaningOf = (label) => codebook.get(label) ?? { label, kind: "neutral", group: "", definition: "" };

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Text cut at the edges of its spans, as {start, end, node, covering}. `characters` are code points. */
export function piecesOf(characters, spans) {
  const edges = [...new Set([0, characters.length, ...spans.flatMap(([start, end]) => [start, end])])];
  edges.sort((a, b) => a - b);
  return edges.slice(1).map((end, at) => {
    const start = edges[at];
    const covering = spans.filter((span) => span[0] < end && start < span[1]);
    const words = new Text(characters.slice(start, end).join(""));
    const kinds = covering.map(([, , label]) => meaningOf(label).kind);
    const className = kinds.includes("abnormal") ? "abnormal" : kinds[0];
    return { start, end, covering, words, node: className ? element("mark", { className }, words) : words };
  });
}
