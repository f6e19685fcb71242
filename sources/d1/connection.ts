export type D1Statement = string | { sql: string; params: string[] };

/** A way to reach one D1 database. */
export interface D1Connection {
  /**
   * Runs statements in one round trip and one transaction, and returns each one's rows.
   * A statement's columns must have distinct names. Throws only `TabiyaError`.
   */
  batch(statements: D1Statement[]): Promise<unknown[][][]>;
}

export async function runOne(connection: D1Connection, sql: string): Promise<unknown[][]> {
  const [rows = []] = await connection.batch([sql]);
  return rows;
}
