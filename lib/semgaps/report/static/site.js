// sphinx-togglebutton handles a click on a solution's title, but fails on one on a child of that
// title, where sphinx-exercise puts the words. Send every such click to the title's button.
document.addEventListener(
  "click",
  (event) => {
    const title = event.target.closest(".admonition.toggle > .admonition-title");
    const button = title?.querySelector(".toggle-button");
    if (!button || event.target === button) return;
    event.preventDefault();
    event.stopPropagation();
    button.click();
  },
  { capture: true },
);

// The theme never breaks a word of inline code, so a long one would overflow a phone or a table.
addEventListener("DOMContentLoaded", () => {
  const MAX_UNBROKEN_LENGTH = 22;
  for (const word of document.querySelectorAll("article code span.pre")) {
    word.classList.toggle("sg-breakable", word.textContent.length > MAX_UNBROKEN_LENGTH);
  }
});
