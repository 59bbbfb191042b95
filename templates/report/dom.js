// Builds elements. Everything reaches the page through `el`, as text nodes, so a spec's text is never markup.

/** @typedef {Node | string | false | null | undefined | Children} Child What is false or empty is left out. */
/** @typedef {Child[]} Children */

/**
 * @param {string} selector A tag and its classes, as `span.dim`.
 * @param {Children} children
 */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  append(node, children);
  return node;
}

/** @type {(parent: Element, child: Child) => void} */
export function append(parent, child) {
  if (Array.isArray(child)) {
    for (const each of child) append(parent, each);
  } else if (child) {
    parent.append(child);
  }
}

/** @type {(parent: Element, child: Child) => void} */
export function fill(parent, child) {
  parent.replaceChildren();
  append(parent, child);
}

/**
 * A long name or path may wrap between its words.
 * @param {string} text
 */
export function code(text) {
  if (text.length < 16) return el("code", text);
  const words = text.split(/(?<=[_./])(?=[^_./])|(?<=[a-z])(?=[A-Z])/);
  return el("code", joined(words, wordBreak));
}

const wordBreak = () => el("wbr");

/** @type {(items: Children, separator: () => Child) => Children} */
export const joined = (items, separator) => items.map((item, index) => [index > 0 && separator(), item]);

/** @type {(...children: Children) => HTMLElement} */
export const dim = (...children) => el("span.dim", children);

/** @type {(kind: string, text?: string) => HTMLElement} */
export const badge = (kind, text = kind) => el(`span.badge.${kind}`, text);

/** @type {(title: string, ...children: Children) => HTMLElement} */
export const card = (title, ...children) => el("section.card", el("h2", title), children);

/** @type {(title: string, content: Child) => Child} */
export const part = (title, content) => content && [el("h3", title), el("div.content", content)];

/** @type {(cells: Children, tag?: string) => HTMLElement} */
export function row(cells, tag = "td") {
  const wrapped = cells.map((cell) => el(tag, cell));
  return el("tr", wrapped);
}

/** @type {(rows: Children[]) => Child} */
export function pairs(rows) {
  const drawn = rows.map((cells) => row(cells));
  return drawn.length > 0 && el("table", drawn);
}

/** @type {(head: string[], body: HTMLElement) => HTMLElement} */
export const headedTable = (head, body) => el("table.headed", el("thead", row(head, "th")), body);

/** @type {(state: Record<string, string> | URLSearchParams, ...children: Children) => HTMLElement} */
export function link(state, ...children) {
  return Object.assign(el("a", children), { href: `#${new URLSearchParams(state)}` });
}

/** @param {string} name */
export const toolLink = (name) => link({ view: "tools", tool: name }, code(name));

/** @param {unknown} value */
export const literal = (value) => code(typeof value === "string" ? value : JSON.stringify(value));

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} size */
export function bytes(size) {
  if (size < 1e4) return `${number(size)}\u00a0B`;
  if (size < 1e6) return `${Math.round(size / 1e3)}\u00a0kB`;
  return `${(size / 1e6).toFixed(2)}\u00a0MB`;
}
