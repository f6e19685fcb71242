const KEEP_MS = 60_000;

/** Has the browser save a reply. A plain link would not do, as it cannot carry the token. */
export async function saveFile(reply: Promise<Response>, name: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await reply).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_MS);
}
