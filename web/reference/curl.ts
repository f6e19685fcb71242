import { choicesOf, type Operation, type Schema } from "./openapi.ts";

/** Values for fields whose type alone would make a poor example. */
const SAMPLES: Record<string, unknown> = {
  question: "How many orders are there?",
  q: "orders",
  sql: "SELECT count(*) FROM orders",
  database: "shop",
  table: "orders",
  binding: "SAMPLE",
  role: "customer",
  roles: { customer: { tables: { orders: { where: "customer_id = :customer" } } } },
  claims: { customer: 7 },
  origins: ["https://app.example.com"],
  user: { concurrentRuns: 3 },
  name: "Main",
  botToken: "xoxb-your-token",
};

/** Optional, but an example would mislead without them. */
const USUAL_FIELDS = ["role", "claims", "user"];

/** A command that sends the fields that an operation needs. Ids and secrets are shell variables. */
export function curlFor(operation: Operation, origin: string): string {
  const { method, parameters = [], requestBody, security, summary } = operation;
  const isForAdmin = summary.endsWith("(admin)");
  const query = parameters
    .filter((parameter) => parameter.in === "query" && parameter.required)
    .map(({ name, schema }) => [name, String(sampleOf(name, schema))]);
  if (parameters.some(({ name }) => name === "filename")) {
    query.push(["filename", "orders.csv"]);
  }

  const url =
    origin +
    pathOf(operation, isForAdmin) +
    (query.length > 0 ? `?${new URLSearchParams(query)}` : "");
  const lines = [method === "GET" ? `curl "${url}"` : `curl -X ${method} "${url}"`];
  if (security?.length !== 0) {
    lines.push(`-H "Authorization: Bearer $TABIYA_${isForAdmin ? "ADMIN_TOKEN" : "API_KEY"}"`);
  }
  const [type, body] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  if (body !== undefined) {
    const isJson = type === "application/json";
    const data = isJson ? `-d '${JSON.stringify(sampleOf("", body.schema))}'` : "-T orders.csv";
    lines.push(`-H "Content-Type: ${type}"`, data);
  }
  return lines.join(" \\\n  ");
}

/** `answers/{id}` becomes `answers/$ANSWER_ID`, and `{keyId}` becomes `$KEY_ID`. */
function pathOf({ path }: Operation, isForAdmin: boolean): string {
  return path
    .replace("{db}", "shop")
    .replace("{table}", "orders")
    .replace("tenants/{id}", (whole) => (isForAdmin ? whole : "tenants/me"))
    .replace(/(\w+?)(s?)\/\{id\}/g, "$1$2/{$1Id}")
    .replace(/\{(\w+)\}/g, (_, name: string) => `$${name.replace(/Id$/, "_id").toUpperCase()}`);
}

function sampleOf(name: string, given: Schema): unknown {
  const [schema = given] = choicesOf(given);
  const known = SAMPLES[name] ?? schema.enum?.[0] ?? schema.default;
  if (known !== undefined) {
    return known;
  }
  switch ([schema.type].flat()[0]) {
    case "object":
      return sampleObject(schema);
    case "array":
      return [sampleOf(name, schema.items ?? {})];
    case "boolean":
      return true;
    case "integer":
    case "number":
      return schema.minimum ?? 1;
    default:
      return `Your ${name}`;
  }
}

function sampleObject({ properties = {}, required = [] }: Schema): object {
  const all = Object.entries(properties);
  const wanted = all.filter(([name]) => required.includes(name) || USUAL_FIELDS.includes(name));
  const shown = wanted.length > 0 ? wanted : all.slice(0, 1);
  return Object.fromEntries(shown.map(([name, schema]) => [name, sampleOf(name, schema)]));
}
