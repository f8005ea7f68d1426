"use strict";

// The reply browser's store over the replies that lie in the page. viewer/filters.py filters alike, in SQL.
function embeddedStore(data) {
  const label = (name) => (reply, problem) => [(reply.labels ?? problem.labels)[name]];
  const valuesOf = {
    dataset: (_, problem) => [problem.dataset],
    model: (reply) => [reply.model],
    subject: label("subject"),
    level: label("level"),
    length_level: label("length_level"),
    outcome: (reply) => reply.states,
    error: (reply) => [...(reply.errors ?? []), ...(reply.faults ?? [])],
  };

  // The problem, with `matches` on each of its replies.
  function tested(problem, filters) {
    const wordsLeft = (words, ids, texts) => {
      const text = words.length ? texts.join("\n").toLowerCase() : "";
      return words.filter((word) => !text.includes(word) && !ids.some((id) => id?.toLowerCase() === word));
    };
    const unfound = wordsLeft(filters.word, [problem.id, problem.source_id], [problem.stem, problem.question, problem.reference]);
    const meanOf = (model) => problem.scores.filter(([name]) => name === model).map(([, , graded, points]) => points / graded)[0];
    const fits =
      (!filters.number || problem.row === Number(filters.number)) &&
      (!filters.disagree || problem.disagree) &&
      (!filters.beats || meanOf(filters.model) > meanOf(filters.beats)) &&
      (!filters.trails || meanOf(filters.model) < meanOf(filters.trails));
    const menus = Object.keys(valuesOf).filter((name) => filters[name]);
    for (const reply of problem.replies) {
      reply.matches =
        Boolean(fits) &&
        (reply.counts || !filters.counted) &&
        (!reply.attempt || !filters.first) &&
        (!filters.row || (reply.row ?? problem.row) === Number(filters.row)) &&
        menus.every((name) => valuesOf[name](reply, problem).includes(filters[name])) &&
        !(unfound.length && wordsLeft(unfound, [reply.ref.split("/")[1]], [reply.pieces.map((piece) => piece.text).join("")]).length);
    }
    return problem;
  }

  let last = {};
  function matching(filters) {
    const key = JSON.stringify(filters);
    if (last.key !== key) last = { key, found: data.problems.filter((problem) => tested(problem, filters).replies.some((reply) => reply.matches)) };
    return last.found;
  }

  const offered = (values) => [...new Set(data.problems.flatMap((problem) => problem.replies.flatMap((reply) => values(reply, problem))))];
  return {
    async outline() {
      const menus = Object.fromEntries(Object.entries(valuesOf).map(([name, values]) => [name, offered(values)]));
      const outcome = data.states.filter((state) => menus.outcome.includes(state));
      return { menus: { ...menus, model: data.entries, outcome }, dimensions: data.dimensions };
    },
    async page(filters, start, size) {
      return { problems: matching(filters).slice(start, start + size), more: matching(filters).length > start + size };
    },
    async count(filters) {
      const replies = matching(filters).reduce((sum, problem) => sum + problem.replies.filter((reply) => reply.matches).length, 0);
      return { problems: matching(filters).length, replies };
    },
    problem: async (_, key) => data.problems.find((problem) => keyOf(problem) === key),
    whole: async (problem, replies) => ({ ...problem, replies, pictures: data.pictures }),
  };
}
