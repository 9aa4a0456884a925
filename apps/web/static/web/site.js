// Progressive enhancement: every page works without this script.

const delegateEvent = (type, selector, handler) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  });

const navigationBar = document.querySelector(".nav");

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `zone=${zone}; path=/; max-age=31536000; samesite=lax`;

// Requests made by htmx

// A failed request swaps nothing, so the form keeps its input.
function showError(element, text) {
  const notice = element.closest(".composer")?.querySelector("#error-message");
  if (notice) return notice.replaceChildren(text);
  const toast = Object.assign(document.createElement("p"), { className: "toast error", textContent: text });
  document.getElementById("toasts").replaceChildren(toast);
}

// Use the current CSRF cookie, so that a draft can still be sent after a sign-in in another tab rotates the token.
delegateEvent("htmx:configRequest", "*", (element, { detail }) => {
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/);
  if (token && detail.verb === "post") detail.parameters.csrfmiddlewaretoken = token[1];
});

const isBackgroundRequest = (element) => element.hasAttribute("data-background");

delegateEvent("htmx:responseError", "*", (element, { detail }) => {
  const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
  if (!isBackgroundRequest(element)) showError(element, page.getElementById("error-message")?.textContent || "That didn’t work.");
});

delegateEvent("htmx:sendError", "*", (element) => {
  if (!isBackgroundRequest(element)) showError(element, "The site can’t be reached. Check your connection and try again.");
});

delegateEvent("htmx:beforeRequest", "[data-background]", (element, event) => {
  if (document.hidden && event.target === element && element.matches('[hx-trigger*="every"]')) event.preventDefault();
});

document.addEventListener("visibilitychange", () => document.querySelector(".new-posts")?.dispatchEvent(new Event("visibility-changed")));

// The second click of a double click would hit the swapped-in inverse button and undo the first.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button[hx-post]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// Restore keyboard focus after a button is replaced by its inverse.
delegateEvent("htmx:afterSwap", "button", (button) => {
  if (document.activeElement === document.body) button.focus({ preventScroll: true });
});

// The composer

const segmenter = new Intl.Segmenter();

// Must match how apps/posts/markup.py detects a URL, and how many characters it counts for one.
const URL_CHARACTER = String.raw`(?:[^\s<>"\p{Cc}\p{Cf}。、，！？（）「」『』【】«»“]|[\u200c\u200d])`;
const URL_LENGTH = 23;
const URL_PATTERN = new RegExp(`(?<![a-z0-9])https?://(?!(?:(?!/)${URL_CHARACTER}){256})${URL_CHARACTER}+`, "giu");
const truncateUrl = (url) => [...url].slice(0, URL_LENGTH).join("");

function updateCounter(input) {
  const counter = input.form.querySelector(".counter");
  const countedText = input.value.trim().replace(URL_PATTERN, truncateUrl);
  const remainingCount = counter.dataset.limit - [...segmenter.segment(countedText)].length;
  counter.textContent = input.value ? remainingCount : "";
  counter.classList.toggle("over-limit", remainingCount < 0);
}

delegateEvent("input", ".composer > textarea", updateCounter);
htmx.onLoad((root) => {
  for (const input of root.querySelectorAll(".composer > textarea")) {
    updateCounter(input);
    input.selectionStart = input.value.length;
    if (location.hash === "#reply" && root === document.body) input.focus();
  }
});

delegateEvent("keydown", ".composer", (form, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

delegateEvent("change", '[name="warn"]', (toggle) => {
  const warning = toggle.form.elements.warning;
  if (toggle.checked) warning.focus();
  else warning.value = "";
});

delegateEvent("htmx:afterRequest", '[type="file"]', (input) => (input.value = ""));

// Posts

if (!location.hash) document.querySelector(".ancestor ~ .current")?.scrollIntoView({ block: "nearest" });

delegateEvent("click", ".photos a", (link, event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const { alt } = link.querySelector("img");
  const dialog = Object.assign(document.createElement("dialog"), { className: "lightbox", ariaLabel: "Photo" });
  dialog.append(Object.assign(new Image(), { src: link.href, alt }), alt);
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
});

delegateEvent("click", ".post:not(.current, .quoted) .text", (text, event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) text.closest(".post").querySelector(".permalink").click();
});

function closeMenus(exceptElement) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(exceptElement);
}

delegateEvent("click", ".menu > summary", (summary) =>
  requestAnimationFrame(() => summary.nextElementSibling.scrollIntoView({ block: "nearest" })),
);
delegateEvent("click", "*", closeMenus);
delegateEvent("focusin", ".post a, .post button, .post summary", closeMenus);

// Keyboard shortcuts

function moveFocus(offset) {
  const posts = [...document.querySelectorAll(".post")];
  const currentIndex = posts.indexOf(document.activeElement.closest(".post"));
  const next = currentIndex < 0 ? posts.find((post) => post.getBoundingClientRect().top > 0) : posts[currentIndex + offset];
  next?.focus();
}

const clickInFocusedPost = (selector) => document.activeElement.closest(".post")?.querySelector(selector)?.click();

function focusOrNavigate(selector, url) {
  const input = [...document.querySelectorAll(selector)].find((candidate) => candidate.offsetParent);
  if (input) input.focus();
  else location.assign(url);
}

const shortcuts = {
  j: () => moveFocus(+1),
  k: () => moveFocus(-1),
  o: () => clickInFocusedPost(".permalink"),
  r: () => clickInFocusedPost("footer .i-reply"),
  l: () => clickInFocusedPost("footer .i-like"),
  n: () => focusOrNavigate(".composer:not(#reply) > textarea", navigationBar.dataset.composeUrl),
  "/": () => focusOrNavigate('[type="search"]', navigationBar.dataset.searchUrl),
};

delegateEvent("keydown", "*", (element, event) => {
  if (event.key === "Escape") {
    element.closest(".menu")?.querySelector("summary").focus();
    closeMenus(null);
  }
  if (element.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (Object.hasOwn(shortcuts, event.key) && navigationBar) {
    event.preventDefault();
    shortcuts[event.key]();
  }
});

// Signing out

// The back/forward cache restores a page without a request, which would show private posts to the next user.
addEventListener("pageshow", ({ persisted }) => {
  if (!navigationBar) return;
  const username = document.querySelector(".sign-out small")?.textContent ?? "";
  if (!persisted) localStorage.username = username;
  else if (localStorage.username !== username) {
    document.body.hidden = true;
    location.reload();
  }
});
