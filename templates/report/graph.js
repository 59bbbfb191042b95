// The fields of arguments and replies. Objects are shared and may hold themselves, so nothing here lists every path.

import { report } from "./data.js";

/** @import { Field, Tool } from "./data.js" */

/**
 * @typedef {object} Finding Some fields of a graph.
 * @property {(field: Field) => Field[] | null} match The field if it is one, with those below it that a path names.
 * @property {Set<number>} holders The objects that have one, at any depth.
 */

export class Graph {
  /** @param {(Field[] | null)[]} objects */
  constructor(objects) {
    this.objects = objects;
    /** @type {number[][]} */
    this.parents = objects.map(() => []);
    for (const [position, fields] of objects.entries()) {
      for (const { holds } of fields ?? []) {
        if (holds !== undefined) this.parents[holds].push(position);
      }
    }
    this.abridged = this.above(objects.flatMap((fields, position) => (fields ? [] : [position])));
  }

  /** @param {number | undefined} position */
  fields(position) {
    return position === undefined ? [] : (this.objects[position] ?? []);
  }

  /**
   * These objects, and all that hold one of them at any depth.
   * @param {number[]} positions
   */
  above(positions) {
    const found = new Set(positions);
    for (const position of found) {
      for (const parent of this.parents[position]) found.add(parent);
    }
    return found;
  }

  /**
   * @param {Finding["match"]} match
   * @returns {Finding}
   */
  find(match) {
    const positions = this.objects.flatMap((fields, position) => (fields?.some(match) ? [position] : []));
    return { match, holders: this.above(positions) };
  }

  /**
   * The paths from `root` to what was found, the shortest first.
   * @param {number} root
   * @param {Finding} finding
   * @param {number} visits By how many paths one object may be entered.
   * @returns {Generator<Field[]>}
   */
  *paths(root, finding, visits = 1) {
    const entered = new Map([[root, visits]]);
    /** @type {[number, Field[]][]} */
    const pending = [[root, []]];
    for (const [position, path] of pending) {
      for (const field of this.fields(position)) {
        const matched = finding.match(field);
        if (matched) yield [...path, ...matched];
        const { holds } = field;
        if (holds === undefined || !finding.holders.has(holds)) continue;
        const times = entered.get(holds) ?? 0;
        if (times === visits || path.some((above) => above.holds === holds)) continue;
        entered.set(holds, times + 1);
        pending.push([holds, [...path, field]]);
      }
    }
  }
}

export const argumentGraph = new Graph(report.argument_objects);
export const replyGraph = new Graph(report.reply_objects);

/** @param {Field[]} path */
export const dotted = (path) => path.map((field) => field.name).join(".");

/** @param {Field} field */
export const isHidden = (field) => field.mark === "withheld" || field.mark === "masked";

/** @param {Field} field */
export const comesBack = (field) => field.mark !== "withheld" && field.mark !== "left-out";

/**
 * Fields that are hidden under one name and for one reason count as one.
 * @param {Field} field
 */
export const hiddenKey = (field) => JSON.stringify([field.name, field.mark, field.reason]);

/** @typedef {{field: Field, tools: Tool[]}} Hidden */

/** @returns {Hidden[]} The most common first. */
function listHidden() {
  const places = replyGraph.objects.flatMap((fields, position) =>
    (fields ?? []).filter(isHidden).map((field) => ({ field, position })),
  );
  const groups = [...Map.groupBy(places, ({ field }) => hiddenKey(field)).values()].map((group) => {
    const holders = replyGraph.above(group.map(({ position }) => position));
    return { field: group[0].field, tools: report.tools.filter((tool) => holders.has(tool.reply_root)) };
  });
  return groups.sort((one, other) => other.tools.length - one.tools.length);
}

export const hiddenFields = listHidden();

const hiddenByTool = Map.groupBy(
  hiddenFields.flatMap(({ field, tools }) => tools.map((tool) => ({ field, tool }))),
  ({ tool }) => tool,
);

/** @param {Tool} tool */
export const hiddenIn = (tool) => (hiddenByTool.get(tool) ?? []).map(({ field }) => field);

/** What is withheld, masked or unfiltered. */
export const notable = replyGraph.find((field) => (field.mark && field.mark !== "left-out" ? [field] : null));

/**
 * The shortest path to each of a reply's notable fields.
 * @param {number} root
 */
export function notablePaths(root) {
  const groups = Map.groupBy(replyGraph.paths(root, notable), (path) => hiddenKey(path[path.length - 1]));
  return [...groups.values()].map(([shortest]) => shortest);
}
