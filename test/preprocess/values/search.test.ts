import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fold } from "../../../core/fold.ts";
import { Shard } from "../../../preprocess/values/shard.ts";
import { BUILDER_BYTES, ShardBuilder } from "../../../preprocess/values/shard-builder.ts";
import { signature } from "../../../preprocess/values/signature.ts";
import { COLUMN, search, shardOf } from "./shards.ts";

const SAME = [
  ["İzmir", "IZMIR"],
  ["Diyarbakır", "diyarbakir"],
  ["Đà Nẵng", "da nang"],
  ["Huế".normalize("NFD"), "Huế"],
  ["Québec", "Québec".normalize("NFD")],
  ["東京", "東京"],
  ["トウキョウ", "ﾄｳｷｮｳ"],
  ["서울", "서울".normalize("NFD")],
  ["Łódź", "lodz"],
  ["Straße", "STRASSE"],
  ["Βόλος", "ΒΟΛΟΣ"],
  ["O’Brien", "o'brien"],
  [" New\u00a0 York ", "newyork"],
  ["F", "f"],
  ["UK", "uk"],
];

const NEAR = [
  ["Lisbon", "lisbom"],
  ["Rome", "roem"],
  ["USA", "uza"],
  ["東京", "東京都"],
  ["Alameda County Office of Education", "alameda county"],
  ["The Beatles", "beatles"],
];

const STORED = [...new Set([...SAME, ...NEAR].map(([value]) => value)), "Room", "バス", "कम"];
const shard = shardOf(STORED);

describe("a search", () => {
  it.each(SAME)("finds %s as %s, and scores it 1", (value, text) => {
    expect(search(shard, text)[0]).toEqual({ ...COLUMN, value, score: 1 });
  });

  it.each(NEAR)("finds %s from %s, and scores it lower", (value, text) => {
    const match = search(shard, text, 2).find((each) => each.value === value);
    expect(match.score).toBeGreaterThan(0.6);
    expect(match.score).toBeLessThan(1);
  });

  it.each(["パス", "काम"])("does not take the marks of %s for accents", (text) => {
    expect(search(shard, text)[0].score).toBeLessThan(1);
  });

  it.each(["", "  ", "\u0301", "zzzzqqq", "Lisbon".repeat(100)])(
    "finds nothing for non-value %#",
    (text) => {
      expect(search(shard, text)).toEqual([]);
    },
  );

  it("puts the very spelling before other cases of it", () => {
    const cases = shardOf(["PARIS", "Paris", "paris"]);
    expect(search(cases, "Paris", 1)[0].value).toBe("Paris");
  });

  it("finds an exact match among thousands with the same 3-grams", () => {
    const codes = Array.from({ length: 5000 }, (_, n) => `000101110${n.toString(2)}00`);
    expect(search(shardOf(codes), codes[4321], 1)[0].value).toBe(codes[4321]);
  });

  it("returns any stored text unchanged, first", () => {
    const text = fc.string({ unit: "binary", minLength: 1, maxLength: 100, size: "max" });
    const check = fc.property(fc.uniqueArray(text, { maxLength: 40, size: "max" }), (texts) => {
      const values = ["\ufeffmarked", ...texts.filter((each) => fold(each) !== "")];
      const reopened = Shard.open(shardOf(values).buffer.slice(0));
      expect(values.map((value) => search(reopened, value, 1)[0].value)).toEqual(values);
    });
    fc.assert(check, { seed: 1, numRuns: 15 });
  });
});

describe("a signature", () => {
  it("agrees with another in about the share of rows that their 3-grams overlap", () => {
    const ideographs = (from) =>
      String.fromCharCode(...Array.from({ length: 38 }, (_, n) => from + n));
    // Each has 40 padded 3-grams, of which they share 20.
    const agreeing = Array.from({ length: 20 }, (_, pair) => {
      const start = 0x4e00 + 100 * pair;
      const [a, b] = [signature(ideographs(start)), signature(ideographs(start + 16))];
      return a.filter((row, index) => row === b[index]).length / a.length;
    });
    expect(agreeing.reduce((a, b) => a + b) / 20).toBeCloseTo(20 / 60, 1);
  });
});

describe("a shard", () => {
  // Stored indexes hold these bytes. To change them, raise SHARD_FORMAT.
  it("keeps its format", () => {
    const long = "The quick brown fox jumps over the lazy dog, and then over the sleeping cat";
    const { buffer } = shardOf(["İzmir", "Đà Nẵng", "東京", "F", long]);
    expect(createHash("sha256").update(new Uint8Array(buffer)).digest("hex")).toBe(
      "1500ff2c9a0e59cf92f948dbc2160e5e51a3f701d503df0164a99f86d349f0a5",
    );
  });

  it("does not open when cut short or of another format", () => {
    const later = shard.buffer.slice(0);
    new Uint32Array(later, 0, 2)[1] = 2;
    const damaged = [new ArrayBuffer(0), shard.buffer.slice(0, -1), later];
    expect(damaged.map(Shard.open)).toEqual([undefined, undefined, undefined]);
  });

  it("stays within the builder's allowance with the most varied text", () => {
    const builder = new ShardBuilder();
    for (let n = 0; !builder.isFull; n++) {
      builder.add(COLUMN, createHash("md5").update(String(n)).digest("base64").slice(0, 14));
    }
    const builderArrays = 1_600_000;
    expect(builder.seal().buffer.byteLength).toBeLessThan(BUILDER_BYTES - builderArrays);
  });
});
