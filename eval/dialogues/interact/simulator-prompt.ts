import { paragraphs } from "../../../agents/prompt-text.ts";
import type { ChatMessage } from "../../../core/model.ts";
import { tokensOf } from "../../../sql/sqlite/tokens.ts";
import type { SubTask } from "./tasks.ts";

const CLAUSE_WORDS =
  /^(?:WITH|SELECT|FROM|JOIN|WHERE|GROUP|HAVING|ORDER|LIMIT|UNION|INTERSECT|EXCEPT|SET|VALUES)$/i;

const CLASSIFY = `Someone asked for help with a database, and the assistant has asked a question back. Classify that question.
Reply with one of these, and nothing else:
AMB(term) if it is about one of the ambiguous terms below.
LOC(clause) if it is about another detail of the request, which one of the clauses below settles.
UNA if it is beside the point, or asks for the solution, its steps or the schema.`;

const ANSWER = `You asked for help with a database, and the assistant has asked you a question. You know what you want, and no SQL.
Answer it in one or two plain sentences, and tell it only what it asked.
Never give SQL or the steps of a solution, never change your request, and never ask anything back.`;

export function classifyMessages(question: string, subTask: SubTask): ChatMessage[] {
  return [
    { role: "system", content: paragraphs(CLASSIFY, secretsText(subTask)) },
    { role: "user", content: `The assistant's question: ${question}` },
  ];
}

export function answerMessages(
  question: string,
  subTask: SubTask,
  decision: string,
  schema: string,
): ChatMessage[] {
  const meaning = `What you mean: ${subTask.meaning}`;
  return [
    { role: "system", content: paragraphs(ANSWER, schema, secretsText(subTask), meaning) },
    { role: "user", content: `The assistant's question: ${question}\nIt is about: ${decision}` },
  ];
}

/** SQL split before each keyword that opens a clause. */
export function clausesOf(sql: string): string[] {
  const starts = tokensOf(sql)
    .filter(({ text }) => CLAUSE_WORDS.test(text))
    .map(({ offset }) => offset);
  return [0, ...starts]
    .map((start, at) => sql.slice(start, starts[at]).trim())
    .filter((clause) => clause !== "");
}

function secretsText({ request, ambiguities, gold }: SubTask): string {
  const terms = ambiguities.map(({ term, sql }) => `- ${term}: ${sql}`);
  const clauses = gold.flatMap(clausesOf).map((clause) => `- ${clause}`);
  return paragraphs(
    `The request: ${request}`,
    ["Ambiguous terms:", ...(terms.length > 0 ? terms : ["None."])].join("\n"),
    ["Clauses of the solution:", ...clauses].join("\n"),
  );
}
