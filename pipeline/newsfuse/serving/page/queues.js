// The list of queues, and uploading a table.

import { api, checkSize, service } from "./api.js";
import { bar, button, count, date, dialog, empty, failure, fill, h, icon, loading, number, working } from "./dom.js";
import { badge } from "./post.js";

const FILES_A_REQUEST = 200;
const ROLES = { text: "Text column", image: "Picture column", id: "Id column" };
export const POLL_MS = 1500;

export const isWorking = (queue) => !queue.error && ["reading", "scoring"].includes(queue.phase);

export function progress(queue) {
  if (queue.phase === "reading") return working("Reading the table…");
  const words = `${service.model ? "Scored" : "Matched"} ${number(queue.scored)} of ${count(queue.posts, "post")}`;
  return h("p.progress", { role: "status" }, bar("", queue.scored / (queue.posts || 1)), words);
}

export function readingFields() {
  const field = (name, label) =>
    h("label.field", label, h("input", { name: `read_${name}`, placeholder: "Automatic" }));
  return h(
    "div.fields",
    Object.entries({ ...ROLES, encoding: "Encoding" }).map((entry) => field(...entry)),
  );
}

export function startQueue(id, fields) {
  const given = (name) => fields[`read_${name}`].value.trim();
  const named = Object.keys(ROLES).filter(given);
  const columns = Object.fromEntries(named.map((role) => [role, given(role) === "-" ? "" : given(role)]));
  return api("POST", `queues/${id}/start`, { columns, encoding: given("encoding") || null });
}

function* batches(files) {
  let [batch, size] = [[], 0];
  for (const file of files) {
    if (batch.length && (batch.length === FILES_A_REQUEST || size + file.size > service.limits.request_bytes / 4)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(file);
    size += file.size;
  }
  if (batch.length) yield batch;
}

export function pictureFields() {
  const input = (attributes) => h("input", { type: "file", multiple: true, ...attributes });
  return [
    h("label.field.wide-only", "A folder of pictures (optional)", input({ name: "folder", webkitdirectory: true })),
    h("label.field", "Single pictures (optional)", input({ name: "pictures" })),
  ];
}

/** Sends the chosen pictures, and shows how far it is in `status` for as long as that is on the page. */
export async function sendPictures(id, fields, status) {
  const files = [...fields.folder.files, ...fields.pictures.files].filter((file) => !file.name.startsWith("."));
  let sent = 0;
  for (const batch of batches(files)) {
    if (!status.isConnected) throw new Error("The upload was cancelled.");
    fill(
      status,
      h("p.progress", bar("", sent / files.length), `Sent ${number(sent)} of ${count(files.length, "picture")}`),
    );
    checkSize(batch, service.limits.request_bytes);
    const data = new FormData();
    for (const file of batch) data.append("image", file, file.webkitRelativePath || file.name);
    await api("POST", `queues/${id}/pictures`, data);
    sent += batch.length;
  }
}

function uploadDialog() {
  const status = h("div");
  const body = [
    h("p.muted", "CSV, Excel, JSON or Parquet, with a post's text and the name of its picture in each row."),
    h("label.field", "The table", h("input", { type: "file", name: "table", required: true })),
    pictureFields(),
    h("details", h("summary", "Columns and encoding"), readingFields()),
    status,
  ];
  dialog("New queue", body, "Upload and score", async (fields) => {
    checkSize([...fields.table.files], service.limits.table_bytes);
    const data = new FormData();
    data.append("table", fields.table.files[0]);
    fill(status, working("Sending the table…"));
    try {
      const { id } = await api("POST", "queues", data);
      await sendPictures(id, fields, status);
      await startQueue(id, fields);
      location.hash = `#/queues/${id}`;
    } finally {
      fill(status);
    }
  });
}

function queueRow(queue, reload) {
  const { open, fake, real, skipped } = queue.item_counts; // As on the queue's own tabs.
  const remove = () => {
    const words = h("p", "Its uploaded files and scores are deleted. Its decisions stay among the known posts.");
    dialog("Delete this queue?", words, "Delete", () => api("DELETE", `queues/${queue.id}`).then(reload), true);
  };
  const facts = [
    (queue.error || queue.phase === "uploading") && badge("unsure", queue.error ? "Stopped" : "Not started"),
    queue.scored > 0 && badge("plain", `${number(open)} to review`),
    fake > 0 && badge("fake", `${number(fake)} fake`),
    real > 0 && badge("real", `${number(real)} real`),
    skipped > 0 && badge("plain", `${number(skipped)} skipped`),
    h("span.muted", date(queue.created)),
  ];
  const about = h("div", h("h2", h("bdi", queue.name)), h("p.facts", facts), isWorking(queue) && progress(queue));
  const link = h("a", { href: `#/queues/${queue.id}` }, h("span.emblem", icon("table")), about);
  return h("li", link, button(".quiet", remove, { "aria-label": `Delete ${queue.name}` }, "Delete"));
}

export function queuesView(signal) {
  const list = h("div.card", loading("Loading…"));
  let timer;

  async function load() {
    clearTimeout(timer);
    try {
      const queues = await api("GET", "queues");
      const words = "Upload a table of posts, and work through it with the likeliest fakes first.";
      if (queues.length)
        fill(
          list,
          h(
            "ul.queues",
            queues.map((queue) => queueRow(queue, load)),
          ),
        );
      else fill(list, empty("table", "No queues yet", words, button(".primary", uploadDialog, "Upload a table")));
      if (queues.some(isWorking) && !signal.aborted) timer = setTimeout(load, POLL_MS);
    } catch (error) {
      fill(list, failure(error, load));
    }
  }

  load();
  const header = h("header.heading", h("h1", "Queues"), button(".primary", uploadDialog, "New queue"));
  return h("div.column", header, list);
}
