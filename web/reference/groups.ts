import { choicesOf, type Operation } from "./openapi.ts";

/** In the page's order. A path belongs to the first group that it matches. */
const GROUPS: Record<string, RegExp> = {
  Asking: /\/(ask|query|values|schema|context)$|^\/v1\/answers\/\{id\}(\/export|\/cancel)?$/,
  Conversations: /\/conversations/,
  Databases: /\/databases(\/\{db\}(\/(export|refresh|source|descriptions.*))?)?$/,
  "End users": /\/(tokens|policy|origins)/,
  Writes: /\/(approve|undo|changes)$/,
  Knowledge: /\/(knowledge|learn)/,
  "Verified queries": /\/(examples|feedback)/,
  "Limits and logs": /\/(limits|usage|audit)$/,
  Slack: /\/slack/,
  "Tenants and keys": /^\/v1\/tenants/,
  Service: /./,
};

export interface Group {
  title: string;
  operations: Operation[];
}

/** The operations that hold every word of the search, in the groups that have any. */
export function groupsOf(operations: Operation[], search: string): Group[] {
  const words = search.toLowerCase().split(/\s+/);
  const found = operations
    .filter((operation) => words.every((word) => wordingOf(operation).includes(word)))
    .toSorted((a, b) => Number(b.operationId === "ask") - Number(a.operationId === "ask"));
  return Object.keys(GROUPS)
    .map((title) => ({ title, operations: found.filter((each) => groupOf(each) === title) }))
    .filter((group) => group.operations.length > 0);
}

function groupOf({ path }: Operation): string | undefined {
  return Object.entries(GROUPS).find(([, paths]) => paths.test(path))?.[0];
}

function wordingOf(operation: Operation): string {
  const { method, path, operationId, summary, parameters = [], requestBody } = operation;
  const fields = Object.values(requestBody?.content ?? {})
    .flatMap(({ schema }) => choicesOf(schema))
    .flatMap(({ properties = {} }) => Object.keys(properties));
  const names = [...parameters.map(({ name }) => name), ...fields];
  return [groupOf(operation), method, path, operationId, summary, ...names].join(" ").toLowerCase();
}
