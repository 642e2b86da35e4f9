// Checking one post.

import { api, formData, picture, service } from "./api.js";
import { decisionBar, rememberDecision } from "./deciding.js";
import { button, empty, failure, fill, h, icon, loading } from "./dom.js";
import { earlierCard, postCard, reasonsCard, scoreCard } from "./post.js";

const draft = { text: "", files: [] }; // Kept while another view is open.

export function checkView(signal) {
  const text = h("textarea", { rows: 6, dir: "auto", placeholder: "Paste the post's text" }, draft.text);
  const chooser = h("input.unseen", { type: "file", multiple: true, accept: "image/*,.heic,.heif" });
  const words = h("span", h("strong", "Choose pictures"), h("span.wide-only", ", or drop or paste them"));
  const zone = h("label.drop", chooser, icon("picture"), words);
  const [chosen, result] = [h("div.chosen"), h("div.card.result", { "aria-live": "polite" })];
  const submit = h("button.primary", "Check");
  let showing = new AbortController();
  let checked = false;

  /** Puts a state in the result's place. The keys of the result before it stop working. */
  function show(...children) {
    showing.abort();
    showing = new AbortController();
    fill(result, children);
    return AbortSignal.any([signal, showing.signal]);
  }

  function edited() {
    draft.text = text.value;
    checked = false;
    submit.disabled = !draft.text.trim() && !draft.files.length;
    show(empty("search", "No post checked yet", "You will see its score, the reasons, and any earlier copy of it."));
  }

  function setFiles(files) {
    draft.files = files;
    const tile = (file) => {
      const remove = () => setFiles(files.filter((other) => other !== file));
      return h("div", picture(file), button("", remove, { "aria-label": `Remove ${file.name}` }, icon("close")));
    };
    fill(chosen, files.map(tile));
    edited();
  }

  function addFiles(event, files) {
    zone.classList.remove("over");
    if (!files.length) return;
    if (!event.clipboardData?.getData("text/plain")) event.preventDefault();
    setFiles([...draft.files, ...files]);
  }

  async function check() {
    const { text, files } = draft;
    const current = show(loading("Checking…"));
    let report;
    try {
      report = await api("POST", "check", formData({ text }, files));
    } catch (error) {
      return current.aborted || show(failure(error, check));
    }
    if (current.aborted) return;
    const decide = async (labelling, words) => {
      rememberDecision(words, await api("POST", "known", formData({ text, ...labelling }, files)));
      await check();
    };
    const post = postCard({ title: "This post", text, pictures: files });
    fill(
      result,
      h("div.findings", scoreCard(report), h("div.pair", post, earlierCard(report)), reasonsCard(report)),
      service.keeps_decisions && decisionBar({ hasPicture: files.length > 0, decide, signal: current }),
    );
    checked = true;
    document.activeElement.blur();
    if (result.offsetTop > form.offsetTop) result.scrollIntoView(); // On a phone it is below the form.
  }

  const clear = () => {
    text.value = "";
    setFiles([]);
    text.focus();
  };
  const form = h(
    "form.card.entry",
    h("h1", "Check a post"),
    h("label.field", "Text", text),
    zone,
    chosen,
    h("div.actions", button("", clear, "Clear"), submit),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    check();
  });
  text.addEventListener("input", edited);
  text.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit.click(),
  );
  chooser.addEventListener("change", (event) => {
    addFiles(event, chooser.files);
    chooser.value = "";
  });
  addEventListener("paste", (event) => addFiles(event, event.clipboardData.files), { signal });
  addEventListener("drop", (event) => addFiles(event, event.dataTransfer.files), { signal });
  addEventListener("dragover", () => zone.classList.add("over"), { signal });
  addEventListener("dragleave", () => zone.classList.remove("over"), { signal });
  addEventListener("undone", () => checked && check(), { signal });
  setFiles(draft.files);
  return h("div.check", form, result);
}
