// A link to a task or a query opens it. All else works without script.
function reveal(hash) {
  const found = document.getElementById(hash.slice(1));
  const target = found?.matches("li") ? found.querySelector("details") : found;
  if (target instanceof HTMLDetailsElement) {
    target.open = true;
    setTimeout(() => target.querySelector("summary").focus({ preventScroll: true }));
  }
}
addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href") ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((task) => (task.open = true)));
reveal(location.hash);
// A drawing that is wider than the screen starts at its middle, where its root is.
for (const frame of document.querySelectorAll(".centred")) frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2;
