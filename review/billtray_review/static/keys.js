// Keys and small conveniences. An element with data-key is what that key presses.
"use strict";

const FIELDS = "input:not([type=hidden]), select";

function press(element) {
  if (element.matches(FIELDS)) return element.focus();
  element.click();
  if (element.matches("summary")) element.parentElement.querySelector(FIELDS)?.focus();
}

function moveThroughRows(step) {
  const links = [...document.querySelectorAll(".lead > a")];
  links[Math.max(0, links.indexOf(document.activeElement) + step)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // A key that is held down must not accept one case after another.
  if (key === "Enter" && event.repeat) return event.preventDefault();
  if (target.matches(FIELDS)) {
    if (key === "Escape") target.blur();
    const button = key === "Enter" && target.matches("input:not([type=file])") && target.closest(".ask")?.querySelector("button");
    if (button) {
      event.preventDefault();
      button.click();
    }
    return;
  }
  if (key === "Enter" && target.matches("a, button, summary")) return;
  const element = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (element) {
    event.preventDefault();
    press(element);
  } else if (key === "j" || key === "k") {
    moveThroughRows(key === "j" ? 1 : -1);
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
});

// The second half of a double click would be refused as out of date, and hide that the first one worked.
let sentAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < 3000) event.preventDefault();
  else sentAt = event.timeStamp;
});
