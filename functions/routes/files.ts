import { createRoute, z } from "@hono/zod-openapi";
import { unwrap } from "../../core/outcome.ts";
import type { Schema } from "../../core/schema.ts";
import { readSettings } from "../../core/settings.ts";
import { objectById } from "../../durable-objects/env.ts";
import { importOptions } from "../../preprocess/uploads/options.ts";
import { callerOf } from "../auth.ts";
import { attachSource, findLeader } from "../control/attach.ts";
import { makeRoom } from "../control/storage.ts";
import { downloadResponse } from "../download.ts";
import { pathDatabase } from "../path-database.ts";
import { type AppContext, router } from "../router.ts";
import { databaseParams, databaseSchema } from "../schemas/databases.ts";
import { likeParameter } from "../schemas/like.ts";
import { BYTES, jsonReply, PROBLEMS } from "../schemas/operation.ts";
import { receiveParts, type Upload, uploadTooLarge } from "../uploads.ts";

const uploadQuery = importOptions
  .extend({
    filename: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe("The file's name. A CSV's table is named after it, or else after the database."),
    like: likeParameter,
  })
  .strict();

export const fileRoutes = router();

fileRoutes.openapi(
  createRoute({
    method: "put",
    path: "/v1/databases/{db}",
    operationId: "uploadDatabase",
    summary: "Create or replace a database from one file, or from several in a form",
    request: {
      params: databaseParams,
      query: uploadQuery,
      body: { content: { "application/octet-stream": BYTES, "multipart/form-data": BYTES } },
    },
    responses: { 200: jsonReply(databaseSchema, "The database."), ...PROBLEMS },
  }),
  async (c) => {
    const { tenant } = callerOf(c);
    const name = c.req.valid("param").db;
    const { filename, like, ...options } = c.req.valid("query");
    c.set("audited", { filename, like });
    const maxBytes = uploadLimit(c);
    const leader = await findLeader(c.env, tenant, { name, like });

    const id = c.env.HOSTED_FILES.newUniqueId();
    const draft = c.env.HOSTED_FILES.get(id);
    const warnings: string[] = [];
    const receive = async (upload: Upload): Promise<void> => {
      const added = await draft.addFile(upload.name, upload.body, upload.options, maxBytes);
      warnings.push(...unwrap(added).warnings);
    };

    const body = c.req.raw.body ?? new Blob([]).stream();
    const contentType = c.req.header("Content-Type") ?? "";
    let schema: Schema;
    try {
      await (/^multipart\/form-data/i.test(contentType)
        ? receiveParts({ stream: body, contentType, maxBytes }, options, receive)
        : receive({ name: filename ?? name, body, options }));
      schema = unwrap(await draft.seal());
      await makeRoom(c.env, tenant, name, await draft.size());
    } catch (error) {
      await c.env.HOSTED_FILES.get(id).destroy();
      throw error;
    }

    const source = { plain: { kind: "hosted", file: id.toString() } } as const;
    const attachment = { name, source, schema, warnings, refreshMs: 0 };
    return c.json(await attachSource(c.env, tenant, attachment, leader), 200);
  },
);

fileRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/databases/{db}/export",
    operationId: "exportDatabase",
    summary: "Download a hosted database as a SQLite file",
    request: { params: databaseParams },
    responses: {
      200: { description: "The file.", content: { "application/vnd.sqlite3": BYTES } },
      ...PROBLEMS,
    },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    const file = objectById(c.env.HOSTED_FILES, unwrap(await database.hostedFile(caller)));
    const name = `${c.req.valid("param").db}.sqlite`;
    return downloadResponse(await file.download(), "application/vnd.sqlite3", name);
  },
);

/** The limit in bytes. A body that declares more is refused before any of it is read. */
function uploadLimit(c: AppContext): number {
  const bytes = Math.floor(readSettings(c.env).TABIYA_MAX_UPLOAD_MB * 1e6);
  if (Number(c.req.header("Content-Length")) > bytes) {
    throw uploadTooLarge(bytes);
  }
  return bytes;
}
