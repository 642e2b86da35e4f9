// A post, its score in plain words, the earlier post that it repeats, and the reasons.

import { picture, service } from "./api.js";
import { bar, count, date, h, notice, number, sentence } from "./dom.js";

// Each band holds the probabilities above its bound.
const BANDS = [
  [0.9, "Very likely fake", "fake"],
  [0.7, "Likely fake", "fake"],
  [0.5, "Leans fake", "unsure"],
  [0.3, "Leans real", "unsure"],
  [0.1, "Likely real", "real"],
  [-1, "Very likely real", "real"],
];
const MATCHED = { picture: "Same picture", text: "Same text", both: "Same picture and text" };
const PARTS = { text: "The text", image: "The picture", agreement: "The two together", match: "The match" };

const band = (p) => BANDS.find(([bound]) => p > bound);
const percent = (p) => (p > 0.99 ? ">99%" : p < 0.01 ? "<1%" : `${Math.round(p * 100)}%`);

export const badge = (tone, ...words) => h(`span.badge.${tone}`, ...words);
export const scoreBadge = (p) => p !== null && badge(band(p)[2], { title: "The chance that it is fake" }, percent(p));
export const labelBadge = (post) => badge(post.label, post.picture_is_fake ? "Fake picture" : sentence(post.label));

export const postText = (text) => (text.trim() ? h("p.text", { dir: "auto" }, text) : h("p.text.muted", "No text"));

/** A note, whose web addresses can be followed. */
export function noteText(note) {
  const link = (url) => h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url);
  const parts = note.split(/(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)])/).map((part, at) => (at % 2 ? link(part) : part));
  return note && h("p.note", { dir: "auto" }, parts);
}

export function postCard({ title, id, text, pictures }, ...more) {
  const header = h("header", h("h3", title), id && h("bdi.id", { title: id }, id));
  const shown =
    pictures.length > 0 &&
    h(
      "div.pictures",
      pictures.map((source) => picture(source)),
    );
  return h("article.post", header, shown, text !== undefined && postText(text), more);
}

export function earlierCard({ match, earlier }) {
  if (!match) return null;
  const isKnown = match.source === "known";
  const title = isKnown ? "Known post" : "Training post";
  const label = labelBadge({ ...earlier, label: match.label });
  const when = earlier?.decided && h("span.muted", date(earlier.decided));
  const labels = `${number(match.fake)} fake, ${number(match.real)} real`;
  const card = postCard(
    { title, id: match.id, text: earlier?.text, pictures: earlier?.pictures ?? [] },
    !earlier && !isKnown && h("p.text.muted", "The model keeps no text or picture of it."),
    h("p.facts", label, badge("plain", MATCHED[match.on]), when),
    noteText(match.note),
    isKnown && !match.decides && h("p.muted", "Only a part repeats, so its label does not carry over."),
    match.fake && match.real
      ? notice(`Its earlier copies disagree: ${labels}.`)
      : match.fake + match.real > 1 && h("p.muted", `Earlier copies: ${labels}.`),
  );
  card.classList.add("earlier");
  return card;
}

function headline({ p_fake, verdict, match, unfamiliar }) {
  const chance = p_fake === null ? "" : `The model puts the chance that it is fake at ${percent(p_fake)}.`;
  if (match?.decides) return [`Known ${verdict}`, verdict, `It repeats a post that a person decided. ${chance}`];
  if (p_fake === null && !service.model) {
    const why = match ? "It shares a part of a known post, which does not decide it." : "It repeats no known post.";
    return ["Not decided", "unsure", `${why} No model is loaded to score it.`];
  }
  if (p_fake === null || verdict === "unsure") return ["Cannot be scored", "unsure", ""];
  if (unfamiliar) return ["Unlike the training posts", "unsure", `${chance} Put little weight on that.`];
  return [band(p_fake)[1], band(p_fake)[2], chance];
}

export function scoreCard(report) {
  const [title, tone, words] = headline(report);
  const scored = report.p_fake !== null && report.verdict !== "unsure";
  const scale = scored && h("div.scale", "Real", bar(`.${band(report.p_fake)[2]}`, report.p_fake), "Fake");
  const lead = h("p.lead", "A score is a lead for a fact-checker, not a finding.");
  return [
    h(`section.score.${tone}`, h("div", h("h2", title), h("p", words)), scored && h("div", scale, lead)),
    report.problem && notice(report.problem),
  ];
}

/** `strength` is in log odds, and `full` is the strength that fills the bar. */
function part([name, strength], full) {
  const tone = strength > 0 ? "fake" : "real";
  const words = Math.abs(strength) < 0.1 ? "hardly counts" : `points to ${tone}`;
  return h("li", h("span", name), bar(`.${tone}`, Math.abs(strength) / full), h("span.muted", words));
}

function word({ text, strength }) {
  const tone = strength > 0 ? "fake" : "real";
  return badge(tone, { title: `Points to ${tone}` }, h("bdi", text));
}

function neighbour({ modality, id, fake, real, text }) {
  const labels = [fake && badge("fake", `${number(fake)} fake`), real && badge("real", `${number(real)} real`)];
  const what = modality === "image" ? "Picture of " : "Text of ";
  return h("li", h("span", what, h("bdi.id", id), text && h("q", { dir: "auto" }, text)), labels);
}

export function reasonsCard({ explanation }) {
  if (!explanation) return null;
  const parts = Object.entries(PARTS)
    .map(([key, name]) => [name, explanation[`${key}_strength`]])
    .filter(([, strength]) => strength);
  const full = Math.max(2, ...parts.map(([, strength]) => Math.abs(strength)));
  const nearest = explanation.nearest.map(neighbour);
  if (!parts.length && !nearest.length) return null;
  return h(
    "section.reasons",
    h("h3", "What moved the score"),
    h(
      "ul.shares",
      parts.map((entry) => part(entry, full)),
    ),
    explanation.words.length > 0 && h("p.facts", h("span", "Words"), explanation.words.map(word)),
    nearest.length > 0 && h("details", h("summary", count(nearest.length, "similar training post")), h("ul", nearest)),
  );
}
