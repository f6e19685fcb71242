import type { LlamaModel, Token } from "node-llama-cpp";

export type ReplyDecoder = (tokens: Token[]) => string;

/** Byte-level BPE spells a printable byte as itself, and the others from U+0100 upwards. */
export const BYTE_SPELLINGS = spellBytes();

const BYTE_OF = new Map(BYTE_SPELLINGS.map((character, byte) => [character, byte]));

/**
 * For Llama 3 and GPT-2 vocabularies llama.cpp tidies the spaces around punctuation, which
 * turns the SQL `a || ' ' || b` into `a ||'' || b`. So byte-level tokens are decoded here.
 */
export function replyDecoder(model: LlamaModel): ReplyDecoder {
  const { model: kind, tokens: spellings } = model.fileInfo.metadata.tokenizer.ggml;
  if (kind !== "gpt2") {
    return (tokens) => model.detokenize(tokens);
  }

  function bytesOf(token: Token): number[] {
    const spelling = spellings[token] ?? "";
    const { normal, userDefined } = model.getTokenAttributes(token);
    if (userDefined) {
      return [...Buffer.from(spelling)];
    }
    return normal ? [...spelling].flatMap((character) => BYTE_OF.get(character) ?? []) : [];
  }
  return (tokens) => Buffer.from(tokens.flatMap(bytesOf)).toString();
}

/** Splits `text`, which `tokens` begin with, by token. A character goes to the token that ends it. */
export function piecesOf(text: string, tokens: Token[], decode: ReplyDecoder): string[] {
  const pieces: string[] = [];
  let start = 0;
  for (let count = 1; count <= tokens.length && start < text.length; count++) {
    const sofar = decode(tokens.slice(0, count));
    const end = count < tokens.length ? sofar.replace(/\uFFFD$/, "").length : text.length;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}

function spellBytes(): string[] {
  let substitute = 0x100;
  return Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte);
    return /[!-~¡-¬®-ÿ]/.test(character) ? character : String.fromCharCode(substitute++);
  });
}
