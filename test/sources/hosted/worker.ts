import { HostedFile as Base } from "../../../durable-objects/hosted-file.ts";
import { hostedSource } from "../../../sources/hosted/source.ts";

/** Lets tests see an object's storage, and play the runtime's part. */
export class HostedFile extends Base {
  async stored() {
    const { sql } = this.ctx.storage;
    const tables = sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'pages'").toArray();
    const pages = tables.length ? sql.exec("SELECT count(*) AS n FROM pages").one().n : 0;
    return { pages, alarm: await this.ctx.storage.getAlarm() };
  }

  /** Makes each of the calls after a download has begun, and before any of it is read. */
  async downloadDuring(calls) {
    const { stream } = this.download();
    for (const [method, ...args] of calls) {
      await this[method](...args);
    }
    return stream;
  }

  ring() {
    return this.alarm();
  }

  crash() {
    this.ctx.abort("crash");
  }
}

/** `POST /OBJECT/METHOD`, with the arguments as JSON in the body or, beside a file, in the query. */
export default {
  async fetch(request, env) {
    const url = new URL(request.url);
    const [, object, method] = url.pathname.split("/");
    const stub = env.HOSTED.getByName(object);
    try {
      if (method === "addFile") {
        const [name, options, maxBytes] = JSON.parse(url.searchParams.get("args"));
        const body = request.body ?? new Blob([]).stream();
        return Response.json(await stub.addFile(name, body, options, maxBytes));
      }
      const args = await request.json();
      if (method === "download") {
        return new Response(await stub.downloadDuring(args));
      }
      if (method === "readAll") {
        const value = await Array.fromAsync(hostedSource(stub).readAll(args[0]));
        return Response.json({ ok: true, value });
      }
      return Response.json((await stub[method](...args)) ?? null);
    } catch (error) {
      return Response.json({ ok: false, failure: { code: error.code, message: error.message } });
    }
  },
};
