export type Claim = string | number | boolean | (string | number)[];

/** One of a tenant's own users, as a token describes them. */
export interface EndUser {
  /** Owns conversations. A token that names no subject is a subject of its own. */
  subject: string;
  /** The name of the one database that the token is for. */
  database: string;
  role: string;
  claims: Record<string, Claim>;
  timezone?: string;
}

export interface TableRule {
  /** A condition on the table's rows, in which `:name` stands for a claim. */
  where?: string;
  hide?: string[];
  /** Lets the role approve its own changes to the table. */
  write?: boolean;
}

/** What each role may see of one database. A role sees only the tables that it lists. */
export interface Policy {
  roles: Record<string, { tables: Record<string, TableRule> }>;
}
