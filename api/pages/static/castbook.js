// Conveniences. Listeners sit on the document, so that they also serve what is swapped into the page later.

import "./typeahead.js";

async function fetchPage(address) {
  const response = await fetch(address);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// While something is being worked out, ask for this page again and swap in just the panels that were waiting.
async function followProgress() {
  while (document.querySelector("[data-waiting]")) {
    await new Promise((resume) => setTimeout(resume, 500));
    const page = await fetchPage(location.href).catch(() => null);
    for (const waiting of page ? document.querySelectorAll("[data-waiting]") : []) {
      const fresh = page.getElementById(waiting.id);
      if (!fresh) return location.reload();
      if (!fresh.isEqualNode(waiting)) waiting.replaceWith(fresh);
    }
  }
}

async function loadBranches(button) {
  return (await fetchPage(button.dataset.from)).querySelector("ul");
}

const actions = {
  print: () => window.print(),
  back: () => history.back(),
  async copy(button) {
    if (!navigator.clipboard) return prompt("Copy this address", location.href); // plain HTTP has no clipboard
    await navigator.clipboard.writeText(location.href);
    button.querySelector("span").textContent = "Copied";
  },
  addPair(button) {
    const pair = button.closest("fieldset").querySelector("template");
    pair.before(pair.content.cloneNode(true));
    pair.previousElementSibling.querySelector("input").focus();
  },
  async toggleBranch(button) {
    const item = button.closest("li");
    const open = button.ariaExpanded !== "true";
    button.ariaExpanded = String(open);
    const branches = item.querySelector("ul") ?? (await loadBranches(button));
    if (!item.querySelector("ul")) item.append(branches);
    branches.hidden = button.ariaExpanded !== "true";
  },
  async moreBranches(button) {
    button.disabled = true;
    const more = [...(await loadBranches(button)).children];
    button.closest("li").replaceWith(...more);
    more[0]?.querySelector("a").focus();
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (button) actions[button.dataset.action](button);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  // A second click must not record an episode twice.
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) event.preventDefault();
  else if (form.method === "post") form.ariaBusy = "true";
});

// Blank fields stay out of an address that people will share.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  const filled = [...formData].filter(([name, value]) => value !== "" || /-(name|value)$/.test(name));
  for (const name of new Set(formData.keys())) formData.delete(name);
  for (const [name, value] of filled) formData.append(name, value);
});

window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

window.addEventListener("beforeprint", () => {
  for (const entry of document.querySelectorAll("#risks > .entry:not(.rest)")) entry.open = true;
});

// The note that something was saved is shown once, not on every reload.
const address = new URL(location);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" });
followProgress();
