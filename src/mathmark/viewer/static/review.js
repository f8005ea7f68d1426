"use strict";

const verdictWord = (correct) => (correct ? "right" : "wrong");

const isAudit = () => readAddress().place === "audit";
// A reply takes no verdict until it has been on the screen, with no stray key, for this long.
const SEEN_MS = 400;

// In an audit, the verdict that goes with part marks may be the judge's.
function said({ correct, marks }) {
  return [!(isAudit() && marks !== null) && verdictWord(correct), marks !== null && amount(marks, "mark", "marks")].filter(Boolean).join(", ");
}

function reviewLine(review) {
  return element("div", "given", element("strong", "", review.reviewer), `: ${said(review)}`, review.settles && ", settling it", review.note && `. ${review.note}`);
}

// The problem, the working and what was found in it, side by side.
function reviewPanes(view, item, own) {
  const problem = item.whole;
  const [reply] = problem.replies;
  const pane = (title, ...content) => element("div", "pane", element("h3", "", title), ...content);
  const workingPane = pane("Working", element("div", "card", ...working(view, reply)));
  const questionPane = pane("Question", about(problem, problem.dataset, `sample ${reply.sample + 1}`), ...problemText(view, problem));
  if (isAudit()) {
    const how = "This reply was drawn at random, and its verdict is hidden. Mark each one as it comes: a skipped reply widens the interval.";
    return [questionPane, workingPane, pane("Audit", element("p", "about audit", how), own && reviewLine(own))];
  }
  const faults = reply.pieces.filter((piece) => piece.step);
  const doubts = item.doubts?.replace("reviewers disagree", "disputed: reviewers disagree") ?? (item.marked_by === "judge" && !item.overridden && "a proof that only a judge has marked");
  const byJudge = item.scorer_outcome === "ungradable" && !item.overridden && item.accepted !== null;
  return [
    questionPane,
    workingPane,
    pane(
      "Findings",
      doubts && element("p", "warning", `${doubts[0].toUpperCase()}${doubts.slice(1)}.`, item.who_said_what && element("div", "", item.who_said_what)),
      element(
        "div",
        "card",
        replyHeader(view, problem, reply),
        byJudge && element("div", "", `The judge ${item.accepted ? "accepts" : "does not accept"} it.`),
        item.overridden && element("div", "about", `Before review: ${spoken(item.scorer_outcome).toLowerCase()}, by the scorer ${item.scorer}`),
        item.reviews.length > 0 && element("div", "", ...item.reviews.map(reviewLine)),
        ...faults.map((piece) => element("div", "", button("link", () => jumpToFault(workingPane, piece.step), `Step ${piece.step}`), ...faultNotes(view, piece))),
        ...(reply.judges ?? []).map((judge) => judgeNote(view, judge)),
      ),
    ),
  ];
}

// `onSaved` is told of each review. The queue keeps its reviewed replies, so that one can go back to them.
function startReview(onSaved) {
  const [form, panes] = [byId("verdict"), byId("reviewed")];
  const fields = form.elements;
  const view = { plain: false };
  // What this page has saved and not undone, oldest first.
  let saved = [];
  // `passed` is the reply from which the page last moved on by itself. A new `turn` calls off a move that is under way.
  let [mode, queue, shown, passed, turn, cameAt, seenAt] = [null, null, null, null, 0, 0, 0];
  // Writes go one after another. `busy` counts them and the moves that are under way.
  let [writes, written, busy] = [Promise.resolve(), 0, 0];

  const place = () => queue?.items.findIndex((item) => item.ref === shown?.ref) ?? -1;
  const named = (item) => problemName(item.whole).replace(/^(Row|Question) /, (word) => word.toLowerCase());
  const nameOf = (item) => `${named(item)}, ${item.whole.replies[0].model}, sample ${item.whole.replies[0].sample + 1}`;
  const isMine = (review) => review.reviewer.toLowerCase() === fields.reviewer.value.trim().toLowerCase();
  const ownReview = (item) => item?.reviews.find(isMine);
  const toUndo = () => (!passed && ownReview(shown) ? shown : saved.at(-1));
  const isTyping = () => [fields.marks, fields.note].includes(document.activeElement);
  const isNew = () => performance.now() < seenAt;
  const leaveField = () => panes.focus({ preventScroll: true });
  const fetchQueue = (parameters) => ask(isAudit() ? "audit-queue" : "queue", parameters);
  function say(message, isError = false) {
    byId("receipt").textContent = message;
    byId("receipt").classList.toggle("fault", isError);
  }

  // What is typed stays with its reply until it is saved, through a reload too.
  const draftKey = (item) => `draft ${mode} ${item.ref}`;
  const draftOf = (item) => JSON.parse(localStorage.getItem(draftKey(item)));
  const typed = () => ({ marks: fields.marks.value, note: fields.note.value });

  function showControls() {
    panes.ariaBusy = busy > 0 || isNew();
    if (isNew()) setTimeout(showControls, seenAt - performance.now());
    for (const name of ["right", "wrong", "save"]) fields[name].disabled = !shown || isNew();
    fields.marks.disabled = fields.note.disabled = !shown;
    fields.undo.disabled = !toUndo() || isNew();
    byId("undone").textContent = toUndo() ? named(toUndo()) : "";
    byId("settle-field").hidden = isAudit() || !shown?.reviews.some((review) => !isMine(review));
    // The count moves on when the keys do.
    if (!queue || isNew()) return;
    const count = (number) => number.toLocaleString("en");
    const done = queue.items.filter((item) => item.done).length;
    const where = place() >= 0 ? `${place() + 1} of ${count(queue.total)} · ` : shown ? "Not in the queue · " : "";
    const progress = isAudit() ? `${count(queue.audited)} marked` : `${where}${count(queue.total - done)} left`;
    byId("position").textContent = queue.early ? "Finding the rest of the queue…" : progress;
    byId("back").disabled = !queue.items.length || place() === 0;
    byId("skip").disabled = !queue.items.length || (place() === queue.items.length - 1 && queue.total === queue.items.length);
  }

  function draw(item) {
    const nothing = isAudit() ? "No reply is left to audit." : "Nothing is waiting for review. Any reply can be opened here from its card under Replies.";
    const drawn = item ? reviewPanes(view, item, ownReview(item)) : [element("p", "lead", nothing)];
    const isSame = item && item.ref === shown?.ref;
    // The working keeps its place for whoever is reading it.
    if (isSame) panes.lastChild.replaceWith(drawn.at(-1));
    else {
      panes.replaceChildren(...drawn);
      [cameAt, seenAt, fields.settles.checked] = [performance.now(), performance.now() + SEEN_MS, false];
    }
    shown = item;
    if (item) {
      const draft = draftOf(item) ?? { marks: "", note: ownReview(item)?.note ?? "" };
      for (const name of ["marks", "note"]) if (fields[name].value !== draft[name]) fields[name].value = draft[name];
      fields.marks.placeholder = ownReview(item)?.marks ?? "";
      byId("out-of").textContent = `of ${item.whole.marks}`;
    }
    byId("marks-field").hidden = item?.whole.marks === undefined;
    showControls();
  }

  function open(item, how) {
    if (how) history[how](null, "", addressOf(mode, item ? { problem: item.problem, reply: item.ref } : {}));
    draw(item);
  }

  async function load({ problem, ref }) {
    const found = await ask(mode, { problem, ref });
    return { ...found, problem, ref, whole: found.problem };
  }

  async function whileBusy(work) {
    busy += 1;
    showControls();
    try {
      await work();
    } finally {
      busy -= 1;
      showControls();
    }
  }

  // The reply on the screen stays there for as long as someone is typing about it.
  function goTo(item, how = "pushState", from = null) {
    const mine = ++turn;
    return whileBusy(async () => {
      const found = item && (await load(item));
      if (mine !== turn || readAddress().place !== mode) return;
      passed = from;
      open(found, how);
    });
  }

  async function renewShown() {
    const [item, before] = [shown, written];
    const found = item && (await load(item));
    if (found && shown === item && written === before && JSON.stringify(found) !== JSON.stringify(item)) draw(found);
  }

  // Takes in other people's reviews, and what a run in progress has added. The order of the rest is kept.
  async function renewQueue() {
    const [before, asked] = [written, mode];
    const fresh = await fetchQueue();
    if (asked !== mode) return;
    // A review that was saved meanwhile may be missing from it, and leads to another look.
    if (written !== before && queue && !queue.early) return;
    const isIn = (items) => (item) => items.some(({ ref }) => ref === item.ref);
    const kept = (queue?.items ?? []).filter((item) => isIn(fresh.items)(item) || isIn(saved)(item) || item.ref === shown?.ref);
    const all = [...kept, ...fresh.items.filter((item) => !isIn(kept)(item))];
    const items = all.map((item) => ({ ...item, done: !isIn(fresh.items)(item) }));
    queue = { ...fresh, items, total: fresh.total + items.length - fresh.items.length };
    showControls();
    if (items.length && !shown && !busy) await goTo(items[0], "replaceState");
  }

  async function step(by) {
    if (!queue?.items.length || busy) return;
    leaveField();
    const next = () => queue.items[place() < 0 ? 0 : place() + by];
    if (!next() && by > 0 && queue.total > queue.items.length) await renewQueue();
    if (next() && !isTyping()) await goTo(next());
  }

  // `review` is called when the writes before it are done, and `then` with what the server answers.
  function write(item, review, then) {
    const [reviewer, audit, before] = [fields.reviewer.value.trim(), isAudit(), writes];
    if (!reviewer) {
      fields.reviewer.focus();
      return say("Give your name first: reviews are kept by reviewer.", true);
    }
    const field = isTyping() && document.activeElement;
    leaveField();
    say(`Saving ${nameOf(item)}…`);
    writes = whileBusy(async () => {
      await before;
      const body = JSON.stringify({ ref: item.ref, reviewer, audit, ...review() });
      const answer = await ask("reviews", {}, { method: "POST", headers: { "content-type": "application/json" }, body });
      written += 1;
      item.reviews = answer.reviews;
      if (shown?.ref === item.ref) shown.reviews = answer.reviews;
      const queued = audit === isAudit() && queue?.items.find(({ ref }) => ref === item.ref);
      const done = audit ? answer.reviews.some((each) => each.audit) : answer.reviews.length > 0 && !answer.disputed;
      if (queued && audit) queue.audited += done - Boolean(queued.done);
      if (queued) queued.done = done;
      onSaved();
      await then(answer);
    }).catch((error) => {
      say(error.message, true);
      if (field && !isTyping() && shown?.ref === item.ref) field.focus();
    });
  }

  // With no verdict, the marks or the note go with the verdict that stands.
  function give(verdict) {
    const [item, given, settles, mine, key] = [shown, typed(), fields.settles.checked, ++turn, draftKey(shown)];
    const number = given.marks.trim().replace(",", ".");
    if (number && !/^(\d+\.?\d*|\.\d+)$/.test(number)) return say(`Marks are a number from 0 to ${item.whole.marks}.`, true);
    const marks = number ? Number(number) : null;
    const [isNoteAlone, own] = [verdict === null && marks === null, ownReview(item)];
    if (isNoteAlone && !busy && (!own || given.note.trim() === (own.note ?? ""))) {
      leaveField();
      return say(given.note.trim() && !own ? "Now press r or w to save the note with a verdict." : "Press r or w, or give marks.");
    }
    const review = () => ({ correct: isNoteAlone ? ownReview(item)?.correct : verdict, marks, note: given.note, settles });
    write(item, review, async ({ disputed }) => {
      saved.push(item);
      if (JSON.stringify(given) === localStorage.getItem(key)) localStorage.removeItem(key);
      const outcome = `Saved ${nameOf(item)}: ${said(ownReview(item))}.`;
      say(disputed ? `${outcome} It is now disputed: no review of it counts until one of you settles it${isAudit() ? ", under Review" : ""}.` : outcome, disputed);
      const at = place();
      const next = at >= 0 && [...queue.items.slice(at + 1), ...queue.items.slice(0, at)].find((each) => !each.done);
      if (next && mine === turn && !(disputed && !isAudit())) await goTo(next, "pushState", item);
      if (shown?.ref !== item.ref) return;
      draw(shown);
      await renewShown();
    });
  }

  function undo() {
    const item = toUndo();
    if (!item) return say("You have no review here to undo.");
    const mine = ++turn;
    write(item, () => ({ undo: true }), async () => {
      const at = saved.findLastIndex(({ ref }) => ref === item.ref);
      if (at >= 0) saved.splice(at, 1);
      say(`Undid your last review of ${nameOf(item)}.`);
      if (mine === turn) await goTo(item, item.ref === shown?.ref ? "replaceState" : "pushState");
    });
  }

  function typeIn(field) {
    // The key was pressed too soon to be about the reply that has just come.
    if (passed && performance.now() < cameAt + SEEN_MS) {
      open(passed, "replaceState");
      [passed, seenAt] = [null, 0];
      showControls();
    }
    field.focus();
  }

  const onceSeen = (act) => () => (shown && !busy && !isNew() ? act() : say("That key came too soon, and did nothing.", true));
  const keys = {
    r: onceSeen(() => give(true)),
    w: onceSeen(() => give(false)),
    m: () => typeIn(fields.marks),
    n: () => typeIn(fields.note),
    u: onceSeen(undo),
    f: () => jumpToFault(panes),
    s: () => {
      view.plain = panes.classList.toggle("plain");
      if (shown) panes.replaceChildren(...reviewPanes(view, shown, ownReview(shown)));
    },
    ArrowRight: () => step(1),
    ArrowLeft: () => step(-1),
  };
  addEventListener("keydown", (event) => {
    if (byId("review").hidden) return;
    if (event.key === "Escape" || (event.key === "Enter" && event.target === fields.reviewer)) leaveField();
    else if (!isShortcut(event)) return;
    else {
      // A key that is held down must not mark one reply after another.
      if (!event.repeat) keys[event.key]?.();
      // Nor may words that are typed at no field, until the typing stops.
      if (event.key.length === 1 && !isTyping() && (isNew() || !keys[event.key])) seenAt = performance.now() + SEEN_MS;
      showControls();
      if (!keys[event.key]) return;
    }
    event.preventDefault();
  });
  for (const field of [fields.marks, fields.note]) {
    field.addEventListener("focus", () => (turn += 1));
    field.addEventListener("input", () => localStorage.setItem(draftKey(shown), JSON.stringify(typed())));
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    give(null);
  });
  for (const [node, key] of [[fields.right, "r"], [fields.wrong, "w"], [fields.undo, "u"], [byId("back"), "ArrowLeft"], [byId("skip"), "ArrowRight"]]) {
    node.addEventListener("click", keys[key]);
  }
  fields.reviewer.value = localStorage.getItem("reviewer") ?? "";
  fields.reviewer.addEventListener("input", () => {
    localStorage.setItem("reviewer", fields.reviewer.value);
    if (shown) draw(shown);
  });

  return {
    extend: () => queue && !queue.early && Promise.all([renewQueue(), renewShown()]),
    async follow() {
      const { place: wanted, state } = readAddress();
      if (mode && wanted !== mode) say("");
      if (wanted !== mode) [mode, queue, saved] = [wanted, null, []];
      [shown, passed] = [null, null];
      turn += 1;
      panes.replaceChildren();
      await whileBusy(async () => {
        view.dimensions ??= (await ask("outline")).dimensions;
        if (state.has("reply")) return goTo({ problem: state.get("problem"), ref: state.get("reply") }, null);
        const first = await fetchQueue({ early: 1 });
        if (readAddress().place !== wanted) return;
        queue = first;
        if (!queue.early || queue.items.length) await goTo(queue.items[0], "replaceState");
      });
      if (!queue || queue.early) renewQueue().then(() => shown || busy || draw(null));
    },
  };
}
