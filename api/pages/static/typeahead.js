// Suggestions for any input with data-suggest, as an ARIA combobox. Inside a .picker, each choice becomes a chip.

const list = Object.assign(document.createElement("ul"), { id: "suggestions", className: "suggestions", role: "listbox" });
let asking = null;

const suggesting = (event) => event.target.matches?.("input[data-suggest]");
const selected = () => list.querySelector('[aria-selected="true"]');

function close(input) {
  asking?.abort();
  list.remove();
  list.replaceChildren();
  input.ariaExpanded = "false";
  input.removeAttribute("aria-activedescendant");
}

// 202 says that the index is still being built.
async function fetchSuggestions(address, signal) {
  const response = await fetch(address, { signal });
  if (response.status !== 202) return response.ok ? response.json() : [];
  await new Promise((resume) => setTimeout(resume, 300));
  return fetchSuggestions(address, signal);
}

async function suggest(input) {
  close(input);
  asking = new AbortController();
  const address = `${input.dataset.suggest}?${new URLSearchParams({ q: input.value })}`;
  const found = await fetchSuggestions(address, asking.signal).catch(() => []);
  const taken = [...(input.closest(".picker")?.querySelectorAll("[type=hidden]") ?? [])].map((chip) => chip.value);
  const options = found.filter(({ text }) => !taken.includes(text)).map(option);
  if (!options.length || document.activeElement !== input) return;
  list.replaceChildren(...options);
  input.closest(".field").append(list);
  input.ariaExpanded = "true";
}

function option({ text, hint }, place) {
  const item = Object.assign(document.createElement("li"), { id: `suggestion-${place}`, role: "option" });
  item.dataset.text = text;
  item.append(text, Object.assign(document.createElement("small"), { textContent: hint }));
  return item;
}

function move(input, step) {
  const options = [...list.children];
  const from = selected() ? options.indexOf(selected()) : Math.min(-step, 0);
  const next = options.at((from + step) % options.length);
  for (const each of options) each.ariaSelected = String(each === next);
  input.setAttribute("aria-activedescendant", next.id);
}

function choose(input, text) {
  const picker = input.closest(".picker");
  input.value = picker ? "" : text;
  close(input);
  if (!picker) return;
  const chip = picker.querySelector("template").content.firstElementChild.cloneNode(true);
  chip.querySelector("span").textContent = chip.querySelector("input").value = text;
  chip.querySelector("button").ariaLabel = `Remove ${text}`;
  input.before(chip);
}

document.addEventListener("input", (event) => suggesting(event) && suggest(event.target));
document.addEventListener("focusout", (event) => suggesting(event) && close(event.target));

document.addEventListener("keydown", (event) => {
  if (!suggesting(event) || event.isComposing) return;
  const input = event.target;
  const typed = input.closest(".picker") && input.value.trim();
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    if (list.isConnected) move(input, event.key === "ArrowDown" ? 1 : -1);
    else suggest(input);
  } else if (event.key === "Enter" && (selected() || typed)) {
    choose(input, selected()?.dataset.text ?? typed);
  } else if (event.key === "Escape") {
    close(input);
  } else if (event.key === "Backspace" && !input.value && input.previousElementSibling?.matches(".chip")) {
    input.previousElementSibling.remove();
  } else {
    return;
  }
  event.preventDefault();
});

// On mousedown, because a click would take the focus from the input and so close the list first.
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  const item = event.target.closest("li");
  if (item) choose(list.parentElement.querySelector("[data-suggest]"), item.dataset.text);
});

document.addEventListener("click", (event) => {
  const picker = event.target.closest(".picker");
  const removed = picker && event.target.closest("button")?.parentElement;
  picker?.querySelector("[data-suggest]").focus();
  if (removed) removed.remove();
  else if (suggesting(event)) suggest(event.target);
});
