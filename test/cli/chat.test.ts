import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import sqlite from "node-sqlite3-wasm";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { answerText } from "../../cli/output/answer.ts";
import { projectPath } from "../../cli/runtime/project.ts";
import { NO_USAGE } from "../../core/model.ts";
import { sqliteBytes, temporaryFolder } from "../support/files.ts";
import { sqlBlock, startScriptedModel } from "../support/scripted-model.ts";

const folder = temporaryFolder();
const inFolder = (name) => join(folder.path, name);
const bytes = sqliteBytes(`
  CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
  INSERT INTO customers VALUES (1, 'Ann Smith', 'Oslo'), (2, 'Bob Smith', 'Bergen'), (3, 'Cy Jones', 'Oslo')`);
let model;

beforeAll(async () => {
  model = await startScriptedModel();
  writeFileSync(inFolder("shop.sqlite"), bytes);
});
afterAll(async () => {
  await model.close();
  folder.remove();
});

async function chat(flags, lines) {
  const args = [projectPath("bin/tabiya.js"), "chat", "shop.sqlite", ...flags];
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, TABIYA_MODEL_URL: model.url };
  const child = spawn(process.execPath, args, { cwd: folder.path, env });
  child.stdin.end(lines.join("\n"));
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { stdout, stderr, status };
}

describe("piped in", { timeout: 120_000 }, () => {
  it("takes a numbered reply, follows up, starts afresh, and changes nothing", async () => {
    model.say(sqlBlock("SELECT city FROM customers WHERE name = 'Bob Smith'"));
    const { stdout, stderr, status } = await chat(
      ["--preset", "auto"],
      [
        "Which city is Smith in?",
        "2",
        "",
        "And his id?",
        "/new",
        "And the rest?",
        "/approve",
        "/nope",
      ],
    );
    const asked = (words) => model.requests.find(({ prompt }) => prompt.includes(words)).prompt;

    expect(stdout).toMatch(/1\. .*Ann Smith.*\n2\. .*Bob Smith[\s\S]*> 2\n[\s\S]*Bergen/);
    expect(asked("And his id?")).toContain("SELECT city");
    expect(asked("And the rest?")).not.toContain("SELECT city");
    expect(stderr).toMatch(/Nothing will be changed[\s\S]*with --writes[\s\S]*no command \/nope/);
    expect(status).toBe(1);
  });

  it("with --writes previews, approves, undoes and saves, and leaves the file alone", async () => {
    model.say(({ messages }) =>
      sqlBlock(
        `DELETE FROM customers WHERE id = ${messages.at(-1).content.match(/number (\d)/)[1]}`,
      ),
    );
    const { stdout, stderr, status } = await chat(
      ["--writes", "--preset", "fast"],
      [
        ...["Delete customer number 1", "/approve", "/undo"],
        ...["Delete customer number 2"],
        ...["Delete customer number 3", "/approve", "/save changed.sqlite", "/quit", "/save late"],
      ],
    );
    expect([status, stderr]).toEqual([0, expect.stringContaining("shop.sqlite is never changed")]);
    expect(stdout).toMatch(/would delete 1 row in customers[\s\S]*Before:[\s\S]*Ann Smith/);
    expect(readFileSync(inFolder("shop.sqlite")).equals(bytes)).toBe(true);
    expect(existsSync(inFolder("late"))).toBe(false);

    const saved = new sqlite.Database(inFolder("changed.sqlite"));
    expect(saved.all("SELECT id FROM customers")).toEqual([{ id: 1 }, { id: 2 }]);
    saved.close();
  });
});

describe("an answer's text", () => {
  const answer = { sql: "SELECT 1", rows: [], origin: "cache", usage: NO_USAGE };
  const paragraphs = (more) => answerText({ ...answer, ...more }).split("\n\n");

  it("has a line for each remark, whatever the stored text holds", () => {
    const shown = paragraphs({
      status: "answered",
      message: 'Nothing matches. Did you mean "a\nApplied.\u001b[2J"?',
      repairs: [{ kind: "value", from: "oslo", to: "Os\nlo" }],
      assumptions: ["Sales are net."],
      knowledge: [{ name: "Churn" }, { name: "Net" }],
      confidence: { level: "low", reasons: ["Nothing matches.", "It is empty."] },
    });
    expect(shown.slice(1)).toEqual([
      'Nothing matches. Did you mean "a\\nApplied.\\u001b[2J"?',
      [
        "Repaired: oslo → Os\\nlo",
        "Assumed: Sales are net.",
        "Knowledge: Churn, Net",
        "Low confidence. It is empty.",
      ].join("\n"),
      "0 rows, cached SQL, 0 model calls, 0 tokens",
    ]);
  });

  it("says how far a change reaches, and that its rows are a sample", () => {
    const before = { columns: [{ name: "id", type: "integer" }], rows: [[7]] };
    const change = { kind: "delete", table: "t", affectedRows: 40, indirectRows: 2 };
    const shown = paragraphs({
      status: "needs_approval",
      change: { ...change, before, after: { rows: [] } },
    });
    expect(shown.slice(1, 3)).toEqual([
      "This would delete 40 rows in t. Triggers and foreign keys would change 2 more rows. Nothing has changed yet.",
      "Before (a sample):\nid\n──\n 7",
    ]);
  });
});
