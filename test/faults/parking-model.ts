import { STYLES } from "../../agents/vote/styles-prompt.ts";
import { sqlBlock } from "../support/scripted-model.ts";
import { startEndpoint } from "./endpoint.ts";

/** Its integer division is a doubt, so `auto` goes on to a vote. */
const ratio = (over) => sqlBlock(`SELECT sum(id) / count(*) * ${over} FROM orders`);

/** Depends on the prompt alone, so that a resumed run is told what an unbroken one was. */
function replyTo(prompt) {
  if (prompt.includes("Take one action")) {
    return prompt.includes("Result:") ? `Action: submit\n${ratio(1)}` : "Action: get_schema";
  }
  if (prompt.includes("List the keywords")) {
    return '["orders"]';
  }
  if (prompt.includes("short tests")) {
    return '["The query is right."]';
  }
  if (prompt.includes("Reply with JSON") || prompt.includes("then JSON")) {
    return JSON.stringify({ orders: ["id", "item", "n"], tables: ["orders"], pass: [1] });
  }
  const style = STYLES.findIndex(({ advice }) => prompt.includes(advice));
  return ratio(style === -1 ? 1 + Number(prompt.includes("the engine must do")) : 2 + style);
}

/** A model that answers each of its own questions up to a chosen call, and then hangs until released. */
export async function startParkingModel() {
  const questions = [];
  let isReleased = false;

  const model = await startEndpoint(({ messages, n = 1 }) => {
    const prompt = messages.map(({ content }) => content).join("\n");
    const [, number] = [...prompt.matchAll(/Ticket(\d+)/g)].at(-1);
    const question = questions[number];
    if (!isReleased && question.answered >= question.parkAfter) {
      question.isParked = true;
      return undefined;
    }
    question.answered++;
    const content = question.sql === undefined ? replyTo(prompt) : sqlBlock(question.sql);
    return { choices: Array.from({ length: n }, () => ({ message: { content } })) };
  });

  return {
    ...model,
    question({ parkAfter = Infinity, sql } = {}) {
      const text = `Ticket${questions.length}: what is the average per order?`;
      questions.push({ text, sql, parkAfter, answered: 0, isParked: false });
      return questions.at(-1);
    },
    release() {
      isReleased = true;
    },
    yetToPark: () =>
      questions.filter(({ parkAfter, isParked }) => parkAfter < Infinity && !isParked),
    yetToResume: () => questions.filter((each) => each.isParked && each.answered <= each.parkAfter),
    answered: () => questions.reduce((total, { answered }) => total + answered, 0),
  };
}
