import sqlite from "node-sqlite3-wasm";
import { conclude } from "../../agents/conclude.ts";
import { buildPreset, presetOptions } from "../../agents/presets.ts";
import { promptTokens } from "../../agents/prompt-budget.ts";
import { INITIAL_STATE } from "../../agents/step.ts";
import { survey } from "../../agents/survey/survey.ts";
import { TabiyaError } from "../../core/errors.ts";
import { foldWords } from "../../core/fold.ts";
import { NO_USAGE } from "../../core/model.ts";
import { NO_ROWS } from "../../core/result.ts";
import { similarity } from "../../preprocess/values/similarity.ts";
import { guard } from "../../sql/guard.ts";

export { sqlBlock } from "../support/scripted-model.ts";

/** A table whose key is `id`. A column written `artist_id>artists` is a foreign key. */
export function table(name, ...specs) {
  const columns = ["id", ...specs].map((spec) => spec.split(">"));
  return {
    name,
    kind: "table",
    rows: 0,
    columns: columns.map(([column]) => ({ name: column, type: "" })),
    primaryKey: ["id"],
    foreignKeys: columns
      .filter(([, target]) => target)
      .map(([column, target]) => ({
        columns: [column],
        references: { table: target, columns: ["id"] },
      })),
  };
}

export const MUSIC = {
  tables: [
    table("artists", "name", "country", "biography"),
    table("albums", "artist_id>artists", "title", "year"),
    table("tracks", "album_id>albums", "song", "seconds"),
    table("staff", "surname", "salary"),
  ],
  rows: `
    INSERT INTO artists VALUES (1, 'Ana Moura', 'Portugal', NULL), (2, 'Björk', 'Iceland', NULL);
    INSERT INTO albums VALUES (1, 1, 'Desfado', 2012), (2, 2, 'Post', 1995);
    INSERT INTO tracks VALUES (1, 1, 'Amor', 180), (2, 2, 'Isobel', 340), (3, 2, 'Enjoy', 230)`,
};

export const DOWN = new TabiyaError("model_unreachable", "The endpoint is down.");

/**
 * Runs a preset over real SQLite and the real guard. `replies` maps a step's name to its replies, of
 * which the last repeats. A reply is text, a completion, an error to throw, or a function of the prompt.
 */
export async function run(name, replies, setup = {}) {
  const { options = {}, contextSize = 8192, templates = {}, question = {}, restarts } = setup;
  const seen = { calls: [], steps: [], findings: [], searches: [], executed: [], peak: 0 };
  const isBriefed = name === "fast" || name === "auto";
  const { view, close } = openDatabase(setup, seen, isBriefed);
  const asked = { text: "Which songs did Bjork record?", history: [], ...question };
  const briefing = isBriefed ? await brief(asked, view, setup.briefing) : undefined;
  seen.searches.length = 0;
  const scripts = Object.fromEntries(
    Object.entries(replies).map(([step, script]) => [step, [script].flat()]),
  );
  let running = 0;

  async function chat(step, request) {
    const prompt = request.messages.map(({ content }) => content).join("\n");
    seen.calls.push({ ...request, step, prompt });
    if (promptTokens(request.messages) + request.maxTokens > contextSize) {
      throw new Error(`The prompt of ${step} exceeds the context.`);
    }
    const samples = request.samples ?? 1;
    const script = scripts[step] ?? ["I cannot say."];
    const picked = Array.from({ length: samples }, () =>
      script.length > 1 ? script.shift() : script[0],
    );
    running += Math.min(samples, 6);
    seen.peak = Math.max(seen.peak, running);
    await new Promise(setImmediate);
    running -= Math.min(samples, 6);
    return {
      completions: picked.map((reply) => completion(reply, prompt)),
      usage: NO_USAGE,
      warnings: [],
    };
  }

  const build = () => buildPreset(name, presetOptions.parse(options));
  let state = INITIAL_STATE;
  try {
    for (const [index, built] of build().entries()) {
      if (state.ending) {
        break;
      }
      const step = restarts ? build()[index] : built;
      const finished = { name: step.name, notes: [] };
      const next = await step.run(restarts ? JSON.parse(JSON.stringify(state)) : state, {
        question: asked,
        briefing,
        database: view,
        models: {
          profile: (role) => ({ contextSize, template: templates[role] }),
          chat: (request) => chat(step.name, request),
        },
        allowance: {
          calls: () => (setup.maxCalls ?? Infinity) - seen.calls.length,
          ms: () => Infinity,
          clarifications: 0,
        },
        report: {
          note: (text) => finished.notes.push(text),
          degrade: (reason) => Object.assign(finished, { degraded: reason }),
          trace: (finding, value) => seen.findings.push({ name: finding, value }),
        },
      });
      seen.steps.push(...(next ? [finished] : []));
      state = next ?? state;
    }
  } finally {
    close();
  }

  return {
    ...seen,
    state,
    briefing,
    answer: conclude(state, briefing),
    names: seen.steps.map((step) => step.name),
    degraded: seen.steps.filter((step) => step.degraded).map((step) => step.name),
    notes: (of) => seen.steps.filter((step) => step.name === of).flatMap((step) => step.notes),
    prompts: (of) => seen.calls.filter(({ step }) => step === of).map(({ prompt }) => prompt),
    last: (of) => seen.findings.findLast((finding) => finding.name === of)?.value,
  };
}

async function brief(question, view, given) {
  const knowledge = given?.knowledge ?? { entries: [], missing: [] };
  const today = { date: "2031-03-05", timezone: "Europe/Lisbon" };
  return { ...(await survey(question, knowledge, view)), examples: [], knowledge, today, ...given };
}

/** Scores every stored text as the value index would. */
function valueFinder(db, tables) {
  const stored = tables.flatMap(({ name: table }) =>
    db.all(`SELECT * FROM ${table}`).flatMap((row) =>
      Object.entries(row)
        .filter(([, value]) => typeof value === "string")
        .map(([column, value]) => ({ table, column, value })),
    ),
  );
  return (text) =>
    stored
      .map((cell) => ({ ...cell, score: similarity(foldWords(text), foldWords(cell.value)) }))
      .filter(({ score }) => score >= 0.3)
      .sort((a, b) => b.score - a.score);
}

function completion(scripted, prompt) {
  const reply = typeof scripted === "function" ? scripted(prompt) : scripted;
  if (reply instanceof Error) {
    throw reply;
  }
  return typeof reply === "string" ? { text: reply, cutOff: false } : reply;
}

function openDatabase(setup, seen, isIndexed) {
  const { data = MUSIC, maxRows = 1000, onQuery, writable, privateValues } = setup;
  const schema = { dialect: "sqlite", tables: data.tables };
  const db = new sqlite.Database();
  for (const { name, columns } of data.tables) {
    db.exec(`CREATE TABLE ${name} (${columns.map((column) => column.name)})`);
  }
  db.exec(data.rows ?? "");

  const findValues = isIndexed && data.rows ? valueFinder(db, data.tables) : undefined;
  const retrieval = { findValues, ...setup.retrieval };
  const search = (method, find) => async (input) => {
    seen.searches.push({ method, input });
    return find(input, retrieval[method] ?? (() => []));
  };
  const view = {
    schema,
    writable,
    privateValues,
    findValues: search("findValues", (texts, find) => texts.map(find)),
    findColumns: search("findColumns", (texts, find) => texts.map(find)),
    findTables: search("findTables", (text, find) => find(text)),
    async execute(sql) {
      seen.executed.push(sql);
      await onQuery?.(sql);
      if (writable && /^(?:delete|update|insert|create)/i.test(sql)) {
        return { sql, result: NO_ROWS, change: { kind: "delete", affectedRows: 1 } };
      }
      const { query, shown } = guard(sql, schema, { author: "model" });
      const rows = db.all(query.sql).map(Object.values);
      const columns = query.columns.map((name) => ({ name, type: "mixed" }));
      return {
        sql: shown,
        result: { columns, rows: rows.slice(0, maxRows), truncated: rows.length > maxRows },
      };
    },
  };
  return { view, close: () => db.close() };
}
