import { Document, isMap, isNode, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { messageOf } from "../../core/errors.ts";
import { type Draft, draftOf, type Entry, entrySchema, refusal } from "./entries.ts";

const VERSION = 1;

const LAYOUT = `Expected "version: ${VERSION}" and a list called "entries".`;

/** The same entries always give the same text, and a change to one field changes only its lines. */
export function writeKnowledgeFile(entries: Entry[]): string {
  const ordered = entries.map((entry) => entrySchema.parse(entry));
  const file = new Document({ version: VERSION, entries: ordered });
  visit(file, {
    Seq(_, list, path) {
      list.flow = path.filter(isSeq).length > 0;
      for (const item of list.items.slice(1).filter(isMap)) {
        item.spaceBefore = true;
      }
    },
  });
  return file.toString({ lineWidth: 0, flowCollectionPadding: false });
}

export function readKnowledgeFile(text: string): Draft[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => Math.max(1, lineCounter.linePos(offset).line);
  const lineOf = (node: unknown): number => lineAt(isNode(node) ? node.range?.[0] : 0);

  // The failsafe schema reads every scalar as text, so that an entry may be called 2024 or null.
  const file = parseDocument(text, { schema: "failsafe", lineCounter, prettyErrors: false });
  const [error] = file.errors;
  if (error !== undefined) {
    throw refusal({ line: lineAt(error.pos[0]) }, `${error.message}.`);
  }

  const version = file.get("version");
  if (version !== undefined && version !== String(VERSION)) {
    const fault = `This Tabiya reads version ${VERSION} of the knowledge file, not "${version}".`;
    throw refusal({ line: lineOf(file.get("version", true)) }, fault);
  }
  const list = file.get("entries");
  const keys = isMap(file.contents) ? file.contents.items.map(({ key }) => key) : [];
  const stray = keys.find((key) => !["version", "entries"].includes(String(key)));
  if (version === undefined || !isSeq(list) || stray !== undefined) {
    throw refusal({ line: lineOf(stray) }, LAYOUT);
  }

  return list.items.map((item) => {
    const pairs = isMap(item) ? item.items : [];
    const keyCalled = (field?: string): unknown =>
      pairs.find(({ key }) => String(key) === field)?.key;
    return draftOf(plain(item, file, lineOf(item)), (field) => lineOf(keyCalled(field) ?? item));
  });
}

/** An alias is followed only now, and may lead nowhere or multiply without end. */
function plain(node: unknown, file: Document, line: number): unknown {
  try {
    return isNode(node) ? node.toJS(file) : node;
  } catch (error) {
    throw refusal({ line }, `${messageOf(error)}.`);
  }
}
