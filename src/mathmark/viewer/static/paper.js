"use strict";

const UNASKED = ["cover", "layout", "unknown", "heading"];
const FOR_MARKERS = ["solution", "answer", "rubric"];
const OWNED = ["part", "subpart", "text", "option", ...FOR_MARKERS];
let paper;
// The numbers of the chosen blocks, and how many characters into the first one the last click fell.
let chosen = [];
let caret = 0;
let sending = Promise.resolve();

// One at a time, so that each edit is made to the reading that the last one left.
function send(edit) {
  const sent = sending.then(async () => {
    const body = JSON.stringify({ version: paper.version, blocks: chosen, ...edit });
    const answer = await ask("edit", {}, { method: "POST", headers: { "content-type": "application/json" }, body });
    showTrouble(null);
    if (!answer.exists) show(answer);
    return answer;
  });
  sending = sent.catch(() => {});
  return sent;
}

function choose(numbers) {
  chosen = numbers.filter((number) => paper.blocks[number]);
  for (const node of document.querySelectorAll(".block")) setCurrent(node, chosen.includes(Number(node.dataset.number)));
  byId("recasting").disabled = !chosen.length;
  const first = paper.blocks[chosen[0]];
  const above = Object.entries(paper.items).filter(([number]) => number < chosen[0]);
  byId("owner").replaceChildren(new Option("of …", ""), ...above.map(([number, { name }]) => new Option(`of ${name}`, number)));
  byId("owner").disabled = !OWNED.includes(first?.kind);
  byId("owner").value = first?.owner ?? "";
}

function marksField(number, { name, marks }) {
  const input = Object.assign(element("input"), { id: `marks-${number}`, type: "number", min: 0, step: "any", value: marks ?? "", ariaLabel: `Marks of ${name}` });
  input.addEventListener("change", () => input.reportValidity() && send({ action: "remark", blocks: [number], marks: Number(input.value) }));
  return element("label", "about", input, " marks");
}

function sourceOf(block, number) {
  const [item, doubts] = [paper.items[number], paper.doubts.filter((doubt) => doubt.block === number)];
  if (!(item || doubts.length || `${block.label}${block.text}`.trim())) return null;
  const [isDropped, isHidden] = [UNASKED.includes(block.kind), FOR_MARKERS.includes(block.kind)];
  const owner = paper.items[block.owner]?.name;
  const role = item ? `${block.kind} ${item.name}` : isDropped ? "not asked" : isHidden && owner ? `${block.kind} ${owner}` : block.kind;
  // One character for another, so that a click's place is also the server's.
  const text = element("span", "", block.text.replace(/[\ue000-\ue002]/g, "▁"));
  const node = element(
    "div",
    `block ${isDropped ? "dropped" : isHidden ? "for-markers" : ""} ${doubts.length ? "doubted" : ""}`,
    element("div", "about", element("span", `badge ${item ? "correct" : ""}`, role), ` ${block.file} line ${block.line}`),
    element("div", "source", block.label, text, block.blanks.length > 0 && ` [${block.blanks.join("; ")}]`),
    item && marksField(number, item),
    ...doubts.map(({ reason }) => element("div", "fault", `Doubt: ${reason}`)),
  );
  Object.assign(node, { tabIndex: 0, id: `block-${number}` }).dataset.number = number;
  const take = (event) => {
    const { focusNode, focusOffset } = getSelection();
    caret = focusNode === text.firstChild ? [...block.text.slice(0, focusOffset)].length : 0;
    const ends = event.shiftKey ? [...chosen, number] : [number];
    choose([...paper.blocks.keys()].slice(Math.min(...ends), Math.max(...ends) + 1));
    if (event.shiftKey) getSelection().removeAllRanges();
  };
  node.addEventListener("click", take);
  node.addEventListener("keydown", (event) => event.key === "Enter" && event.target === node && take(event));
  return node;
}

function promptOf({ name, problem }) {
  if (!name) return [];
  const marks = problem?.marks ?? problem?.bonus_marks;
  const facts = [`Question ${name}`, marks !== undefined && amount(marks, "mark", "marks"), problem?.bonus_marks !== undefined && "bonus", problem?.choice_group];
  const body = problem ? problemText({}, { ...problem, pictures: paper.pictures }) : [element("p", "warning", "It is set aside: see the notes above.")];
  return [element("div", "prompt", element("h3", "", facts.filter(Boolean).join(" · ")), ...body)];
}

function doubtLink({ block, file, line, reason }) {
  const go = () => {
    choose([block]);
    byId(`block-${block}`).scrollIntoView({ block: "center" });
  };
  const place = `${file} line ${line}`.trim();
  return element("li", "", block === null ? place : button("link", go, place), `: ${reason}`);
}

function show(given) {
  paper = given;
  document.title = byId("title").textContent = paper.paper;
  const counts = [amount(paper.prompts.length, "prompt", "prompts"), amount(paper.doubts.length, "doubt", "doubts")];
  byId("subtitle").textContent = `${counts.join(", ")}. ${paper.total ?? ""}`;
  const notes = paper.notes.map(([note, names]) => element("li", "", names.length ? `Question ${names.join(", ")}: ${note}` : spoken(note)));
  byId("doubts").replaceChildren(
    element("ul", "", ...paper.doubts.map(doubtLink)),
    notes.length ? folded(amount(notes.length, "note", "notes"), element("ul", "", ...notes)) : "",
  );
  const [blocks, prompts] = [paper.blocks.map(sourceOf), [{ start: 0 }, ...paper.prompts]];
  const rows = prompts.map((prompt, place) => {
    const own = blocks.slice(prompt.start, prompts[place + 1]?.start).filter(Boolean);
    return own.length || prompt.name ? element("div", "row", element("div", "", ...own), element("div", "", ...promptOf(prompt))) : "";
  });
  // Formulas are drawn before the next frame, so the block in hand can be kept where it was on the screen.
  const top = () => byId(`block-${chosen[0]}`)?.getBoundingClientRect().top;
  const [before, focused] = [top(), document.activeElement.id];
  byId("rows").replaceChildren(...rows);
  for (const solution of document.querySelectorAll(".prompt > details")) solution.open = true;
  if (focused) byId(focused)?.focus({ preventScroll: true });
  queueMicrotask(() => scrollBy(0, top() - before || 0));
  byId("undo").disabled = !paper.can_undo;
  byId("name").value ||= paper.suggested;
  const left = paper.doubts.length ? ", as it stands, without stopping at the doubts" : "";
  byId("receipt").textContent = paper.saved ? `Saved ${paper.saved}. Give it to --dataset to run it${left}.` : paper.is_saved ? "" : "Not saved yet.";
  choose(chosen);
}

for (const each of document.querySelectorAll("#recasting [value]")) each.addEventListener("click", () => send({ action: "recast", kind: each.value }));
byId("owner").addEventListener("change", ({ target }) => send({ action: "recast", kind: paper.blocks[chosen[0]].kind, of: target.value || null }));
byId("undo").addEventListener("click", () => send({ action: "undo" }));
byId("cut").addEventListener("click", async () => {
  await send({ action: "cut", at: caret });
  caret = 0;
  choose([chosen[0] + 1]);
});
byId("saving").addEventListener("submit", async (event) => {
  event.preventDefault();
  const save = { action: "save", name: byId("name").value.trim() };
  const { exists } = await send(save);
  if (exists && confirm(`${exists} holds another reading. Replace it?`)) await send({ ...save, overwrite: true });
});
ask("paper").then(show);
loadScript("mathjax.js").then(startTypesetter);
