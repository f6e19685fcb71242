import { notice } from "../../slack/blocks.ts";
import { show } from "../../slack/outlet.ts";
import { SlackError } from "../../slack/web-api.ts";
import { askersApi, grantOf, type Task, type TaskContext, type TaskOf } from "./task.ts";

const FILENAME = "answer.csv";

/** Hands Slack an answer's whole result. Nobody sees it until it is shared. */
export async function upload({ exchange }: TaskOf<"upload">, context: TaskContext): Promise<Task> {
  const { slack } = context;
  const csv = await askersApi(context, exchange).csv(exchange.answer);
  const { upload_url: url, file_id: file } = await slack.call("files.getUploadURLExternal", {
    filename: FILENAME,
    length: csv.size,
  });
  if (url === undefined || file === undefined) {
    throw new SlackError("files.getUploadURLExternal", "no_upload_url");
  }
  await slack.upload(url, csv);
  return { kind: "share", exchange, file };
}

export async function share(
  task: TaskOf<"share">,
  context: TaskContext,
): Promise<Task | undefined> {
  const { exchange, file } = task;
  const { channel, thread, responseUrl } = exchange.outlet;
  grantOf(context, exchange);
  if (responseUrl !== undefined) {
    // A command's answer cannot hold a file, so the file goes in a direct message.
    const outlet = await show(context.slack, { channel }, notice("Here is the full result."));
    return { ...task, exchange: { ...exchange, outlet } };
  }
  await context.slack.call("files.completeUploadExternal", {
    files: [{ id: file, title: FILENAME }],
    channel_id: channel,
    thread_ts: thread,
  });
  return undefined;
}
