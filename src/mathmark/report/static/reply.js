"use strict";

const spoken = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
const sign = (outcome) => ({ correct: "✓", wrong: "✗" })[outcome] ?? "–";
const amount = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

// `view` holds the store's outline, and `plain`, which shows text as it was written.
function prose(view, className, text, marks = []) {
  const node = element("div", `prose ${className}`);
  for (const child of view.plain ? highlighted(text, 0, text.length, marks) : typeset(text, { marks })) node.append(child);
  return node;
}

const remark = (view, text) => (view.plain ? [text] : typesetQuoting(text));

function answerField(view, name, text) {
  const value = element("span", "prose", ...(view.plain ? [text] : typesetAnswer(text)));
  return element("div", "field", element("span", "", name), value);
}

// On a paper, people know a question by its label. Where replies were joined to a data set, a row is one of their file.
function problemName({ row, joined, marks, source_id: label, question_label: question }) {
  if (!label || (marks === undefined && !question)) return `${joined ? "Problem" : "Row"} ${row}`;
  return /^\d/.test(label) ? `Question ${label}` : label;
}

function about(problem, ...more) {
  const known = (name, prefix) => problem.labels[name] !== "Unlabelled" && prefix + problem.labels[name];
  const marks = problem.marks !== undefined && amount(problem.marks, "mark", "marks");
  const parts = [problemName(problem), known("subject", ""), known("level", "level "), marks, ...more];
  return element("div", "about", parts.filter(Boolean).join(" · "));
}

function picture(pictures, name, number) {
  const [source, caption] = [pictures?.[name], `Picture ${number}`];
  const image = source && Object.assign(element("img", ""), { src: source, alt: caption });
  const words = source ? caption : `${caption} is not in this page: raw/attached/${name}`;
  return element("figure", "", image, element("figcaption", "about", words));
}

function problemText(view, problem) {
  return [
    problem.stem && prose(view, "stem", problem.stem),
    prose(view, "question", problem.question ?? ""),
    problem.images && element("div", "pictures", ...problem.images.map((name, place) => picture(problem.pictures, name, place + 1))),
    problem.reference && answerField(view, "Reference", problem.reference),
    problem.rubric && element("div", "field scheme", element("span", "", "Scheme"), prose(view, "", problem.rubric)),
    problem.solution && folded("Reference solution", prose(view, "solution", problem.solution)),
  ].filter(Boolean);
}

const faultNote = (who, ...what) => element("div", "fault", element("strong", "", who), ...what);

function findingNote(view, [claim, value, kind, witness, rule], isClear) {
  return faultNote(
    kind === "rounding" ? "Slip in the last digits" : `False ${kind}`,
    ...remark(view, isClear ? ". " : ` in “${claim}”. `),
    ...(kind === "calculation" || kind === "rounding" ? ["The true value is ", ...(view.plain ? [value] : typesetAnswer(value)), "."] : remark(view, witness ?? "")),
    ...(rule ? [" ", element("small", "", `Rule: ${rule}`)] : []),
  );
}

function faultNotes(view, piece, claims = piece.claims) {
  return [...claims.map((claim) => findingNote(view, claim)), ...piece.notes.map(([judge, note]) => faultNote(`Judge ${judge}`, ": ", ...remark(view, note)))];
}

// The step breaks after each line or sentence that holds a false claim, for the reason to stand there.
function markedStep(view, text, claims) {
  const stops = new Map();
  for (const claim of claims.toSorted((a, b) => text.indexOf(a[0]) - text.indexOf(b[0]))) {
    const end = pastMarkup(text, text.indexOf(claim[0]) + claim[0].length);
    const [rest] = text.slice(end).match(/^.*?(?:[.!?](?=\s)|$)/m);
    const stop = pastMarkup(text, end + rest.length);
    stops.set(stop, [...(stops.get(stop) ?? []), claim]);
  }
  const nodes = [];
  let done = 0;
  for (const [stop, own] of [...stops, [text.length, []]].sort(([a], [b]) => a - b)) {
    const part = text.slice(done, stop).trim();
    const marks = own.map(([claim]) => [part.indexOf(claim), part.indexOf(claim) + claim.length]).filter(([start]) => start >= 0);
    nodes.push(part && prose(view, "", part, marks), ...own.map((claim) => findingNote(view, claim, own.length === 1 && marks.length)));
    done = stop;
  }
  return nodes;
}

function replyPiece(view, piece) {
  const text = piece.text.trim();
  if (!piece.step && !view.plain && isBareFormula(text)) return element("div", "prose", ...typesetAnswer(text));
  if (!piece.step) return text && prose(view, "", text);
  const found = piece.claims.filter(([claim]) => text.includes(claim));
  const unfound = piece.claims.filter((claim) => !found.includes(claim));
  const node = element("div", "faulty", ...markedStep(view, text, found), ...faultNotes(view, piece, unfound));
  node.dataset.step = piece.step;
  node.tabIndex = -1;
  return node;
}

// To this step, or else to the false step after the one last jumped to.
function jumpToFault(within, step) {
  const faults = [...within.querySelectorAll(step ? `.faulty[data-step="${step}"]` : ".faulty")];
  const next = faults[(faults.indexOf(document.activeElement) + 1) % faults.length];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function judgeNote(view, judge) {
  const marks = judge.marks.map((mark, place) => `${spoken(view.dimensions[place])} ${mark ?? "–"}`);
  const about = judge.score === undefined ? `Out of 5: ${marks.join(" · ")}` : `${Math.round(100 * judge.score)}% of the marks`;
  const comment = element("div", "", element("strong", "", `Judge ${judge.name}`), ": ", ...remark(view, judge.comment));
  const criteria = (judge.criteria ?? []).map(([name, awarded, available, why]) => {
    const badge = element("span", `badge ${awarded === available ? "correct" : awarded ? "" : "wrong"}`, `${awarded}/${available}`);
    return element("div", "field criterion", badge, element("span", "", ...remark(view, why ? `${name}: ${why}` : name)));
  });
  return element("div", "judge", comment, ...criteria, element("div", "about", about));
}

function replyTabs(replies, shown, choose, allMatch) {
  const tabs = replies.map((reply) => {
    const name = reply.attempt ? `${reply.sample + 1}.${reply.attempt + 1}` : reply.sample + 1;
    const tab = button(`badge ${reply.outcome}`, () => choose(reply), `${name} ${sign(reply.outcome)}`);
    tab.title = `Sample ${reply.sample + 1}, attempt ${reply.attempt + 1}: ${spoken(reply.outcome)}`;
    if (!allMatch) {
      tab.classList.add(reply.matches ? "matching" : "passed-over");
      tab.title += reply.matches ? ". It matches the filters." : ". It does not match the filters.";
    }
    tab.setAttribute("aria-pressed", reply.ref === shown.ref);
    return tab;
  });
  return element("div", "tabs", ...tabs);
}

function earned(problem, { marks_awarded: awarded, marks_open: open, marks_from: source }) {
  return open ? `${open} still open` : `${Number(awarded.toFixed(2))} of ${problem.marks}, by the ${source}`;
}

// Who replied, and with what verdict.
function replyHeader(view, problem, reply, tabs) {
  const tags = [
    ...reply.states.filter((state) => state !== reply.outcome && state !== "not_right").map(spoken),
    ...(reply.errors ?? []).map(spoken),
    reply.attempt && `Attempt ${reply.attempt + 1}`,
    reply.row && `Row ${reply.row} of its file`,
    reply.reward && `Reward ${reply.reward}`,
  ].filter(Boolean);
  // A judge may have marked it.
  const label = reply.outcome === "ungradable" ? "Not graded by rule" : spoken(reply.outcome);
  const outcome = element("span", `badge ${reply.outcome}`, `${sign(reply.outcome)} ${label}`);
  return element(
    "header",
    "",
    element("h4", "", element("span", "", reply.model), outcome),
    tabs,
    reply.extracted && answerField(view, "Answer", reply.extracted),
    reply.reference && answerField(view, "This run's reference", reply.reference),
    reply.earned && element("div", "field earned", element("span", "", "Marks"), element("span", "", earned(problem, reply.earned))),
    element("div", "reason", ...remark(view, reply.reason)),
    tags.length > 0 && element("div", "tags", ...tags.map((tag) => element("span", "badge", tag))),
  );
}

function working(view, reply) {
  return [
    reply.thinking && folded("Thinking", element("div", "source", reply.thinking)),
    reply.tools && folded(`Tool calls (${reply.tools.length})`, element("div", "source", reply.tools.join("\n\n"))),
    element("div", "reply", ...reply.pieces.map((piece) => replyPiece(view, piece))),
  ];
}

function replyCard(view, problem, reply, tabs) {
  const header = replyHeader(view, problem, reply, tabs);
  const card = element("div", "card", header, ...working(view, reply), ...(reply.judges ?? []).map((judge) => judgeNote(view, judge)));
  const jumps = reply.pieces.filter((piece) => piece.step).slice(0, 5);
  const actions = [
    ...jumps.map(({ step }) => button("link jump", () => jumpToFault(card, step), `False step ${step} ↓`)),
    ...(view.actions?.(problem, reply) ?? []),
  ];
  if (actions.length) header.append(element("div", "actions", ...actions));
  return card;
}
