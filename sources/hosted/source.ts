import { messageOf, TabiyaError } from "../../core/errors.ts";
import { type Outcome, unwrap } from "../../core/outcome.ts";
import type { Result, ResultLimits } from "../../core/result.ts";
import type { Schema } from "../../core/schema.ts";
import type {
  CheckedQuery,
  CheckedWrite,
  Effect,
  Fingerprint,
  Source,
  Writer,
} from "../../core/source.ts";

/** The reading side of the object that holds a hosted database. */
export interface HostedFileStub {
  describe(): Promise<Outcome<Schema>>;
  read(query: CheckedQuery, limits: ResultLimits): Promise<Outcome<Result>>;
  /** One JSON `Result` to a line. */
  readAll(query: CheckedQuery): Promise<Outcome<ReadableStream<Uint8Array>>>;
}

/** Its writing side. */
export interface HostedChangesStub {
  preview(write: CheckedWrite): Promise<Outcome<Effect>>;
  apply(write: CheckedWrite, id: string, expected: Fingerprint): Promise<Outcome<void>>;
  isApplied(id: string): Promise<Outcome<boolean>>;
  undo(id: string): Promise<Outcome<void>>;
}

/** `stub` is called for each use. */
export function hostedWriter(stub: () => HostedChangesStub): Writer {
  return {
    // The object's own storage is the ledger.
    enable: async () => {},
    preview: (write) => call(stub().preview(write)),
    apply: (write, id, expected) => call(stub().apply(write, id, expected)),
    isApplied: (id) => call(stub().isApplied(id)),
    undo: (id) => call(stub().undo(id)),
  };
}

export function hostedSource(stub: HostedFileStub): Source {
  return {
    describe: () => call(stub.describe()),
    read: (query, limits) => call(stub.read(query, limits)),
    async *readAll(query) {
      const stream = await call(stub.readAll(query));
      const decoder = new TextDecoder();
      let pending = "";
      for await (const bytes of stream) {
        const [first, ...others] = decoder.decode(bytes, { stream: true }).split("\n");
        pending += first;
        for (const next of others) {
          yield JSON.parse(pending) as Result;
          pending = next;
        }
      }
      if (pending !== "") {
        throw unavailable("its reply was cut off");
      }
    },
  };
}

async function call<T>(reply: Promise<Outcome<T>>): Promise<T> {
  const outcome = await reply.catch((error: unknown) => {
    // The runtime marks its own failures, such as an object that was reset. Anything else is a bug.
    const transient = error instanceof Error && ("retryable" in error || "overloaded" in error);
    throw transient ? unavailable(messageOf(error)) : error;
  });
  return unwrap(outcome);
}

function unavailable(reason: string): TabiyaError {
  return new TabiyaError(
    "source_unavailable",
    `The hosted database could not be reached (${reason}). Try again.`,
  );
}
