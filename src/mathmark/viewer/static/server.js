"use strict";

const POLL_MS = 2000;
const pageQuery = new URLSearchParams(location.search);
const openRuns = pageQuery.getAll("run");
// For bookmarks that hold an earlier token: see guards.py.
localStorage.setItem("token", pageQuery.get("token"));
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

function withToken(path, parameters = {}) {
  const query = new URLSearchParams({ token: pageQuery.get("token") });
  for (const [name, values] of Object.entries(parameters)) for (const value of [values].flat()) query.append(name, value);
  return `${path}?${query}`;
}

async function ask(name, parameters, options) {
  const response = await fetch(withToken(`api/${name}`, { run: openRuns, ...parameters }), options).catch(() => {
    throw new Error("The viewer does not answer. Start `mathmark view` again, and open the address that it prints.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type")?.includes("json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

function showTrouble(error) {
  byId("trouble").textContent = error?.message ?? "";
  byId("trouble").hidden = !error;
}
addEventListener("unhandledrejection", ({ reason }) => showTrouble(reason));

function loadScript(name) {
  return new Promise((onload, fail) => {
    const onerror = () => fail(new Error(`The viewer did not send ${name}. Reload the page.`));
    document.head.append(Object.assign(element("script"), { src: withToken(`static/${name}`), onload, onerror }));
  });
}

// Waits several times as long as the last look took, so that watching a run leaves it most of the machine.
async function keepLooking(look) {
  for (let failed = false; ; ) {
    const began = performance.now();
    try {
      if (!document.hidden) await look();
      if (failed) showTrouble(null);
      failed = false;
    } catch (error) {
      failed = true;
      showTrouble(error);
    }
    await pause(Math.max(POLL_MS, 4 * (performance.now() - began)));
  }
}

const serverStore = {
  outline: () => ask("outline"),
  page: (filters, start, size) => ask("page", { ...filters, start, size }),
  count: (filters) => ask("count", filters),
  problem: (filters, problem) => ask("problem", { ...filters, problem }),
  whole: (problem, replies) => ask("whole", { problem: keyOf(problem), ref: replies.map((reply) => reply.ref) }),
  actions: (problem, reply) => (reply.outcome === "call_failed" ? [] : [link("Review", addressOf("review", { problem: keyOf(problem), reply: reply.ref }))]),
};

const link = (text, href) => Object.assign(element("a", "link", text), { href });
