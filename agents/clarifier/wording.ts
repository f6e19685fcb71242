import type { Clarification } from "../../core/question.ts";
import { orDegrade } from "../degrade.ts";
import { isEnglish } from "../dialogue/words.ts";
import { withoutReasoning } from "../read-reply.ts";
import type { RunContext } from "../step.ts";

const MAX_LENGTH = 200;

type Templates = Record<"term" | "choice", (term: string) => string>;

const ENGLISH: Templates = {
  term: (term) => `What do you mean by "${term}"?`,
  choice: (term) => `Which "${term}" do you mean?`,
};

/** Languages that their script gives away. Japanese comes first, as it is written with Han too. */
const BY_SCRIPT: [RegExp, Templates][] = [
  [
    /[\p{sc=Hiragana}\p{sc=Katakana}]/u,
    {
      term: (term) => `「${term}」とは、どういう意味ですか？`,
      choice: (term) => `「${term}」は、どれを指していますか？`,
    },
  ],
  [
    /\p{sc=Hangul}/u,
    {
      term: (term) => `"${term}"의 의미는 무엇인가요?`,
      choice: (term) => `어느 "${term}" 말씀이신가요?`,
    },
  ],
  [
    /\p{sc=Han}/u,
    { term: (term) => `“${term}”是什么意思？`, choice: (term) => `您指的是哪个“${term}”？` },
  ],
];

/** The question to put to the asker, in their language, with its options numbered below it. */
export async function wordingOf(
  clarification: Clarification,
  context: RunContext,
): Promise<string> {
  const options = clarification.options.map(
    (option, index) => `${index + 1}. ${option.replace(/\s+/g, " ")}`,
  );
  return [await questionFor(clarification, context), ...options].join("\n");
}

async function questionFor({ about, term }: Clarification, context: RunContext): Promise<string> {
  const rest = context.question.text.replace(term, " ");
  const kind = about === "value" ? "choice" : "term";
  const english = ENGLISH[kind](term);
  if (isEnglish(rest)) {
    return english;
  }
  const templates = BY_SCRIPT.find(([script]) => script.test(rest))?.[1];
  if (templates !== undefined) {
    return templates[kind](term);
  }
  const tellsLanguage = /[^\P{L}a-z]/iu.test(rest) || rest.trim().split(/\s+/).length > 2;
  const translated =
    tellsLanguage && context.allowance.calls() > 0
      ? await orDegrade(context.report, () => translate(english, term, context))
      : undefined;
  return translated ?? english;
}

/** The model sees the asker's words and the term, and never an option. */
async function translate(
  english: string,
  term: string,
  context: RunContext,
): Promise<string | undefined> {
  const { completions } = await context.models.chat({
    role: "keywords",
    temperature: 0,
    maxTokens: 100,
    messages: [
      {
        role: "system",
        content:
          "Translate the sentence into the language of the message. Leave the quoted words as they are. Reply with the translation alone.",
      },
      { role: "user", content: `Message: ${context.question.text}\nSentence: ${english}` },
    ],
  });
  const [reply] = completions;
  const sentence = withoutReasoning(reply?.text ?? "").trim();
  if (reply?.cutOff === false && isUsable(sentence, term, context.question.text)) {
    return sentence;
  }
  context.report.degrade(
    "The model's translation could not be used, so the question is in English.",
  );
  return undefined;
}

/** One short question about the term, made of words alone: no figure, link or code. */
function isUsable(sentence: string, term: string, asked: string): boolean {
  const rest = sentence.replace(term, "");
  return (
    sentence.includes(term) &&
    !sentence.includes(asked) &&
    rest.length <= MAX_LENGTH &&
    /^[\p{L}\p{M}\p{Pi}\p{Pf}\p{Zs}"'„¿,،-]+[?？؟;]$/u.test(rest)
  );
}
