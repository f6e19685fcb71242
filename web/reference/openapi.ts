/** The part of OpenAPI 3.1 that Tabiya's document uses. */
export interface OpenApi {
  info: { version: string };
  paths: Record<string, Record<string, Omit<Operation, "method" | "path">>>;
  components: { schemas: Record<string, Schema> };
}

export interface Operation {
  method: string;
  path: string;
  operationId: string;
  summary: string;
  description?: string;
  /** Empty where no token is needed. */
  security?: unknown[];
  parameters?: Parameter[];
  requestBody?: { content: Media };
  responses: Record<string, { description: string; content?: Media }>;
}

export interface Parameter {
  name: string;
  in: "path" | "query" | "header";
  required?: boolean;
  description?: string;
  schema: Schema;
}

/** By media type. */
export type Media = Record<string, { schema: Schema }>;

export interface Schema {
  $ref?: string;
  title?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
}

export interface Reference {
  version: string;
  operations: Operation[];
}

/** The operations, with each `$ref` replaced by its schema under a `title`. */
export function readReference(text: string): Reference {
  const links: Schema[] = [];
  const { info, paths, components }: OpenApi = JSON.parse(text, (_, value) => {
    if (value?.$ref !== undefined) {
      links.push(value);
    }
    return value;
  });
  for (const link of links) {
    const title = link.$ref?.split("/").at(-1) ?? "";
    Object.assign(link, { title, ...components.schemas[title], ...link });
  }

  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({
      ...rest,
      method: method.toUpperCase(),
      path,
    })),
  );
  return { version: info.version, operations };
}

/** The schemas of which a value matches one. A plain schema is its own only choice. */
export function choicesOf(schema: Schema): Schema[] {
  if (schema.allOf !== undefined) {
    return choicesOf(schema.allOf.reduce(merged));
  }
  return (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? [schema];
}

function merged(first: Schema, second: Schema): Schema {
  return {
    ...first,
    ...second,
    properties: { ...first.properties, ...second.properties },
    required: [...(first.required ?? []), ...(second.required ?? [])],
  };
}
