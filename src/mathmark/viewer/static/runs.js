"use strict";

const RUNS_A_PAGE = 25;

const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
const runAddress = (runs, place = "") => withToken("", { run: runs }) + place;

function costText({ cost, spent }) {
  if (cost === null) return "cost unknown";
  return spent === null || dollars(spent) === dollars(cost) ? `cost ${dollars(cost)}` : `cost ${dollars(cost)}, of which ${dollars(spent)} spent in this run`;
}

// A run's status, and once `figures` have come, its progress and cost.
function runState(run, figures) {
  const isPartway = figures && run.status !== "complete" && run.expected;
  const bar = isPartway && Object.assign(element("progress"), { max: run.expected, value: figures.replies });
  const replies = isPartway ? `${figures.replies.toLocaleString("en")} of ${amount(run.expected, "reply", "replies")} graded` : figures && amount(figures.replies, "reply", "replies");
  const started = new Date(run.started).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const facts = [replies, figures && (figures.replies > 0 || figures.cost !== null) && costText(figures), run.kind, started, run.name && run.id];
  const resume = run.canResume && element("span", "about", element("code", "", `mathmark resume ${run.id}`), " continues it.");
  return element("div", "run-state", element("span", `badge ${run.status}`, spoken(run.status)), bar, element("span", "about", facts.filter(Boolean).join(" · ")), resume);
}

function runFigures(run, { entries, caveat, warnings }) {
  const hasMarks = entries.some((entry) => entry.mark);
  const rows = entries.map((entry) =>
    element(
      "tr",
      "",
      element("td", "name", entry.model),
      element("td", "name", entry.dataset),
      hasMarks && element("td", "number strong", entry.mark ?? "–"),
      element("td", "number strong", entry.accuracy || "–", " ", entry.interval && element("span", "interval", `(${entry.interval})`)),
      element("td", "number", `${entry.correct.toLocaleString("en")} / ${entry.graded.toLocaleString("en")}`, entry.call_failed > 0 && element("div", "about", amount(entry.call_failed, "failed call", "failed calls")), entry.unsure > 0 && element("div", "about", `${entry.unsure.toLocaleString("en")} unsure`)),
    ),
  );
  const headings = [["name", "Model"], ["name", "Data set"], ...(hasMarks ? [["number", "Mark"]] : []), ["number", "Accuracy (95% interval)"], ["number", "Correct"]];
  const warned = warnings > 0 && link(`${amount(warnings, "warning", "warnings")} about the input`, runAddress(run.id, "#input-warnings"));
  const head = element("thead", "", element("tr", "", ...headings.map(([kind, text]) => element("th", kind, text))));
  return [rows.length > 0 && element("div", "scroll", element("table", "", head, element("tbody", "", ...rows))), caveat && element("p", "note", caveat), warned];
}

function runItem(run) {
  const tick = Object.assign(element("input"), { type: "checkbox", value: run.id, ariaLabel: `Choose ${run.name ?? run.id}` });
  const places = ["Replies", "Review", "Results"].map((name) => link(name, runAddress(run.id, `#${name.toLowerCase()}`)));
  const name = Object.assign(element("a", "", run.name ?? run.id), { href: runAddress(run.id, run.kind === "probe" ? "#results" : "") });
  return element("li", "run", element("h2", "", tick, name, element("span", "actions", ...places)), element("div", "run-body", runState(run)));
}

// Calls `show` with each run, and its figures, that has changed since the last call.
function runWatcher(show) {
  const seen = new Map();
  return async (runs) => {
    for (const run of runs) {
      if (seen.get(run.id) === run.stamp + run.status) continue;
      show(run, await ask("figures", { run: run.id }));
      seen.set(run.id, run.stamp + run.status);
    }
  };
}

function startRunList() {
  const [list, items] = [byId("run-list"), new Map()];
  let size = RUNS_A_PAGE;
  const showChanged = runWatcher((run, figures) => {
    const note = run.note && element("p", "note", run.note);
    items.get(run.id).lastChild.replaceWith(element("div", "run-body", runState(run, figures), ...runFigures(run, figures), note));
  });
  async function look() {
    const { runs, total, home } = await ask("runs", { size });
    byId("subtitle").textContent = total ? `${amount(total, "run", "runs")} in ${home}` : `There are no runs in ${home} yet. One that starts will show here.`;
    for (const run of runs) if (!items.has(run.id)) items.set(run.id, runItem(run));
    const wanted = runs.map((run) => items.get(run.id));
    if (wanted.length !== list.children.length || wanted.some((item, place) => item !== list.children[place])) list.replaceChildren(...wanted);
    byId("more-runs").hidden = runs.length === total;
    byId("together").hidden = total < 2;
    list.classList.toggle("alone", total < 2);
    await showChanged(runs);
  }
  const ticked = () => [...list.querySelectorAll("input:checked")].map((tick) => tick.value);
  list.addEventListener("change", () => (byId("together").disabled = ticked().length < 2));
  byId("together").addEventListener("click", () => location.assign(runAddress(ticked(), "#results")));
  byId("more-runs").addEventListener("click", () => {
    size += RUNS_A_PAGE;
    look();
  });
  byId("runs").hidden = false;
  keepLooking(look);
}
