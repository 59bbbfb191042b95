// The page's views, and the filters of those that are lists.

import { CONCERNS, tagsOf } from "./concerns.js";
import { report } from "./data.js";
import { badge, code, el, link, number, row, toolLink } from "./dom.js";
import { hiddenFields } from "./graph.js";
import { overview } from "./overview.js";
import { mentionsAll, PLACES, requestFilter } from "./search.js";
import { curations, offers, sourceFiles } from "./sections.js";
import { chooseTools, toolRow } from "./tools.js";

/** @import { Skipped, Warning } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Hidden } from "./graph.js" */

/**
 * @typedef {object} Control A menu if it has options, else a text box.
 * @property {string} name Its key in the address.
 * @property {string} blank What it shows while it is not set.
 * @property {string} [label]
 * @property {string[][]} [options] Each a value and its text.
 */

/**
 * @typedef {object} Listing The items that an address asks for.
 * @property {(() => HTMLElement)[]} rows Each draws one.
 * @property {number} [lastOpen] The position of the last that is open.
 * @property {Child} [note]
 */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {number} [count]
 * @property {() => Child} [draw] For a view that is no list.
 * @property {(state: URLSearchParams, isWhole?: boolean) => Listing} [list]
 * @property {string[]} [head] The columns of a list that is a table.
 * @property {Control[]} [controls]
 */

const NAMED_TOOLS = 3;

/** @type {(name: string, values: (string | null)[]) => Control} */
function menu(name, values) {
  const distinct = [...new Set(values)].filter((value) => value !== null).sort();
  return { name, blank: `Any ${name}`, options: distinct.map((value) => [value, value]) };
}

/** @type {Control} */
const PATH_BOX = { name: "path", blank: "Path, such as /users/**" };

/** @param {Skipped} skipped */
function requestOf({ operation }) {
  const [, method = "", path = ""] = operation.match(/^(?:\S+: )?(\S+) (.*)$/s) ?? [];
  return { method, path };
}

/** @type {(hidden: Hidden, isWhole: boolean) => HTMLElement} */
function hiddenRow({ field, tools }, isWhole) {
  const named = isWhole ? tools : tools.slice(0, NAMED_TOOLS);
  const more = tools.length - named.length;
  const users = [
    named.map(({ name }) => el("span.user", toolLink(name), " ")),
    more > 0 && link({ view: "tools", field: field.name }, `and ${number(more)} more`),
  ];
  return row([code(field.name), badge(field.mark ?? "withheld"), field.reason, users]);
}

/** @param {Skipped} skipped */
function skippedRow({ operation, kind, reason, rule }) {
  return row([code(operation), badge(kind), [reason, rule && el("div.rule", code(rule))]]);
}

/** @param {Warning} warning */
function warningRow({ tool, file, line, pointer, message, help }) {
  return row([tool ? toolLink(tool) : code([file, line ?? pointer].filter(Boolean).join(":")), message, help]);
}

const requests = report.tools.flatMap((tool) => tool.requests);

/** @type {Record<string, View>} */
export const VIEWS = {
  overview: { title: "Overview", draw: overview },
  tools: {
    title: "Tools",
    count: report.tools.length,
    controls: [
      { name: "in", label: "search in", blank: "Search everything", options: Object.entries(PLACES) },
      menu("effect", ["read", "write", "destructive"]),
      { name: "concern", blank: "Any concern", options: Object.keys(CONCERNS).map((name) => [name, name]) },
      menu("tag", report.tools.flatMap(tagsOf)),
      menu(
        "method",
        requests.map(({ method }) => method),
      ),
      PATH_BOX,
      menu(
        "server",
        requests.map(({ server }) => server),
      ),
      {
        ...menu(
          "field",
          hiddenFields.map(({ field }) => field.name),
        ),
        blank: "Any withheld field",
      },
      { ...menu("order", ["Largest first"]), blank: "Spec's order" },
    ],
    list(state) {
      const { tools, search, note } = chooseTools(state);
      const open = new Set(state.getAll("open"));
      return {
        rows: tools.map((tool) => () => toolRow(tool, search, tools.length === 1 || open.has(tool.name))),
        lastOpen: tools.findLastIndex((tool) => open.has(tool.name)),
        note,
      };
    },
  },
  withheld: {
    title: "Withheld fields",
    count: hiddenFields.length,
    head: ["Field", "Treatment", "Reason", "Tools"],
    list(state, isWhole = false) {
      const chosen = hiddenFields.filter(({ field, tools }) =>
        mentionsAll([field.name, field.reason, ...tools.map(({ name }) => name)], state.get("q")),
      );
      return { rows: chosen.map((hidden) => () => hiddenRow(hidden, isWhole)) };
    },
  },
  skipped: {
    title: "Skipped",
    count: report.skipped.length,
    head: ["Operation", "Kind", "Reason"],
    controls: [
      menu(
        "kind",
        report.skipped.map(({ kind }) => kind),
      ),
      menu(
        "method",
        report.skipped.map((skipped) => requestOf(skipped).method),
      ),
      PATH_BOX,
    ],
    list(state) {
      const [kind, isWanted] = [state.get("kind"), requestFilter(state)];
      const chosen = report.skipped.filter(
        (skipped) =>
          (!kind || skipped.kind === kind) &&
          isWanted(requestOf(skipped)) &&
          mentionsAll(Object.values(skipped), state.get("q")),
      );
      return { rows: chosen.map((skipped) => () => skippedRow(skipped)) };
    },
  },
  offers: { title: "Resources and prompts", count: report.resources.length + report.prompts.length, draw: offers },
  warnings: {
    title: "Warnings",
    count: report.warnings.length,
    head: ["Where", "Warning", "Next step"],
    list(state) {
      const chosen = report.warnings.filter((warning) =>
        mentionsAll(Object.values(warning).map(String), state.get("q")),
      );
      return { rows: chosen.map((warning) => () => warningRow(warning)) };
    },
  },
  sources: { title: "Sources", draw: () => [sourceFiles(), curations()] },
};

/** @param {URLSearchParams} state */
export function viewName(state) {
  const name = state.get("view") ?? "";
  return Object.hasOwn(VIEWS, name) ? name : "overview";
}

/**
 * The keys and values of an address that leave items out.
 * @param {URLSearchParams} state
 */
export function filtersOf(state) {
  const others = ["view", "open", "order", ...(state.get("q") ? [] : ["in"])];
  return [...state].filter(([key, value]) => value && !others.includes(key));
}
