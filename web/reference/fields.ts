import { css, html, nothing, type TemplateResult } from "lit";
import type { Content } from "../ui/states.ts";
import { choicesOf, type Schema } from "./openapi.ts";

/** A longer list of allowed values is folded away. */
const MAX_VALUES_SHOWN = 16;

export interface Field {
  name: string;
  schema: Schema;
  /** Such as "required", or where a parameter goes. */
  notes: string[];
}

export const fieldStyles = css`
  .fields > li {
    padding: 8px 0;
    border-top: 1px solid var(--line);
  }
  .fields .name {
    font-weight: 600;
  }
  .fields .row {
    gap: 2px 10px;
    align-items: baseline;
  }
  .fields .required {
    color: var(--warning);
  }
  .nested > summary {
    width: fit-content;
    color: var(--accent);
    font-size: var(--small);
  }
  .nested > :not(summary) {
    margin: 4px 0 0 4px;
    padding-left: 14px;
    border-left: 2px solid var(--line);
  }
  .fields p code {
    padding: 1px 5px;
    background: var(--sunken);
    border-radius: 4px;
  }
`;

export function fieldList(fields: Field[]): TemplateResult {
  return html`<ul class="fields">${fields.map(fieldRow)}</ul>`;
}

/** A body's fields. Those of nested objects are folded away. */
export function fieldsOf(schema: Schema): Content {
  const objects = objectsIn(schema);
  if (objects.length < 2) {
    return objects[0] === undefined ? nothing : propertiesOf(objects[0]);
  }
  const forms = objects.map((object) =>
    folded(`With ${object.required?.join(", ") ?? "optional fields"}`, propertiesOf(object)),
  );
  return html`<div class="stack tight"><p class="muted small">One of these:</p>${forms}</div>`;
}

export function typeOf(schema: Schema): string {
  const names = choicesOf(schema).flatMap((choice) =>
    [choice.type ?? "any"].flat().map((type) => nameOf(type, choice)),
  );
  return [...new Set(names)].join(" or ");
}

/** Descriptions mark code with backticks, and use no other Markdown. */
export function prose(text: string): TemplateResult {
  return html`${text.split("`").map((part, i) => (i % 2 === 1 ? html`<code>${part}</code>` : part))}`;
}

function fieldRow({ name, schema, notes }: Field): TemplateResult {
  const inner = fieldsOf(schema);
  return html`<li class="stack tight">
    <div class="row small muted">
      <code class="name">${name}</code><span>${typeOf(schema)}</span>
      ${[...notes, ...boundsOf(schema)].map(
        (note) => html`<span class=${note === "required" ? note : ""}>${note}</span>`,
      )}
    </div>
    ${schema.description ? html`<p>${prose(schema.description)}</p>` : nothing}
    ${valuesOf(schema)}
    ${inner === nothing ? nothing : folded(`Fields of ${name}`, inner)}
  </li>`;
}

function propertiesOf({ properties = {}, required = [] }: Schema): TemplateResult {
  return fieldList(
    Object.entries(properties).map(([name, schema]) => ({
      name,
      schema,
      notes: required.includes(name) ? ["required"] : [],
    })),
  );
}

function folded(title: string, content: Content): TemplateResult {
  return html`<details class="nested"><summary>${title}</summary>${content}</details>`;
}

/** What an array or a map holds. */
function memberOf({ items, additionalProperties }: Schema): Schema | undefined {
  return items ?? (typeof additionalProperties === "object" ? additionalProperties : undefined);
}

function objectsIn(schema: Schema): Schema[] {
  return choicesOf(schema).flatMap((choice) => {
    if (Object.keys(choice.properties ?? {}).length > 0) {
      return [choice];
    }
    const member = memberOf(choice);
    return member === undefined ? [] : objectsIn(member);
  });
}

function nameOf(type: string, schema: Schema): string {
  const member = memberOf(schema);
  if (type === "null") {
    return type;
  }
  if (member === undefined || schema.properties !== undefined) {
    return schema.title ?? (schema.format === undefined ? type : `${type} (${schema.format})`);
  }
  const inner = typeOf(member);
  return `${type === "array" ? "array" : "map"} of ${inner.includes(" or ") ? `(${inner})` : inner}`;
}

function valuesOf(schema: Schema): Content {
  const values = choicesOf(schema.items ?? schema).flatMap((choice) => choice.enum ?? []);
  if (values.length === 0) {
    return nothing;
  }
  const list = html`<p class="row">${values.map((value) => html`<code>${String(value)}</code>`)}</p>`;
  return values.length > MAX_VALUES_SHOWN ? folded(`${values.length} values`, list) : list;
}

function boundsOf({ minimum, maximum, maxLength, maxItems, default: usual }: Schema): string[] {
  const count = (n: number): string => n.toLocaleString("en");
  return [
    minimum !== undefined && `min ${count(minimum)}`,
    maximum !== undefined && `max ${count(maximum)}`,
    maxLength !== undefined && `max ${count(maxLength)} characters`,
    maxItems !== undefined && `max ${count(maxItems)} items`,
    usual !== undefined && `default ${JSON.stringify(usual)}`,
  ].filter((bound) => bound !== false);
}
