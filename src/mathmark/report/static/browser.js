"use strict";

const PROBLEMS_A_PAGE = 20;
const SNIPPET_LENGTH = 160;

// What each menu filters on: the values of a problem, or of one reply.
const PROBLEM_FILTERS = {
  dataset: (problem) => [problem.dataset],
  subject: (problem) => [problem.subject],
  level: (problem) => [problem.level],
};
const REPLY_FILTERS = {
  model: (reply, view) => [view.entries[reply.entry]],
  outcome: (reply) => (reply.cutOff ? [reply.outcome, "cut_off"] : [reply.outcome]),
  error: (reply) => reply.errors ?? [],
};

const byId = (id) => document.getElementById(id);
const amount = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

function byEntry(replies) {
  const groups = new Map();
  for (const reply of replies) groups.get(reply.entry)?.push(reply) ?? groups.set(reply.entry, [reply]);
  return [...groups.values()];
}

function tally(replies) {
  const firsts = replies.filter((reply) => !reply.attempt && !["ungradable", "call_failed"].includes(reply.outcome));
  return [firsts.filter((reply) => reply.outcome === "correct").length, firsts.length];
}

function modelsDisagree(problem) {
  const shares = byEntry(problem.replies).map(tally).filter(([, graded]) => graded);
  return new Set(shares.map(([right, graded]) => right / graded)).size > 1;
}

function fillMenus(view, fields) {
  const replies = view.problems.flatMap((problem) => problem.replies);
  for (const [filters, items] of [[PROBLEM_FILTERS, view.problems], [REPLY_FILTERS, replies]]) {
    for (const [name, valuesOf] of Object.entries(filters)) {
      const values = [...new Set(items.flatMap((item) => valuesOf(item, view)))].filter((value) => value !== null);
      const isTerm = name === "outcome" || name === "error";
      values.sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));
      for (const value of values) fields[name].add(new Option(isTerm ? spoken(value) : value, value));
      fields[name].parentElement.hidden = values.length < (isTerm ? 1 : 2);
    }
  }
  fields.disagree.parentElement.hidden = new Set(view.entries).size < 2;
}

function findMatches(view, fields) {
  const needle = fields.search.value.trim().toLowerCase();
  const contains = (texts) => texts.some((text) => text?.toLowerCase().includes(needle));
  const test = (filters) => {
    const set = Object.entries(filters).map(([name, valuesOf]) => [fields[name].value, valuesOf]).filter(([value]) => value);
    return (item) => set.every(([value, valuesOf]) => valuesOf(item, view).map(String).includes(value));
  };
  const [problemFits, replyFits] = [test(PROBLEM_FILTERS), test(REPLY_FILTERS)];
  const needsDisagreement = fields.disagree.checked;
  return view.problems
    .filter((problem) => problemFits(problem) && (!needsDisagreement || modelsDisagree(problem)))
    .map((problem) => {
      const found = !needle || contains([problem.id, problem.stem, problem.question, problem.reference]);
      const says = (reply) => contains([reply.pieces.map((piece) => piece.text).join("")]);
      return { problem, replies: problem.replies.filter((reply) => replyFits(reply) && (found || says(reply))) };
    })
    .filter((match) => match.replies.length);
}

function about(problem, ...more) {
  const level = problem.level === null ? null : `level ${problem.level}`;
  return element("div", "about", [`Row ${problem.row}`, problem.subject, level, ...more].filter(Boolean).join(" · "));
}

// The start of a question, cut outside any formula.
function snippet(question) {
  let end = SNIPPET_LENGTH;
  for (const match of question.matchAll(MARKUP)) {
    if (match.index >= end) break;
    end = Math.max(end, match.index + match[0].length);
  }
  return element("div", "snippet", ...typeset(question.slice(0, end), { compact: true }), end < question.length && "…");
}

function listItem(view, match, open) {
  const tallies = byEntry(match.problem.replies).map((replies) => {
    const [right, graded] = tally(replies);
    const outcome = graded && right === graded ? "correct" : graded && !right ? "wrong" : "";
    const badge = element("span", `badge ${outcome}`, graded > 1 ? `${right}/${graded}` : sign(outcome));
    badge.title = `${view.entries[replies[0].entry]}: ${right} right of ${graded} graded`;
    return badge;
  });
  const heading = about(match.problem, view.severalDatasets && match.problem.dataset);
  const button = element("button", "", heading, snippet(match.problem.question ?? ""), element("div", "tallies", ...tallies));
  button.addEventListener("click", () => open(match));
  return element("li", "", button);
}

// Every model is shown. Those with a reply that passes the filters come first, opened at that reply.
function problemView(view, { problem, replies }) {
  const cards = byEntry(problem.replies)
    .map((own) => [own, own.find((reply) => replies.includes(reply))])
    .sort(([, a], [, b]) => !a - !b)
    .map(([own, passing]) => replyCard(view, own, passing ?? own[0]));
  return [
    about(problem, problem.dataset, `id ${problem.id}`),
    problem.stem && prose(view, "stem", problem.stem),
    prose(view, "question", problem.question ?? ""),
    problem.reference && answerField(view, "Reference", problem.reference),
    element("div", "cards", ...cards),
  ].filter(Boolean);
}

async function startBrowser() {
  await loadTypesetter();
  const view = JSON.parse(byId("reply-data").textContent);
  view.severalDatasets = new Set(view.problems.map((problem) => problem.dataset)).size > 1;
  const form = byId("filters");
  const fields = form.elements;
  let [matches, page, current] = [[], 0, null];

  function open(match) {
    current = match;
    view.plain = fields.plain.checked;
    byId("problem").classList.toggle("plain", view.plain);
    byId("problem").replaceChildren(...(match ? problemView(view, match) : ["No reply matches these filters."]));
    byId("problem").scrollTop = 0;
    const buttons = byId("problems").querySelectorAll("button");
    buttons.forEach((button, place) => setCurrent(button, matches[page * PROBLEMS_A_PAGE + place] === match));
  }

  function turnTo(number) {
    page = number;
    const pages = Math.max(1, Math.ceil(matches.length / PROBLEMS_A_PAGE));
    const listed = matches.slice(page * PROBLEMS_A_PAGE, (page + 1) * PROBLEMS_A_PAGE);
    byId("problems").replaceChildren(...listed.map((match) => listItem(view, match, open)));
    byId("problems").scrollTop = 0;
    byId("page").textContent = `${page + 1} of ${pages}`;
    byId("earlier").disabled = page === 0;
    byId("later").disabled = page + 1 === pages;
    open(listed[0]);
  }

  function filter() {
    matches = findMatches(view, fields);
    const replies = matches.reduce((sum, match) => sum + match.replies.length, 0);
    byId("matches").textContent = `${amount(replies, "reply", "replies")} to ${amount(matches.length, "problem", "problems")}`;
    for (const menu of form.querySelectorAll("select")) menu.classList.toggle("set", menu.value !== "");
    turnTo(0);
  }

  let typing;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    if (target === fields.search) typing = setTimeout(filter, 200);
    else if (target === fields.plain) open(current);
    else filter();
  });
  byId("earlier").addEventListener("click", () => turnTo(page - 1));
  byId("later").addEventListener("click", () => turnTo(page + 1));
  fillMenus(view, fields);
  filter();
}
