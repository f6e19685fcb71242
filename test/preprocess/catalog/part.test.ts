import { describe, expect, it } from "vitest";
import { Role } from "../../../sql/policy.ts";
import { hosted, table, toyEmbedder } from "./fixtures.ts";

describe("a search within a role's part of the schema", () => {
  it("bridges by visible tables only", async () => {
    const db = hosted([
      table("author", ["name"]),
      table("book", ["title"]),
      table("genre", ["label"]),
      table("royalty", ["sum"], ["author", "book"]),
      table("contract", ["day"], ["author"]),
      table("edition", ["year"], ["contract", "book"]),
    ]);
    const { visible } = new Role(
      { author: {}, book: {}, genre: {}, contract: {}, edition: {} },
      db.schema,
    );
    const question = "Which author has each book?";

    expect(await db.index.findTables(question, 3)).toContain("royalty");
    expect((await db.index.findTables(question, 4, visible)).sort()).toEqual([
      "author",
      "book",
      "contract",
      "edition",
    ]);
  });

  it("finds by meaning, but never by that of a hidden column", async () => {
    const tables = [
      table("desk", ["room"]),
      table("physician", ["name"]),
      table("staff", ["name", "salary"]),
    ];
    const db = hosted(tables, { embedder: toyEmbedder() });
    await db.finish();
    const { visible } = new Role(
      { desk: {}, physician: {}, staff: { hide: ["salary"] } },
      db.schema,
    );

    expect(await db.index.findTables("doctors", 1, visible)).toEqual(["physician"]);
    expect(await db.index.findTables("wages", 1)).toEqual(["staff"]);
    expect(await db.index.findTables("wages", 1, visible)).toEqual(["desk"]);
    expect(await db.index.findColumns(["wages", "salary"], 5, visible)).toEqual([[], []]);
  });
});
