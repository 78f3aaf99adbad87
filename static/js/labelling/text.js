// A note's text on the screen. Offsets count code points, as the server's do, and line ends stay as they are.

import { meaningOf, piecesOf } from "./elements.js";

const isWordly = (character = "") => /[\p{L}\p{M}\p{N}]/u.test(character);
const isSpace = (character) => /\s/.test(character);

export class NoteText {
  constructor(container, text) {
    this.container = container;
    this.characters = [...text];
  }

  wordsOf([start, end]) {
    return this.characters.slice(start, end).join("");
  }

  quoteOf([start, end], longest) {
    return end - start > longest ? `${this.wordsOf([start, start + longest]).trimEnd()}…` : this.wordsOf([start, end]);
  }

  mark(spans) {
    const selected = this.selection();
    this.pieces = piecesOf(this.characters, spans);
    for (const { node, covering, end } of this.pieces) {
      const names = covering.filter((span) => span[1] === end).map(([, , label]) => meaningOf(label).label);
      if (names.length) node.dataset.names = names.join(" · ");
    }
    this.container.replaceChildren(...this.pieces.map(({ node }) => node));
    if (selected) this.select(selected);
  }

  offsetAt(node, offset) {
    const before = new Range();
    before.selectNodeContents(this.container);
    const side = before.comparePoint(node, offset);
    if (side) return side < 0 ? 0 : this.characters.length;
    before.setEnd(node, offset);
    return [...before.toString()].length;
  }

  /** What is selected, without outer spaces and widened to whole words, or null. */
  selection() {
    const selection = getSelection();
    if (selection.isCollapsed || !this.container.contains(selection.anchorNode)) return null;
    const { characters } = this;
    const range = selection.getRangeAt(0);
    let start = this.offsetAt(range.startContainer, range.startOffset);
    let end = this.offsetAt(range.endContainer, range.endOffset);
    while (start < end && isSpace(characters[start])) start += 1;
    while (start < end && isSpace(characters[end - 1])) end -= 1;
    if (start === end) return null;
    while (isWordly(characters[start]) && isWordly(characters[start - 1])) start -= 1;
    while (isWordly(characters[end - 1]) && isWordly(characters[end])) end += 1;
    return [start, end];
  }

  select([start, end]) {
    const pointIn = (piece, at) => [piece.words, this.wordsOf([piece.start, at]).length];
    const first = this.pieces.find((piece) => start < piece.end);
    const last = this.pieces.find((piece) => end <= piece.end);
    if (first && last) getSelection().setBaseAndExtent(...pointIn(first, start), ...pointIn(last, end));
  }

  /** Selects the stretch, and scrolls to it if it is out of sight. */
  reveal(stretch) {
    this.select(stretch);
    if (!getSelection().rangeCount) return;
    const { top, bottom } = getSelection().getRangeAt(0).getBoundingClientRect();
    if (top < 40 || bottom > innerHeight - 60) scrollBy(0, top - innerHeight / 3);
  }

  /** The first word from `at` onwards, or the last before it. */
  wordFrom(at, { backwards = false } = {}) {
    const step = backwards ? -1 : 1;
    let from = backwards ? at - 1 : at;
    while (from in this.characters && !isWordly(this.characters[from])) from += step;
    if (!(from in this.characters)) return null;
    let to = from;
    while (isWordly(this.characters[to + step])) to += step;
    return [Math.min(from, to), Math.max(from, to) + 1];
  }
}
