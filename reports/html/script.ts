/** Opens what a link points to, and copies commands. The page can be read without it. */
export const SCRIPT = `
function reveal(hash) {
  const place = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!place) return;
  for (let fold = place.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  place.scrollIntoView();
  // The browser moves the focus itself when it follows a link, so ours has to come after that.
  setTimeout(() => place.querySelector("summary")?.focus({ preventScroll: true }));
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Selected: press Ctrl+C";
  }
  clearTimeout(button.timer);
  button.timer = setTimeout(() => (button.textContent = "Copy"), 2000);
}

addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (link?.hash === location.hash) reveal(link.hash);
  if (target.matches("button")) copy(target);
});
for (const event of ["hashchange", "DOMContentLoaded"]) addEventListener(event, () => reveal(location.hash));
`;
