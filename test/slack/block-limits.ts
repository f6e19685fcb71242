/** Slack's limits on a message, from its Block Kit reference. Each check gives what is wrong, or nothing. */

const within = (text, max) => typeof text === "string" && text.length >= 1 && text.length <= max;
const between = (list, max) => Array.isArray(list) && list.length >= 1 && list.length <= max;
const isText = (field, max) => /^(plain_text|mrkdwn)$/.test(field?.type) && within(field.text, max);
const isDistinct = (list) => new Set(list).size === list.length;

const isButton = ({ type, text, action_id, value }) =>
  type === "button" &&
  text.type === "plain_text" &&
  within(text.text, 75) &&
  within(action_id, 255) &&
  within(value, 2_000);

const isTable = ({ rows, column_settings = [] }) =>
  between(rows, 100) &&
  column_settings.length <= 20 &&
  rows.every((row) => between(row, 20) && row.length === rows[0].length) &&
  rows.flat().every(({ type, text }) => type === "raw_text" && within(text, 10_000));

const VALID = {
  section: ({ text }) => isText(text, 3_000),
  context: ({ elements }) => between(elements, 10) && elements.every((e) => isText(e, 3_000)),
  actions: ({ elements }) =>
    between(elements, 25) &&
    elements.every(isButton) &&
    isDistinct(elements.map(({ action_id }) => action_id)),
  rich_text: ({ elements }) =>
    elements.flatMap((part) => part.elements).every(({ text }) => within(text, Infinity)),
  table: isTable,
};

/** The error that Slack would give for a message. */
export function faultOf({ text, blocks = [] }) {
  if (!text && blocks.length === 0) {
    return "no_text";
  }
  if (text?.length > 4_000) {
    return "msg_too_long";
  }
  // Not in the reference, but reported in slackapi/bolt-js 2509.
  if (JSON.stringify(blocks).length > 13_000) {
    return "msg_blocks_too_long";
  }
  const isValid =
    blocks.length <= 50 &&
    blocks.every((block) => VALID[block.type]?.(block)) &&
    blocks.filter(({ type }) => type === "table").length <= 1;
  return isValid ? undefined : "invalid_blocks";
}

/** Every text of a message, as its reader sees them. */
export function textsOf(node) {
  if (typeof node !== "object" || node === null) {
    return [];
  }
  return Object.entries(node).flatMap(([key, value]) =>
    key === "text" && typeof value === "string" ? [value] : textsOf(value),
  );
}

/** The texts in which Slack looks for mentions, links and formatting. */
export function parsedTextsOf({ text, blocks = [] }) {
  const fields = blocks.flatMap((block) => [block.text, ...(block.elements ?? [])]);
  return [text, ...fields.filter((field) => field?.type === "mrkdwn").map((field) => field.text)];
}
