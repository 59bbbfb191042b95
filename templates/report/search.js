// Finds tools by the words of a query, and operations by their method and path.

import { argumentGraph, comesBack, isHidden, replyGraph } from "./graph.js";

/** @import { Field, Tool } from "./data.js" */
/** @import { Finding, Graph } from "./graph.js" */

/** Where a word is looked for. */
export const PLACES = {
  returns: "returned fields",
  arguments: "arguments",
  withheld: "withheld fields",
  text: "names and descriptions",
};

/** @typedef {{text: string, isExact: boolean}} Word */

/**
 * A word in quotes must be a whole name.
 * @param {string | null} query
 * @returns {Word[]}
 */
function wordsOf(query) {
  const found = (query ?? "").toLowerCase().matchAll(/"([^"]+)"|[^\s"]+/g);
  return [...found].map(([bare, quoted]) => ({ text: quoted ?? bare, isExact: quoted !== undefined }));
}

/** @type {(text: string | undefined, word: Word) => boolean} */
function mentions(text, word) {
  const lower = text?.toLowerCase() ?? "";
  if (!word.isExact) return lower.includes(word.text);
  return new RegExp(`(?<!\\w)${escaped(word.text)}(?!\\w)`).test(lower);
}

/** @param {string} text */
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** @type {(texts: (string | undefined)[], query: string | null) => boolean} */
export const mentionsAll = (texts, query) => wordsOf(query).every((word) => mentions(texts.join("\n"), word));

/**
 * The field if the word names it, or with those below it if the word is a path such as `owner.email`.
 * @type {(graph: Graph, field: Field, word: Word, counts: (field: Field) => boolean) => Field[] | null}
 */
function matchField(graph, field, word, counts) {
  const name = field.name.toLowerCase();
  const isNamed = word.isExact ? name === word.text : name.includes(word.text);
  if (counts(field) && (isNamed || (field.template && mentions(field.template, word)))) return [field];
  if (!word.text.startsWith(`${name}.`)) return null;
  const rest = { ...word, text: word.text.slice(name.length + 1) };
  for (const inner of graph.fields(field.holds)) {
    const below = matchField(graph, inner, rest, counts);
    if (below) return [field, ...below];
  }
  return null;
}

/** @param {Word} word */
function findingsOf(word) {
  return {
    word,
    arguments: argumentGraph.find((field) => matchField(argumentGraph, field, word, () => true)),
    returns: replyGraph.find((field) => matchField(replyGraph, field, word, comesBack)),
    withheld: replyGraph.find((field) =>
      mentions(field.reason, word) ? [field] : matchField(replyGraph, field, word, isHidden),
    ),
  };
}

/** @param {Tool} tool */
function textOf(tool) {
  const added = tool.adds.flatMap(({ what, from }) => [what, from]);
  const dropped = tool.dropped.map(({ name }) => name);
  const texts = [tool.name, tool.alias, tool.operations, tool.description, tool.returns.headers, added, dropped];
  return texts.flat().join("\n");
}

export class Search {
  /**
   * @param {string | null} query
   * @param {string | null} place One of `PLACES`. Anything else is all of them.
   */
  constructor(query, place) {
    this.words = wordsOf(query).map(findingsOf);
    this.places = place && Object.hasOwn(PLACES, place) ? [place] : Object.keys(PLACES);
  }

  /**
   * Whether each word is in one of the places.
   * @param {Tool} tool
   */
  finds(tool, places = this.places) {
    return this.words.every(
      (found) =>
        (places.includes("returns") && found.returns.holders.has(tool.reply_root)) ||
        (places.includes("arguments") && found.arguments.holders.has(tool.argument_root)) ||
        (places.includes("withheld") && found.withheld.holders.has(tool.reply_root)) ||
        (places.includes("text") && mentions(textOf(tool), found.word)),
    );
  }

  /**
   * What each word found in those of these places that were searched.
   * @param {("returns" | "arguments" | "withheld")[]} places
   * @returns {Finding[]}
   */
  findings(...places) {
    const searched = places.filter((place) => this.places.includes(place));
    return searched.flatMap((place) => this.words.map((found) => found[place]));
  }
}

/**
 * A pattern with `*` must fit the whole path, as in a curation. Any other is looked for in it.
 * @param {string} pattern
 */
function pathPattern(pattern) {
  if (!pattern.includes("*")) return new RegExp(escaped(pattern), "i");
  /** @type {Record<string, string>} */
  const globs = { "/**": "(/.*)?", "**": ".*", "*": "[^/]*" };
  const pieces = pattern.split(/(\/\*\*(?=\/|$)|\*\*|\*)/);
  const source = pieces.map((piece, index) => (index % 2 ? globs[piece] : escaped(piece))).join("");
  return new RegExp(`^/?${source}/?([?#].*)?$`, "i");
}

/**
 * Whether one request has the method, the path and the server that the address asks for.
 * @param {URLSearchParams} state
 * @returns {(request: {method: string, path: string, server?: string | null}) => boolean}
 */
export function requestFilter(state) {
  const [method, server] = [state.get("method"), state.get("server")];
  const path = pathPattern(state.get("path")?.trim() ?? "");
  return (request) =>
    (!method || request.method === method) && (!server || request.server === server) && path.test(request.path);
}
