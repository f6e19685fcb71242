import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, it } from "vitest";
import { ERROR_STATUS } from "../core/errors.ts";
import { SETTING_NAMES } from "../core/settings.ts";
import { app } from "../functions/app.ts";

const read = (path) => readFileSync(path, "utf8");
const pages = readdirSync("docs").map((name) => `docs/${name}`);
const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

it("documents exactly the routes that exist", async () => {
  const { paths } = await (await app.request("/openapi.json")).json();
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const manual = pages.map(read).join("\n");
  expect(all(manual, /^\| `([A-Z]+ \/\S*)`/gm).sort()).toEqual(routes.sort());
});

it("documents every error code and setting", () => {
  const missing = (names, page) => names.filter((name) => !read(page).includes(`\`${name}\``));
  expect(missing(Object.keys(ERROR_STATUS), "docs/api.md")).toEqual([]);
  expect(missing(SETTING_NAMES, "docs/cli.md")).toEqual([]);
});

it("links only to pages that exist, and to each from the README", () => {
  const linksOf = (page) =>
    all(read(page), /\]\(([\w./-]+)[#)]/g).map((link) => join(dirname(page), link));
  expect(["README.md", ...pages].flatMap(linksOf).filter((link) => !existsSync(link))).toEqual([]);
  expect(linksOf("README.md")).toEqual(expect.arrayContaining(pages));
});

it("keeps imports to the direction in the architecture's table", () => {
  const rows = [...read("docs/architecture.md").matchAll(/^\| `([\w-]+)\/` +\|.*\|(.*)\|$/gm)];
  const folders = rows.map(([, folder]) => folder);
  expect(folders).toContain("agents");

  const strays = rows.flatMap(([, folder, may], index) => {
    const allowed = [
      folder,
      "package.json",
      ...(may.includes("above") ? folders.slice(0, index) : []),
      ...all(may, /`(\w+)`/g),
    ];
    const isPortable = ["core", "sql", "agents"].includes(folder);
    return importsIn(folder).filter(({ file, target }) =>
      target.startsWith(".")
        ? !allowed.includes(relative(".", join(dirname(file), target)).split(/[\\/]/)[0])
        : isPortable && /^(node:|cloudflare:|hono|@hono)/.test(target),
    );
  });
  expect(strays).toEqual([]);
});

function importsIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".ts") && !name.startsWith("generated"))
    .map((name) => join(folder, name))
    .flatMap((file) =>
      all(read(file), / from "([^"]+)"(?:;| with)/g).map((target) => ({ file, target })),
    );
}
