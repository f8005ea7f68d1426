"use strict";

// The reply browser. All that it shows follows from the address, and all that it knows comes from a store:
//   outline()                   the menus' values
//   page(filters, start, size)  the problems with a matching reply; their replies may lack their text
//                               and each has `scores`: a model's name, its right replies, those graded and its points
//   count(filters)              how many problems and replies match
//   problem(filters, key)       one problem, matching or not
//   whole(problem, replies)     the problem with just these replies, in full, and its `pictures`
//   actions(problem, reply)     optional: more for a card's header

const PROBLEMS_A_PAGE = 20;
const SNIPPET_LENGTH = 160;
const MOST_WORDS = 30;
const MOST_HITS = 500;

const keyOf = (problem) => `${problem.dataset}/${problem.id}`;

function byModel(replies) {
  const groups = new Map();
  for (const reply of replies) groups.get(reply.model)?.push(reply) ?? groups.set(reply.model, [reply]);
  return [...groups.values()];
}

function parseSearch(text) {
  const [, what, number] = text.toLowerCase().match(/^\s*(row|problem)\s*#?\s*(\d[\d,]{0,11})\s*$/) ?? [];
  if (what) return { [what === "row" ? "row" : "number"]: number.replaceAll(",", ""), word: [] };
  const words = [...text.toLowerCase().matchAll(/["“]([^"”]+)["”]|\S+/g)].map(([word, phrase]) => phrase ?? word);
  return { word: words.slice(0, MOST_WORDS) };
}

// Call this before formulas are drawn, while each still holds its source. A formula with a hit is marked whole.
function markHits(within, words) {
  if (!words.length) return;
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "gi");
  for (const block of within.querySelectorAll(".prose, .snippet")) {
    const hits = [...block.textContent.matchAll(pattern)].slice(0, MOST_HITS).map((hit) => [hit.index, hit.index + hit[0].length]);
    const [walker, nodes] = [document.createTreeWalker(block, NodeFilter.SHOW_TEXT), []];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    let start = 0;
    for (const node of nodes) {
      const own = hits.filter(([from, to]) => to > start && from < start + node.length).map((hit) => hit.map((place) => place - start));
      start += node.length;
      if (!own.length) continue;
      if (node.parentNode.matches(".maths")) node.parentNode.classList.add("hit");
      else node.replaceWith(...highlighted(node.data, 0, node.length, own, "hit"));
    }
  }
}

// The browser's last address lasts as long as the tab, so that a reload in another section keeps the reader's place.
function rememberedAddress(address) {
  const name = `replies ${location.pathname}${location.search}`;
  try {
    if (address) sessionStorage.setItem(name, address);
    address ??= sessionStorage.getItem(name);
  } catch {
    // A page in a sandboxed frame has no storage.
  }
  address ??= "#replies";
  for (const link of document.querySelectorAll("nav a[href^='#replies']")) link.href = address;
  return address;
}
const firstAddress = rememberedAddress();

function fillMenus(menus, fields) {
  for (const [name, offered] of Object.entries(menus)) {
    const isTerm = name === "outcome" || name === "error";
    const inOrder = name === "outcome" || name === "model";
    const values = inOrder ? offered : offered.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }));
    fields[name].length = 1;
    for (const value of values) fields[name].add(new Option(isTerm ? spoken(value) : value, value));
    fields[name].parentElement.hidden = values.length < (isTerm ? 1 : 2);
  }
  fields.disagree.parentElement.hidden = menus.model.length < 2;
}

function showFilters(form, state) {
  for (const field of form.querySelectorAll("[name]")) {
    const value = state.get(field.name) ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else if (field.options) {
      // A link can ask for what these replies lack, and the menu must then say why nothing matches.
      if (![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
      field.value = value;
      field.classList.toggle("set", value !== "");
    } else if (field.value !== value) field.value = value;
    if (value) field.parentElement.hidden = false;
    else if (field.matches(".linked *")) field.parentElement.hidden = true;
  }
}

function snippet(question) {
  const end = pastMarkup(question, SNIPPET_LENGTH);
  return element("div", "snippet", ...typeset(question.slice(0, end), { compact: true }), end < question.length && "…");
}

function listItem(view, problem, open) {
  const groups = new Map(byModel(problem.replies).map((replies) => [replies[0].model, replies]));
  const tallies = [...groups].map(([model, replies]) => {
    const [, right, graded] = problem.scores.find(([name]) => name === model) ?? [];
    const outcome = !graded ? replies[0].outcome : right === graded ? "correct" : right ? "" : "wrong";
    const badge = element("span", `badge ${outcome}`, graded > 1 ? `${right}/${graded}` : sign(outcome));
    badge.title = `${model}: ${graded ? `${right} right of ${graded} graded` : spoken(outcome)}`;
    return badge;
  });
  const heading = about(problem, view.menus.dataset.length > 1 && problem.dataset);
  const item = button("", () => open(problem), heading, snippet(problem.question ?? ""), element("div", "tallies", ...tallies));
  item.dataset.key = keyOf(problem);
  return element("li", "", item);
}

// For each model: the reply that the address names, else its first that matches, else its first.
function shownReplies(problem, refs) {
  return byModel(problem.replies).map(
    (own) => own.find((reply) => refs.includes(reply.ref)) ?? own.find((reply) => reply.matches) ?? own[0],
  );
}

function problemView(view, problem, whole, choose) {
  const groups = byModel(problem.replies);
  const someMatch = (own) => own.some((reply) => reply.matches);
  const allMatch = problem.replies.every((reply) => reply.matches);
  const cards = whole.replies.map((reply) => {
    const own = groups.find(([first]) => first.model === reply.model);
    const card = replyCard(view, whole, reply, own.length > 1 && replyTabs(own, reply, choose, allMatch));
    card.classList.toggle("matching", someMatch(own) && !groups.every(someMatch));
    return card;
  });
  return [about(whole, whole.dataset, `id ${whole.id}`), ...problemText(view, whole), element("div", "cards", ...cards)];
}

async function startBrowser(store) {
  const [form, pane, list] = [byId("filters"), byId("problem"), byId("problems")];
  const view = { actions: store.actions };
  const names = [...form.querySelectorAll("[name]")].map((field) => field.name);
  let { state } = readAddress(firstAddress);
  let [listing, current, turn, typing, outlined] = [{}, null, 0, null, null];
  // The address that typing made last. More typing replaces it, and no other, in the history.
  let typed = null;
  // The moves by ← and →, each with the address that it left, so that the opposite key returns there.
  const trail = [];

  const pageNumber = () => Math.max(1, Number.parseInt(state.get("page")) || 1);
  function filters() {
    const set = names.filter((name) => state.get(name) && name !== "search" && name !== "plain");
    return { ...Object.fromEntries(set.map((name) => [name, state.get(name)])), ...parseSearch(state.get("search") ?? "") };
  }

  function go(changes, { replace = false } = {}) {
    if (readAddress().place !== "replies") history.replaceState(null, "", addressOf("replies", state));
    state = new URLSearchParams(state);
    typed = null;
    for (const [name, values] of Object.entries(changes)) {
      state.delete(name);
      for (const value of [values].flat()) if (value) state.append(name, value);
    }
    history[replace ? "replaceState" : "pushState"](null, "", addressOf("replies", state));
    return show();
  }
  const fromTheTop = { page: null, problem: null, reply: null };
  const open = (problem, more) => go({ problem: keyOf(problem), reply: null, ...more });
  const turnTo = (number) => go({ ...fromTheTop, page: number > 1 && number });

  function showCount(key, wanted) {
    byId("matches").textContent = "Counting…";
    store.count(wanted).then(({ replies, problems }) => {
      if (listing.key !== key) return;
      byId("matches").textContent = `${amount(replies, "reply", "replies")} to ${amount(problems, "problem", "problems")}`;
      byId("page").textContent = `${pageNumber()} of ${Math.max(1, Math.ceil(problems / PROBLEMS_A_PAGE)).toLocaleString("en")}`;
    });
  }

  function showList() {
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...listing.problems.map((problem) => listItem(view, problem, open)));
    markHits(list, filters().word);
    if (hadFocus) list.querySelector("button")?.focus({ preventScroll: true });
    byId("page").textContent = pageNumber();
    byId("earlier").disabled = pageNumber() === 1;
    byId("later").disabled = !listing.more;
  }

  function markInList() {
    for (const item of list.querySelectorAll("button")) {
      const isCurrent = Boolean(current) && item.dataset.key === keyOf(current);
      setCurrent(item, isCurrent);
      if (!isCurrent) continue;
      if (list.contains(document.activeElement)) item.focus({ preventScroll: true });
      list.scrollTop = Math.min(item.offsetTop, Math.max(list.scrollTop, item.offsetTop + item.offsetHeight - list.clientHeight));
    }
  }

  // An answer that a later call has overtaken is dropped.
  async function show() {
    const [mine, wanted, key] = [++turn, filters(), JSON.stringify([filters(), pageNumber()])];
    showFilters(form, state);
    byId("clear").hidden = !names.some((name) => name !== "plain" && state.get(name));
    rememberedAddress(addressOf("replies", state));
    pane.ariaBusy = true;
    if (listing.key !== key) {
      const [found] = await Promise.all([store.page(wanted, (pageNumber() - 1) * PROBLEMS_A_PAGE, PROBLEMS_A_PAGE), outlined]);
      if (mine !== turn) return;
      listing = { ...found, key };
      showList();
    }
    const asked = state.get("problem");
    const problem = asked ? (listing.problems.find((each) => keyOf(each) === asked) ?? (await store.problem(wanted, asked))) : listing.problems[0];
    const whole = problem && (await store.whole(problem, shownReplies(problem, state.getAll("reply"))));
    if (mine !== turn) return;
    const isAnother = !problem || !current || keyOf(problem) !== keyOf(current);
    const focused = [...pane.querySelectorAll(".tabs")].findIndex((tabs) => tabs.contains(document.activeElement));
    current = problem;
    view.plain = state.has("plain");
    pane.classList.toggle("plain", view.plain);
    const none = byId("clear").hidden && pageNumber() === 1 ? "No reply has been graded yet." : "No reply matches these filters.";
    const absent = asked ? "This problem is not among these replies." : none;
    pane.replaceChildren(...(whole ? problemView(view, problem, whole, choose) : [absent]));
    markHits(pane, wanted.word);
    pane.querySelectorAll(".tabs [aria-pressed=true]")[focused]?.focus();
    if (isAnother) pane.scrollTop = 0;
    pane.ariaBusy = false;
    markInList();
    if (!listing.counted) showCount(key, wanted);
    listing.counted = true;
  }

  function choose(...replies) {
    const refs = shownReplies(current, state.getAll("reply")).map((old) => (replies.find((reply) => reply.model === old.model) ?? old).ref);
    return go({ problem: keyOf(current), reply: refs }, { replace: true });
  }

  async function stepProblem(step) {
    const place = listing.problems.findIndex((each) => keyOf(each) === (state.get("problem") ?? keyOf(listing.problems[0]))) + step;
    if (listing.problems[place]) return open(listing.problems[place]);
    if (step > 0) return listing.more && turnTo(pageNumber() + 1);
    if (pageNumber() === 1) return;
    await turnTo(pageNumber() - 1);
    if (listing.problems.length) go({ problem: keyOf(listing.problems.at(-1)) }, { replace: true });
  }

  // Every card turns together, and after the last sample comes the next problem.
  async function stepSample(step) {
    const [from, last] = [state, trail.at(-1)];
    if (last?.step === -step && last.to === state) {
      state = trail.pop().from;
      history.replaceState(null, "", addressOf("replies", state));
      return show();
    }
    const groups = current ? byModel(current.replies) : [];
    const next = groups.map((own) => own[own.indexOf(shownReplies({ replies: own }, state.getAll("reply"))[0]) + step]).filter(Boolean);
    await (next.length ? choose(...next) : stepProblem(step));
    if (state === from) return;
    if (!next.length && step < 0 && current) await choose(...byModel(current.replies).map((own) => own.at(-1)));
    trail.push({ from, step, to: state });
  }

  const keys = {
    ArrowDown: () => stepProblem(1),
    ArrowUp: () => stepProblem(-1),
    ArrowRight: () => stepSample(1),
    ArrowLeft: () => stepSample(-1),
    f: () => jumpToFault(pane),
    "/": () => form.elements.search.focus(),
  };
  let moving;
  addEventListener("keydown", (event) => {
    const { top, bottom } = byId("replies").getBoundingClientRect();
    const isInView = (top < innerHeight / 2 && bottom > innerHeight / 2) || byId("replies").contains(event.target);
    // After a click in the reading pane, up and down scroll it. A wide formula that has the focus takes left and right.
    const scrolls = /Up|Down/.test(event.key) ? event.target === pane && pane.scrollHeight > pane.clientHeight : /Left|Right/.test(event.key) && event.target.matches(".wide");
    if (!keys[event.key] || !isShortcut(event) || !isInView || byId("replies").hidden || scrolls || !listing.problems) return;
    event.preventDefault();
    // A move starts where the last one ended, however slow the store is.
    if (!event.repeat || pane.ariaBusy !== "true") moving = Promise.allSettled([moving]).then(keys[event.key]);
  });

  function searchFor(search) {
    go({ search, ...fromTheTop }, { replace: typed === location.hash });
    typed = location.hash;
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    const search = form.elements.search.value;
    const value = target.type === "checkbox" ? target.checked && "1" : target.value;
    if (target.name === "plain") go({ plain: value }, { replace: true });
    else if (target.name !== "search") go({ search, [target.name]: value, ...fromTheTop });
    else typing = setTimeout(searchFor, 250, search);
  });
  byId("clear").addEventListener("click", () => go({ ...Object.fromEntries(names.map((name) => [name, null])), plain: state.get("plain"), ...fromTheTop }));
  byId("earlier").addEventListener("click", () => turnTo(pageNumber() - 1));
  byId("later").addEventListener("click", () => turnTo(pageNumber() + 1));

  async function follow() {
    const address = readAddress();
    if (address.place === "replies" || !address.place) state = address.state;
    typed = null;
    await show();
    const isBelowList = pane.getBoundingClientRect().top >= list.getBoundingClientRect().bottom;
    if (readAddress().place === "replies" && state.has("problem") && isBelowList) pane.scrollIntoView();
  }

  function showOutline(outline) {
    Object.assign(view, outline);
    fillMenus(view.menus, form.elements);
    showFilters(form, state);
    byId("order").textContent = view.menus.model.length > 1 ? `Badges, in order: ${view.menus.model.join(", ")}` : "";
  }

  function reload() {
    outlined = store.outline().then(showOutline);
    listing.key = null;
    return follow();
  }

  // A link to another section leaves the browser as it is.
  addEventListener("hashchange", () => ["replies", ""].includes(readAddress().place) && follow());
  await reload();
  return { reload };
}
