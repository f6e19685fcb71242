import { type Context, Hono } from "hono";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";

/** Each page's path, and its file in `web/generated`. */
const PAGES = { "/": "/index.html", "/reference": "/reference.html" };

/** Nothing inline and nothing from elsewhere. Only Lit's templates can become HTML. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types lit-html",
].join("; ");

/** esbuild's name for shared code, which changes with its content. */
const HASHED = /-[A-Z0-9]{8}\.js$/;

interface WebEnv {
  Bindings: { ASSETS?: Fetcher };
}

/** The console and the element. They hold no data, so they take no token. */
export const webRoutes = new Hono<WebEnv>();

for (const [path, file] of Object.entries(PAGES)) {
  webRoutes.get(path, etag(), (c) => serve(c, file));
}
webRoutes.get("/tabiya-ask.js", etag(), (c) => serve(c, c.req.path));
webRoutes.get("/assets/:file{[\\w-]+\\.\\w+}", etag(), (c) => serve(c, c.req.path));

async function serve(c: Context<WebEnv>, file: string): Promise<Response> {
  const asset = await c.env.ASSETS?.fetch(new URL(file, c.req.url));
  if (!asset?.ok) {
    return c.notFound();
  }
  return c.body(await asset.arrayBuffer(), 200, {
    "Content-Type": getMimeType(file) ?? "application/octet-stream",
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Cache-Control": HASHED.test(file) ? "public, max-age=31536000, immutable" : "no-cache",
    // A module script on another origin is fetched with CORS.
    "Access-Control-Allow-Origin": "*",
  });
}
