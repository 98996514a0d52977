// Questions and replies only ever go into the page as textContent, so they stay text.
const find = (selector) => document.querySelector(selector);
let asking = new AbortController();

async function call(route, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if (find("#key").value) headers.Authorization = `Bearer ${find("#key").value}`;
  const response = await fetch(route, { ...options, headers });
  if (response.status === 401) find("#keyed").hidden = false;
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

async function loadModels() {
  try {
    const { data } = await (await call("v1/models")).json();
    if (!find("#model").length) find("#model").append(...data.map(({ id }) => new Option(id, id)));
    find("#problem").textContent = "";
    return true;
  } catch (error) {
    find("#problem").textContent = error.message;
    return false;
  }
}

async function* chunks(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    for (const event of events) if (event.startsWith("data: {")) yield JSON.parse(event.slice(6));
  }
}

async function answer(pane, request, signal) {
  const [reasoning, content, note] = pane.querySelectorAll("p");
  reasoning.textContent = content.textContent = "";
  note.textContent = "Working…";
  note.classList.remove("error");
  let cut = false;
  try {
    const body = JSON.stringify({ ...request, stream: true, stream_options: { include_usage: true } });
    for await (const chunk of chunks(await call("v1/chat/completions", { method: "POST", body, signal }))) {
      if (chunk.error) throw new Error(chunk.error.message);
      const [choice] = chunk.choices;
      reasoning.textContent += choice?.delta.reasoning_content ?? "";
      content.textContent += choice?.delta.content ?? "";
      cut ||= choice?.finish_reason === "length";
      if (chunk.fairray) showTrace(chunk.fairray);
      if (chunk.usage) note.textContent = `${chunk.usage.completion_tokens} tokens${cut ? ", cut off" : ""}`;
    }
  } catch (error) {
    if (signal.aborted) return;
    note.textContent = error.message;
    note.classList.add("error");
  }
}

function showTrace({ strategy, choices: [{ instruction, drafts, agreed }] }) {
  const rows = [["Strategy", strategy]];
  if (instruction) rows.push(["Added to the question", instruction]);
  rows.push(...drafts.map((draft, index) => [index ? `Revision ${index}` : "First reply", draft]));
  if (drafts.length > 1) rows.push(["The last two agree", agreed === null ? "Can't tell" : agreed ? "Yes" : "No"]);
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  find("#trace dl").replaceChildren(...rows.flatMap(([name, text]) => [element("dt", name), element("dd", text)]));
  find("#trace").hidden = false;
}

find("#ask").addEventListener("submit", async (event) => {
  event.preventDefault();
  asking.abort();
  const { signal } = (asking = new AbortController());
  if (!(await loadModels())) return;
  find("#trace").hidden = true;
  // One seed for both, so that chance is not taken for an effect.
  const seed = Math.floor(Math.random() * 2 ** 31);
  const request = { model: find("#model").value, seed, messages: [{ role: "user", content: find("#question").value }] };
  answer(find("#base"), { ...request, fairray: { base: true } }, signal);
  answer(find("#debiased"), { ...request, fairray: { trace: true } }, signal);
});
find("#key").addEventListener("change", loadModels);
loadModels();
