"use strict";

const spoken = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
const sign = (outcome) => ({ correct: "✓", wrong: "✗" })[outcome] ?? "–";

// `view` holds the report's data, and `plain`, which shows text as it was written.
function prose(view, className, text, marks = []) {
  const nodes = view.plain ? highlighted(text, 0, text.length, marks) : typeset(text, { marks });
  return element("div", `prose ${className}`, ...nodes);
}

function answerField(view, name, text) {
  const value = element("span", "prose", ...(view.plain ? [text] : typesetAnswer(text)));
  return element("div", "field", element("span", "", name), value);
}

function replyPiece(view, piece) {
  const text = piece.text.trim();
  if (!piece.step && !view.plain && isBareFormula(text)) return element("div", "prose", ...typesetAnswer(text));
  if (!piece.step) return text && prose(view, "", text);
  const marks = piece.claims
    .map(([claim]) => [text.indexOf(claim), text.indexOf(claim) + claim.length])
    .filter(([start]) => start >= 0)
    .sort((a, b) => a[0] - b[0]);
  const faults = [
    ...piece.claims.map(([claim, value]) => [
      "False calculation",
      text.includes(claim) && piece.claims.length === 1 ? ". " : ` in “${claim}”. `,
      `The true value is ${value}.`,
    ]),
    ...piece.notes.map(([judge, note]) => [`Judge ${judge}`, ": ", ...typeset(note, { compact: true })]),
  ];
  const notes = faults.map(([who, ...what]) => element("div", "fault", element("strong", "", who), ...what));
  return element("div", "faulty", prose(view, "", text, marks), ...notes);
}

function judgeNote(view, judge) {
  const marks = judge.marks.map((mark, place) => `${spoken(view.dimensions[place])} ${mark ?? "–"}`);
  const comment = element("div", "", element("strong", "", `Judge ${judge.name}`), ": ", ...typeset(judge.comment, { compact: true }));
  return element("div", "judge", comment, element("div", "about", marks.join(" · ")));
}

function replyTabs(replies, shown, choose) {
  const tabs = replies.map((reply) => {
    const name = reply.attempt ? `${reply.sample + 1}.${reply.attempt + 1}` : reply.sample + 1;
    const tab = element("button", `badge ${reply.outcome}`, `${name} ${sign(reply.outcome)}`);
    tab.title = `Sample ${reply.sample + 1}, attempt ${reply.attempt + 1}: ${spoken(reply.outcome)}`;
    tab.setAttribute("aria-pressed", reply === shown);
    tab.addEventListener("click", () => choose(reply));
    return tab;
  });
  return element("div", "tabs", ...tabs);
}

// One model's replies to a problem, opened at `shown`.
function replyCard(view, replies, shown) {
  const choose = (reply) => {
    const next = replyCard(view, replies, reply);
    card.replaceWith(next);
    next.querySelector("[aria-pressed=true]").focus();
  };
  const tags = [
    ...(shown.errors ?? []).map(spoken),
    shown.cutOff && "Cut off",
    shown.attempt && `Attempt ${shown.attempt + 1}`,
    shown.reward && `Reward ${shown.reward}`,
  ].filter(Boolean);
  const outcome = element("span", `badge ${shown.outcome}`, `${sign(shown.outcome)} ${spoken(shown.outcome)}`);
  const header = element(
    "header",
    "",
    element("h4", "", element("span", "", view.entries[shown.entry]), outcome),
    replies.length > 1 && replyTabs(replies, shown, choose),
    shown.extracted && answerField(view, "Answer", shown.extracted),
    shown.reference && answerField(view, "This run's reference", shown.reference),
    element("div", "reason", shown.reason),
    tags.length > 0 && element("div", "tags", ...tags.map((tag) => element("span", "badge", tag))),
  );
  const folded = (title, text) => element("details", "", element("summary", "", title), element("div", "source", text));
  const card = element(
    "div",
    "card",
    header,
    shown.thinking && folded("Thinking", shown.thinking),
    shown.tools && folded(`Tool calls (${shown.tools.length})`, shown.tools.join("\n\n")),
    element("div", "reply", ...shown.pieces.map((piece) => replyPiece(view, piece))),
    ...(shown.judges ?? []).map((judge) => judgeNote(view, judge)),
  );
  return card;
}
